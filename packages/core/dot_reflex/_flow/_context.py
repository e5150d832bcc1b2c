"""Everything that one run holds, and its saved form."""

import json
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._deciding._verdict_gate import Gate
from .._evidence._calls import Call
from .._evidence._history import History
from .._evidence._ledger import Ledger
from .._model._errors import StoreError
from .._model._settings import Settings
from .._model._state import Stateful, with_tuples
from .._model._verdicts import Question, Verdict
from .._model._vocabulary import Action
from .._monitors import Finding, Monitors, UserMonitor
from .._redaction._redactor import Redactor
from ._journal import Journal

if TYPE_CHECKING:
    from .._model._ports import Guide
    from .._stores._sqlite import SqliteStore
    from .._workspace import Workspace

STATE_VERSION = 1


class Parts(NamedTuple):
    """What a supervisor shares with its runs."""

    settings: Settings
    store: "SqliteStore | None"  # None in a replay, where nothing is stored or carried out
    decider: Any = None
    ask: Callable[[Question], Any] | None = None
    monitors: Sequence[Callable[[], UserMonitor]] = ()
    guide: "Guide | None" = None


class PendingCall:
    """A call with no result yet. It keeps its verdict, because frameworks run their hooks again on resume."""

    def __init__(self, call: Call, digest: str) -> None:
        self.call, self.digest = call, digest
        self.verdict: Verdict | None = None
        self.refused = False
        self.scanning = False
        self.started = False  # it reported "running"
        self.repeats = 0

    @property
    def key(self) -> str:
        return f"{self.call.index}-{self.digest[:8]}"


class Progress(Stateful):
    """Where the run stands."""

    def __init__(self) -> None:
        self.salt = os.urandom(8).hex()
        self.events = 0
        self.last_type = ""
        self.parent: str | None = None
        self.interactive = False
        self.unable: list[str] = []
        self.controls: list[Action] | None = None  # in a replay, those of the live run
        self.questions: list[dict[str, Any]] = []
        self.halted: list[str] | None = None  # the action and its rationale
        self.outcome: dict[str, Any] | None = None
        self.answer: str | None = None
        self.answer_verdict: list[Any] | None = None  # a held answer's digest, and the verdict that a person gave it
        self.turn_over = False
        self.model = -1  # index among the alternates
        self.checked_after: int | None = None  # calls that had finished when the user's checks last ran
        self.checkpoints: bool | None = None  # whether the first one was taken
        self.isolated = False
        self.suggested: list[str] = []
        self.conversation: list[tuple[str, str]] = []
        self.undelivered = ""  # a pointer for a task whose verdict nobody saw
        self.keep_saved = False  # save after every event


