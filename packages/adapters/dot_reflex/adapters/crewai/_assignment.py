"""One agent at work on one task or message: what it is told, when it stops, and how it is saved."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, cast

from crewai import Task
from crewai.agents.agent_executor import AgentExecutor
from crewai.hooks.dispatch import HookAborted

from ... import ContextRestored, Verdict
from ...kit import UNJUDGED, Conversation, blocking, warn
from . import _private
from ._adapter import CrewAdapter
from ._saved import HeldCall, Json, Saved, SavedAssignment, held_mark, storable, take_out_held


class Stop(HookAborted):
    """A halt or a pause on its way out to the kickoff. CrewAI retries a task on any other exception."""


@dataclass
class Call:
    assignment: "Assignment"
    arguments: object  # the one object that both hooks of a call are given
    outer: "Call | None"
    id: str = ""
    refusal: str | None = UNJUDGED.message  # until it has been judged
    error: object = None
    waits_on: Conversation | None = None  # set if it is paused, or an agent that it started is
    children: int = 0
    stop: Stop | None = None  # how one of those children was stopped


CALL: ContextVar[Call | None] = ContextVar("dot_reflex_crewai_call", default=None)
CURRENT: ContextVar["Assignment | None"] = ContextVar("dot_reflex_crewai_assignment", default=None)


def current(agent: object = None) -> "Assignment | None":
    """The innermost assignment that is under way, or the innermost of this agent."""
    found = CURRENT.get()
    while found and (found.finished or (agent is not None and found.agent is not agent)):
        found = found.outer
    return found


@dataclass(eq=False)
class Assignment:
    adapter: CrewAdapter
    conversation: Conversation
    agent: Any
    task: Task | None
    request: str
    caller: Call | None  # the tool call that started it
    can_pause: bool
    is_child: bool  # whether it has a run to itself
    stops: "list[Assignment] | None"  # the kickoff's own tasks that have stopped; None unless this is one of its own
    saved: SavedAssignment | None  # until it has been put back
    resumed: Saved | None
    outer: "Assignment | None" = field(default_factory=current)
    executor: AgentExecutor | None = None
    answer_tools: dict[str, Any] = field(default_factory=dict)
    held: list[HeldCall] = field(default_factory=list)
    waits_on: Conversation | None = None  # the one whose question holds this assignment: its own, or a child's
    answer: str | None = None  # the answer that stands
    held_answer: str | None = None

    def __post_init__(self) -> None:
        self.role = str(self.agent.role).strip()
        self.finished = self.stopped = False
        self.watched = False  # whether a request has come through the adapter
        self.opened = self.saved is not None
        self.replayed = {call.id: call for call in self.saved.held} if self.saved else {}
        self._pointers: list[str] = []
        self._answered_at = 0

    def open(self) -> None:
        """Left until the first request, which CrewAI never makes on the caller's event loop."""
        if not self.opened:
            self.opened = True
            blocking(self.conversation.open_turn(self.request, self.role))
            self._pointers = self.conversation.take_steers()
            self.conversation.tell(*self._pointers)

    def lose_history(self) -> None:
        if self.opened:
            blocking(self.conversation.observe(ContextRestored(agent=self.role)))

    def restart(self) -> None:
        """A guardrail or an error has sent the agent back to an empty history. It is still the same request."""
        if self.answer is None:
            self.lose_history()
        self.answer, self.finished = None, False
        self.conversation.tell(*self._pointers)

    def follow_up(self, messages: list[Any]) -> None:
        """The loop goes on after an answer that stood: on a person's feedback, or from the start for a guardrail."""
        self.restart()
        if len(messages) > self._answered_at and messages[-1]["role"] == "user":
            self.request, self.opened = str(messages[-1]["content"]), False

    def restore(self, messages: list[Any]) -> str | list[Json] | None:
        """Put a saved history back. Gives the calls, or the judged answer, to play in place of the next request."""
        saved, self.saved, conversation = self.saved, None, self.conversation
        if saved is None or self.resumed is None:
            return None
        self.answer = saved.answer
        if saved.answer is not None:
            return saved.answer
        if saved.messages:
            files = {str(message["content"]): message["files"] for message in messages if message.get("files")}
            messages[:] = [m | {"files": files[c]} if (c := str(m["content"])) in files else m for m in saved.messages]
        approved = self.resumed.approved if self.resumed.asking == conversation.run.id else None
        if approved is not None or conversation.waiting:
            blocking(conversation.answer(self.resumed.question, approved))
        if saved.held:
            return saved.reply
        self.held_answer = cast(str | None, saved.reply)
        return None

    def advise(self, messages: list[Any]) -> None:
        for text in self.conversation.take_steers():
            messages.append({"role": "user", "content": text})
            _private.reset_loop_guard(self.executor)

    def judge(self, text: str, *, shown: bool = False) -> Verdict:
        verdict = blocking(self.conversation.judge_answer(text, self.role, shown=shown))
        self.held_answer = text if verdict.directive == "pause" else None
        if verdict.directive == "proceed":
            self.answer, self._answered_at = text, len(self.executor.messages) if self.executor else 0
        elif verdict.directive in ("block", "switch"):
            self.conversation.tell(verdict.message)
        return verdict

    @property
    def must_stop(self) -> bool:
        return bool(self.conversation.must_stop or self.held or self.stops)

    @property
    def ended_well(self) -> bool:
        """A halt that is a success ends this task, and not the crew."""
        outcome = self.conversation.run.outcome
        return bool(self.conversation.halt and outcome and outcome.status == "succeeded")

    def stop(self) -> NoReturn:
        self.stopped = True
        if self.conversation.halt:
            self.waits_on = None
        elif self.conversation.run.question:
            self.waits_on = self.conversation
        stop = Stop(self.closing_text, source="dot-reflex")
        if self.caller:
            self.caller.waits_on, self.caller.stop = self.caller.waits_on or self.waits_on, stop
        if self.stops is None:
            self._release()
        else:
            self.stops.append(self)
        _private.hush()
        raise stop

    @property
    def closing_text(self) -> str:
        """A new string each time, so that a chat can be known by it. The halt text is one object for every run."""
        question = self.waits_on.run.question if self.waits_on else None
        text = question.text if question else self.conversation.halt or "Stopped, because another task was."
        return text.encode(errors="surrogatepass").decode(errors="surrogatepass")

    def finish(self, output: str) -> None:
        """Judge an answer that no request gave as such: a plan's, or one that CrewAI forced."""
        if self.executor and not self.watched:
            warn(
                f"the `call` method of {self.role}'s LLM was replaced, so its answers cannot be sent back "
                "and its model cannot be switched. Override `call` in a subclass instead."
            )
        if self.answer is None and not self.ended_well:
            self.open()
            if self.must_stop or (self.judge(output, shown=True).directive != "proceed" and self.must_stop):
                self.stop()
            self.answer = output
        self.finished = True
        self._release()

    def save(self) -> SavedAssignment | None:
        snapshot = self.conversation.snapshot()
        if self.finished:
            return SavedAssignment(relay=snapshot, answer=self.answer or self.conversation.halt)
        if self.saved or not (self.stopped and self.opened and self.executor):
            return self.saved
        messages = storable(list(self.executor.messages))
        reply = take_out_held(messages, [held_mark(call.id) for call in self.held]) if self.held else self.held_answer
        return SavedAssignment(relay=snapshot, messages=messages, reply=reply, held=self.held)

    def _release(self) -> None:
        """A child that is done must not count as at work in the workspace while its parent goes on."""
        if self.is_child:
            blocking(self.adapter.close(self.conversation))
