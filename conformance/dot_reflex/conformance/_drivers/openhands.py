"""The OpenHands SDK's own `Conversation`: with `run()`, and streamed with `arun()`."""

import os

# LiteLLM would download its price list on import.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", OPENHANDS_SUPPRESS_BANNER="1")
os.environ.update(OTEL_SDK_DISABLED="true", ANONYMIZED_TELEMETRY="false")

import asyncio
import inspect
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from ...adapters.openhands import run_of, supervise  # first, so that a missing SDK names its extra

# isort: split
from openhands.sdk import LLM, Action, Agent, LocalConversation, Observation, Tool, ToolDefinition, register_tool
from openhands.sdk.conversation.response_utils import get_agent_final_response
from openhands.sdk.conversation.state import ConversationExecutionStatus
from openhands.sdk.event import Event, MessageEvent
from openhands.sdk.llm import content_to_str
from openhands.sdk.tool import ToolExecutor
from pydantic import SecretStr, create_model

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY

_KINDS: dict[str, tuple[Any, type[Action]]] = {}  # the SDK allows one class of each name


class FunctionObservation(Observation):
    pass


class _Executor(ToolExecutor[Action, Observation]):
    def __init__(self, function: Callable[..., str | Observation]) -> None:
        self.function = function

    def __call__(self, action: Action, conversation: LocalConversation | None = None) -> Observation:
        result = self.function(**action.model_dump(exclude={"kind"}))
        return FunctionObservation.from_text(text=result) if isinstance(result, str) else result


def function_tool(function: Callable[..., str | Observation]) -> Tool:
    """Register a plain function under its name. A conversation looks its tools up when it gets its first message."""
    name = function.__name__
    if name not in _KINDS:
        parameters = inspect.signature(function).parameters
        fields: dict[str, Any] = {key: (parameter.annotation, ...) for key, parameter in parameters.items()}
        namespace = {"__module__": __name__, "name": name, "create": staticmethod(_no_tools)}
        kind = type(f"Function_{name}", (ToolDefinition,), namespace)
        _KINDS[name] = kind, create_model(f"Function_{name}_Action", __base__=Action, **fields)
    kind, action = _KINDS[name]
    register_tool(name, kind(description=function.__doc__ or name, action_type=action, executor=_Executor(function)))
    return Tool(name=name)


def _no_tools(*args: object, **params: object) -> Sequence[object]:
    return ()  # abstract in the SDK, and unused when an instance is registered


class OpenHandsDriver(Driver):
    adapter = "openhands"
    modes = ("sync", "async-stream")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        tools = [function_tool(tool) for tool in stage.tools]
        agent = Agent(llm=self.model(PRIMARY), tools=tools, tool_concurrency_limit=4)
        self.agent: Agent = self.supervised(supervise, agent)
        self.conversation: LocalConversation | None = None
        self.streamed = self.since_event = ""

    def model(self, name: str) -> LLM:
        stream, key = self.stage.mode == "async-stream", SecretStr("unused")
        return LLM(model=f"openai/{name}", base_url=self.stage.url, api_key=key, num_retries=0, stream=stream)

    def send(self, text: str) -> Reply:
        id = UUID(self.stage.session) if self.stage.session else None
        conversation: Any = self.conversation or self._open(id)  # the SDK's tracing decorator loses signatures
        conversation.send_message(text)
        return self._run(conversation)

    def resume(self, paused: str, approved: bool) -> Reply:
        conversation = self._open(UUID(paused))
        if not approved:
            conversation.reject_pending_actions()
        return self._run(conversation)

    def close(self) -> None:
        if self.conversation:
            self.conversation.close()
        self.wait(end_other_tasks())
        super().close()

    def _open(self, id: UUID | None) -> LocalConversation:
        pauses = self.stage.settings.get("ask") == "pause"
        self.conversation = LocalConversation(
            self.agent,
            self.stage.workspace,
            persistence_dir=self.stage.folder if pauses else None,
            conversation_id=id,
            callbacks=[self._on_event],
            token_callbacks=[self._on_token] if self.stage.mode == "async-stream" else None,
            visualizer=None,
        )
        return self.conversation

    def _on_token(self, chunk: Any) -> None:
        self.since_event += "".join(choice.delta.content or "" for choice in chunk.choices)

    def _on_event(self, event: Event) -> None:
        """As an interface does: show the tokens, or the agent's message if it came without any."""
        if isinstance(event, MessageEvent) and event.source == "agent" and not self.since_event:
            self.since_event = "".join(content_to_str(event.llm_message.content))
        self.streamed, self.since_event = self.streamed + self.since_event, ""

    def _run(self, conversation: Any) -> Reply:
        self.streamed, before = "", _tokens(conversation)
        if self.stage.mode == "sync":
            conversation.run()
        else:
            self.wait(conversation.arun())
        waits = conversation.state.execution_status == ConversationExecutionStatus.WAITING_FOR_CONFIRMATION
        return Reply(
            text=get_agent_final_response(conversation.state.events),
            run=run_of(conversation) if self.stage.supervised else None,
            paused=str(conversation.id) if waits else None,
            streamed=self.streamed + self.since_event if self.stage.mode == "async-stream" else None,
            tokens=_tokens(conversation) - before,
        )


def _tokens(conversation: LocalConversation) -> int:
    usage = conversation.conversation_stats.get_combined_metrics().accumulated_token_usage
    return usage.prompt_tokens + usage.completion_tokens if usage else 0


async def end_other_tasks() -> None:
    """LiteLLM leaves a logging task on each loop that it has used."""
    others = [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
