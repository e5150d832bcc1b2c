"""One run's parts put together, and its saved form. Only the handlers of events are given the whole."""

import json
import os
from collections.abc import Collection
from typing import Any

from .._deciding._verdict_gate import Gate
from .._evidence._history import History
from .._evidence._ledger import Ledger
from .._model._errors import StoreError
from .._model._ports import Checkout
from .._model._settings import Settings
from .._model._vocabulary import Action
from .._monitors import Finding, Monitors
from ._drivers import Flow, perform
from ._files import Files
from ._guiding import Guiding
from ._intake import Intake
from ._journal import Journal
from ._open_questions import OpenQuestions
from ._records import PendingCall, Turn
from ._terms import Parts, Setup, Terms

STATE_VERSION = 1  # a key may be added with a default; a key that goes, or changes its meaning, needs a new version


class Context:
    def __init__(self, run: str, terms: Terms, checkout: Checkout | None = None, salt: str | None = None) -> None:
        parts, settings = terms.parts, terms.settings
        self.id, self.terms = run, terms
        self._salt = salt or os.urandom(8).hex()
        self.redactor = parts.ports.redactor(settings.redact, self._salt)
        self.journal = Journal(checkout, self.redactor.text, parts.ports.telemetry(run) if terms.live else None)
        self.ledger = Ledger(settings, parts.ports.classifier)
        self.rulebook = parts.ports.rulebook(self._salt, terms.for_rules)
        self.gate = Gate(settings.limits)
        self.monitors = Monitors(
            self.ledger,
            parts.ports.reader,
            settings.limits,
            self.gate.settle,
            parts.monitors,
            self.journal.fault,
            self.redactor.text,
        )
        self.history = History()
        self.intake = Intake(self.redactor, self.journal, self.monitors, terms)
        self.files = Files(run, terms, self.journal)
        self.guiding = Guiding(terms, self.journal)
        self.questions = OpenQuestions(parts.store, self.journal)
        self.turn = Turn()
        self.pending: list[PendingCall] = []
        self.carried: list[Finding] = []  # from checks and scans, for the decision that follows them
        self.alternate = -1  # the index of the model in use
        self.recorded_controls: list[Action] | None = None  # in a replay, those of the live run
        self.saves_every_event = bool(settings.rules)
        self.saves_with: Collection[type] = ()  # kinds of event after which its caller would save it anyway
        self.is_saved = False  # with the last event
        self.came_shared = self.journal.is_shared  # so others are likely to have it too, and need each event's state
        self.holder = os.urandom(8).hex()  # tells this reader of the run from others
        self.notes: dict[str, dict[str, Any]] = {}  # what an integration keeps with the run, under its own name

    @property
    def parts(self) -> Parts:
        return self.terms.parts

    @property
    def settings(self) -> Settings:
        return self.terms.settings

    @property
    def live(self) -> bool:
        return self.terms.live

    @property
    def enforcing(self) -> bool:
        return self.terms.enforcing

    @property
    def model(self) -> Any:
        models = self.settings.models
        return models[self.alternate] if 0 <= self.alternate < len(models) else None

    def all_controls(self) -> list[Action]:
        """The optional actions of this run, with `switch_model` once for each alternate."""
        if not self.live:
            return ["ask_human"] if self.recorded_controls is None else self.recorded_controls
        controls: list[Action] = []
        if self.files.can_go_back:
            controls += ["rollback", "branch"]
        if "switch" not in self.terms.setup.unable:
            controls += ["switch_model" for _ in self.settings.models]
        if self.terms.has_someone_to_ask:
            controls.append("ask_human")
        return controls

    def controls(self) -> Collection[Action]:
        controls = self.all_controls()
        spent = controls.count("switch_model") <= self.gate.switches
        return {action for action in controls if not (spent and action == "switch_model")}

    def writes(self) -> tuple[str, ...]:
        """With those that were allowed and have not reported back, since they may be half done."""
        allowed = (item.call for item in self.pending if item.verdict and item.verdict.directive == "proceed")
        under_way = (call for call in allowed if call.reaches_out or call.dangerous or call.effect == "edit")
        return (*self.ledger.changes(), *(f"{call.label} (no result yet)" for call in under_way))

    def call_for_help(self, news: object) -> Flow[None]:
        try:
            if self.live and self.settings.notify:
                yield from perform(lambda: self.parts.ports.notify(self.settings, self.id, self.ledger.root, news))
        except Exception as error:
            self.journal.fault("calling for help", error)

    def dump(self) -> str:
        progress = {
            "salt": self._salt,
            "model": self.alternate,
            "controls": self.recorded_controls,
            "keep_saved": self.saves_every_event,
        }
        for record in (self.terms.setup, self.intake, self.turn, self.questions, self.files, self.guiding):
            progress |= record.dump()
        state = {
            "version": STATE_VERSION,
            "progress": progress,
            "ledger": self.ledger.dump(),
            "gate": self.gate.dump(),
            "rulebook": self.rulebook.dump(),
            "monitors": self.monitors.dump(),
            "history": self.history.dump(),
            "settings": self.terms.settings_form(),
            "pending": [pending.dump() for pending in self.pending],
            "notes": self.notes,
        }
        return self.parts.ports.state_text(state, not self.parts.monitors)

    @classmethod
    def load(cls, run: str, parts: Parts, checkout: Checkout) -> "Context":
        state = _parse(run, checkout.state or "")
        progress = state["progress"]
        setup = Setup.load(progress)._replace(labels=checkout.labels)
        settings = parts.ports.resumed_settings(state["settings"], parts.settings)
        context = cls(run, Terms(parts, setup, settings), checkout, progress["salt"])
        context.alternate = progress["model"]
        context.recorded_controls = progress["controls"]
        context.saves_every_event |= progress["keep_saved"]
        for record in (context.intake, context.questions, context.files, context.guiding):
            record.load(progress)
        context.turn.load(progress, context.model)
        context.ledger.load(state["ledger"])
        context.gate.load(state["gate"])
        context.rulebook.load(state.get("rulebook", {}))
        context.monitors.load(state["monitors"])
        context.history.load(state["history"])
        context.pending = [PendingCall.load(pending, context.model) for pending in state["pending"]]
        context.notes = state.get("notes", {})
        if "hooks" in progress:  # where release 0.1.0 kept the only notes that there were
            context.notes["hooks"] = {key: note for key, note in progress["hooks"].items() if key != "held"}
        return context


def _parse(run: str, saved: str) -> dict[str, Any]:
    try:
        state: dict[str, Any] = json.loads(saved)
        version = state["version"]
    except (ValueError, KeyError, TypeError):
        raise StoreError(f"the saved state of run {run} is damaged") from None
    if version != STATE_VERSION:
        raise StoreError(f"run {run} was saved by a newer dot-reflex (format {version}); upgrade to resume it")
    return state
