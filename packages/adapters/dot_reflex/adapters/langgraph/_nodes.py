"""Supervised stand-ins for a graph's nodes."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from ...kit import blocking, either, setting, warn
from . import _private
from ._invocation import GraphAdapter
from ._middleware import call_model
from ._model_call import GraphModelCall
from ._models import CHOICE, Choice, review
from ._pauses import RAISED
from ._stamps import held_in, history_in, messages_written, raw_messages
from ._tool_call import call_tool, clear_together


class Node(Runnable[Any, Any]):
    """Runs `inner` under supervision. `original` is the node as the user made it."""

    inherited = False  # whether its supervisor was given for a graph further out

    def __init__(self, adapter: GraphAdapter, original: Runnable[Any, Any], inner: Runnable[Any, Any]) -> None:
        self.adapter, self.original, self.inner = adapter, original, inner
        self.name = original.get_name()

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return blocking(self._guarded(input, partial(self.inner.invoke, **kwargs)))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._guarded(input, partial(self.inner.ainvoke, **kwargs))

    async def step(self, given: Any, run: Callable[[Any], Any]) -> Any:
        return await either(run, run, given)

    async def _guarded(self, given: Any, invoke: Callable[..., Any]) -> Any:
        """An interrupt is an exception, and the user's middleware may catch every exception."""
        raised: list[Any] = []
        try:
            with setting(RAISED, raised):
                output = await self.step(given, lambda state: invoke(state, get_config()))
        except Exception:
            if not raised:
                raise
        if raised:
            raise raised[0]
        return output


class AgentModel(Node):
    def __init__(self, adapter: GraphAdapter, original: Runnable[Any, Any]) -> None:
        super().__init__(adapter, original, _private.with_model_hooks(original, partial(call_model, adapter)))

    async def step(self, given: Any, run: Callable[[Any], Any]) -> Any:
        commands = await super().step(given, run)
        last = [None, *messages_written(commands, "messages")][-1]
        update = commands[0].update
        if last and last.content == self.adapter.settings.halt_message and "structured_response" in update:
            update["jump_to"] = "end"  # with no tools, the graph asks until it has a typed answer
        return commands


class Tools(Node):
    def __init__(self, adapter: GraphAdapter, original: ToolNode, model_node: str | None) -> None:
        self.key = _private.messages_key(original)
        self.node = _private.with_tool_hooks(original, partial(call_tool, adapter, key=self.key, model_node=model_node))
        self.tools_by_name = original.tools_by_name  # the graph's picture lists them
        super().__init__(adapter, original, self.node)

    async def step(self, given: Any, run: Callable[[Any], Any]) -> Any:
        if self.adapter.pauses and len(calls := _private.calls_for(self.node, given, self.key)) > 1:
            await clear_together(self.adapter, calls, self.tools_by_name, history_in(given, self.key))
        return await super().step(given, run)


class PlainModel(Node):
    """The user's own node, which reads messages under `key` and writes the model's response there."""

    def __init__(self, adapter: GraphAdapter, original: Runnable[Any, Any], key: str, appends: bool) -> None:
        super().__init__(adapter, original, original)
        self.key, self.appends = key, appends

    async def step(self, given: Any, run: Callable[[Any], Any]) -> Any:
        return await _NodeModelCall(self, given, run).make(self.adapter)


class _NodeModelCall(GraphModelCall):
    may_miss_tools = True

    def __init__(self, node: PlainModel, state: Any, run: Callable[[Any], Any]) -> None:
        self.node, self.key, self.state, self.run = node, node.key, state, run
        self.history, self.messages = history_in(state, self.key), raw_messages(state, self.key)

    async def send(self, messages: Sequence[Any] | None, alternate: Any) -> Any:
        own = {id(message) for message in self.messages}
        shown = list(self.messages if messages is None else messages)
        lent = [message for message in shown if id(message) not in own]
        choice = Choice(alternate)
        try:
            with setting(CHOICE, choice):
                output = await either(self.run, self.run, _with(self.state, self.key, shown))
        finally:
            self.can_switch = choice.taken is not None
            if self.can_switch:
                self.conversation.own_model = partial(review, choice.taken)
            elif self.node.adapter.settings.models:
                advice = "call the model as current_model(model).invoke(...)"
                warn(f"the node {self.node.name} cannot switch models; {advice}")
        if lent:
            output = self._without(output, {id(message) for message in lent})
        response = self.response_in(output)
        if not response and _ends_in_shorthand(output, self.key):
            fault = "wrote the model's response as a dict or tuple, which is not judged; write an AIMessage"
            warn(f"the node {self.node.name} {fault}")
        return self._with_copy(output, response) if response else output

    def response_in(self, output: Any) -> AIMessage | None:
        last = [None, *messages_written(output, self.key)][-1]
        is_new = not any(last is message for message in self.history)
        return last if isinstance(last, AIMessage) and is_new else None

    def output_of(self, message: AIMessage) -> Any:
        messages = [message] if self.node.appends else [*self.messages, message]
        return messages if isinstance(self.state, list) else {self.key: messages}

    def _with_copy(self, output: Any, response: AIMessage) -> Any:
        """The response gets this run's stamp, and a cache or a fake model may give the same object to another run."""
        if isinstance(output, BaseMessage):
            return response.model_copy() if output is response else output
        if isinstance(output, Command):
            return replace(output, update=self._with_copy(output.update, response))
        if isinstance(output, list):
            return [self._with_copy(item, response) for item in output]
        if not any(message is response for message in messages_written(output, self.key)):
            return output
        return _with(output, self.key, self._with_copy(held_in(output, self.key), response))

    def _without(self, output: Any, lent: set[int]) -> Any:
        """A node may hand back the whole list that it was given."""
        if isinstance(output, Command):
            return replace(output, update=self._without(output.update, lent))
        written = raw_messages(output, self.key)
        kept = [message for message in written if id(message) not in lent]
        return output if len(kept) == len(written) else _with(output, self.key, kept)


def _ends_in_shorthand(output: Any, key: str) -> bool:
    written = held_in(output.update if isinstance(output, Command) else output, key)
    last = written[-1] if isinstance(written, list) and written else written
    role = last.get("role") if isinstance(last, Mapping) else last[0] if isinstance(last, tuple) and last else None
    return role in ("assistant", "ai")


def _with(state: Any, key: str, messages: Any) -> Any:
    if isinstance(state, list):
        return messages
    if isinstance(state, Mapping):
        return {**state, key: messages}
    state = copy(state)
    object.__setattr__(state, key, messages)  # it may be frozen
    return state
