"""AutoGen's own `run` and `run_stream`, on one agent and on a team."""

import json
from typing import Any

from ...adapters.autogen import run_of, supervise  # first, so that a missing framework names its extra
from ...kit import needs_extra

# isort: split
with needs_extra("autogen"):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.base import TaskResult
    from autogen_agentchat.conditions import TextMessageTermination
    from autogen_agentchat.messages import HandoffMessage, ModelClientStreamingChunkEvent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_core.models import ModelInfo
    from autogen_ext.models.openai import OpenAIChatCompletionClient

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from ._openai_http import loopback_http

_ABILITIES = ModelInfo(vision=False, function_calling=True, json_output=True, structured_output=True, family="unknown")


class AutoGenDriver(Driver):
    adapter = "autogen"
    modes = ("agent", "agent-stream", "team", "team-stream")
    found_by = "key"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.http = loopback_http()
        self.streams = stage.mode.endswith("stream")
        in_team = stage.mode.startswith("team")
        agent = AssistantAgent(
            "worker",
            self.model(PRIMARY),
            tools=list(stage.tools),
            model_client_stream=self.streams,
            max_tool_iterations=1 if in_team else 50,  # a team gives the agent its next turn
        )
        team = RoundRobinGroupChat([agent], termination_condition=TextMessageTermination("worker")) if in_team else None
        self.runner: AssistantAgent | RoundRobinGroupChat = self.supervised(supervise, team or agent)

    def model(self, name: str) -> OpenAIChatCompletionClient:
        options: dict[str, Any] = {"base_url": self.stage.url, "api_key": "unused", "http_client": self.http}
        if self.streams:
            options["stream_options"] = {"include_usage": True}
        return OpenAIChatCompletionClient(model=name, model_info=_ABILITIES, max_retries=0, **options)

    def send(self, text: str) -> Reply:
        return self.wait(self._run(text))

    def resume(self, paused: str, approved: bool) -> Reply:
        self.wait(self.runner.load_state(json.loads(paused)))
        return self.send("yes" if approved else "no")

    def close(self) -> None:
        self.wait(self.http.aclose())
        super().close()

    async def _run(self, task: str) -> Reply:
        items = [item async for item in self.runner.run_stream(task=task)] if self.streams else []
        result = items[-1] if items else await self.runner.run(task=task)
        assert isinstance(result, TaskResult)
        last = result.messages[-1]
        chunks = [item for item in items if isinstance(item, ModelClientStreamingChunkEvent)]
        # As AutoGen's console does, show a message that did not come in chunks.
        whole = "" if any(chunk.full_message_id == last.id for chunk in chunks) else last.to_text()
        streamed = "".join(chunk.content for chunk in chunks)
        usages = [message.models_usage for message in result.messages if message.models_usage]
        is_paused = isinstance(last, HandoffMessage)
        return Reply(
            text=last.to_text(),
            run=run_of(result) if self.stage.supervised else None,
            paused=json.dumps(await self.runner.save_state()) if is_paused else None,
            streamed=streamed + whole if self.streams else None,
            tokens=sum(usage.prompt_tokens + usage.completion_tokens for usage in usages),
        )
