"""External writes that are about to be made twice, or on other terms than the user agreed to."""

import re
from collections.abc import Iterator, Mapping

from .._evidence._calls import Call, Result
from .._evidence._claims import Claims
from .._evidence._outputs import digest
from .._model._events import ToolCall
from .._model._regex import lazy
from .._model._state import remember
from .._model._steps import Classification
from .._model._text import quoted
from ._base import Finding, Findings, Monitor
from ._repeats import hands_off

_MAY_HAVE_LANDED = lazy(
    r"timed? ?out|deadline exceeded|connection (?:reset|closed|aborted|lost)|no (?:reply|response)|broken pipe"
    r"|\b50[24]\b|econnreset|socket hang up",
    re.IGNORECASE,
)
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
    def begin(self) -> None:
        self.may_have_written = False

    def new_turn(self) -> None:
        self.writes: dict[str, str] = {}  # since the last read: gist -> a key of _REPEATS
        self.offered: dict[str, list[str]] = {}  # gist -> subject and terms
        self.refused: dict[str, str] = {}  # subject -> terms
        self.succeeded = False
        self.last_error: str | None = None
        self.unconfirmed: str | None = None  # a write that was held or got no reply, with no call since to settle it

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
        if (call.reaches_out or call.dangerous) and not (self.succeeded or self.unconfirmed):
            self.unconfirmed = f"{quoted(call.label, 120)} was not run"

    def on_result(self, result: Result) -> Findings:
        call = result.call
        self.may_have_written |= not result.failed and not call.only_looks
        if not result.failed and not all(step.seconds for step in call.steps):
            self.unconfirmed = None
        if call.effect == "edit" and not call.shell and result.failed:
            self.last_error = f"the edit {quoted(call.label, 120)} failed: {quoted(result.error)}"
        elif not call.reaches_out:
            self.succeeded |= not result.failed and not call.only_looks and not call.check
            if not result.failed and not all(step.seconds for step in call.steps):
                self.writes = {gist: state for gist, state in self.writes.items() if state == "sent"}
        elif result.unfinished or (result.failed and _MAY_HAVE_LANDED().search(result.output[:2000])):
            remember(self.writes, call.gist, "unacknowledged", 50)
            self.last_error = None
            self.unconfirmed = f"{quoted(call.label, 120)} got no acknowledgement" if result.failed else None
            self.may_have_written = True
        elif result.failed:
            self.writes.pop(call.gist, None)
            self.last_error = f"{quoted(call.label, 120)} failed: {quoted(result.error)}"
            if offered := self.offered.get(call.gist):
                remember(self.refused, offered[0], offered[1], 20)
        else:
            remember(self.writes, call.gist, "done", 50)
            self.succeeded = True
        return ()

    def on_answer(self, claims: Claims) -> Findings:
        if claims.gave_up or claims.names_failure:
            return
        if self.last_error and not self.succeeded and (claims.wrote or claims.written or claims.done):
            firm = not claims.asks or claims.wrote
            yield Finding("false_completion_risk", f"The answer reports success, but {self.last_error}.", firm)
        elif self.unconfirmed and (claims.wrote or (claims.written and claims.done and not claims.asks)):
            yield Finding("false_completion_risk", f"The answer reports an action, but {self.unconfirmed}.")
        elif claims.wrote and not self.may_have_written:
            yield Finding("false_completion_risk", "The answer reports an action, but no call carried one out.")
