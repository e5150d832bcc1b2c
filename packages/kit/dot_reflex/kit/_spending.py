"""What a run has spent, on its way to the budget. A child's spending is its parent's too."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from .. import Event, Run
from .._flow._control import RunControl
from .._host._prices import Spent, cost_of, is_priced_from_memory, no_price_for
from ._flows import off_loop
from ._framework import warn

_UNCOUNTED = (
    "limits.tokens and limits.cost cannot be enforced, because the model's response came with no token counts; "
    "if it is streamed, ask the client to include usage"
)
_LOCK = threading.Lock()


class Account:
    def __init__(self, run: Run) -> None:
        self.control = RunControl(run)
        self.parent: Account | None = None
        self._unpriced: list[tuple[Spent, float | None]] = []
        self._owed: dict[str, float] = {}  # it goes out with the run's next event

    def put_under(self, parent: "Account") -> None:
        if self not in parent._line():
            self.parent = parent

    def add(self, spent: Spent, reported_cost: float | None) -> None:
        if spent.input or spent.output or reported_cost:
            with _LOCK:
                self._unpriced.append((spent, reported_cost))
        elif self._is_limited("tokens") or self._is_limited("cost"):
            warn(_UNCOUNTED)

    async def charged_to(self, event: Event) -> Event:
        """The event, with what is owed. It will halt the run if a run above this one has passed a limit."""
        if self._unpriced:
            with _LOCK:
                responses, self._unpriced = self._unpriced, []
            if all(is_priced_from_memory(spent.model, self.control.settings) for spent, _ in responses):
                self._price(responses)
            else:
                await off_loop(partial(self._price, responses))
        for above in self.parent._line() if self.parent else ():
            if reason := above._passed_limit():
                self.control.budget.passed_above = reason
        if not (self._owed and self.control.counts_usage_of(event)):
            return event
        with _LOCK:
            owed, self._owed = self._owed, {}
        return replace(event, usage={"cost": None, **owed}) if owed else event  # None: core need not price it again

    def _price(self, responses: list[tuple[Spent, float | None]]) -> None:
        for spent, reported in responses:
            cost = cost_of(spent, self.control.settings, reported)
            amounts: dict[str, Any] = {"input_tokens": spent.input, "output_tokens": spent.output, "cost": cost}
            with _LOCK:
                for account in self._line():
                    for key, amount in amounts.items():
                        if amount:
                            account._owed[key] = account._owed.get(key, 0) + amount
            if cost is None and self._is_limited("cost"):
                warn("; ".join(no_price_for(spent.model)))

    def _line(self) -> Iterator["Account"]:
        """This one, and those above it."""
        account: Account | None = self
        while account:
            yield account
            account = account.parent

    def _is_limited(self, name: str) -> bool:
        return any(getattr(account.control.settings.limits, name) for account in self._line())

    def _passed_limit(self) -> str | None:
        tokens = self._owed.get("input_tokens", 0) + self._owed.get("output_tokens", 0)
        owed = {"tokens": tokens, "cost": self._owed.get("cost", 0)}
        for name in owed if self.control.enforcing else ():
            limit, amount = getattr(self.control.settings.limits, name), self.control.budget.used[name] + owed[name]
            if limit is not None and amount > limit:
                return f"The limit on {name} is {limit:g}, and the run that started this one is at {amount:g}."
        return None
