"""Calls and chat turns that differ, and still bring nothing new."""

import re

from .._evidence._calls import Result
from .._evidence._outputs import digest
from .._model._events import Completion, Event, Message, Task
from .._model._state import remember
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._loops import is_poll

_STALE_CALLS = 5
_STALE_TURNS = 3


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text[:4000].lower())


class Progress(Monitor):
    def begin(self) -> None:
        self.said: dict[str, bool] = {}
        self.stale_turns = 0

    def new_turn(self) -> None:
        self.stale = 0.0
        self.stale_calls: dict[str, bool] = {}
        self.last_label = ""

    def on_event(self, event: Event) -> Findings:
        if not isinstance(event, Task | Message | Completion) or not event.text.strip():
            return
        from_agent = isinstance(event, Completion) or (isinstance(event, Message) and event.role == "agent")
        key = digest(f"{from_agent} {_words(event.text)}")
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
        self.last_label = call.label
        self.stale_turns = 0
        if result.novel or result.edits or not (result.failed or call.only_looks or call.check or not call.shell):
            self.stale, self.stale_calls = 0, {}
            if not result.failed:
                self._settle("no_progress")
        elif not is_poll(result) and call.gist not in self.stale_calls:  # exact repeats are another monitor's
            remember(self.stale_calls, call.gist, True, 20)
            self.stale += self._weight(result, previous)
        if self.stale >= _STALE_CALLS:
            self.stale -= 3
            yield Finding(
                "no_progress",
                f"{len(self.stale_calls)} different calls in a row brought nothing new. "
                f"The last gave {quoted(result.output, 120)}.",
            )

    @staticmethod
    def _weight(result: Result, previous: str) -> float:
        """The same short answer about many different things is batch work, or a search that rules places out."""
        call = result.call
        if not result.failed and call.effect in ("edit", "external_write"):
            return 0
        if result.failed or (call.effect != "unknown" and len(result.output) > 200):
            return 1
        phrase = re.search(r'": "([^"]* [^"]*)"', call.label)
        if not call.shell and phrase and {word for word in _words(phrase[1]) if len(word) > 3} & {*_words(previous)}:
            renumbered = re.sub(r"\d+", "", call.label) == re.sub(r"\d+", "", previous)
            return 0 if renumbered else 1
        return 0.4 if call.shell else 0
