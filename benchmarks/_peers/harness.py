"""pydantic-ai-harness's DetectLoops and RequireVerification, through the hooks that an agent run calls."""

import asyncio
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from opentelemetry.trace import NoOpTracer
from pydantic_ai import CallToolsNode, ModelRetry, ToolReturn
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.tools import ToolDefinition
from pydantic_ai_harness import DetectLoops, RequireVerification
from pydantic_ai_harness.file_system._tool_kinds import EDIT_FILE_KIND
from pydantic_graph import End

from dot_reflex import Event, ToolCall, ToolResult
from dot_reflex._effects import classify
from dot_reflex._model._steps import Scene
from dot_reflex._reports._runner_output import read_report

from .steps import Judge, Step, Verdicts, arguments_of, turns_of

_LOOP = asyncio.new_event_loop()
_SHELL = ToolDefinition(name="run_command", metadata={"code_arg_name": "command", "code_arg_language": "shell"})
_EDIT = ToolDefinition(name="edit_file", tool_kind=EDIT_FILE_KIND)
_END = End(SimpleNamespace(output="an answer"))


class _Context:
    """Stands for the run and for each request in it. It counts what a capability says, where a run would send it."""

    tracer, trace_include_content, run_id, streaming = NoOpTracer(), False, None, False

    def __init__(self, request: ModelRequest) -> None:
        self.messages: list[Any] = [request]
        self.flags = 0

    def enqueue(self, *parts: object, **options: object) -> None:
        self.flags += 1

    async def emit(self, event: object) -> None:
        self.flags += 1

    def flagged(self) -> bool:
        flags, self.flags = self.flags, 0
        return bool(flags)


def _request(text: str) -> ModelRequest:
    return ModelRequest([UserPromptPart(text)])


def _response(step: Step) -> ModelResponse:
    calls = [ToolCallPart(call.tool, arguments_of(call), call.id) for call in step.calls]
    return ModelResponse([*[TextPart(step.text)] * bool(step.text), *calls], model_name="recorded")


def _returns(step: Step) -> ModelRequest:
    def shown(result: ToolResult) -> str:
        return f"{result.output}\n[exit code: {result.exit_code}]" if result.exit_code else result.output

    return ModelRequest([ToolReturnPart(call.tool, shown(result), call.id) for call, result in step.results])


def detect_loops(events: Sequence[Event]) -> Judge:
    turns = [
        (_request(turn.request), [(step, _response(step), _returns(step)) for step in turn.steps])
        for turn in turns_of(events)
    ]
    defaults = DetectLoops()

    async def judge() -> Verdicts:
        verdicts: Verdicts = []
        for request, steps in turns:  # each user turn is an agent run of its own
            context = _Context(request)
            capability = await defaults.for_run(context)

            async def respond(capability: Any, response: ModelResponse, context: _Context) -> Any:
                return await capability.after_model_request(context, request_context=context, response=response)

            for step, response, returns in steps:
                try:
                    handler = partial(respond, capability, response)
                    await capability.wrap_model_request(context, request_context=context, handler=handler)
                except ModelRetry:  # the response repeats itself
                    context.flagged()
                    verdicts.append((step.first, "retry_differently"))
                context.messages += (response, returns)
                if step.calls:
                    await capability.before_model_request(context, context)
                if context.flagged():
                    verdicts.append((step.last, "retry_differently"))
        return verdicts

    return lambda: _LOOP.run_until_complete(judge())


def _exit_code(result: ToolResult) -> int | None:
    """Live, it would always have one. Where a log has none, the status or a test runner's summary stands in."""
    if result.exit_code is not None or result.status == "running":
        return result.exit_code
    return int(result.status in ("error", "timeout") or read_report(result.output).ok is False)


def _as_own_tool(call: ToolCall, result: ToolResult) -> tuple[dict[str, Any], ToolReturn]:
    """It knows shells and editors by the marks on its own tools, so each call gets those of the tool like it."""
    found = classify(call, Scene())
    paths = [path for step in found.steps for path in (*step.created, *step.modified)]
    if found.command:
        tool, arguments = _SHELL, {"command": found.command}
    elif paths and result.status != "error":
        tool, arguments = _EDIT, {"path": paths[0]}
    else:
        tool, arguments = ToolDefinition(name=call.tool), arguments_of(call)
    returned = ToolReturn(result.output, metadata={"exit_code": _exit_code(result)} if found.command else None)
    return {"call": ToolCallPart(tool.name, arguments, call.id), "tool_def": tool, "args": arguments}, returned


def require_verification(events: Sequence[Event]) -> Judge:
    def prepared(step: Step) -> tuple[Step, list[tuple[dict[str, Any], ToolReturn]], CallToolsNode]:
        return step, [_as_own_tool(*pair) for pair in step.results], CallToolsNode(_response(step))

    turns = [(_request(turn.request), list(map(prepared, turn.steps))) for turn in turns_of(events)]
    defaults = RequireVerification()

    async def judge() -> Verdicts:
        verdicts: Verdicts = []
        for request, steps in turns:
            context = _Context(request)
            capability = await defaults.for_run(context)
            for step, calls, node in steps:
                for call, returned in calls:
                    await capability.before_tool_execute(context, **call)
                    await capability.after_tool_execute(context, **call, result=returned)
                if not step.calls:
                    await capability.after_node_run(context, node=node, result=_END)
                    verdicts.append((step.last, "verify" if context.flagged() else "stop_successfully"))
        return verdicts

    return lambda: _LOOP.run_until_complete(judge())
