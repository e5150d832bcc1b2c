"""The user's limits on steps, time, tokens and cost."""

from .._model._events import Event, Message, ModelError, ToolCall, ToolResult, request_in
from ._base import Finding, Findings, Monitor


class Budget(Monitor):
    def begin(self) -> None:
        self.used: dict[str, float] = {"steps": 0, "seconds": 0, "tokens": 0, "cost": 0}
        self.last_time: float | None = None
        self.passed_above = ""  # the limit that a run above this one has passed, in words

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
        if request_in(event) is not None:  # a turn that calls no tool costs money too
            return self.exhausted(("tokens", "cost"))
        return self.exhausted() if isinstance(event, ToolCall | ToolResult | ModelError | Message) else ()

    def exhausted(self, names: tuple[str, ...] = ("steps", "seconds", "tokens", "cost")) -> list[Finding]:
        passed = [
            f"The limit on {name} is {limit:g}, and the run is at {self.used[name]:g}."
            for name in names
            if (limit := getattr(self._limits, name)) is not None and self.used[name] > limit
        ]
        return [Finding("budget_exhausted", reason) for reason in (*passed, self.passed_above) if reason][:1]
