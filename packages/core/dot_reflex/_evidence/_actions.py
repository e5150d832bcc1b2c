"""Facts about what the agent did beyond editing and checking: each action, and how it ended."""

import re
from typing import Literal, NotRequired, TypedDict

from .._model._events import Event
from .._model._regex import lazy
from .._model._state import Stateful, push, remember
from .._model._steps import Step
from .._model._text import quoted
from ._calls import Call, Result
from ._outputs import error_lines

Ending = Literal["done", "failed", "refused", "running", "unacknowledged"]
_DELEGATES = lazy(r"agent|^task$|team|spawn|delegat|send_?message", re.IGNORECASE)
_MAY_HAVE_LANDED = lazy(
    r"""
    timed?[ ]?out | deadline[ ]exceeded | connection[ ](?:reset|closed|aborted|lost) | no[ ](?:reply|response)
  | broken[ ]pipe | \b50[24]\b | econnreset | socket[ ]hang[ ]up
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Action(TypedDict):
    """The latest try at one kind of act."""

    at: int
    verbs: list[str]
    tool: str  # for a call that is no shell command, since its name may tell the verb
    ending: Ending
    unsure: NotRequired[bool]  # its tool may only have looked
    subject: NotRequired[str]
    account: str  # a clause that says how it ended


def delegates(call: Call) -> bool:
    return not call.shell and _DELEGATES().search(call.tool) is not None


def may_have_landed(result: Result) -> bool:
    return result.unfinished or (result.failed and _MAY_HAVE_LANDED().search(result.output[:2000]) is not None)


def _is_an_action(step: Step) -> bool:
    if step.effect == "unknown" and not step.words and not step.script:  # a tool that may do anything
        return True
    if step.effect == "edit" or step.installs:
        return "commit" in step.verbs or "merge" in step.verbs
    return bool(step.verbs) or step.effect in ("external_write", "costly", "destructive")


def _ending(result: Result, step: Step) -> Ending:
    event, is_last = result.event, step is result.call.steps[-1]
    if event.status in ("blocked", "running"):
        return "refused" if event.status == "blocked" else "running"
    if may_have_landed(result):
        return "unacknowledged"
    later = result.call.steps[result.call.steps.index(step) + 1 :]
    if step.masked and all(other.effect == "read" for other in later):  # its output is all that tells
        return "failed" if error_lines(result.output) else "done"
    # In a longer line the failure may be a later command's.
    return "failed" if result.failed and (is_last or all(other.effect == "read" for other in later)) else "done"


class Actions(Stateful):
    def __init__(self) -> None:
        self.clock = 0
        self.latest: dict[str, Action] = {}
        self.calls = 0
        self.changed_at = 0  # when a call last did more than look or check
        self.opaque_at = 0  # when a call last did something that may have been any act
        self.delegated = False  # it has started a job or an agent that reports back, in this turn or a later one
        self.new_turn()

    def new_turn(self) -> None:
        self.turn_start = self.clock
        self.looked = False
        self.overtaken: list[Action] = []  # failures after which the same act was tried on something else
        self.failed_edit = ""
        self.failed_last = ""  # an account of the last call that did more than look or check, if it failed
        self.did_something = False  # such a call succeeded
        self.background = False  # it started one in this turn

    @property
    def changed(self) -> bool:
        """Whether this turn may have changed anything."""
        return self.changed_at > self.turn_start

    def in_this_turn(self) -> list[Action]:
        return [action for action in self.latest.values() if action["at"] > self.turn_start]

    def on_event(self, event: Event) -> None:
        self.clock += 1

    def on_refusal(self, call: Call) -> None:
        for step in filter(_is_an_action, call.steps):
            self._note(call, step, "refused", "was not run")

    def on_result(self, result: Result) -> None:
        call = result.call
        self.calls += 1
        ran = not result.failed or result.unfinished or len(call.steps) > 1
        self.background |= result.event.status == "running"
        self.delegated |= self.background or delegates(call)
        self.looked |= call.only_looks and not result.failed
        if (ran and any(step.effect not in ("read", "wait", "check") for step in call.steps)) or result.event.changed:
            self.changed_at = self.clock
        if ran and any(_may_be_any_act(step) for step in call.steps):
            self.opaque_at = self.clock
        if call.effect not in ("read", "wait", "check") and not result.unfinished and result.event.status != "blocked":
            self.failed_last = f"{quoted(call.label, 120)} failed: {quoted(result.error)}" if result.failed else ""
            self.did_something |= not result.failed
        if call.effect == "edit" and not ran:
            self.failed_edit = f"the edit {quoted(call.label, 120)} failed: {quoted(result.error)}"
        if call.only_looks and not result.failed and not all(step.seconds for step in call.steps):
            for action in self.in_this_turn():  # the agent may have seen for itself how it went
                if action["ending"] in ("unacknowledged", "running"):
                    action["ending"] = "done"
        accounts = {"refused": "was refused", "unacknowledged": "got no acknowledgement", "running": "has not finished"}
        for step in filter(_is_an_action, call.steps):
            ending = _ending(result, step)
            account = f"failed: {quoted(result.error)}" if ending == "failed" else accounts.get(ending, "succeeded")
            self._note(call, step, ending, account)

    def _note(self, call: Call, step: Step, ending: Ending, account: str) -> None:
        tool = "" if call.shell else call.tool
        key = tool or next(iter(step.verbs), " ".join(step.words[:3])).replace("force_push", "push")
        earlier = self.latest.get(key)
        if ending == "refused" and earlier and earlier["ending"] != "failed" and earlier["at"] > self.turn_start:
            return  # a repeat that was held takes nothing back
        account = f"{quoted(call.label, 120)} {account}"
        unsure = step.effect == "unknown" and not step.verbs
        action = Action(at=self.clock, verbs=[*step.verbs], tool=tool, ending=ending, unsure=unsure, account=account)
        action["subject"] = subject = step.subject or "".join(step.targets[:1]).lower()
        if subject and earlier and earlier["ending"] == "failed" and earlier["at"] > self.turn_start:
            push(self.overtaken, earlier, 30)
        self.overtaken = [failure for failure in self.overtaken if not _is_tried_again(failure, action)]
        remember(self.latest, key, action, 30)


def _is_tried_again(failure: Action, action: Action) -> bool:
    """Perhaps under another spelling, as "W11" for "11"."""
    short, long = sorted((failure.get("subject", ""), action["subject"]), key=len)
    is_alike = short == long or (short in long and not long.isdigit())
    return is_alike and (failure["tool"], failure["verbs"]) == (action["tool"], action["verbs"])


def _may_be_any_act(step: Step) -> bool:
    return not step.verbs and (step.effect in ("unknown", "external_write", "costly") or step.script is not None)