class Context:
    def __init__(self, parts: Parts, run: str, saved: str | None = None) -> None:
        state = _parse(run, saved) if saved else None
        self.id, self.parts = run, parts
        self.settings = _settings_from(state["settings"], parts.settings) if state else parts.settings
        self.progress = Progress()
        self.progress.load(state["progress"] if state else {})
        self.redactor = Redactor(self.settings.redact, self.progress.salt)
        self.journal = Journal(run, parts.store, self.redactor.text)
        self.ledger = Ledger(self.settings)
        self.gate = Gate(self.settings.limits)
        self.monitors = Monitors(
            self.ledger, self.settings.limits, self.gate.settle, parts.monitors, self.journal.fault, self.redactor.text
        )
        self.history = History()
        self.pending: list[PendingCall] = []
        self.carried: list[Finding] = []  # from checks and scans, for the decision that follows them
        self.relocate: Callable[[str], object] | None = None
        self.live = parts.store is not None
        self.enforcing = self.live and self.settings.mode == "enforce"
        self._workspace: Workspace | None = None
        if state:
            for name in ("ledger", "gate", "monitors", "history"):
                getattr(self, name).load(state[name])
            self.pending = [_pending_from(item, self) for item in state["pending"]]

    def limit_send_backs(self, most: int) -> None:
        limits = self.settings.limits
        self.settings = self.settings._replace(limits=limits._replace(verifications=min(most, limits.verifications)))
        self.gate.set_limits(self.settings.limits)

    @property
    def workspace(self) -> "Workspace | None":
        settings = self.settings
        if not (self.enforcing and settings.workspace and settings.checkpoints.enabled):
            return None
        if self._workspace is None:
            from .._workspace import Workspace

            self._workspace = Workspace(settings.workspace, self.id, settings.checkpoints)
        return self._workspace if self.progress.checkpoints is not False else None

    @property
    def model(self) -> Any:
        models, index = self.settings.models, self.progress.model
        return models[index] if 0 <= index < len(models) else None

    def all_controls(self) -> list[Action]:
        """The optional actions of this run, with `switch_model` once for each alternate."""
        settings, progress = self.settings, self.progress
        if not self.live:
            return ["ask_human"] if progress.controls is None else progress.controls
        controls: list[Action] = []
        if settings.workspace and settings.checkpoints.enabled and progress.checkpoints is not False:
            controls += ["rollback", "branch"]
        if "switch" not in progress.unable:
            controls += ["switch_model" for _ in settings.models]
        if self.parts.ask or settings.ask == "terminal" or (settings.ask == "pause" and "pause" not in progress.unable):
            controls.append("ask_human")
        return controls

    def controls(self) -> Collection[Action]:
        controls = self.all_controls()
        spent = controls.count("switch_model") <= self.gate.switches
        return {action for action in controls if not (spent and action == "switch_model")}

    def writes(self) -> list[str]:
        """With those that were allowed and have not reported back, since they may be half done."""
        allowed = (item.call for item in self.pending if item.verdict and item.verdict.directive == "proceed")
        under_way = (call for call in allowed if call.reaches_out or call.dangerous or call.effect == "edit")
        return [*self.ledger.changes(), *(f"{call.label} (no result yet)" for call in under_way)]

    def dump(self) -> str:
        state = {name: getattr(self, name).dump() for name in ("progress", "ledger", "gate", "monitors", "history")}
        settings = self.settings._asdict()
        state["settings"] = {
            name: value._asdict() if hasattr(value, "_asdict") else value
            for name, value in settings.items()
            if name not in _OBJECTS
        }
        state["pending"] = [
            vars(item) | {"call": item.call.dump(), "verdict": item.verdict and verdict_form(item.verdict)}
            for item in self.pending
        ]
        return json.dumps({"version": STATE_VERSION, **state}, separators=(",", ":"), default=_plain)


_OBJECTS = ("models", "decider", "context")  # these come from the supervisor that resumes the run


def _plain(value: Any) -> Any:
    return dict(value) if hasattr(value, "keys") else str(value)


def _parse(run: str, saved: str) -> dict[str, Any]:
    try:
        state: dict[str, Any] = json.loads(saved)
        version = state["version"]
    except (ValueError, KeyError, TypeError):
        raise StoreError(f"the saved state of run {run} is damaged") from None
    if version != STATE_VERSION:
        raise StoreError(f"run {run} was saved by a newer dot-reflex (format {version}); upgrade to resume it")
    return state


def _settings_from(saved: dict[str, Any], current: Any) -> Any:
    """A run keeps the settings that it started with."""
    values = with_tuples(saved)
    for name, value in saved.items():
        if hasattr(table := getattr(current, name), "_asdict"):
            values[name] = _settings_from(value, table)
    return current._replace(**values)


def verdict_form(verdict: Verdict) -> dict[str, Any]:
    return vars(verdict) | {"model": None, "question": verdict.question and vars(verdict.question)}


def verdict_from(saved: dict[str, Any], context: Context) -> Verdict:
    restored: dict[str, Any] = {
        "question": saved["question"] and Question(**saved["question"]),
        "model": context.model if saved["directive"] == "switch" else None,
    }
    return Verdict(**with_tuples(saved) | restored)


def _pending_from(saved: dict[str, Any], context: Context) -> PendingCall:
    item = PendingCall(Call.load(saved["call"]), saved["digest"])
    vars(item).update(saved, call=item.call, verdict=saved["verdict"] and verdict_from(saved["verdict"], context))
    return item
