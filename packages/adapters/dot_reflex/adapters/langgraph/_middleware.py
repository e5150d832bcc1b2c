"""Supervision of `create_agent`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.globals import get_llm_cache
from langchain_core.messages import AIMessage
from langgraph.prebuilt.tool_node import ToolCallRequest

from ... import Supervisor
from ...kit import blocking, either, text_of
from ._invocation import GraphAdapter
from ._model_call import GraphModelCall
from ._models import review, standing_in
from ._stamps import unstamped
from ._tool_call import call_tool


class ReflexMiddleware(AgentMiddleware[Any, Any, Any]):
    """`create_agent(model, tools, middleware=[..., ReflexMiddleware()])`. Put it last, where calls are final."""

    def __init__(self, supervisor: Supervisor | None = None) -> None:
        self._adapter = GraphAdapter(supervisor)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> ModelResponse[Any]:
        return blocking(call_model(self._adapter, request, handler))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> ModelResponse[Any]:
        return await call_model(self._adapter, request, handler)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return blocking(call_tool(self._adapter, request, handler, "messages", "model"))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return await call_tool(self._adapter, request, handler, "messages", "model")


async def call_model(adapter: GraphAdapter, request: ModelRequest[Any], handler: Any) -> ModelResponse[Any]:
    return ModelResponse(**await _AgentModelCall(request, handler).make(adapter))


class _AgentModelCall(GraphModelCall):
    """An output is the fields of a `ModelResponse`, which a checkpoint can hold."""

    def __init__(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> None:
        self.request, self.handler = request, handler
        self.history, self.messages = request.state["messages"], request.messages

    async def send(self, messages: Sequence[Any] | None, alternate: Any) -> Any:
        request = self.request
        if messages is not None:
            cached = get_llm_cache() is not None or getattr(request.model, "cache", None) not in (None, False)
            request = request.override(messages=[*(map(unstamped, messages) if cached else messages)])
        if alternate is not None:
            request = request.override(model=standing_in(alternate, request.model))
        self.conversation.own_model = partial(review, request.model)
        response = await either(self.handler, self.handler, request)
        result = [message.model_copy() for message in response.result]  # a cache may give the same object again
        return {"result": result, "structured_response": response.structured_response}

    def response_in(self, output: Any) -> AIMessage | None:
        return next((message for message in reversed(output["result"]) if isinstance(message, AIMessage)), None)

    def answer_in(self, output: Any) -> str | None:
        typed = output.get("structured_response")
        return super().answer_in(output) if typed is None else text_of(typed)

    def output_of(self, message: AIMessage) -> Any:
        return {"result": [message]}
