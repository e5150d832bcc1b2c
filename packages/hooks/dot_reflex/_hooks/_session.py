"""A program's session, as a run that is loaded and saved by each hook process."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from .._evidence._outputs import digest
from .._flow._control import RunControl
from .._host._notifying import lacks, send
from .._model._errors import InputError
from .._model._events import Event, ToolResult
from .._model._settings import Patterns, Settings
from .._model._state import Stateful
from .._model._verdicts import Verdict
from .._stores._sqlite import SqliteStore
from .._supervisor import Supervisor, supervisor_with
from ..adapters._hook_protocol.model import Hook, program_named
from ._complaining import complain
from ._resident._client import Resident
from ._snooze import snoozed_until
from ._usage import Meter

if TYPE_CHECKING:
    from .._model._ports import Guide

_STORE_SECONDS = 2
_NO_SHARED_STORE = "store is set, but hooks keep their sessions in the file in the state folder"


class Launch(NamedTuple):
    """How this hook process was started."""

    program: str
    observe: bool
    seconds: float  # its deadline
    origin: str  # differs between two installations that both get each event
    payload: str  # a digest
    delivery: str  # differs for each hook process
    resident: Resident | None  # that this process may start and ask

    @property
    def store_seconds(self) -> float:
        return min(_STORE_SECONDS, self.seconds / 8)


class Parts(NamedTuple):
    """Each is given the project's folder, and is cheap until the object is used."""

    decider_for: Callable[[str], Any]
    guide_for: "Callable[[str], Guide]"
    targets_for: Callable[[str], Iterable[str]]


class Notes(Stateful):
    """What the hooks keep beside the run's own state. It is saved with that, under the same version."""

    def __init__(self) -> None:
        self.root = ""  # where the settings are looked for
        self.home = ""  # the folder of the checks and checkpoints, at the start
        self.folder = ""  # the same now, if it has ever moved
        self.has_left = False  # the agent has left that worktree, and done nothing since
        self.decides = False
        self.routes = False
        self.notifies = False
        self.fault = ""  # in the settings; they are read again with each prompt until it is gone
        self.finished: list[str] = []  # ids of calls, since a program may report one result twice
        self.unreported: list[str] = []  # ids of calls that will get no result
        self.jobs: dict[str, list[str]] = {}  # a background job's name -> its call's id, its log and its agent
        self.scheduled: list[str] = []  # digests of the prompts that the agent set a timer for
        self.provider_failed = False  # and nothing has happened since
        self.said = ""
        self.sent_back = False  # since the user last spoke; the run also opens a turn when the agent goes on by itself
        self.queued = ""  # for the next event whose reply reaches the model
        self.last: list[str] = []  # the last payload, and the installation that it came through
        self.residents: list[str] = []  # by name; a program may give its hooks several environments
        self.replies: dict[str, list[Any]] = {}  # of the resident process, by delivery, should one not arrive


def run_id(program: str, session: str) -> str:
    return f"{program}-{session if len(session) <= 100 and session.isprintable() else digest(session)}"


def _supervisor(settings: Settings, store: SqliteStore) -> Supervisor:
    return supervisor_with(settings._replace(models=(), ask="nobody"), store)


def _joined(old: Patterns, new: Patterns) -> Patterns:
    return Patterns(*(tuple(dict.fromkeys(first + second)) for first, second in zip(old, new, strict=True)))


def _root(hook: Hook) -> str:
    return os.path.abspath(hook.root or hook.cwd or os.getcwd())


def unsaved_run(hook: Hook) -> RunControl:
    """A run with the project's settings and no past, for when the real one is out of reach."""
    from ._settings import find_settings

    return RunControl(_supervisor(find_settings(_root(hook)).settings, SqliteStore()).start(cwd=_root(hook)))


