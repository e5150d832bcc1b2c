"""The OpenAI Agents SDK's own runner: on Chat Completions and on the Responses API, whole and streamed."""

from typing import Any

from ...adapters.openai_agents import run_of, supervise  # first, so that a missing SDK names its extra

# isort: split
from agents import (
    Agent,
    Model,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
    SQLiteSession,
    TResponseInputItem,
    function_tool,
)
from openai import AsyncOpenAI

from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from ._openai_http import loopback_http


class OpenAIAgentsDriver(Driver):
    adapter = "openai_agents"
    modes = ("chat", "chat-stream", "responses", "responses-stream")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.client = AsyncOpenAI(base_url=stage.url, api_key="unused", max_retries=0, http_client=loopback_http())
        agent = Agent[Any](
            name="worker", model=self.model(PRIMARY), tools=[function_tool(tool) for tool in stage.tools]
        )
        self.agent: Agent[Any] = self.supervised(supervise, agent)
        self.history: list[TResponseInputItem] = []
        self.session = SQLiteSession(stage.session, stage.folder / "sessions.db") if stage.session else None

    def model(self, name: str) -> Model:
        kind = OpenAIChatCompletionsModel if self.stage.mode.startswith("chat") else OpenAIResponsesModel
        return kind(name, self.client)

    def send(self, text: str) -> Reply:
        return self.wait(self._run(text if self.session else [*self.history, {"role": "user", "content": text}]))

    def resume(self, paused: str, approved: bool) -> Reply:
        state = self.wait(RunState.from_string(self.agent, paused))
        for interruption in state.get_interruptions():
            (state.approve if approved else state.reject)(interruption)
        return self.wait(self._run(state))

    def close(self) -> None:
        if self.session:
            self.session.close()
        self.wait(self.client.close())
        super().close()

    async def _run(self, given: str | list[TResponseInputItem] | RunState[Any]) -> Reply:
        config, streamed = RunConfig(tracing_disabled=True), None
        result: RunResult | RunResultStreaming
        if self.stage.mode.endswith("stream"):
            result, streamed = (
                Runner.run_streamed(self.agent, given, max_turns=50, run_config=config, session=self.session),
                "",
            )
            async for event in result.stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    streamed += event.data.delta
        else:
            result = await Runner.run(self.agent, given, max_turns=50, run_config=config, session=self.session)
        self.history = result.to_input_list()
        return Reply(
            text=result.final_output,
            run=run_of(result) if self.stage.supervised else None,
            paused=result.to_state().to_string() if result.interruptions else None,
            streamed=streamed,
            tokens=result.context_wrapper.usage.total_tokens,
        )
