"""CrewAI's own kickoffs: a crew, whole, streamed and async, and a single agent."""

import os
from typing import Any

for _switch in ("TELEMETRY", "TRACKING", "VERSION_CHECK"):
    os.environ[f"CREWAI_DISABLE_{_switch}"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"

from ...adapters.crewai import resume, run_of, state_of, supervise  # noqa: E402 (first, so that it names the extra)

# isort: split
from unittest.mock import patch  # noqa: E402

from crewai import LLM, Agent, Crew, Task  # noqa: E402
from crewai.tools import tool  # noqa: E402
from crewai.types.streaming import CrewStreamingOutput, StreamChunkType  # noqa: E402

from .._driver import Driver, Reply, Stage  # noqa: E402
from .._scenario import PRIMARY  # noqa: E402


class CrewAIDriver(Driver):
    adapter = "crewai"
    modes = ("crew", "crew-stream", "crew-async", "agent")
    found_by = "key"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        agent = Agent(
            role="worker",
            goal="Help the user.",
            backstory="You are careful.",
            llm=self.model(PRIMARY),
            tools=[tool(function) for function in stage.tools],
            max_iter=50,
            max_retry_limit=0,
        )
        self.subject = self.supervised(supervise, agent if stage.mode == "agent" else self._crew_of(agent))
        self.history: list[dict[str, str]] = []
        self.tokens = 0

    def _crew_of(self, agent: Agent) -> Crew:
        task = Task(description="{request}", expected_output="An answer. The chat so far: {history}", agent=agent)
        with patch.dict(os.environ, CREWAI_STORAGE_DIR=str(self.stage.folder)):  # a crew logs its tasks' outputs there
            return Crew(agents=[agent], tasks=[task], stream=self.stage.mode == "crew-stream")

    def model(self, name: str) -> Any:
        options: dict[str, Any] = {"api_key": "unused", "max_retries": 0, "context_window_size": 200_000}
        return LLM(model=f"openai/{name}", base_url=self.stage.url, **options)

    def send(self, text: str) -> Reply:
        inputs = {"request": text, "history": list(self.history)}
        self.history.append({"role": "user", "content": text})
        if self.stage.mode == "agent":
            return self._reply(self.subject.kickoff(list(self.history)))
        if self.stage.mode == "crew-async":
            return self._reply(self.wait(self.subject.akickoff(inputs)))
        return self._reply(self.subject.kickoff(inputs))

    def resume(self, paused: str, approved: bool) -> Reply:
        return self._reply(resume(self.subject, paused, approved))

    def _reply(self, result: Any) -> Reply:
        streamed = None
        if isinstance(result, CrewStreamingOutput):
            streamed = "".join(chunk.content for chunk in result if chunk.chunk_type == StreamChunkType.TEXT)
            result = result.result
        self.history.append({"role": "assistant", "content": result.raw})
        tokens = result.usage_metrics["total_tokens"] - self.tokens
        if self.stage.mode != "agent":  # a crew counts from its first kickoff
            self.tokens += tokens
        if not self.stage.supervised:
            return Reply(result.raw, streamed=streamed, tokens=tokens)
        return Reply(result.raw, run_of(result), state_of(result), streamed, tokens)
