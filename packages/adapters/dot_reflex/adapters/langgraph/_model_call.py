"""One step at the model. It asks again until a response stands, so supervision adds no node, and neither a rejected
answer nor a message of the supervisor's is ever written to the graph's messages.
"""

from collections.abc import Sequence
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

from ... import ContextRestored, Question, ReflexError, Verdict
from ...kit import ModelCall, Recent, field, one_line, setting, warn
from ._invocation import GraphAdapter, Invocation, agent_name, graph_name, task_name
from ._pauses import Memo, last_memo, pause, resume
from ._stamps import is_summary, put_stamp, user_text, words_left, woven

_MOST_HALTS = 5  # in a row; more means that the graph will loop until it has a real answer
_UNFINISHED: Recent[str, Memo] = Recent(1024)  # by task, for a retry policy or middleware that reruns a failed step
_ASKING: ContextVar[tuple[str, Invocation] | None] = ContextVar("dot_reflex_asking", default=None)


class GraphModelCall(ModelCall[Any]):
    """The model is called in `create_agent`, or in the user's node. An output is whatever that gives."""

    history: Sequence[BaseMessage]  # the graph's messages
    messages: Sequence[Any]  # those that the model is about to get
    can_switch = True
    may_miss_tools = False  # whether a node may run tools out of our sight

    async def send(self, messages: Sequence[Any] | None, alternate: Any) -> Any:
        """`messages` is None to leave the request as it is."""
        raise NotImplementedError

    def response_in(self, output: Any) -> AIMessage | None:
        raise NotImplementedError

    def output_of(self, message: AIMessage) -> Any:
        raise NotImplementedError

    async def make(self, adapter: GraphAdapter) -> Any:
        task = task_name()
        if (outer := _ASKING.get()) and outer[0] == task:
            if adapter.chosen not in (None, outer[1].adapter.chosen):
                warn("this agent is supervised twice, and the first Supervisor holds")
            self.conversation = outer[1].conversation
            return await self.send(None, None)
        memo = _UNFINISHED.pop(task) or last_memo() or {}
        stamp, since = (memo["stamp"], ()) if memo else adapter.last_stamp(self.history)
        self.invocation = invocation = await adapter.go_on(stamp, alone=not memo) if stamp else adapter.begin()
        super().__init__(invocation.conversation, agent_name())
        self.said: list[list[str]] = list(memo.get("said", ()))  # [speaker, text], after the history
        self.spent: UsageMetadata | None = memo.get("spent")  # on responses that were withdrawn
        self.summary = next((message.id for message in self.history[:2] if is_summary(message)), None)
        self.is_paused = False
        self.answered: Verdict | None = None  # what a person made of the held answer
        try:
            async with invocation.step():
                if stamp and stamp["run"] == self.conversation.run.id:
                    await self._catch_up(since, stamp["summary"])
                elif invocation.graph is None:
                    await self.conversation.open_turn(user_text(self.history) or "", self.agent)
                invocation.graph = graph_name()
                if "paused" in memo and memo["paused"] not in invocation.settled:
                    await self._resume(memo)
                if (question := self.conversation.waiting) and not self.conversation.halt:
                    await self.conversation.answer(question.id, None)
                return self._stamped(await self.respond())
        except Exception:
            if not self.is_paused:
                _UNFINISHED.put(task, self._memo())
            raise

    async def ask(self) -> Any:
        """A response that is held stays out of the `messages` stream until the node returns it."""
        run, config = self.conversation.run, get_config()
        latest = [AIMessage(text) if speaker == "agent" else HumanMessage(text) for speaker, text in self._all_said()]
        callbacks = config.get("callbacks")
        # By this test a chat model decides to stream.
        streams = any(hasattr(handler, "tap_output_iter") for handler in getattr(callbacks, "handlers", ()))
        self.shown = streams and not self.holding
        if streams and self.holding and isinstance(callbacks, BaseCallbackManager):
            callbacks = callbacks.copy()
            callbacks.add_tags([TAG_NOSTREAM])
            config = {**config, "callbacks": callbacks}
        with setting(_ASKING, (task_name(), self.invocation)), setting(var_child_runnable_config, config):
            output = await self.send(woven(self.messages, run.id, latest), run.model)
        response = self.response_in(output)
        if response and (response.usage_metadata or response.response_metadata):  # a node's own message has neither
            usage, about = response.usage_metadata, response.response_metadata
            cached = field(usage, "input_token_details")
            self.conversation.spend(
                field(usage, "input_tokens"),
                field(usage, "output_tokens"),
                model=about.get("model_name") or about.get("model") or about.get("model_id"),
                cache_read=field(cached, "cache_read"),
                cache_write=field(cached, "cache_creation"),
            )
        if response and self.answer_in(output) is None:
            await self.conversation.narrate(str(response.text), self.agent)
        return output

    async def goes_on_after(self, error: Exception) -> bool:
        if isinstance(error, GraphBubbleUp):
            return False
        return await super().goes_on_after(error) and (self.can_switch or self.conversation.must_stop)

    def answer_in(self, output: Any) -> str | None:
        response = self.response_in(output)
        return None if not response or response.tool_calls or response.invalid_tool_calls else str(response.text)

    async def judge(self, output: Any) -> Verdict:
        answered, self.answered = self.answered, None
        return answered or await super().judge(output)

    def withdraw(self, output: Any) -> None:
        if (response := self.response_in(output)) and response.usage_metadata:
            self.spent, response.usage_metadata = add_usage(self.spent, response.usage_metadata), None

    async def send_back(self, output: Any, message: str) -> None:
        if answer := self.answer_in(output):
            self.said.append(["agent", answer])
        self.said.append(["supervisor", message])

    async def halted(self, text: str) -> Any:
        if [message.content for message in self.history[-_MOST_HALTS:]] == [text] * _MOST_HALTS:
            raise ReflexError(text)
        return self.output_of(AIMessage(text, id=str(uuid4()), name=self.agent))

    async def paused(self, question: Question) -> NoReturn:
        self.is_paused = True
        held = {} if self.held is None else {"output": self.held, "answer": self.answer_in(self.held)}
        pause(self.invocation, question, self._memo() | held)

    async def _catch_up(self, since: Sequence[BaseMessage], summary: str | None) -> None:
        conversation, text, has_asked = self.conversation, user_text(since), self.invocation.graph is not None
        for message in since if self.may_miss_tools and has_asked else ():
            has_run = isinstance(message, ToolMessage) and message.status != "error"
            if has_run and getattr(message, "tool_call_id", None) not in self.invocation.calls:
                warn(f"a call of {one_line(message.name or 'a tool', 80)} was not supervised; run tools in a ToolNode")
        # Within a turn of one invocation, a human message is the graph's own: a tool's picture, a hook's reminder.
        if text is not None and (not has_asked or conversation.run.outcome):
            await conversation.open_turn(text, self.agent)
        else:
            for word in words_left(since):
                self.said += [["supervisor", steer] for steer in word["steers"]]
                conversation.halt = conversation.halt or word["halt"]
        if self.summary not in (None, summary):
            await conversation.observe(ContextRestored(agent=self.agent))

    async def _resume(self, memo: Memo) -> None:
        self.is_paused = True  # until there is an answer
        verdict = await resume(self.invocation, memo)
        self.is_paused = False
        if verdict is False:  # the run's state is lost, and the person's word still counts
            self.conversation.halt = self.invocation.adapter.settings.halt_message
        elif "answer" in memo:
            self.conversation.take_steers()  # `send_back` gives the message, after the answer
            self.held, self.answered = memo["output"], Verdict() if verdict is True else verdict

    def _stamped(self, output: Any) -> Any:
        if response := self.response_in(output):
            if self.spent:  # so that the messages still add up to what was spent
                response.usage_metadata = add_usage(self.spent, response.usage_metadata)
            self.invocation.responses += 1
            told = [text for speaker, text in self.said if speaker == "supervisor"]
            put_stamp(response, self.invocation.stamp(self.summary, told))
        return output

    def _all_said(self) -> list[list[str]]:
        self.said += [["supervisor", steer] for steer in self.conversation.take_steers()]
        return self.said

    def _memo(self) -> Memo:
        return {"stamp": self.invocation.stamp(self.summary), "said": self._all_said(), "spent": self.spent}
