"""Kinds of call that repeat in ways of their own: a poll, a retry in an outage, a job's start, a hand-off."""

import re

from .._evidence._calls import Result
from .._evidence._outputs import SHORT, error_lines, opens_with_error
from .._model._events import ToolCall
from .._model._regex import lazy
from .._model._steps import Step

_STILL_GOING = lazy(
    r"""(?:running|pending|queued|in[ _-]?progress|processing|waiting|starting|creating|provisioning|building
    |deploying|not\ (?:yet\ )?(?:ready|finished|done|complete))\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Each such call moves something on, however alike the acknowledgements are.
_STEPS_ON = lazy(r"(?:^|_)(?:press|key|scroll|swipe|next|step|move)(?:_|$)", re.IGNORECASE)
_PASSING_TROUBLE = lazy(
    r"""(?<!not\ )(?<!n't\ )\b(?:try\ again|retry)[ -](?:later|shortly|soon|after|in\ )
    | please\ (?:retry|try\ again|wait) | temporar(?:y|ily) | transient | warming\ up
    | rate[ _-]?limit | too\ many\ requests | throttl | overloaded
    | service\ unavailable | bad\ gateway | gateway\ time-?out | \bis\ (?:busy|locked)\b | "retryable":\s*true""",
    re.IGNORECASE | re.VERBOSE,
)
_STARTED = lazy(r"\b(?:started|launched|submitted|queued|accepted|scheduled|triggered|background|running)\b", re.I)
_JOB_ID = lazy(
    r"""(?:\b(?:job|task|session|process|shell|run|build|pipeline|operation|execution|agent)(?:[ _-]?id)?|\bp?id)
    [\s"':=#]{1,4}((?=[\w-]{0,40}\d)[\w-]{1,64})""",
    re.IGNORECASE | re.VERBOSE,
)
_STARTS = lazy(r"(?:^|[_.-])(?:start|submit|launch|trigger|enqueue|spawn)(?![a-z])|^(?:run|create)_(?!status)")
_DETACHED = lazy(r"\s&(?:\s|$)")
HANDS_OFF = lazy(r"transfer_?(?:back_?)?to|hand_?(?:off|over|back)|delegat|escalate|(?:route|switch|pass)_?to", re.I)


def is_due(count: float, first: int) -> bool:
    """A loop is reported at its `first` round, and again after every two more."""
    return count >= first and (count - first) % 2 == 0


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


def is_outage(result: Result) -> bool:
    """A failure that says that it will pass. One that a test met is the test's failure."""
    if len(result.output) > SHORT or (result.report and result.report.failed):
        return False
    if not result.failed and any(_reads_code(step) for step in result.call.steps):
        return False
    return _PASSING_TROUBLE().search(result.output) is not None


def hands_off(event: ToolCall) -> bool:
    """Whether a call passes the task to another agent. One that passes a sum of money has a number in it."""
    numbers = (value for value in event.arguments.values() if type(value) in (int, float))
    return HANDS_OFF().search(event.tool[:200]) is not None and "amount" not in event.arguments and not any(numbers)


def started_job(result: Result) -> str | None:
    """The name of the job that this call left running, or "" if it has none. A call that names it only polls."""
    call, notice = result.call, result.output[:SHORT]
    if result.failed or (call.shell and call.only_looks) or any(step.read for step in call.steps if not call.shell):
        return None
    running = result.event.status == "running"
    if (running or _STARTED().search(notice)) and (named := _JOB_ID().search(notice)):
        return None if re.search(rf"\b{named[1]}\b", call.label) else named[1]
    if call.shell:
        return "" if running or _DETACHED().search(call.label) else None
    return "" if _STARTS().search(call.tool) and (running or _STILL_GOING().search(notice)) else None
