"""Finding a conversation's run again: in the next hook, in the next turn, or in another process."""

import logging
import threading
import warnings
from collections.abc import Collection, Mapping
from typing import Any
from weakref import WeakValueDictionary

from ..._flow._run import Run
from ..._model._errors import InputError, ReflexError
from ..._supervisor import Supervisor
from .._support import asked_for, support_of
from .recent import Recent
from .relay import Relay

_KEPT = 256  # runs held in memory after their last use
_log = logging.getLogger("dot_reflex")

# A run's id, or a `Relay.snapshot()`.
Saved = str | Mapping[str, Any] | None


class Relays:
    """The runs of one supervised agent. Make one in `supervise()`."""

    def __init__(self, adapter: str, supervisor: Supervisor | None) -> None:
        if supervisor is not None and not isinstance(supervisor, Supervisor):
            raise InputError(
                f"the second argument of supervise() must be a Supervisor, not {type(supervisor).__name__}"
            )
        self.chosen = supervisor  # None if the user left it to the defaults
        self.supervisor = supervisor or Supervisor()
        self.settings = self.supervisor.settings
        self._support = support_of(adapter)
        self._unable = tuple(name for name in ("switch", "pause") if name in self._support.limits)
        self._open: dict[str, Relay] = {}
        self._closing: dict[str, Relay] = {}
        self._recent: Recent[str, Relay] = Recent(_KEPT)
        self._known: WeakValueDictionary[str, Relay] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._warn_of_limits()

    def __deepcopy__(self, memo: object) -> "Relays":
        return self  # frameworks copy agents, and the copies' runs are still this agent's

    def check_alternates(self, kind: type, rule: str) -> None:
        """Refuse now, and not at a switch, a model that is neither a name nor the framework's `kind`."""
        for model in self.settings.models:
            if not isinstance(model, (str, kind)):
                raise InputError(f"{rule}, not {type(model).__name__}")

    def start(self, *, unable: Collection[str] = (), **options: Any) -> Relay:
        """A new run. `options` are those of `Supervisor.start`; `unable` adds to the adapter's declared limits."""
        return self._hold(Relay(self.supervisor.start(unable=sorted({*self._unable, *unable}), **options)))

    def open(self, saved: Saved, **options: Any) -> Relay:
        """The run that the framework's state names, or a new one if it names none. Cheap while the run is open."""
        run_id = _run_id(saved)
        if run_id is None:
            return self.start(**options)
        if relay := self._in_use(run_id):
            return relay
        try:  # the store comes before memory, since another process may have taken the turns between
            return self._reopen(self.supervisor.resume(run_id), saved)
        except ReflexError as error:
            return self._recover(run_id, error, options)

    async def aopen(self, saved: Saved, **options: Any) -> Relay:
        run_id = _run_id(saved)
        if run_id is None:
            return self.start(**options)
        if relay := self._in_use(run_id):
            return relay
        try:
            return self._reopen(await self.supervisor.aresume(run_id), saved)
        except ReflexError as error:
            return self._recover(run_id, error, options)

    def close(self, relay: Relay) -> None:
        """Call whenever the framework hands control back: on an answer, a pause or an exception."""
        with self._lock:
            self._closing[relay.run.id] = relay
            self._open.pop(relay.run.id, None)
            self._recent.put(relay.run.id, relay)
        try:
            relay.run.close()
        except ReflexError as error:  # a store that fails must not cost the user the agent's answer
            _log.warning("run %s could not be saved: %s", relay.run.id, error)
        finally:
            self._closing.pop(relay.run.id, None)

    async def aclose(self, relay: Relay) -> None:
        import asyncio

        await asyncio.to_thread(self.close, relay)

    def run(self, run_id: str) -> Run:
        """For `run_of`, where the native result holds only the id."""
        relay = self._known.get(run_id)
        return relay.run if relay else self.supervisor.resume(run_id)

    def _in_use(self, run_id: str) -> Relay | None:
        """A run that is still being saved is newer in memory than in the store."""
        relay = self._open.get(run_id)
        return relay or ((closing := self._closing.get(run_id)) and self._hold(closing))

    def _hold(self, relay: Relay) -> Relay:
        with self._lock:
            relay = self._known[relay.run.id] = self._open.setdefault(relay.run.id, relay)
        return relay

    def _reopen(self, run: Run, saved: Saved) -> Relay:
        earlier = self._known.get(run.id)
        remembered = earlier.snapshot() if earlier else None
        return self._hold(Relay(run, saved if isinstance(saved, Mapping) else remembered))

    def _recover(self, run_id: str, error: ReflexError, options: Mapping[str, Any]) -> Relay:
        if relay := self._known.get(run_id):
            return self._hold(relay)
        _log.warning("run %s could not be loaded (%s), so a new run supervises the rest", run_id, error)
        return self.start(**options)

    def _warn_of_limits(self) -> None:
        """The core warns of `switch` and `pause`; these are the other features that a setting asks for."""
        asked = asked_for(self.settings).difference(self._unable)
        for feature, reason in self._support.limits.items():
            if feature in asked:
                warnings.warn(
                    f"dot-reflex: {feature} is not supported in {self._support.title}: {reason}", stacklevel=4
                )


def _run_id(saved: Saved) -> str | None:
    if not isinstance(saved, Mapping):
        return saved or None
    if saved.get("version") != 1:
        raise InputError("this conversation was saved by a newer dot-reflex; upgrade to go on with it")
    return str(saved["run"])
