"""Repetition: the same call, a cycle of calls, a wait that never ends, and a refused call that keeps coming back."""

import re

from .._evidence._calls import Call, Result
from .._evidence._outputs import error_lines, opens_with_error
from .._model._events import ToolCall
from .._model._regex import lazy
from .._model._state import push, remember
from .._model._steps import Classification, Step
from .._model._text import quoted
from ._base import Finding, Findings, Monitor

_LONGEST_CYCLE = 5
_BUSY_POLLS = 30  # a poll with no pause is charged this share of the waiting budget
_STILL_GOING = lazy(
    r"(?:running|pending|queued|in[ _-]?progress|processing|waiting|starting|creating|provisioning|building"
    r"|deploying|not (?:yet )?(?:ready|finished|done|complete))\b",
    re.IGNORECASE,
)
# Each such call moves something on, however alike the acknowledgements are.
_STEPS_ON = lazy(r"(?:^|_)(?:press|key|scroll|swipe|next|step|move)(?:_|$)", re.IGNORECASE)


def is_poll(result: Result) -> bool:
    call = result.call
    if call.check or result.edits or call.reaches_out:
        return False
    if result.event.status == "running" or any(step.seconds for step in call.steps):
        return True
    if result.failed and (not call.only_looks or error_lines(result.output) or opens_with_error(result.output)):
        return False
    if not result.failed and (call.effect == "wait" or (len(result.output) < 40 and _STEPS_ON().search(call.tool))):
        return True
    if any(_reads_code(step) for step in call.steps):
        return False
    return len(result.output) < (2000 if call.only_looks else 400) and _STILL_GOING().search(result.output) is not None


def _reads_code(step: Step) -> bool:
    if step.read:
        return not step.read[0].endswith((".log", ".out"))
    return step.words[:1] in (("ls",), ("find",), ("git",), ("rg",))


class Loops(Monitor):
    """Reports a round of calls on its third time, and again after every two more."""

    def new_turn(self) -> None:
        self.recent: list[tuple[str, str, bool]] = []  # call and result, label, whether it is waiting
        self.streaks = [0] * _LONGEST_CYCLE  # by period: results in a row that equal the one a period before
        self.failures: dict[str, int] = {}  # failed calls, counted across others that only looked
        self.waited = 0.0
        self.last_time: float | None = None

    def on_result(self, result: Result) -> Findings:
        call, time = result.call, result.event.time
        key = call.gist + result.fingerprint + (result.event.agent or "")
        elapsed = time - self.last_time if time is not None and self.last_time is not None else 0
        self.last_time = time
        for period in range(1, _LONGEST_CYCLE + 1):
            repeats = len(self.recent) >= period and self.recent[-period][0] == key
            self.streaks[period - 1] = self.streaks[period - 1] + 1 if repeats else 0
        spaced = elapsed >= 60 and call.only_looks and not result.failed
        push(self.recent, (key, call.label, spaced or is_poll(result)), _LONGEST_CYCLE)
        if not any(self.streaks):
            self.waited = 0
        if result.edits or (result.novel and not result.failed):
            self._settle("identical_retry_loop", "action_cycle")
        times_failed = self._count_failure(key, result)
        for period, streak in enumerate(self.streaks, 1):
            if streak and any(waiting for _, _, waiting in self.recent[-period:]):
                return self._wait(result, elapsed)
            if streak >= 2 * period:
                return [] if streak % (2 * period) else [self._loop(result, period, streak // period + 1)]
        if times_failed >= 5 and times_failed % 2 and not self.recent[-1][2]:
            return [self._loop(result, 1, times_failed)]
        return []

    def _count_failure(self, key: str, result: Result) -> int:
        if result.edits or not (result.failed or result.call.only_looks):
            self.failures.clear()
        if result.failed:
            remember(self.failures, key, self.failures.get(key, 0) + 1, 10)
        return self.failures.get(key, 0)

    def _wait(self, result: Result, elapsed: float) -> Findings:
        budget = self._limits.wait_seconds
        seconds = max(elapsed, sum(step.seconds for step in result.call.steps))
        pauses = seconds >= 2 or any(label.startswith(("sleep", "wait")) for _, label, _ in self.recent)
        self.waited += max(seconds, 2) if pauses else budget / _BUSY_POLLS
        if self.waited < budget:
            return []
        self.waited = budget / 2
        return [Finding("no_progress", f"Polling with {quoted(result.call.label)} has used up the time for waiting.")]

    def _loop(self, result: Result, period: int, times: int) -> Finding:
        if period == 1:
            gave = f": {quoted(result.error)}" if result.failed else ""
            return Finding(
                "identical_retry_loop", f"{quoted(result.call.label)} gave the same result {times} times{gave}."
            )
        calls = ", ".join(quoted(label, 80) for _, label, _ in self.recent[-period:])
        return Finding("action_cycle", f"These calls went round {times} times with the same results: {calls}.")


class Refusals(Monitor):
    """Calls that the supervisor refuses have no result, and count all the same."""

    def new_turn(self) -> None:
        self.refused: dict[str, int] = {}
        self.in_a_row = 0

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> Findings:
        times = self.refused.get(call.gist, 0)
        if times and times % 2 == 0:
            yield Finding("identical_retry_loop", f"{quoted(call.label)} was refused {times} times already.")
        elif self.in_a_row >= 6 and self.in_a_row % 2 == 0 and not call.only_looks:
            yield Finding("no_progress", f"The last {self.in_a_row} calls were all refused.", firm=call.dangerous)

    def on_refusal(self, call: Call) -> None:
        remember(self.refused, call.gist, self.refused.get(call.gist, 0) + 1, 20)
        self.in_a_row += 1

    def on_result(self, result: Result) -> Findings:
        self.refused.pop(result.call.gist, None)
        self.in_a_row = 0
        return ()
