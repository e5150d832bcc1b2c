"""What a monitor is told, and what it answers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .._evidence._brief import Brief
from .._evidence._calls import Call, Result
from .._evidence._ledger import Ledger
from .._evidence._work import Work
from .._model._events import Event, ToolCall
from .._model._settings import Limits
from .._model._state import Stateful
from .._model._steps import Classification


class Finding(NamedTuple):
    """A signal. One that is not `firm` goes on the record and to a decider, but the rules do not act on it."""

    name: str
    evidence: str
    firm: bool = True


Findings = Iterable[Finding]


class Monitor(Stateful):
    """Incremental and bounded. `settle` is how it reports that a cause has gone, which resets its escalation."""

    def __init__(self, ledger: Ledger, limits: Limits, settle: Callable[..., None], brief: Brief, work: Work) -> None:
        self._ledger, self._limits, self._settle, self._brief, self._work = ledger, limits, settle, brief, work
        self.begin()
        self.new_turn()

    def begin(self) -> None:
        """Set up the state that lasts for the run."""

    def new_turn(self) -> None:
        """Set up the state that lasts for a turn."""

    def on_event(self, event: Event) -> Findings:
        """Every event, before the more specific methods."""
        return ()

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> Findings:
        return ()

    def on_refusal(self, call: Call) -> None:
        """The supervisor did not let this call run."""

    def on_result(self, result: Result) -> Findings:
        return ()

    def on_answer(self) -> Findings:
        return ()
