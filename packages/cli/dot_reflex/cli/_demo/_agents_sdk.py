"""The demo under the OpenAI Agents SDK's own runner."""

import json
from itertools import count
from typing import Any, NoReturn

from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage, function_tool
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from ..._flow._run import Run
from ..._supervisor import Supervisor
from ...adapters.openai_agents import run_of, supervise
from ._project import TASK, Project
from ._worker import Worker

LOOP = "the OpenAI Agents SDK"


class _ScriptedModel(Model):
    def __init__(self) -> None:
        self._worker, self._numbers = Worker(), count()

    async def get_response(self, system_instructions: str | None, input: Any, *_: Any, **__: Any) -> ModelResponse:
        step, name = self._worker.reply(input), f"step_{next(self._numbers)}"
        item: ResponseOutputMessage | ResponseFunctionToolCall
        if isinstance(step, str):
            text = ResponseOutputText(type="output_text", text=step, annotations=[])
            item = ResponseOutputMessage(type="message", id=name, role="assistant", status="completed", content=[text])
        else:
            item = ResponseFunctionToolCall(
                type="function_call", call_id=name, name=step[0], arguments=json.dumps(step[1])
            )
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("the demo does not stream")


def work(project: Project, supervisor: Supervisor) -> Run:
    tools = [function_tool(project.bash), function_tool(project.edit_file)]
    agent = supervise(Agent(name="coder", model=_ScriptedModel(), tools=[*tools]), supervisor)
    return run_of(Runner.run_sync(agent, TASK, max_turns=30, run_config=RunConfig(tracing_disabled=True)))
