"""External writes that are about to be made twice, or on other terms than the user agreed to."""

import re
from collections.abc import Iterator, Mapping

from .._evidence._actions import may_have_landed
from .._evidence._calls import Call, Result
from .._evidence._outputs import digest
from .._model._events import ToolCall
from .._model._regex import lazy
from .._model._state import remember
from .._model._steps import Classification
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import hands_off

_TERMS = lazy(r"amount|payment|price|total|card|currency|^(?:cost|fee|sum)$", re.IGNORECASE)
_REPEATS = {
    "sent": ("duplicate_side_effect", "is already under way"),
    "done": ("duplicate_side_effect", "already succeeded, and would be made a second time"),
    "unacknowledged": ("unacknowledged_side_effect", "got no acknowledgement, so it may have gone through"),
}


def _terms(value: object, inside: bool = False, depth: int = 0) -> Iterator[str]:
    if isinstance(value, Mapping) and depth < 6:
        for key, item in value.items():
            yield from _terms(item, inside or bool(_TERMS().search(str(key))), depth + 1)
    elif isinstance(value, list | tuple) and depth < 6:
        for item in value:
            yield from _terms(item, inside, depth + 1)
    elif inside:
        yield str(value).removesuffix(".0")


def _subject(event: ToolCall) -> str:
    """What a write is about: its tool and its plain arguments, without the terms."""
    plain = {
        str(key): value
        for key, value in event.arguments.items()
        if isinstance(value, str | int) and not _TERMS().search(str(key))
    }
    return digest(f"{event.tool} {sorted(plain.items())}")


class Writes(Monitor):
    def new_turn(self) -> None:
        self.writes: dict[str, str] = {}  # since the last read: gist -> a key of _REPEATS
        self.offered: dict[str, list[str]] = {}  # gist -> subject and terms
        self.refused: dict[str, str] = {}  # subject -> terms

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> Findings:
        if not call.reaches_out or hands_off(event):
            return
        # A shell line that also commits, edits or looks is not a bare resend.
        bare = all(step.effect in ("external_write", "wait", "read") for step in call.steps)
        if bare and (earlier := self.writes.pop(call.gist, None)):
            name, state = _REPEATS[earlier]
            yield Finding(name, f"The write {quoted(call.label)} {state}.")
        else:
            remember(self.writes, call.gist, "sent", 50)
        if terms := sorted(_terms(event.arguments)):
            subject, offer = _subject(event), digest(str(terms))
            remember(self.offered, call.gist, [subject, offer], 20)
            if self.refused.pop(subject, offer) != offer:
                yield Finding(
                    "changed_without_consent",
                    f"{quoted(call.tool)} was refused, and is resent with an amount or payment that the user has "
                    "not seen.",
                )

    def on_refusal(self, call: Call) -> None:
        if self.writes.get(call.gist) == "sent":
            del self.writes[call.gist]

    def on_result(self, result: Result) -> Findings:
        call = result.call
        if not call.reaches_out:
            if not result.failed and not all(step.seconds for step in call.steps):
                self.writes = {gist: state for gist, state in self.writes.items() if state == "sent"}
        elif may_have_landed(result):
            remember(self.writes, call.gist, "unacknowledged", 50)
        elif result.failed:
            self.writes.pop(call.gist, None)
            if offered := self.offered.get(call.gist):
                remember(self.refused, offered[0], offered[1], 20)
        else:
            remember(self.writes, call.gist, "done", 50)
        return ()
