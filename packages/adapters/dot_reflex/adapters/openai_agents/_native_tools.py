"""Shell, patch and custom tools. They have no guardrails, so their executors are wrapped."""

import copy
import shlex
from collections.abc import Awaitable, Callable
from typing import Any

import agents
from agents import ApplyPatchTool, CustomTool, LocalShellTool, RunContextWrapper, ShellResult, ShellTool, Tool
from agents.tool_context import ToolContext

from ... import ToolCall, ToolResult
from ...kit import StandIn, field, resolved, result_event
from ._invocation import under_way

_GATED = "_dot_reflex_gated"
_PATCH_HEADERS = {"create_file": "Add File", "update_file": "Update File", "delete_file": "Delete File"}


def _call(id: str, tool: str, **arguments: object) -> ToolCall:
    invocation = under_way()
    given = {name: value for name, value in arguments.items() if value is not None}
    return ToolCall(id, tool, given, agent=invocation.agent.name if invocation else None)


async def _supervised(call: ToolCall, run: Callable[[], Any], refusal: Callable[[str], Any] = str) -> Any:
    invocation = under_way()
    if invocation is None:
        return await resolved(run())
    verdict = await invocation.admit(call)
    if verdict.directive != "proceed":
        return refusal(verdict.message)
    invocation.unsettled[call.id] = "timeout"
    try:
        output = await resolved(run())
    except Exception as error:
        await invocation.report(result_event(call.id, error, agent=call.agent))
        raise
    await invocation.report(_result(call, output))
    return output


def _result(call: ToolCall, output: object) -> ToolResult:
    if isinstance(output, ShellResult):
        streams = [field(entry, name) for entry in output.output for name in ("stdout", "stderr")]
        text = "\n".join(filter(None, streams))
        codes = [code for entry in output.output if (code := field(entry, "exit_code")) is not None]
        timed_out = any(field(entry, "status") == "timeout" for entry in output.output)
        code = next(filter(None, codes), codes[-1] if codes else None)
        return ToolResult(call.id, text, code, "timeout" if timed_out else None, agent=call.agent)
    value = output.output if isinstance(output, agents.ApplyPatchResult) else output
    return result_event(call.id, value, failed=field(output, "status") == "failed", agent=call.agent)


def _add_pause(tool: ShellTool | ApplyPatchTool | CustomTool, describe: Callable[[Any, str], ToolCall]) -> None:
    policy, on_approval = tool.needs_approval, tool.on_approval

    async def needs_approval(context: RunContextWrapper[Any], subject: Any, id: str) -> bool:
        invocation = under_way()
        if invocation and invocation.adapter.pauses and await invocation.preview(describe(subject, id)):
            return True
        return bool(await resolved(policy(context, subject, id)) if callable(policy) else policy)

    async def answer(context: RunContextWrapper[Any], item: agents.ToolApprovalItem) -> Any:
        """The tool's own automatic answer is for its own policy, never for a question to a person."""
        invocation = under_way()
        is_ours = invocation and item.call_id in invocation.held
        return await resolved(on_approval(context, item)) if on_approval and not is_ours else {}

    tool.needs_approval, tool.on_approval = needs_approval, answer if on_approval else None


def _gate_shell(tool: ShellTool) -> None:
    executor = tool.executor
    if executor is None:  # it runs at the provider
        return

    def describe(action: agents.ShellActionRequest, id: str) -> ToolCall:
        return _call(id, tool.name, command="\n".join(action.commands))

    def refusal(message: str) -> ShellResult:
        return ShellResult([agents.ShellCommandOutput(stderr=message, outcome=agents.ShellCallOutcome("exit", 1))])

    def execute(request: agents.ShellCommandRequest) -> Awaitable[Any]:
        return _supervised(describe(request.data.action, request.data.call_id), lambda: executor(request), refusal)

    tool.executor = execute
    _add_pause(tool, describe)


def _gate_local_shell(tool: LocalShellTool) -> None:
    executor = tool.executor

    def execute(request: agents.LocalShellCommandRequest) -> Awaitable[Any]:
        action = request.data.action
        call = _call(request.data.call_id, tool.name, command=shlex.join(action.command), cwd=action.working_directory)
        return _supervised(call, lambda: executor(request))

    tool.executor = execute


def _gate_custom(tool: CustomTool) -> None:
    invoke = tool.on_invoke_tool

    def describe(text: str, id: str) -> ToolCall:
        return _call(id, tool.name, input=text)

    def execute(context: ToolContext[Any], text: str) -> Awaitable[Any]:
        return _supervised(describe(text, context.tool_call_id), lambda: invoke(context, text))

    tool.on_invoke_tool = execute
    _add_pause(tool, describe)


class _Editor(StandIn):
    def __init__(self, tool: ApplyPatchTool) -> None:
        super().__init__(tool.editor)
        self._name = tool.name

    def describe(self, operation: agents.ApplyPatchOperation, id: str) -> ToolCall:
        move = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
        body = f"*** {_PATCH_HEADERS[operation.type]}: {operation.path}\n{move}{operation.diff or ''}".rstrip("\n")
        return _call(id, self._name, input=f"*** Begin Patch\n{body}\n*** End Patch")

    def create_file(self, operation: agents.ApplyPatchOperation) -> Awaitable[Any]:
        return _supervised(
            self.describe(operation, operation.call_id or operation.path),
            lambda: getattr(self.inner, operation.type)(operation),
            lambda message: agents.ApplyPatchResult(status="failed", output=message),
        )

    update_file = delete_file = create_file


def _gate_patch(tool: ApplyPatchTool) -> None:
    tool.editor = editor = _Editor(tool)
    _add_pause(tool, editor.describe)


_GATES: dict[type, Callable[[Any], None]] = {
    ShellTool: _gate_shell,
    LocalShellTool: _gate_local_shell,
    CustomTool: _gate_custom,
    ApplyPatchTool: _gate_patch,
}


def gated(tool: Tool) -> Tool:
    """A copy that reports to whichever invocation it runs in. Any other kind of tool comes back as it is."""
    gate = next((gate for kind, gate in _GATES.items() if isinstance(tool, kind)), None)
    if gate is None or hasattr(tool, _GATED):
        return tool
    twin = copy.copy(tool)
    gate(twin)
    setattr(twin, _GATED, True)
    return twin
