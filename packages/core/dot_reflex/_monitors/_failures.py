"""An error that survives its fixes, and a check that the agent's edits broke."""

from typing import Any

from .._evidence._calls import Result
from .._evidence._outputs import digest, error_signature
from .._model._events import CheckResult, Event
from .._model._paths import path_kind
from .._model._state import remember
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._loops import is_poll

_FIXES = 4
_BROKEN_ROUNDS = 3


def check_key(result: Result) -> str:
    step = result.call.check
    return digest(" ".join(step.words)) if step and step.words else result.call.gist


class Failures(Monitor):
    def new_turn(self) -> None:
        self.edits = 0
        self.errors: dict[str, dict[str, Any]] = {}  # by the call or check that shows them
        self.passed: dict[str, bool] = {}

    def on_event(self, event: Event) -> Findings:
        if isinstance(event, CheckResult) and event.status == "failed" and digest(event.command) in self.passed:
            yield Finding("regression", f"{quoted(event.command)} passed before the last edits.", firm=False)

    def on_result(self, result: Result) -> Findings:
        self.edits += bool(result.edits)
        if any(path_kind(path) == "test" for _, path in result.edits):
            self.passed.clear()  # a new test that fails is not a regression
        if self._ledger.stashed or result.unfinished or is_poll(result):
            return
        key = check_key(result)
        if not result.failed:
            if result.check == "passed":
                remember(self.passed, key, True, 20)
            tried = [key] if result.call.shell else [key, result.call.tool]
            if [name for name in tried if self.errors.pop(name, None)]:
                self._settle("repeated_failure", "regression")
        elif result.output.strip() and not (result.call.shell and result.call.only_looks):
            yield from self._failed(key if result.call.shell else result.call.tool, result)

    def _failed(self, key: str, result: Result) -> Findings:
        report = result.report
        signature = error_signature(result.output) + (f"{report.failed} {report.failures[:20]}" if report else "")
        attempt = f"{self.edits} {result.call.gist}"
        error = self.errors.get(key)
        if error is None or error["signature"] != digest(signature):
            if error:
                self._settle("repeated_failure", "regression")
            remember(self.errors, key, {"signature": digest(signature), "attempt": attempt, "fixes": 0}, 20)
            return
        if error["attempt"] == attempt:
            return
        error["attempt"] = attempt
        fixes = error["fixes"] = error["fixes"] + 1
        label, summary = quoted(result.call.label), quoted(result.error)
        if check_key(result) in self.passed:
            rounds = fixes + 1
            if rounds >= _BROKEN_ROUNDS and (rounds - _BROKEN_ROUNDS) % 2 == 0:
                yield Finding("regression", f"{label} passed, and has failed through {rounds} edits since: {summary}.")
        elif fixes >= _FIXES and (fixes - _FIXES) % 2 == 0:
            yield Finding("repeated_failure", f"{label} fails the same way after {fixes} different fixes: {summary}.")
