"""The recent steps of a run, already redacted, with repeats folded."""

from typing import Any

from .._model._state import Stateful, push
from .._model._text import clip, one_line
from ._calls import Result

_MOST_STEPS = 40
_LONGEST_FOLD = 6


class History(Stateful):
    def __init__(self) -> None:
        self.task = ""
        self.request = ""  # the latest user message, once there is more than one
        self.steps: list[dict[str, Any]] = []
        self.count = 0

    def asked(self, text: str) -> None:
        if self.task:
            self.request = clip(text, 2000)
            self.add("user", "message", text)
        else:
            self.task = clip(text, 4000)

    def add(self, actor: str, action: str, result: str, **details: Any) -> None:
        self.count += 1
        step = {"step": self.count, "actor": actor, "action": action, "result": one_line(result, 700)}
        push(self.steps, step | details, _MOST_STEPS)

    def add_result(self, result: Result, actor: str) -> None:
        call, event = result.call, result.event
        unfinished = event.status if event.status in ("timeout", "running", "blocked") else None
        status: str = unfinished or result.check or ("error" if result.failed else "ok")
        outcome = status if event.exit_code is None else f"{status}, exit code {event.exit_code}"
        if result.failed:
            outcome += f": {result.error}"
        times, varied = 1, False
        for earlier in reversed(self.steps[-_LONGEST_FOLD:]):
            if earlier.get("edits") and earlier.get("gist") != call.gist:
                break
            alike = earlier.get("gist") == call.gist or (len(result.output) > 20 and not result.edits)
            if alike and earlier.get("tool") == call.tool and earlier["fingerprint"] == result.fingerprint:
                times, varied = earlier["times"] + 1, earlier["varied"] or earlier["gist"] != call.gist
                self.steps.remove(earlier)
                break
        self.add(
            actor,
            call.label,
            outcome,
            tool=call.tool,
            status=status,
            output=one_line(result.output, 700),
            gist=call.gist,
            fingerprint=result.fingerprint,
            edits=bool(result.edits),
            times=times,
            varied=varied,
        )
