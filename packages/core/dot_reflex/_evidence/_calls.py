"""A call and its result, with everything that monitors need worked out once."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from .._model._events import ToolCall, ToolResult
from .._model._ports import Reader
from .._model._readings import Report
from .._model._state import with_tuples
from .._model._steps import Classification, Step
from .._model._text import clip, one_line
from .._model._vocabulary import DANGEROUS, Effect
from ._outputs import (
    counts_in,
    digest,
    error_lines,
    error_summary,
    fingerprint,
    opens_with_error,
    says_failed,
    unwrapped,
)

# Some harnesses make the model narrate each call; a loop rewords these freely.
_NARRATION = frozenset({"summary", "security_risk", "thought", "explanation", "justification"})
_MOST_STEPS = 60
_sorted_json = json.JSONEncoder(sort_keys=True, default=str).encode

CheckOutcome = Literal["passed", "failed", "empty", "unfinished", "unclear"]


def _canonical(tool: str, arguments: object) -> str:
    try:
        return tool + _sorted_json(arguments)
    except (TypeError, ValueError):
        return tool + repr(arguments)


def exact_digest(call: ToolCall) -> str:
    """What an approval covers. It is long, since a collision would approve another call."""
    return sha256(_canonical(call.tool, dict(call.arguments)).encode(errors="backslashreplace")).hexdigest()[:32]


def _brief(step: Step) -> Step:
    words = tuple([word[:200] for word in step.words[:24]])
    return step._replace(words=words, wrappers=()) if step.wrappers or words != step.words else step


class _CallFields(NamedTuple):
    id: str
    index: int  # type: ignore[assignment]  # of its event
    tool: str
    gist: str  # equal for calls that do the same thing
    label: str
    effect: Effect
    steps: tuple[Step, ...]
    shell: bool
    cwd: str | None
    existing: tuple[str, ...]
    claims: tuple[str, ...]
    notes: Mapping[str, Any] = {}


class Call(_CallFields):  # a subclass, so that it can keep what every monitor asks
    @classmethod
    def of(cls, event: ToolCall, found: Classification, index: int) -> "Call":
        arguments: Mapping[str, Any] = event.arguments
        if found.command is not None:
            shown = found.command
            gist = (shown if "\n" in shown else " ".join(shown.split())) + str(
                arguments.get("workdir") or arguments.get("cwd") or ""
            )
        else:
            if found.effect != "external_write":
                arguments = {key: value for key, value in arguments.items() if key not in _NARRATION}
            gist = _canonical(event.tool, dict(arguments))
            shown = f"{event.tool} {gist[len(event.tool) :]}"
        steps = found.steps if len(found.steps) <= _MOST_STEPS else found.steps[:30] + found.steps[-30:]
        return cls(
            id=event.id,
            index=index,
            tool=clip(event.tool, 200),
            gist=digest(gist),
            label=one_line(shown, 240),
            effect=found.effect,
            steps=tuple(map(_brief, steps)),
            shell=found.command is not None,
            cwd=found.cwd,
            existing=tuple(event.existing or ()),
            claims=found.claims[:50],
            notes=found.notes,
        )

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> "Call":
        steps = tuple(Step(**with_tuples(step)) for step in saved["steps"])
        return cls(**with_tuples(saved))._replace(steps=steps)

    def dump(self) -> dict[str, Any]:
        steps = [{key: value for key, value in step._asdict().items() if value} for step in self.steps]
        return self._asdict() | {"steps": steps}

    def rejoined(self) -> "Call":
        """As it is when its background job ends, with an exit status of its own."""
        return self._replace(steps=tuple(step._replace(masked=False) if step.detached else step for step in self.steps))

    @cached_property
    def check(self) -> Step | None:
        """Its strongest check: tests before a build before a linter."""
        checks = [step for step in reversed(self.steps) if step.check]
        return min(checks, key=lambda step: ("tests", "build", "lint").index(step.check or "")) if checks else None

    @cached_property
    def only_looks(self) -> bool:
        return all(step.effect in ("read", "wait") for step in self.steps)

    @cached_property
    def reaches_out(self) -> bool:
        return self.effect == "external_write" or any(step.effect == "external_write" for step in self.steps)

    @property
    def dangerous(self) -> bool:
        return self.effect in DANGEROUS


def _timeout_codes(call: Call) -> tuple[int, ...]:
    curl = (28, 52, 56) if any(step.words[:1] == ("curl",) for step in call.steps) and call.reaches_out else ()
    return (-1, 124, *curl)


class Result:
    """A finished call. `edits` and `novel` are filled in by the ledger."""

    def __init__(self, call: Call, event: ToolResult, reader: Reader) -> None:
        self._reader = reader
        if call.shell and event.exit_code is None:
            output, exit_code = unwrapped(event.output)
            event = replace(event, output=output, exit_code=exit_code)
        self.call, self.event = call, event
        self.output = event.output
        self.fingerprint = fingerprint(f"{event.exit_code or ''} {event.output}")
        self.unfinished = event.status in ("timeout", "running") or event.exit_code in _timeout_codes(call)
        self.failed = self._failed()
        self.edits: list[tuple[int, str]] = []  # (position among the call's steps, path)
        self.novel = False
        self.report: Report | None = None
        self.check: CheckOutcome | None = None
        if step := call.check:
            self.read_as_check(step)

    @cached_property
    def error(self) -> str:
        return error_summary(self.output)

    def _failed(self) -> bool:
        event, call = self.event, self.call
        if event.status == "running":
            return False
        if event.exit_code == 1 and call.only_looks and not error_lines(event.output):
            return False  # grep, diff and test answer "no" this way
        if event.status in ("error", "timeout", "blocked") or event.exit_code:
            return True
        if call.shell:
            return event.exit_code is None and not call.only_looks and bool(error_lines(event.output[-1500:]))
        return not any(step.read for step in call.steps) and opens_with_error(event.output)

    def read_as_check(self, step: Step) -> None:
        """The output outranks the exit code, which may be a pipe's."""
        report = self.report = self._reader.report(counts_in(self.output))
        trusted = not step.masked and (self.event.exit_code is not None or not self.call.shell)
        if self.unfinished:
            self.check = "unfinished"
        elif report.empty and step.check == "tests" and not report.failed:
            self.check = "empty"
        elif report.ok is False or (self.failed and (trusted or report.ok is None)):
            self.check = "failed"
        elif report.ok is None and self.event.exit_code is None and says_failed(self.output):
            self.check = "failed"  # it has no exit code to speak for it
        elif trusted or report.ok:
            self.check = "passed"
        elif error_lines(self.output):
            self.check = "failed"
        else:
            self.check = "unclear" if step.check == "tests" else "passed"  # a clean build prints little
        self.failed = self.check == "failed" or (self.failed and self.check != "passed")
