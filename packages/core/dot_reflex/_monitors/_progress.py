"""Progress is new information: a new line, state or error. This finds differing calls and chat turns with none."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from .._evidence._calls import Call, Result
from .._evidence._outputs import SHORT, digest, finds_nothing, is_cut, lines_in, wording
from .._model._events import Completion, ContextRestored, Event, Message, Task, ToolCall
from .._model._state import push, remember
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import is_outage, is_poll, started_job

_STALE_CALLS = 5  # as a sum of the weights below
_CERTAIN, _LIKELY, _POSSIBLE = 1, 0.75, 0.4  # that a call which showed nothing new was wasted
_STALE_TURNS = 3
_LONG_STRETCH = 8
_MOST_LINES = 3000
_SEARCHES = frozenset({"search", "grep", "rg", "ag", "find", "fd", "glob", "query"})
_SEARCHES_FILES = frozenset({"grep", "glob", "file", "files", "code", "codebase"})


def _terms(text: str) -> set[str]:
    """The stems of words, however an identifier joins them."""
    return {word.lower()[:5] for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}", text) if len(word) > 3}


def _no_progress(evidence: str, last: Result, *, firm: bool) -> Finding:
    return Finding("no_progress", f"{evidence} The last gave {quoted(last.output, 120)}.", firm)


def _asked_for(call: Call) -> str:
    """The arguments of a call, without their names and without paths."""
    return re.sub(r'"\w+": |\S*/\S*', " ", call.label.partition(" ")[2])


class Seen:
    """What a turn has shown the agent, as short hashes of lines and of whole results. The oldest are forgotten."""

    def __init__(self, saved: str = "") -> None:
        self.hashes = dict.fromkeys(saved.split())

    def add(self, *hashes: str) -> bool:
        """Whether any of them is new."""
        before = len(self.hashes)
        self.hashes.update(dict.fromkeys(hashes))
        grew = len(self.hashes) > before
        if len(self.hashes) > _MOST_LINES:
            for oldest in list(islice(self.hashes, len(self.hashes) - _MOST_LINES)):
                del self.hashes[oldest]
        return grew


class Progress(Monitor):
    def begin(self) -> None:
        self.said: dict[str, bool] = {}
        self.stale_turns = 0

    def new_turn(self) -> None:
        self._seen = Seen()
        self.stale = 0.0
        self.stale_calls: dict[str, bool] = {}
        self.last_label = ""
        self.stretch = 0  # results with no edit and no new fact, including those that have an excuse
        self.queries: list[str] = []
        self.may_reread = self.called_since_result = True

    def dump(self) -> dict[str, Any]:
        return super().dump() | {"seen": " ".join(self._seen.hashes)}

    def load(self, saved: Mapping[str, Any]) -> None:
        super().load({name: value for name, value in saved.items() if name != "seen"})
        # A run that was saved without them has the ledger's whole results to go on.
        self._seen = Seen(saved.get("seen", " ".join(self._ledger.outputs)))

    def on_event(self, event: Event) -> Findings:
        self.called_since_result |= isinstance(event, ToolCall)
        if isinstance(event, ContextRestored) and self.may_reread:
            # The agent has forgotten what it saw. Reading it again is fair once, and then after each piece of work.
            self._seen, self.may_reread = Seen(), False
        if not isinstance(event, Task | Message | Completion) or not event.text.strip():
            return
        from_agent = isinstance(event, Completion) or (isinstance(event, Message) and event.role == "agent")
        words = re.findall(r"\w+", event.text[:4000].lower())
        key = digest(f"{from_agent} {words}")
        if key not in self.said:
            self.stale_turns = 0
        elif from_agent:
            self.stale_turns += 1
        remember(self.said, key, True, 12)
        # A person who is at the keyboard sees the circle for themselves.
        if from_agent and not self._ledger.shared and self.stale_turns >= _STALE_TURNS and self.stale_turns % 2:
            yield Finding("no_progress", f"The last {self.stale_turns} exchanges only repeated earlier ones.")

    def on_result(self, result: Result) -> Findings:
        call, previous = result.call, self.last_label
        new_attempt, self.called_since_result = self.called_since_result, False
        self.last_label, self.stale_turns = call.label, 0
        worked = bool(result.edits) or (not result.failed and call.effect in ("edit", "external_write"))
        self.may_reread |= worked
        new_result, new_fact = self._look_at(result)
        waits = result.event.status == "running" or any(step.seconds for step in call.steps)
        self.stretch = 0 if worked or new_fact or waits else self.stretch + 1
        weight = None if new_fact or waits else self._weight(result, previous, new_result)
        self._seen.add(call.gist)
        push(self.queries, _asked_for(call), 3)
        step = digest(previous + call.gist)
        if weight is None:
            self.stale, self.stale_calls = 0, {}
            if not result.failed:
                self._settle("no_progress")
        elif (new_attempt or not result.failed) and previous != call.label and step not in self.stale_calls:
            remember(self.stale_calls, step, True, 20)  # the same steps in the same order are another monitor's
            self.stale += weight
        if round(self.stale, 1) >= _STALE_CALLS:
            self.stale -= 3
            yield _no_progress(f"{len(self.stale_calls)} calls in a row brought nothing new.", result, firm=True)
        elif self.stretch % (2 * _LONG_STRETCH) == _LONG_STRETCH:
            yield _no_progress(f"{self.stretch} calls made no edit and showed no new fact.", result, firm=False)

    def _look_at(self, result: Result) -> tuple[bool, bool]:
        """Whether the result is new as a whole, and whether it holds more than known lines, numbers and echoes."""
        call, output, seen = result.call, result.output, self._seen
        new_result = seen.add(result.fingerprint)
        new_file = seen.add(*(digest(path) for step in call.steps for path in step.read[:20]))
        lines = lines_in(output)
        new_lines = seen.add(*lines)
        if new_file and not result.failed and not finds_nothing(output):
            return True, True
        if len(lines) < 3 and len(output) <= SHORT:
            return new_result, seen.add("~" + wording(output, call.label)) and new_result
        return new_result, new_result and (new_lines or not (call.only_looks or not call.shell))

    def _weight(self, result: Result, previous: str, new_result: bool) -> float | None:
        """How surely a call that showed no new fact was wasted, or None if it was progress."""
        call, output = result.call, result.output
        acted = call.shell and not (result.failed or call.only_looks or call.check)
        if acted or result.edits or result.event.unseen or is_cut(output):
            return None
        if is_poll(result) or is_outage(result) or started_job(result) is not None or self._brief.asks_repetition:
            return None if new_result else 0
        if result.failed:
            return _LIKELY if new_result else _CERTAIN
        if call.effect in ("edit", "external_write"):
            return None if new_result else 0
        names = {*re.findall("[a-z]+", call.tool.lower()), *(word for step in call.steps for word in step.words[:2])}
        reworded = any(_terms(_asked_for(call)) & _terms(query) for query in self.queries)
        reworded &= re.sub(r"\d+", "", call.label) != re.sub(r"\d+", "", previous)
        if names & _SEARCHES and finds_nothing(output):
            if call.shell or names & _SEARCHES_FILES:  # that a name is not in the code is worth knowing
                return _LIKELY if reworded else _POSSIBLE
            return _CERTAIN if reworded else 0
        if new_result:
            return _LIKELY if output.count("\n") >= 2 or len(output) > SHORT else None
        if (call.effect != "unknown" and len(output) > 200) or (
            call.effect == "read" and call.gist in self._seen.hashes
        ):
            return _CERTAIN
        # The same short answer about many different things is batch work.
        if not call.shell and reworded and re.search(r'": "[^"]* [^"]*"', call.label):
            return _CERTAIN
        return _POSSIBLE if call.shell else 0
