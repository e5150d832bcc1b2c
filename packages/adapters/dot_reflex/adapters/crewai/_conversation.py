"""One agent at work on one task or message: what it is told, when it stops, and how it is saved."""

import warnings
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from crewai import Task
from crewai.agents.agent_executor import AgentExecutor

from ..._model._events import Approval, Completion, ContextRestored, Event, Message
from ..._model._verdicts import Verdict
from .._shared.relay import Relay
from . import _private
from ._saved import HeldCall, Json, SavedConversation, storable, take_out_held

if TYPE_CHECKING:
    from ._calls import Call
    from ._visit import Visit

CURRENT: ContextVar["Conversation | None"] = ContextVar("dot_reflex_crewai_conversation", default=None)


def current(agent: object = None) -> "Conversation | None":
    """The innermost conversation that is under way, or the innermost of this agent."""
    found = CURRENT.get()
    while found and (found.finished or (agent is not None and found.agent is not agent)):
        found = found.outer
    return found


def held_mark(call_id: str) -> str:
    return f"This call waits for a person's approval ({call_id})."


class Conversation:
    def __init__(self, visit: "Visit", key: str, agent: Any, task: Task | None, request: str, relay: Relay) -> None:
        self.visit, self.key, self.agent, self.task, self.request, self.relay = visit, key, agent, task, request, relay
        self.outer = current()
        self.caller: Call | None = None  # the tool call that started it
        self.is_own = self.can_pause = False  # its own: a task of the crew, or the kickoff of the agent
        self.executor: AgentExecutor | None = None
        self.answer_tools: dict[str, Any] = {}
        self.held: list[HeldCall] = []
        self.waits_on: Relay | None = None  # the run whose question holds this conversation: its own, or a child's
        self.answer: str | None = None  # the answer that stands
        self.held_answer: str | None = None
        self.finished = self.stopped = False
        self.watched = False  # whether a request has come through the adapter
        self.saved = visit.saved.conversations.get(key) if visit.saved else None
        self.replayed = list(self.saved.held) if self.saved else []
        self.opened = self.saved is not None
        self._pointers: list[str] = []
        self._notes: list[str] = []  # for the model, beside the relay's steers
        self._answered_at = 0

    @property
    def role(self) -> str:
        return str(self.agent.role).strip()

    def observe(self, event: Event) -> Verdict:
        return self.relay.observe(event)

    def open(self) -> None:
        """Left until the first request, which CrewAI never makes on the caller's event loop."""
        if not self.opened:
            self.opened = True
            self.observe(Message("user", self.request, agent=self.role))
            self._pointers = self.relay.take_steers()
            self._notes = list(self._pointers)

    def restart(self) -> None:
        """A guardrail or an error has sent the agent back to an empty history. It is still the same request."""
        if self.answer is None and self.opened:
            self.observe(ContextRestored(agent=self.role))
        self.answer, self.finished, self._notes = None, False, list(self._pointers)

    def follow_up(self, messages: list[Any]) -> None:
        """The loop goes on after an answer that stood: on a person's feedback, or from the start for a guardrail."""
        is_feedback = len(messages) > self._answered_at and messages[-1]["role"] == "user"
        self.restart()
        if is_feedback:
            self.request, self.opened = str(messages[-1]["content"]), False
            self.open()

    def restore(self, messages: list[Any]) -> str | list[Json] | None:
        """Put a saved history back. Gives the response to play in place of the next request, if there is one."""
        saved, self.saved = self.saved, None
        if saved is None:
            return None
        if saved.answer is not None:
            self.answer = saved.answer
            return saved.answer
        if saved.messages:
            files = {str(message["content"]): message["files"] for message in messages if message.get("files")}
            messages[:] = [m | {"files": files[c]} if (c := str(m["content"])) in files else m for m in saved.messages]
        state = self.visit.saved
        if state and state.asking == self.relay.run.id and state.approved is not None:
            self.observe(Approval(state.question, state.approved))
        elif self.relay.waiting:
            self.relay.poll()
        return saved.reply

    def advise(self, messages: list[Any]) -> None:
        said, self._notes = dict.fromkeys([*self._notes, *self.relay.take_steers()]), []
        messages += [{"role": "user", "content": text} for text in said]
        if said and self.executor:
            _private.reset_loop_guard(self.executor)

    def judge(self, text: str, *, delivered: bool = False) -> bool:
        """Whether an answer stands. If not, the next request carries the reason or stops."""
        verdict = self.observe(Completion(text, delivered or None, agent=self.role))
        if verdict.directive == "proceed":
            self.answer = text
            self._answered_at = len(self.executor.messages) if self.executor else 0
        elif verdict.directive == "pause":
            self.held_answer = text
        elif verdict.directive != "halt":
            self._notes.append(verdict.message)
        return verdict.directive == "proceed"

    @property
    def must_stop(self) -> bool:
        is_cut_short = self.is_own and self.visit.stopper is not None
        return bool(self.relay.halt or self.held or self.relay.waiting or is_cut_short)

    @property
    def ended_well(self) -> bool:
        """A halt that is a success ends this task, and not the crew."""
        outcome = self.relay.run.outcome
        return bool(self.relay.halt and outcome and outcome.status == "succeeded")

    def stop_if_told(self) -> None:
        if self.must_stop:
            self.stop()

    def stop(self) -> NoReturn:
        self.stopped = True
        if self.relay.halt:
            self.waits_on = None
        elif self.relay.run.question:
            self.waits_on = self.relay
        stop = _private.Stop(self.closing_text, source="dot-reflex")
        if self.caller:
            self.caller.waits_on, self.caller.stop = self.caller.waits_on or self.waits_on, stop
        self.visit.note_stop(self)
        raise stop

    @property
    def closing_text(self) -> str:
        question = self.waits_on.run.question if self.waits_on else None
        return question.text if question else self.relay.halt or "Stopped, because another task was."

    def finish(self, output: str) -> None:
        """Judge an answer that no request gave as such: a plan's, or one that CrewAI forced."""
        if self.executor and not self.watched:
            warnings.warn(
                f"dot-reflex: the `call` method of {self.role}'s LLM was replaced, so its answers cannot be sent back "
                "and its model cannot be switched. Override `call` in a subclass instead.",
                stacklevel=1,
            )
        if self.answer is None and not self.ended_well:
            self.open()
            if self.must_stop or not self.judge(output, delivered=True):
                self.stop_if_told()
            self.answer = output
        self.finished = True
        self.visit.release(self)

    def save(self) -> SavedConversation | None:
        relay = self.relay.snapshot()
        relay["steers"] = [*self._notes, *relay["steers"]]
        if self.finished:
            return SavedConversation(relay=relay, answer=self.answer or self.relay.halt)
        if self.saved or not (self.stopped and self.opened and self.executor):
            return self.saved
        messages = storable(list(self.executor.messages))
        reply = take_out_held(messages, [held_mark(call.id) for call in self.held]) if self.held else self.held_answer
        return SavedConversation(relay=relay, messages=messages, reply=reply, held=self.held)