class Session:
    def __init__(self, hook: Hook, launch: Launch, store: SqliteStore, parts: Parts) -> None:
        self.launch, self.store, self._makers = launch, store, parts
        self.notes, self._meter = Notes(), Meter()
        self.for_user: list[str] = []
        self._store_failed = False  # with the last event, so that waiting for it again is useless
        name = run_id(launch.program, hook.session)
        try:
            self.run, self.is_new = _supervisor(Settings(), self.store).resume(name), False
        except InputError:
            self.notes.root = _root(hook)
            self.run = _supervisor(self._read_settings(), self.store).start(
                id=name, cwd=self.notes.root, interactive=True, unable=("switch",)
            )
            self.is_new = True
        self.control = RunControl(self.run)
        self.control.attach("hooks", self.notes)
        self.control.attach("usage", self._meter)
        self.notes.home = self.notes.home or self.control.settings.workspace or self.notes.root
        self.control.save_with_every_event()
        if launch.observe:
            self.control.stop_enforcing()
        self._written = None if self.is_new else repr(vars(self.notes))
        self._apply_settings()

    def _read_settings(self) -> Settings:
        from ._settings import asked_in_vain, find_settings

        notes = self.notes
        settings, fault = find_settings(notes.root)
        if fault and fault != notes.fault:
            complain(fault)
            self.for_user.append(f"dot-reflex: {fault}")
        unable = program_named(self.launch.program).UNABLE
        for warning in asked_in_vain(settings, unable):
            complain(warning)
        unenforced = asked_in_vain(settings, {"usage"}.intersection(unable))
        unenforced += [] if settings.store is None else [_NO_SHARED_STORE]
        self.for_user += (f"dot-reflex: {text}" for text in (*unenforced, *map("; ".join, lacks(settings.notify))))
        notes.notifies = bool(settings.notify)
        notes.fault, notes.decides, notes.routes = fault, bool(settings.decider), settings.context is not None
        return settings

    def _apply_settings(self) -> None:
        notes, parts = self.notes, self._makers
        self.store.settings = self.control.settings.receipts
        targets = parts.targets_for(notes.root) if notes.notifies else ()
        self.control.change_settings(self.control.settings._replace(notify=targets))
        self.control.use(
            decider=parts.decider_for(notes.root) if notes.decides else None,
            guide=parts.guide_for(notes.root) if notes.routes else None,
        )

    def reload_settings(self, *, may_loosen: bool) -> None:
        """The workspace stays as it was: its first checkpoint cannot be taken now."""
        old, new = self.control.settings, self._read_settings()
        kept: dict[str, Any] = {"workspace": old.workspace, "checkpoints": old.checkpoints}
        if not may_loosen:  # a file needs no trust to lose a rule, and the agent may have been at it
            kept |= {"deny": _joined(old.deny, new.deny), "approve": _joined(old.approve, new.approve)}
            kept["rules"] = (*(rule for rule in old.rules if rule not in new.rules), *new.rules)
        self.control.change_settings(new._replace(models=(), ask="nobody", **kept))
        self._apply_settings()

    def read_usage(self, hook: Hook) -> None:
        """What is new goes out with the next event."""
        settings = self.control.settings
        for fault in self._meter.read(self.launch.program, hook, settings, is_first=self.is_new):
            complain(fault)
            self.for_user.append(f"dot-reflex: {fault}")
            self._written = None
            with suppress(OSError):
                send(settings, self.run.id, self.notes.root, "unenforced", self.control.redactor.text(fault))

    def observe(self, event: Event, *, can_ask: bool = False, known_as: str | None = None) -> Verdict:
        if self.control.counts_usage_of(event):
            event = self._meter.charged_to(event)
        verdict = self.control.observe(event, can_ask=can_ask, known_as=known_as)
        self._written, self._store_failed = repr(vars(self.notes)), not self.control.is_recorded
        return verdict

    def observe_unless_snoozed(self, event: Event) -> Verdict:
        """A snooze stops what follows a result or an answer. Calls are held as ever."""
        if not snoozed_until():
            return self.observe(event)
        if isinstance(event, ToolResult) and (pending := self.control.pending(event.id)):
            event = replace(event, changed=self.control.files_changed_by(pending))
        with self.control.only_recording():
            return self.observe(event)

    def save(self) -> None:
        """Each event was saved as it was observed, so this is for what changed after the last."""
        if self._written != repr(vars(self.notes)) and not self._store_failed:
            self.run.save()
