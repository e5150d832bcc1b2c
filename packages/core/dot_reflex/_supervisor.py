"""The settings and parts that runs share."""

import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._flow._context import Context
from ._flow._drivers import Flow, perform
from ._flow._records import FREE
from ._flow._run import Run
from ._flow._terms import Parts, Setup, Terms
from ._host._arguments import check_id, check_parts, check_start, id_for
from ._host._driving import adrive, drive
from ._host._factories import from_factory
from ._host._settings import load_settings
from ._model._errors import InputError
from ._model._event_log import parse_event
from ._model._events import Approval, Task
from ._model._ports import Checkout, Sharing, Store
from ._model._settings import Settings
from ._model._verdicts import Question
from ._wiring import PORTS, check_workspace, give_answer, open_store

if TYPE_CHECKING:
    from ._monitors import UserMonitor


class Supervisor:
    """Holds settings, and is shared by any number of runs.

    `settings` names a file; by default `reflex.toml` or `pyproject.toml` is looked for, and False uses none. Any key
    of that file is also a keyword here, such as `workspace`, `checks`, `mode`, `models` or `limits`.
    `decider` is anything with `predict(trajectory)` or `apredict`. `ask` is "terminal", "pause" or a function, sync or
    async, from a `Question` to True or False. Each of `monitors` is called once for each run, and gives an object
    with `observe(event)`, which returns `Signal`s. `context=True` points the agent at the project's docs.
    `store` is a URL or a `Store`. With one, any supervisor that has the same store can take any event of any run.
    `on_question`, sync or async, is told of each question that a run pauses on.
    """

    def __init__(
        self,
        *,
        settings: "str | os.PathLike[str] | Literal[False] | None" = None,
        decider: Any = None,
        ask: Literal["nobody", "terminal", "pause"] | Callable[[Question], Any] | None = None,
        monitors: "Sequence[Callable[[], UserMonitor]]" = (),
        context: Any = None,
        on_question: Callable[[Question], Any] | None = None,
        **keys: Any,
    ) -> None:
        guide = context if hasattr(context, "point") else None
        tables = {
            "decider": decider if isinstance(decider, Mapping) else None,
            "ask": None if callable(ask) else ask,
            "context": None if guide else context,
        }
        keys |= {key: value for key, value in tables.items() if value is not None}
        loaded = load_settings(settings, keys, has_monitors=bool(monitors))
        if loaded.workspace and loaded.checkpoints.enabled:
            check_workspace(loaded.workspace)
        if decider is None or isinstance(decider, Mapping):
            decider = from_factory("decider", loaded.decider) if loaded.decider else None
        check_parts(decider, monitors, on_question)
        if guide is None and loaded.context is not None:
            guide = from_factory("context", loaded.context, loaded.workspace or os.getcwd(), redact=loaded.redact)
        store, asker = open_store(loaded.store, loaded.receipts), ask if callable(ask) else None
        sharing: Sharing = "once saved" if loaded.store is None else "always"
        self._parts = Parts(loaded, PORTS, store, decider, asker, tuple(monitors), guide, sharing, on_question)

    @property
    def settings(self) -> Settings:
        """The settings in force, read-only, under the names that `reflex.toml` gives them."""
        return self._parts.settings

    def start(
        self,
        task: str | None = None,
        *,
        id: str | None = None,
        key: str | None = None,
        labels: Mapping[str, str] | None = None,
        parent: str | None = None,
        cwd: "str | os.PathLike[str] | None" = None,
        interactive: bool = False,
        trusted: bool | None = None,
        unable: Collection[str] = (),
        relocate: Callable[[str], object] | None = None,
    ) -> Run:
        """Begin a run. Without `task`, the first event that it observes may be the `Task`.

        `interactive` says that a person works beside the agent. `unable` names the directives, of "switch" and
        "pause", that this loop cannot carry out. `relocate(folder)` points the agent at an isolated copy.
        `trusted` says whether the user's words may permit a call that would be held. None leaves it to the setting,
        except that a run with a `parent` is then not trusted.
        `key` names a conversation, such as a chat's id: every start with that key goes on with the one run.
        `labels`, such as a tenant, are stored as they are, and select runs in commands.
        """
        unable = [unable] if isinstance(unable, str) else unable
        check_start(id, key, parent, cwd, trusted, unable, labels)
        settings = self._parts.settings
        for directive, wanted in (("switch", settings.models), ("pause", settings.ask == "pause")):
            if wanted and directive in unable:
                warnings.warn(f"dot-reflex: this integration cannot {directive}, so that step is skipped", stacklevel=2)
        setup = Setup(parent, trusted, tuple(unable), labels=dict(labels or {}))
        if interactive:
            setup = setup._replace(asks_before_rollback=True, most_send_backs=1)
        name = id_for(key) if key else id or os.urandom(8).hex()
        checkout = self._checkout(name, setup.labels, "always" if key else self._parts.sharing)
        context = Context(name, Terms(self._parts, setup, settings), checkout)
        context.ledger.shared = bool(interactive)
        context.files.relocate = relocate
        if cwd is not None:
            context.ledger.cwd = os.path.abspath(cwd)
            context.ledger.root = context.ledger.root or context.ledger.cwd
        opening = None if task is None else Task(task)
        if opening:
            parse_event(opening)
        return Run(context, opening, joins=bool(key or id) and context.journal.is_shared)

    def resume(self, id: str, *, relocate: Callable[[str], object] | None = None) -> Run:
        """Carry on a run that was paused or saved, in this process or another."""
        return drive(self._resuming(id, relocate))

    async def aresume(self, id: str, *, relocate: Callable[[str], object] | None = None) -> Run:
        return await adrive(self._resuming(id, relocate))

    def pending(self, labels: Mapping[str, str] | None = None) -> list[Question]:
        """The open questions of every run in the store, or of those with these labels, oldest first."""
        assert self._parts.store
        return self._parts.store.pending(labels or {})

    def answer(self, id: str, approved: bool, *, by: str | None = None, reason: str | None = None) -> bool:
        """Answer a question from any process. False if it is unknown, already answered or has lapsed."""
        return give_answer(self._parts.store, self.resume, Approval(id, approved, by, reason))

    def _resuming(self, id: str, relocate: Callable[[str], object] | None) -> Flow[Run]:
        check_id(id)
        checkout = yield from perform(self._checkout(id, {}, self._parts.sharing).reread)
        if not checkout.state:
            raise InputError(f"no saved run has the id {id!r}")
        context = Context.load(id, self._parts, checkout)
        for pending in context.pending if self.settings.store is None else ():
            pending.holder = pending.holder and FREE  # on one machine, resuming a run takes its calls over
        context.files.relocate = relocate
        return Run(context)

    def _checkout(self, run: str, labels: Mapping[str, str], sharing: Sharing) -> Checkout:
        store, settings = self._parts.store, self.settings
        assert store is not None
        return store.checkout(run, labels, sharing, settings.receipts if store is settings.store else None)


def supervisor_with(settings: Settings, store: Store) -> Supervisor:
    """For a caller that has read the settings, opened the store, and keeps others from its runs itself."""
    supervisor = object.__new__(Supervisor)
    supervisor._parts = Parts(settings, PORTS, store)
    return supervisor
