"""Finding a conversation's run again: in the next hook, in the next turn, or in another process."""

import logging
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self
from weakref import WeakSet, WeakValueDictionary

from .. import InputError, ReflexError, Run, Supervisor
from .._flow._control import RunControl
from .._host._arguments import id_for
from ._conversation import CALLER, Conversation
from ._flows import either, off_loop
from ._framework import check_type
from ._naming import NAMED
from ._remembering import Recent, checked

_KEPT = 256  # runs held in memory after their last use
_ADAPTERS: "WeakSet[Adapter]" = WeakSet()
_OWNERS: "Recent[str, Adapter]" = Recent(1024)  # by run id; it keeps an adapter alive whose agent has gone
_log = logging.getLogger("dot_reflex")


class Adapter:
    """The conversations of one supervised agent. Make one in `supervise()`.

    `model` is the framework's class of models, which each alternate must be unless it is a name. `unable` names the
    directives, of "switch" and "pause", that the framework cannot carry out.
    """

    def __init__(self, supervisor: Supervisor | None, *, model: type = object, unable: Collection[str] = ()) -> None:
        check_type(supervisor, Supervisor | None, "the second argument of supervise() must be a Supervisor")
        self.chosen = supervisor  # None if the user left it to the defaults
        self.supervisor = supervisor or Supervisor()
        self.settings = self.supervisor.settings
        self.pauses = self.settings.ask == "pause" and "pause" not in unable
        self._unable = unable
        self._open: dict[str, Conversation] = {}
        self._closing: dict[str, Conversation] = {}  # newer in memory than in the store
        self._recent: Recent[str, Conversation] = Recent(_KEPT)
        self._known: WeakValueDictionary[str, Conversation] = WeakValueDictionary()
        self._lock = threading.Lock()
        _ADAPTERS.add(self)
        for alternate in self.settings.models:
            check_type(alternate, (str, model), f"an alternate model must be a name or a {model.__name__}")

    def __deepcopy__(self, memo: object) -> Self:
        return self  # frameworks copy agents, and the copies' runs are still this agent's

    def start(self, *, key: str | None = None, unable: Collection[str] = (), **options: Any) -> Conversation:
        """A run, with the options of `Supervisor.start`. Inside a supervised tool it is a child of that run.

        `key` is the framework's name and its session or thread id. With a shared store, it finds the run again.
        """
        options["parent"] = options.get("parent") or CALLER.get()
        options["labels"] = {**NAMED.get().labels, **options.get("labels", {})}
        key = None if "id" in options else self._key(key, options["parent"])
        run = self.supervisor.start(key=key, unable=sorted({*self._unable, *unable}), **options)
        return self._hold(Conversation(run), options["parent"])

    async def open(
        self, saved: str | Mapping[str, Any] | None, *, key: str | None = None, **options: Any
    ) -> Conversation:
        """The run that an id or a snapshot names, or else a key, or else a new one. Cheap while the run is open."""
        if saved:
            run_id = saved if isinstance(saved, str) else str(checked(saved, ["run"])["run"])
        elif named := self.named_run(key, options.get("parent")):
            run_id = named
        else:
            return self.start(**options)
        if conversation := self._open.get(run_id) or self._closing.get(run_id):
            return self._hold(conversation)
        earlier = self._known.get(run_id)
        try:
            run = await self._latest(run_id, earlier)
        except ReflexError as error:
            if earlier and not isinstance(error, InputError):
                return self._hold(earlier)
            return self._in_place_of(run_id, error, options) if saved else self.start(key=key, **options)
        remembered = earlier.snapshot() if earlier else None
        conversation = Conversation(run, saved if isinstance(saved, Mapping) else remembered)
        if earlier:
            conversation.own_model, conversation._account = earlier.own_model, earlier._account
        return self._hold(conversation, options.get("parent") or CALLER.get())

    async def close(self, conversation: Conversation) -> None:
        """Call whenever the framework hands control back: on an answer, a pause or an exception."""
        run, conversation.unsaved = conversation.run, False
        with self._lock:
            self._closing[run.id] = conversation
            self._open.pop(run.id, None)
            self._recent.put(run.id, conversation)
        await off_loop(partial(self._store, run, ends=True))

    async def save(self, conversation: Conversation) -> None:
        """Store a run in mid-turn. It still counts as at work in the workspace."""
        conversation.unsaved = False
        if not RunControl(conversation.run).is_saved_with_result():
            await off_loop(partial(self._store, conversation.run, ends=False))

    def run(self, run_id: str) -> Run:
        """For `run_of`, where the native result holds only the id."""
        conversation = self._known.get(run_id)
        return conversation.run if conversation else self.supervisor.resume(run_id)

    def named_run(self, key: str | None, parent: str | None) -> str | None:
        """The id that the user's key, or else the framework's, gives. No guess from a history may outrank it."""
        known_as = self._key(key, parent or CALLER.get())
        return id_for(known_as) if known_as else None

    def _key(self, frameworks: str | None, parent: str | None) -> str | None:
        """The default store outlives scripts that all call their thread "1", so there only the user's key counts."""
        if parent:
            return None
        return NAMED.get().key or (frameworks if self.settings.store is not None else None)

    async def _latest(self, run_id: str, earlier: Conversation | None) -> Run:
        """The store is always asked, since another process may have taken the turns between."""
        if earlier:
            await either(earlier.run.refresh, earlier.run.arefresh)
        run: Run = earlier.run if earlier else await either(self.supervisor.resume, self.supervisor.aresume, run_id)
        return run

    def _in_place_of(self, run_id: str, error: ReflexError, options: Mapping[str, Any]) -> Conversation:
        """If a shared store is only down, the stand-in has the same id, and finds the state when it is back."""
        _log.warning("run %s could not be loaded (%s), so a new run supervises the rest", run_id, error)
        same_id = {"id": run_id} if self.settings.store is not None and not isinstance(error, InputError) else {}
        conversation = self.start(**options, **same_id)
        RunControl(conversation.run).note_lost_past()
        return conversation

    def _store(self, run: Run, ends: bool) -> None:
        try:
            if ends:
                run.close()
            else:
                run.save()
        except ReflexError as error:  # a store that fails must not cost the user the agent's answer
            _log.warning("run %s could not be saved: %s", run.id, error)
        finally:
            if ends:
                self._closing.pop(run.id, None)

    def _hold(self, conversation: Conversation, parent: str | None = None) -> Conversation:
        if parent and (owner := _OWNERS.get(parent)) and (above := owner._known.get(parent)):
            conversation._account.put_under(above._account)
        if wanted := NAMED.get().labels:
            run = self._open.get(conversation.run.id, conversation).run
            if any(run.labels.get(name, value) != value for name, value in wanted.items()):
                raise InputError(f"run {run.id!r} has other labels than this conversation: is its key in use twice?")
        with self._lock:
            held = self._known[conversation.run.id] = self._open.setdefault(conversation.run.id, conversation)
        _OWNERS.put(conversation.run.id, self)
        return held


def find_run(run_id: str) -> Run:
    """For `run_of`, where the native result holds only the id and nothing says whose run it is."""
    for adapter in filter(None, [_OWNERS.get(run_id), *_ADAPTERS]):
        with suppress(ReflexError):
            return adapter.run(run_id)
    raise InputError(f"no supervised agent of this process has the run {run_id!r}; use Supervisor().resume(id)")
