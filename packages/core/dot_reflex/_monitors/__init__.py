"""Monitors turn events into signals. Each is small, incremental and bounded in memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from .._evidence._actions import Actions
from .._evidence._brief import Brief
from .._evidence._ledger import Ledger
from .._evidence._sources import Sources
from .._evidence._work import Work
from .._model._events import Event
from .._model._ports import Reader
from .._model._readings import Claims
from .._model._settings import Limits
from .._model._state import Stateful
from .._model._text import one_line
from .._model._verdicts import Signal
from ._base import Finding, Findings, Monitor
from ._budget import Budget
from ._case import Case
from ._circles import Handoffs, Relaunches, Reversals
from ._environment import Environment
from ._failures import Failures
from ._loops import Loops, Refusals
from ._progress import Progress
from ._saved import migrated
from ._standing import Standing, standing_of
from ._tampering import Tampering
from ._writes import Writes

__all__ = ["SELF_SETTLING", "Finding", "Monitors", "UserMonitor"]

# Causes that outlast a new, successful result. Their monitors say when they have gone, or the turn ends.
SELF_SETTLING = frozenset({"repeated_failure", "regression", "verification_tampered"})


class UserMonitor(Protocol):
    def observe(self, event: Event) -> Iterable[Signal] | Signal | None: ...


class Monitors:
    """One run's brief, facts and monitors, and the user's monitors. A fault in one does not silence the others."""

    def __init__(
        self,
        ledger: Ledger,
        reader: Reader,
        limits: Limits,
        settle: Callable[..., None],
        factories: Sequence[Callable[[], UserMonitor]],
        on_fault: Callable[[str, Exception], None],
        redact: Callable[[str], str],
    ) -> None:
        self.brief, self.work, self.actions, self.sources = Brief(reader), Work(ledger, reader), Actions(), Sources()
        given = ledger, limits, settle, self.brief, self.work
        self.budget, self.environment = Budget(*given), Environment(*given)
        # In the order in which they are told, under the names that saved runs know them by.
        self._named: dict[str, Stateful] = {
            "Brief": self.brief,
            "Verification": self.work,
            "Actions": self.actions,
            "Sources": self.sources,
            "Budget": self.budget,
            "Failures": Failures(*given),
            "Loops": Loops(*given),
            "Refusals": Refusals(*given),
            "Progress": Progress(*given),
            "Relaunches": Relaunches(*given),
            "Reversals": Reversals(*given),
            "Handoffs": Handoffs(*given),
            "Tampering": Tampering(*given),
            "Writes": Writes(*given),
            "Environment": self.environment,
        }
        self._listening = {
            name: [monitor for monitor in self._named.values() if name in vars(type(monitor))]
            for name in vars(Monitor)
            if name.startswith(("on_", "new_"))
        }
        self._users = [factory() for factory in factories]
        self._on_fault, self._redact = on_fault, redact

    def tell(self, method: str, *arguments: object) -> list[Finding]:
        found: list[Finding] = []
        for monitor in self._listening[method]:
            try:
                findings: Findings | None = getattr(monitor, method)(*arguments)
                found += findings or ()
            except Exception as error:
                self._on_fault(f"the {type(monitor).__name__} monitor", error)
        return found

    def tell_users(self, event: Event) -> list[Finding]:
        found: list[Finding] = []
        for monitor in self._users:
            try:
                signals = monitor.observe(event) or ()
                for signal in [signals] if isinstance(signals, Signal) else signals:
                    evidence = one_line(self._redact(str(signal.evidence)), 600)
                    found.append(Finding(one_line(signal.name) or "unnamed", evidence))
            except Exception as error:
                self._on_fault(f"the monitor {type(monitor).__name__}", error)
        return found

    def case(self, claims: Claims) -> Case:
        return Case(self.brief, self.work, self.actions, self.sources, claims)

    def standing(self, claims: Claims) -> Standing:
        """How far the evidence supports an answer. Any monitor may contradict it."""
        standing = standing_of(self.case(claims))
        objections = self.tell("on_answer")
        firm = next((finding for finding in objections if finding.firm), None)
        if firm and standing.grade not in ("failing", "unproven"):
            standing = standing._replace(grade="unproven", reason=firm.evidence, basis="none")
            if claims.admits and not claims.all_pass:  # no success, but the user has been told
                return standing._replace(grade="inconclusive", findings=(firm._replace(firm=False),))
        return standing._replace(findings=(*standing.findings, *objections))

    def is_verified(self) -> bool:
        """Whether the work, as it stands, has passed a check."""
        tampered = any(finding.firm for finding in self.tell("on_answer"))
        return self.case(Claims(checks_pass=True)).is_verified and not tampered

    def dump(self) -> dict[str, Any]:
        saved: dict[str, Any] = {name: monitor.dump() for name, monitor in self._named.items()}
        return saved | {f"user {type(user).__name__}": user.dump() for user in self._users if hasattr(user, "dump")}

    def load(self, saved: Mapping[str, Any]) -> None:
        saved = migrated(saved, self.brief)
        for name, monitor in self._named.items():
            monitor.load(saved.get(name, {}))
        for user in self._users:
            if hasattr(user, "load") and (key := f"user {type(user).__name__}") in saved:
                user.load(saved[key])
