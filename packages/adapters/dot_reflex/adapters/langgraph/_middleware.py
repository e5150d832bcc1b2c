"""Supervision of `create_agent`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.globals import get_llm_cache
from langchain_core.messages import AIMessage
from langgraph.prebuilt.tool_node import ToolCallRequest

from ..._flow._drivers import Flow, adrive, drive
from ..._supervisor import Supervisor
from .._shared.events import text_of
from ._chats import Chats, either
from ._model_step import Seat, model_step
from ._models import standing_in
from ._stamps import unstamped
from ._tool_step import tool_step

MODEL_NODE = "model"


class ReflexMiddleware(AgentMiddleware[Any, Any, Any]):
    """`create_agent(model, tools, middleware=[..., ReflexMiddleware()])`. Put it last, where calls are final."""

    def __init__(self, supervisor: Supervisor | None = None) -> None:
        self._chats = Chats(supervisor)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> ModelResponse[Any]:
        return drive(agent_step(self._chats, request, handler))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[..., Awaitable[Any]]
    ) -> ModelResponse[Any]:
        return await adrive(agent_step(self._chats, request, handler))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return drive(tool_step(self._chats, request, handler, "messages", MODEL_NODE))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return await adrive(tool_step(self._chats, request, handler, "messages", MODEL_NODE))


def agent_step(chats: Chats, request: ModelRequest[Any], handler: Callable[..., Any]) -> Flow[ModelResponse[Any]]:
    output = yield from model_step(chats, _AgentSeat(request, handler))
    return ModelResponse(**output)


class _AgentSeat(Seat):
    """An output is the fields of a `ModelResponse`, which a checkpoint can hold."""

    def __init__(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> None:
        self.request, self.handler = request, handler
        self.history, self.messages = request.state["messages"], request.messages

    def ask(self, messages: Sequence[Any] | None, alternate: Any) -> Flow[Any]:
        request = self.request
        if messages is not None:
            cached = get_llm_cache() is not None or getattr(request.model, "cache", None) not in (None, False)
            request = request.override(messages=[*(map(unstamped, messages) if cached else messages)])
        if alternate is not None:
            request = request.override(model=standing_in(alternate, request.model))
        response = yield from either(lambda: self.handler(request))
        result = [message.model_copy() for message in response.result]  # a cache may give the same object again
        return {"result": result, "structured_response": response.structured_response}

    def response_in(self, output: Any) -> AIMessage | None:
        return next((message for message in reversed(output["result"]) if isinstance(message, AIMessage)), None)

    def answer_in(self, output: Any, response: AIMessage) -> str | None:
        typed = output["structured_response"]
        return super().answer_in(output, response) if typed is None else text_of(typed)

    def output_of(self, message: AIMessage) -> Any:
        return {"result": [message]}
