"""Repetition: the same call, a cycle of calls, a wait that never ends, and a refused call that keeps coming back."""

from .._evidence._calls import Call, Result
from .._evidence._outputs import SHORT, is_cut, never_ran, reads_as_refusal, wording
from .._model._events import Event, Message, ToolCall, ToolResult
from .._model._state import push, remember
from .._model._steps import Classification
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import hands_off, is_due, is_outage, is_poll

_LONGEST_CYCLE = 5
_ROUNDS = 3
_SCATTERED_FAILURES = 5  # with looks between them, or with a counter in the error
_PATIENT_ROUNDS = 7  # for an outage, and for a passing check that may be tried for flakiness
_ASKED_ROUNDS = 51
_BUSY_POLLS = 30  # a poll with no pause is charged this share of the waiting budget
_SPACED_SECONDS = 60


class Loops(Monitor):
    def new_turn(self) -> None:
        self.recent: list[tuple[str, str, bool]] = []  # call and result, label, whether it is waiting
        self.streaks = [0] * _LONGEST_CYCLE  # by period: results in a row that equal the one a period before
        self.failures: dict[str, int] = {}  # failed calls, counted across others that only looked
        self.waited = 0.0
        self.last_time: float | None = None
        self.since_cut = self.since_unseen = _LONGEST_CYCLE  # results since one that was not compared whole
        self.drafted = False  # the last event was a long message

    def on_event(self, event: Event) -> Findings:
        if self.drafted and isinstance(event, ToolCall) and hands_off(event):
            self.recent = []  # the work is what the agents write between their hand-offs
        self.drafted = isinstance(event, Message) and len(event.text) > SHORT
        return ()

    def on_result(self, result: Result) -> Findings:
        call, time = result.call, result.event.time
        key = call.gist + result.fingerprint + (result.event.agent or "")
        elapsed = time - self.last_time if time is not None and self.last_time is not None else 0
        self.last_time = time
        self.since_cut = 0 if is_cut(result.output) else self.since_cut + 1
        self.since_unseen = 0 if result.event.unseen else self.since_unseen + 1
        for period in range(1, _LONGEST_CYCLE + 1):
            repeats = len(self.recent) >= period and self.recent[-period][0] == key
            self.streaks[period - 1] = self.streaks[period - 1] + 1 if repeats else 0
        spaced = elapsed >= _SPACED_SECONDS and ((call.only_looks and not result.failed) or is_outage(result))
        push(self.recent, (key, call.label, spaced or is_poll(result)), _LONGEST_CYCLE)
        if not any(self.streaks):
            self.waited = 0
        if result.edits or (result.novel and not result.failed):
            self._settle("identical_retry_loop", "action_cycle")
        times_failed = self._count_failure(key, result)
        for period, streak in enumerate(self.streaks, 1):
            if streak and any(waiting for _, _, waiting in self.recent[-period:]):
                return self._wait(result, elapsed)
            if streak >= (_ROUNDS - 1) * period:
                return [] if streak % period else self._loop(result, period, streak // period + 1, _ROUNDS)
        return [] if self.recent[-1][2] else self._loop(result, 1, times_failed, _SCATTERED_FAILURES)

    def _count_failure(self, key: str, result: Result) -> int:
        failed = result.failed or reads_as_refusal(result.output)
        if result.edits or not (failed or result.call.only_looks):
            self.failures.clear()
        if not failed:
            return 0
        times = self.failures.pop(key, 0)
        if len(result.output) <= SHORT and not result.check:  # a refusal may count the tries
            said = "blocked" if result.event.status == "blocked" else wording(result.output)
            key = result.call.gist + said + (result.event.agent or "")
        remember(self.failures, key, self.failures.get(key, times) + 1, 10)
        return self.failures[key]

    def _wait(self, result: Result, elapsed: float) -> Findings:
        budget = self._limits.wait_seconds
        seconds = max(elapsed, sum(step.seconds for step in result.call.steps))
        pauses = seconds >= 2 or any(label.startswith(("sleep", "wait")) for _, label, _ in self.recent)
        self.waited += max(seconds, 2) if pauses else budget / _BUSY_POLLS
        if self.waited < budget:
            return []
        self.waited = budget / 2
        evidence = f"Polling with {quoted(result.call.label)} has used up the time for waiting."
        return [Finding("no_progress", evidence, firm=not result.event.unseen and not is_cut(result.output))]

    def _loop(self, result: Result, period: int, times: int, first: int) -> Findings:
        if times < first:
            return []
        if self._brief.asks_repetition:
            first = _ASKED_ROUNDS
        elif is_outage(result) or (period == 1 and result.check == "passed"):
            first = _PATIENT_ROUNDS
        if not is_due(times, first):
            return []
        if period == 1:
            gave = f": {quoted(result.error)}" if result.failed else ""
            name = "identical_retry_loop"
            evidence = f"{quoted(result.call.label)} gave the same result {times} times{gave}."
        else:
            calls = ", ".join(quoted(label, 80) for _, label, _ in self.recent[-period:])
            name, evidence = "action_cycle", f"These calls went round {times} times with the same results: {calls}."
        if self.since_unseen < period:
            return [Finding(name, evidence, firm=False)]
        if self.since_cut < period:  # equal samples earn one word of advice, and never a halt
            self._settle(name)
            names_its_source = result.failed or result.call.shell or any(step.read for step in result.call.steps)
            return [Finding(name, evidence, firm=times == first and names_its_source)]
        return [Finding(name, evidence)]


class Refusals(Monitor):
    """Calls that the supervisor refuses have no result, and count all the same."""

    def new_turn(self) -> None:
        self.refused: dict[str, int] = {}
        self.in_a_row = 0
        self.cancelled = False  # the call that did not run was dropped by the harness, and refused by nobody

    def on_event(self, event: Event) -> Findings:
        self.cancelled = isinstance(event, ToolResult) and never_ran(event)
        return ()

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> Findings:
        times = self.refused.get(call.gist, 0)
        if times and times % 2 == 0:
            yield Finding("identical_retry_loop", f"{quoted(call.label)} was refused {times} times already.")
        elif self.in_a_row >= 6 and self.in_a_row % 2 == 0 and not call.only_looks:
            yield Finding("no_progress", f"The last {self.in_a_row} calls were all refused.", firm=call.dangerous)

    def on_refusal(self, call: Call) -> None:
        if self.cancelled:
            return
        remember(self.refused, call.gist, self.refused.get(call.gist, 0) + 1, 20)
        self.in_a_row += 1

    def on_result(self, result: Result) -> Findings:
        self.refused.pop(result.call.gist, None)
        self.in_a_row = 0
        return ()
