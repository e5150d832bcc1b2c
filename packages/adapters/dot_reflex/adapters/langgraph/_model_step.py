"""One step at the model: the user's message, steers, provider errors, and an answer that may be sent back.

A step asks again until it has a response that stands. So supervision adds no node, and neither a rejected answer nor
a message of the supervisor's is ever written to the graph's messages.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NoReturn
from uuid import uuid4

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp

from ..._flow._drivers import Flow
from ..._model._errors import ReflexError
from ..._model._events import Completion, ContextRestored, Message
from ..._model._text import one_line
from ..._model._verdicts import Question, Verdict
from .._shared.events import error_event
from .._shared.recent import Recent
from ._chats import Chat, Chats, agent_name, graph_name, task_name
from ._pauses import Memo, last_memo, pause, resume
from ._stamps import is_summary, put_stamp, user_text, words_left, woven

_MOST_HALTS = 5  # in a row; more means that the graph will loop until it has a real answer
_UNFINISHED: Recent[str, Memo] = Recent(1024)  # by task, for a retry policy or middleware that reruns a failed step
_ASKING: ContextVar[tuple[str, Chats] | None] = ContextVar("dot_reflex_asking", default=None)


class Seat(ABC):
    """Where the model is called: in `create_agent`, or in the user's node. An output is whatever that gives."""

    history: Sequence[BaseMessage]  # the graph's messages
    messages: Sequence[Any]  # those that the model is about to get
    can_switch = True
    may_miss_tools = False  # whether a node may run tools out of our sight

    @abstractmethod
    def ask(self, messages: Sequence[Any] | None, alternate: Any) -> Flow[Any]:
        """`messages` is None to leave the request as it is."""

    @abstractmethod
    def response_in(self, output: Any) -> AIMessage | None: ...

    @abstractmethod
    def output_of(self, message: AIMessage) -> Any: ...

    def answer_in(self, output: Any, response: AIMessage) -> str | None:
        return None if response.tool_calls or response.invalid_tool_calls else str(response.text)


def model_step(chats: Chats, seat: Seat) -> Flow[Any]:
    task = task_name()
    if (outer := _ASKING.get()) and outer[0] == task:
        if chats.chosen not in (None, outer[1].chosen):
            warnings.warn("dot-reflex: this agent is supervised twice, and the first Supervisor holds", stacklevel=2)
        return (yield from seat.ask(None, None))
    memo = _UNFINISHED.pop(task) or last_memo()
    stamp, since = (memo["stamp"], ()) if memo else chats.last_stamp(seat.history)
    chat = (yield from chats.open(stamp, alone=not memo)) if stamp else chats.start()
    step = _Step(chat, seat, memo or {})
    if stamp is None or stamp["run"] != chat.relay.run.id:
        opening = step.open_run()
    else:
        opening = step.catch_up(since, stamp["summary"])
    try:
        return (yield from chat.during(step.take(opening)))
    except Exception as error:
        if not isinstance(error, GraphBubbleUp):
            with suppress(AttributeError):
                error.dot_reflex_run = chat.relay.run.id  # type: ignore[attr-defined]
        if not step.paused:
            _UNFINISHED.put(task, step.memo())
        raise


