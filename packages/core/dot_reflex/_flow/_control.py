"""What hooks, the kit and the HTTP service may do to a run, beyond its public methods. Nothing else reaches inside."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._model._events import Event, ToolCall, ToolResult
from .._model._ports import Decider, Guide, Redactor
from .._model._settings import Settings
from .._model._state import Stateful
from .._model._verdicts import Verdict
from .._monitors._budget import Budget
from ._context import Context
from ._isolation import move_project
from ._records import PendingCall
from ._routing import despite_a_fault
from ._run import Run
from ._scans import end_scan
from ._tool_calls import ready_to_run


class RunControl:
    """For a caller that has the run to itself."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def _context(self) -> Context:
        return self._run._context

    # The terms.

    @property
    def settings(self) -> Settings:
        return self._context.settings

    def change_settings(self, settings: Settings) -> None:
        """`redact`, `effects` and the monitors' limits apply once the run is resumed, and all else at once."""
        self._context.terms.change_settings(settings)
        self._context.gate.set_limits(self.settings.limits)

    def use(self, *, decider: Decider | None, guide: Guide | None) -> None:
        terms = self._context.terms
        terms.parts = terms.parts._replace(decider=decider, guide=guide)

    @property
    def enforcing(self) -> bool:
        return self._context.enforcing

    def stop_enforcing(self) -> None:
        """As observe mode, until the run is next resumed."""
        context = self._context
        context.terms.recording_only = True
        if not context.intake.count:
            context.files.start = "missed"  # it will have none to go back to, should it be enforced later

    def ask_before_rollback(self, asks: bool) -> None:
        self._context.terms.setup = self._context.terms.setup._replace(asks_before_rollback=asks)

    @contextmanager
    def only_recording(self) -> Iterator[None]:
        terms = self._context.terms
        before, terms.recording_only = terms.recording_only, True
        try:
            yield
        finally:
            terms.recording_only = before

    def observe(self, event: Event, *, can_ask: bool, known_as: str | None = None) -> Verdict:
        """`can_ask` says whether this event may end in a pause, whatever the settings say.

        A call that is refused for want of a pause leaves a question, if it is `known_as` something. The verdict holds
        it. After a yes, the next call that is known as the same runs.
        """
        terms = self._context.terms
        terms.can_ask, terms.known_as = can_ask, known_as
        try:
            return self._run.observe(event)
        finally:
            terms.can_ask = terms.known_as = None

    # Saving.

    def save_with_every_event(self) -> None:
        """In the same write as its receipts, so that even a crash loses nothing."""
        self._context.saves_every_event = True

    def is_saved_with_result(self) -> bool:
        """Whether the state went with the last event. From now on it goes with each result, which spares a commit."""
        self._context.saves_with = (ToolResult,)
        return self._context.is_saved

    def act_as(self, holder: str) -> None:
        """A call that was let through for this holder keeps its verdict, and one let through for another does not."""
        self._context.holder = holder

    def note_lost_past(self) -> None:
        """The conversation is older than this run. That is forgotten if the store turns out to hold its state."""
        self._context.terms.setup = self._context.terms.setup._replace(past_is_lost=True)

    def attach(self, name: str, notes: Stateful) -> None:
        """Fill `notes` with what was saved under `name`, and save them with the run from now on."""
        notes.load(self._context.notes.get(name, {}))
        self._context.notes[name] = vars(notes)

    @property
    def is_recorded(self) -> bool:
        """Whether every receipt has reached the store."""
        return not self._context.journal.waiting

    @property
    def budget(self) -> Budget:
        return self._context.monitors.budget

    @property
    def redactor(self) -> Redactor:
        return self._context.redactor

    # Where the agent works.

    def change_folder(self, cwd: str) -> None:
        """Where the next call starts."""
        self._context.ledger.cwd = cwd

    def move_to(self, project: str) -> None:
        """The agent now works in another project folder, such as a git worktree. Checks and checkpoints follow it."""
        self._run._drive(move_project(self._context, project))

    # Calls.

    def pending(self, id: str) -> PendingCall | None:
        """The latest call with this id that has no result yet."""
        return next((pending for pending in reversed(self._context.pending) if pending.call.id == id), None)

    def open_calls(self) -> list[PendingCall]:
        """Those that were let through and have not ended, oldest first."""
        return [pending for pending in self._context.pending if not pending.refused]

    def counts_usage_of(self, event: Event) -> bool:
        """An approval, or a call that comes again, may never reach the monitors."""
        return event.type != "approval" and not (isinstance(event, ToolCall) and self.pending(event.id))

    def is_asking_about(self, id: str) -> bool:
        return self._context.questions.named(id) is not None

    def prepare(self, pending: PendingCall) -> bool:
        """Take the checkpoint and store the receipt of a held call, which may then run with no further event."""
        return self._run._drive(ready_to_run(self._context, pending, approved=True, save=True))

    def files_changed_by(self, pending: PendingCall) -> Sequence[str] | None:
        """Ends the call's scan, which a result that is only recorded would leave open."""
        return self._run._drive(end_scan(self._context, pending))

    def is_ordinary(self, call: ToolCall) -> bool:
        """Whether a call may run unjudged and unrecorded."""
        return despite_a_fault(self._context, call).directive == "proceed"

    # The turn.

    @property
    def halt_reason(self) -> str | None:
        halt = self._context.turn.halt
        return halt.rationale if halt else None

    @property
    def answer_sent_back(self) -> str | None:
        """The redacted answer, if the last event was one and it did not stand."""
        turn = self._context.turn
        if self._context.intake.last_type != "completion" or turn.outcome:
            return None
        return turn.answer or ""

    def forget_pointers(self) -> None:
        self._context.guiding.forget_pointers()
