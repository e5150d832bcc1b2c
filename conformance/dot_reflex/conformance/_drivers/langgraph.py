"""LangGraph's own runner: a compiled `create_agent`, the middleware, and a plain graph; whole and streamed."""

import os
import pickle
from typing import Any

os.environ.update(dict.fromkeys(("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"), "false"))

from ...adapters.langgraph import ReflexMiddleware, current_model, run_of, supervise
from ...kit import needs_extra

# isort: split
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphBubbleUp
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY

with needs_extra("langgraph"):
    from langchain_openai import ChatOpenAI

_CONFIG: RunnableConfig = {"configurable": {"thread_id": "1"}, "recursion_limit": 100}


class _ErrorsGoToTheModel(AgentMiddleware[Any, Any, Any]):
    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        try:
            return handler(request)
        except Exception as error:
            return _as_result(request, error)

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        try:
            return await handler(request)
        except Exception as error:
            return _as_result(request, error)


def _as_result(request: Any, error: Exception) -> ToolMessage:
    if isinstance(error, GraphBubbleUp):
        raise error
    return ToolMessage(repr(error), tool_call_id=request.tool_call["id"], status="error")


class LangGraphDriver(Driver):
    adapter = "langgraph"
    modes = ("agent", "middleware-async-stream", "graph-stream")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.saver = InMemorySaver()
        self.counted: set[str | None] = set()
        self.graph: Any = self._graph() if stage.mode.startswith("graph") else self._agent()

    def model(self, name: str) -> ChatOpenAI:
        options: dict[str, Any] = {"base_url": self.stage.url, "api_key": "unused", "stream_usage": True}
        if "async" in self.stage.mode:  # the default client is shared, and its connections belong to one event loop
            options["default_headers"] = {"Connection": "close"}
        return ChatOpenAI(model=name, max_retries=0, **options)

    def send(self, text: str) -> Reply:
        return self._run({"messages": [{"role": "user", "content": text}]})

    def resume(self, paused: str, approved: bool) -> Reply:
        for name, table in pickle.loads((self.stage.folder / paused).read_bytes()).items():
            _fill(getattr(self.saver, name), table)
        pending = self.graph.get_state(_CONFIG).interrupts
        return self._run(Command(resume={interrupt.id: approved for interrupt in pending}))

    def _agent(self) -> Any:
        middleware: list[AgentMiddleware[Any, Any, Any]] = [_ErrorsGoToTheModel()]
        listed = self.stage.mode.startswith("middleware")
        if listed and self.stage.supervised:
            middleware.append(ReflexMiddleware(self.supervisor()))
        agent = create_agent(self.model(PRIMARY), self.stage.tools, middleware=middleware, checkpointer=self.saver)
        return agent if listed else self.supervised(supervise, agent)

    def _graph(self) -> Any:
        tools = [tool(function) for function in self.stage.tools]
        model = self.model(PRIMARY).bind_tools(tools)

        def think(state: MessagesState) -> dict[str, Any]:
            return {"messages": [current_model(model).invoke(state["messages"])]}

        builder = StateGraph(MessagesState)
        builder.add_node(think).add_node("tools", ToolNode(tools, handle_tool_errors=True))
        builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
        return self.supervised(supervise, builder.compile(checkpointer=self.saver))

    def _run(self, given: object) -> Reply:
        mode, streamed = self.stage.mode, None
        if mode.endswith("stream"):
            parts = self.wait(self._astream(given)) if "async" in mode else self.graph.stream(given, _CONFIG, **_STREAM)
            streamed = "".join(message.text for message, _ in parts if not isinstance(message, ToolMessage))
            result = self.graph.get_state(_CONFIG)
            messages, paused = result.values["messages"], result.interrupts
        else:
            result = self.graph.invoke(given, _CONFIG)
            messages, paused = result["messages"], result.get("__interrupt__")
        fresh = [message for message in messages if isinstance(message, AIMessage) and message.id not in self.counted]
        self.counted.update(message.id for message in fresh)
        return Reply(
            text=None if paused else str(messages[-1].text),
            run=run_of(result) if self.stage.supervised else None,
            paused=self._save() if paused else None,
            streamed=streamed,
            tokens=sum(message.usage_metadata["total_tokens"] for message in fresh if message.usage_metadata),
        )

    async def _astream(self, given: object) -> list[Any]:
        return [part async for part in self.graph.astream(given, _CONFIG, **_STREAM)]

    def _save(self) -> str:
        """The checkpoints, already serialised by LangGraph, go to a file so that no database package is needed."""
        tables = {name: _plain(getattr(self.saver, name)) for name in ("storage", "writes", "blobs")}
        (self.stage.folder / "checkpoints").write_bytes(pickle.dumps(tables))
        return "checkpoints"


_STREAM = {"stream_mode": "messages"}


def _plain(table: Any) -> Any:
    return {key: _plain(value) for key, value in table.items()} if isinstance(table, dict) else table


def _fill(table: Any, saved: dict[Any, Any]) -> None:
    for key, value in saved.items():
        if isinstance(value, dict):
            _fill(table[key], value)
        else:
            table[key] = value