class _Step:
    def __init__(self, chat: Chat, seat: Seat, memo: Memo) -> None:
        self.chat, self.relay, self.seat, self.saved = chat, chat.relay, seat, memo
        self.said: list[list[str]] = list(memo.get("said", ()))  # [speaker, text], after the history
        self.spent: UsageMetadata | None = memo.get("spent")  # on rejected answers
        self.summary = next((message.id for message in seat.history[:2] if is_summary(message)), None)
        self.paused = False

    def memo(self) -> Memo:
        self._take_steers()
        return {"stamp": self.chat.stamp(self.summary), "said": self.said, "spent": self.spent}

    def open_run(self) -> Flow[None]:
        if not self.chat.asked:
            yield from self.chat.observe(Message("user", user_text(self.seat.history) or "", agent=agent_name()))

    def catch_up(self, since: Sequence[BaseMessage], summary: str | None) -> Flow[None]:
        text = user_text(since)
        if self.seat.may_miss_tools and self.chat.asked:
            _warn_of_missed_calls(since, self.chat.calls)
        # Within a turn of one invocation, a human message is the graph's own: a tool's picture, a hook's reminder.
        if text is not None and (not self.chat.asked or self.relay.run.outcome):
            yield from self.chat.observe(Message("user", text, agent=agent_name()))
        else:
            for word in words_left(since):
                self.said += [["supervisor", steer] for steer in word["steers"]]
                self.relay.halt = self.relay.halt or word["halt"]
        if self.summary not in (None, summary):
            yield from self.chat.observe(ContextRestored(agent=agent_name()))

    def take(self, opening: Flow[None]) -> Flow[Any]:
        yield from opening
        self.chat.asked, self.chat.graph = True, graph_name()
        output = (yield from self._resume(self.saved)) if "paused" in self.saved else None
        while output is None:
            if self.relay.halt:
                return self._halted(self.relay.halt)
            if self.relay.waiting and (question := (yield from self.chat.poll()).question):
                self._pause(question)
            if not self.relay.halt:
                output = yield from self._ask()
        return output[0]

    def _resume(self, memo: Memo) -> Flow[tuple[Any] | None]:
        if memo["paused"] in self.chat.settled:
            return None
        answer = memo.get("answer")
        again = (lambda: self.chat.observe(Completion(answer))) if answer is not None else self.chat.poll
        self.paused = True  # until there is an answer
        verdict = yield from resume(self.chat, memo, again)
        self.paused = False
        if isinstance(verdict, bool):  # the run's state is lost, and the person's word still counts
            verdict = Verdict(directive="proceed" if verdict else "halt")
            self.relay.halt = None if verdict.directive == "proceed" else self.chat.owner.relays.settings.halt_message
        elif answer is not None:
            self.relay.take_steers()  # `_settle` sends the message back, after the answer
        return None if answer is None else self._settle(memo["output"], answer, verdict)

    def _ask(self) -> Flow[tuple[Any] | None]:
        """The output, if it stands."""
        run, seat, agent = self.relay.run, self.seat, agent_name()
        self._take_steers()
        latest = [AIMessage(text) if speaker == "agent" else HumanMessage(text) for speaker, text in self.said]
        held = run.holds_answer
        try:
            with _asking(self.chat.owner, held):
                output = yield from seat.ask(woven(seat.messages, run.id, latest), run.model)
        except GraphBubbleUp:
            raise
        except Exception as error:
            verdict = yield from self.chat.observe(error_event(error, agent=agent))
            if verdict.directive in ("halt", "pause") or (verdict.directive == "switch" and seat.can_switch):
                return None
            raise
        response = seat.response_in(output)
        if response is None:
            return (output,)
        if usage := response.usage_metadata:
            self.relay.spend(usage["input_tokens"], usage["output_tokens"])
        answer = seat.answer_in(output, response)
        if answer is None:
            if text := str(response.text):
                yield from self.chat.observe(Message("agent", text, agent=agent))
            return self._standing(output)
        shown = not held and _is_streaming()
        verdict = yield from self.chat.observe(Completion(answer, delivered=shown or None, agent=agent))
        return self._settle(output, answer, verdict)

    def _settle(self, output: Any, answer: str, verdict: Verdict) -> tuple[Any] | None:
        if verdict.question:
            self._pause(verdict.question, output=output, answer=answer)
        if verdict.directive in ("proceed", "steer"):
            return self._standing(output)
        if (response := self.seat.response_in(output)) and response.usage_metadata:
            self.spent = add_usage(self.spent, response.usage_metadata)
        if verdict.directive != "halt":
            self.said += [["agent", answer]] * bool(answer) + [["supervisor", verdict.message]]
        return None

    def _standing(self, output: Any) -> tuple[Any]:
        if response := self.seat.response_in(output):
            if self.spent:  # so that the messages still add up to what was spent
                response.usage_metadata = add_usage(self.spent, response.usage_metadata)
            self.chat.responses += 1
            told = [text for speaker, text in self.said if speaker == "supervisor"]
            put_stamp(response, self.chat.stamp(self.summary, told))
        return (output,)

    def _halted(self, text: str) -> Any:
        if [message.content for message in self.seat.history[-_MOST_HALTS:]] == [text] * _MOST_HALTS:
            raise ReflexError(text)
        return self._standing(self.seat.output_of(AIMessage(text, id=str(uuid4()), name=agent_name())))[0]

    def _pause(self, question: Question, **held: Any) -> NoReturn:
        self.paused = True
        pause(self.chat, question, self.memo() | held | {"paused": question.id})

    def _take_steers(self) -> None:
        self.said += [["supervisor", steer] for steer in self.relay.take_steers()]


def _warn_of_missed_calls(messages: Sequence[BaseMessage], seen: Collection[str]) -> None:
    for message in messages:
        if isinstance(message, ToolMessage) and message.status != "error" and message.tool_call_id not in seen:
            tool = one_line(message.name or "a tool", 80)
            warnings.warn(f"dot-reflex: a call of {tool} was not supervised; run tools in a ToolNode", stacklevel=2)


def _is_streaming() -> bool:
    """The test by which a chat model decides to stream."""
    handlers = getattr(get_config().get("callbacks"), "handlers", ())
    return any(hasattr(handler, "tap_output_iter") for handler in handlers)


@contextmanager
def _asking(chats: Chats, held: bool) -> Iterator[None]:
    """A response that is held stays out of the `messages` stream until the node returns it."""
    config = get_config()
    if held and isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        callbacks = callbacks.copy()
        callbacks.add_tags([TAG_NOSTREAM])
        config = {**config, "callbacks": callbacks}
    asking, child = _ASKING.set((task_name(), chats)), var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(child)
        _ASKING.reset(asking)
