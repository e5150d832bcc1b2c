"""The user's limits on steps, time, tokens and cost."""

from .._model._events import Event, Message, ModelError, ToolCall, ToolResult, request_in
from ._base import Finding, Findings, Monitor


class Budget(Monitor):
    def begin(self) -> None:
        self.used: dict[str, float] = {"steps": 0, "seconds": 0, "tokens": 0, "cost": 0}
        self.last_time: float | None = None

    def on_event(self, event: Event) -> Findings:
        used, usage = self.used, event.usage
        used["steps"] += isinstance(event, ToolCall)
        if usage:
            used["tokens"] += max(0, usage.get("input_tokens") or 0) + max(0, usage.get("output_tokens") or 0)
            used["cost"] += max(0, usage.get("cost") or 0)
        if event.time is not None:
            # Time spent waiting for a person is not the agent's.
            if self.last_time is not None and request_in(event) is None and event.type != "approval":
                used["seconds"] += max(0, event.time - self.last_time)
            self.last_time = event.time
        if isinstance(event, ToolCall | ToolResult | ModelError | Message) and request_in(event) is None:
            return self.exhausted()
        return ()

    def exhausted(self) -> list[Finding]:
        return [
            Finding("budget_exhausted", f"The limit on {name} is {limit:g}, and the run is at {amount:g}.")
            for name, amount in self.used.items()
            if (limit := getattr(self._limits, name)) is not None and amount > limit
        ][:1]
