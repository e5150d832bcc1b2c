"""Pydantic AI's own `run` and `run_stream`."""

import json
from typing import Any

from ...adapters.pydantic_ai import run_of, supervise  # first, so that a missing framework names its extra
from ...kit import needs_extra

# isort: split
with needs_extra("pydantic-ai"):
    from openai import AsyncOpenAI
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from ._openai_http import loopback_http


class _TellTheModel(AbstractCapability[Any]):
    async def on_tool_execute_error(self, ctx: Any, *, call: Any, tool_def: Any, args: Any, error: Exception) -> Any:
        raise ToolFailed(f"{type(error).__name__}: {error}") from error


class PydanticAiDriver(Driver):
    adapter = "pydantic_ai"
    modes = ("async", "stream")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.client = AsyncOpenAI(base_url=stage.url, api_key="unused", max_retries=0, http_client=loopback_http())
        agent: Agent[Any, Any] = Agent(
            self.model(PRIMARY),
            name="worker",
            tools=stage.tools,
            output_type=[str, DeferredToolRequests],
            capabilities=[_TellTheModel()],
        )
        self.agent = self.supervised(supervise, agent)
        self.history: list[ModelMessage] = []

    def model(self, name: str) -> OpenAIChatModel:
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=self.client))

    def send(self, text: str) -> Reply:
        return self.wait(self._run(user_prompt=text, conversation_id=self.stage.session))

    def resume(self, paused: str, approved: bool) -> Reply:
        saved = json.loads(paused)
        self.history = ModelMessagesTypeAdapter.validate_json(saved["history"])
        answers = DeferredToolResults(approvals=dict.fromkeys(saved["calls"], approved))
        return self.wait(self._run(deferred_tool_results=answers))

    def close(self) -> None:
        self.wait(self.client.close())
        super().close()

    async def _run(self, **given: Any) -> Reply:
        streamed = None
        if self.stage.mode == "stream":
            async with self.agent.run_stream(message_history=self.history, **given) as result:
                outputs = [output async for output in result.stream_output(debounce_by=None)]
            output = outputs[-1]
            streamed = output if isinstance(output, str) else ""
        else:
            result = await self.agent.run(message_history=self.history, **given)
            output = result.output
        self.history, paused = result.all_messages(), None
        if isinstance(output, DeferredToolRequests):
            calls = [call.tool_call_id for call in output.approvals]
            paused = json.dumps({"history": result.all_messages_json().decode(), "calls": calls})
        return Reply(
            text=None if paused else output,
            run=run_of(result) if self.stage.supervised else None,
            paused=paused,
            streamed=streamed,
            tokens=result.usage.total_tokens,
        )
