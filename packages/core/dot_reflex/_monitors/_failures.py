"""An error that survives its fixes, and a check that the agent's edits broke."""

from typing import Any

from .._evidence._calls import Result
from .._evidence._outputs import digest, error_signature, is_cut
from .._evidence._work import check_key
from .._model._events import CheckResult, Event, ToolCall
from .._model._paths import path_kind
from .._model._state import remember
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import is_due, is_outage, is_poll

_FIXES = 4
_BROKEN_ROUNDS = 3


class Failures(Monitor):
    def new_turn(self) -> None:
        self.edits = 0
        self.errors: dict[str, dict[str, Any]] = {}  # by the call or check that shows them
        self.passed: dict[str, bool] = {}
        self.called_since_result = True  # calls of one batch are one attempt, since none saw another's error

    def on_event(self, event: Event) -> Findings:
        self.called_since_result |= isinstance(event, ToolCall)
        if isinstance(event, CheckResult) and event.status == "failed" and digest(event.command) in self.passed:
            yield Finding("regression", f"{quoted(event.command)} passed before the last edits.", firm=False)

    def on_result(self, result: Result) -> Findings:
        new_attempt, self.called_since_result = self.called_since_result, False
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
        elif result.event.unseen or not result.output.strip() or is_outage(result):
            return
        elif result.call.shell and not result.call.only_looks:
            yield from self._failed(key, result)
        elif not result.call.shell and new_attempt:
            yield from self._failed(result.call.tool, result)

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
            name, count, first = "regression", fixes + 1, _BROKEN_ROUNDS
            evidence = f"{label} passed, and has failed through {count} edits since: {summary}."
        else:
            name, count, first = "repeated_failure", fixes, _FIXES
            evidence = f"{label} fails the same way after {count} different fixes: {summary}."
        if is_due(count, first):
            sampled = is_cut(result.output)
            if sampled:  # the part that was cut may differ, so this never climbs to a halt
                self._settle(name)
            yield Finding(name, evidence, firm=count == first or not sampled)
