"""Spans and counters through opentelemetry-api. They carry names and ids, and never an agent's or a tool's text."""

import time
from functools import cache
from typing import Any

from opentelemetry import metrics, trace

from .._model._version import __version__

_COUNTERS = {
    "events": "Events that were observed",
    "verdicts": "Decisions, by the action that was carried out",
    "signals": "Signals that monitors raised",
    "outcomes": "Turns that ended or paused",
    "faults": "Faults in the supervisor, its store or its decider",
}


@cache
def _instruments() -> tuple[trace.Tracer, dict[str, metrics.Counter]]:
    meter = metrics.get_meter("dot_reflex", __version__)
    counters = {name: meter.create_counter(f"dot_reflex.{name}", "1", text) for name, text in _COUNTERS.items()}
    return trace.get_tracer("dot_reflex", __version__), counters


class Telemetry:
    """Turns one run's receipts into telemetry, under whichever span is current."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._tracer, self._counters = _instruments()
        self._event: dict[str, Any] = {}
        self._since = time.time_ns()

    def record(self, kind: str, body: dict[str, Any]) -> None:
        if kind == "event":
            self._event, self._since = body, time.time_ns()
            self._counters["events"].add(1, {"dot_reflex.event": body["type"]})
        elif kind == "decision":
            self._decision(body)
        elif kind == "outcome":
            self._counters["outcomes"].add(1, {"dot_reflex.outcome": body["status"]})

    def fault(self, where: str) -> None:
        self._counters["faults"].add(1, {"dot_reflex.where": where})

    def _decision(self, body: dict[str, Any]) -> None:
        done, signals = body["dispatch"], list(body["input"]["signals"])
        verdict = {f"dot_reflex.{key}": done[key] for key in ("action", "directive", "enforced")}
        details = {
            "dot_reflex.run": self._run,
            "dot_reflex.point": body["point"],
            "dot_reflex.signals": signals,
            "dot_reflex.decider": body["decider"],
            "dot_reflex.proposed_action": body["decision"]["action"],
            "dot_reflex.outcome": body["outcome"],
            "gen_ai.agent.name": self._event.get("agent"),
            "gen_ai.tool.name": self._event.get("tool"),
            "gen_ai.tool.call.id": self._event.get("id") if body["point"] in ("call", "result") else None,
        }
        attributes = verdict | {name: value for name, value in details.items() if value}
        self._tracer.start_span("dot_reflex.decision", attributes=attributes, start_time=self._since).end()
        self._counters["verdicts"].add(1, verdict)
        for signal in signals:
            self._counters["signals"].add(1, {"dot_reflex.signal": signal})
