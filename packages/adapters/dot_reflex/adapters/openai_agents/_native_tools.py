"""Shell, patch and custom tools. They have no guardrails, so their executors are wrapped."""

import copy
import inspect
import shlex
from collections.abc import Awaitable, Callable
from typing import Any

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    LocalShellCommandRequest,
    LocalShellTool,
    RunContextWrapper,
    ShellActionRequest,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    Tool,
    ToolApprovalItem,
)
from agents.tool_context import ToolContext

from ..._model._events import ToolCall, ToolResult
from .._shared.events import result_event
from ._items import field
from ._turn import open_turn

_GATED = "_dot_reflex_gated"
_PATCH_HEADERS = {"create_file": "Add File", "update_file": "Update File", "delete_file": "Delete File"}


async def _resolved(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _call(id: str, tool: str, **arguments: object) -> ToolCall:
    turn = open_turn()
    given = {name: value for name, value in arguments.items() if value is not None}
    return ToolCall(id, tool, given, agent=turn.agent.name if turn else None)


async def _supervised(call: ToolCall, run: Callable[[], Any], refusal: Callable[[str], Any] = str) -> Any:
    turn = open_turn()
    if turn is None:
        return await _resolved(run())
    verdict = await turn.admit(call)
    if verdict.directive != "proceed":
        return refusal(verdict.message)
    turn.unsettled[call.id] = "timeout"
    try:
        output = await _resolved(run())
    except Exception as error:
        await turn.report(result_event(call.id, error, agent=call.agent))
        raise
    await turn.report(_result(call, output))
    return output


def _result(call: ToolCall, output: object) -> ToolResult:
    if isinstance(output, ShellResult):
        text = "\n".join(
            part for entry in output.output for part in (field(entry, "stdout"), field(entry, "stderr")) if part
        )
        codes = [code for entry in output.output if (code := field(entry, "exit_code")) is not None]
        timed_out = any(field(entry, "status") == "timeout" for entry in output.output)
        code = next(filter(None, codes), codes[-1] if codes else None)
        return ToolResult(call.id, text, code, "timeout" if timed_out else None, agent=call.agent)
    value = output.output if isinstance(output, ApplyPatchResult) else output
    return result_event(call.id, value, failed=field(output, "status") == "failed", agent=call.agent)


def _add_pause(tool: ShellTool | ApplyPatchTool | CustomTool, describe: Callable[[Any, str], ToolCall]) -> None:
    policy, on_approval = tool.needs_approval, tool.on_approval

    async def needs_approval(context: RunContextWrapper[Any], subject: Any, id: str) -> bool:
        turn = open_turn()
        if turn and turn.relays.settings.ask == "pause" and await turn.preview(describe(subject, id)):
            return True
        return bool(await _resolved(policy(context, subject, id)) if callable(policy) else policy)

    async def answer(context: RunContextWrapper[Any], item: ToolApprovalItem) -> Any:
        """The tool's own automatic answer is for its own policy, never for a question to a person."""
        turn = open_turn()
        return (
            {}
            if (turn and item.call_id in turn.held) or not on_approval
            else await _resolved(on_approval(context, item))
        )

    tool.needs_approval, tool.on_approval = needs_approval, answer if on_approval else None


def _gate_shell(tool: ShellTool) -> None:
    executor = tool.executor
    if executor is None:  # it runs at the provider
        return

    def describe(action: ShellActionRequest, id: str) -> ToolCall:
        return _call(id, tool.name, command="\n".join(action.commands))

    def refusal(message: str) -> ShellResult:
        return ShellResult([ShellCommandOutput(stderr=message, outcome=ShellCallOutcome("exit", 1))])

    def execute(request: ShellCommandRequest) -> Awaitable[Any]:
        return _supervised(describe(request.data.action, request.data.call_id), lambda: executor(request), refusal)

    tool.executor = execute
    _add_pause(tool, describe)


def _gate_local_shell(tool: LocalShellTool) -> None:
    executor = tool.executor

    def execute(request: LocalShellCommandRequest) -> Awaitable[Any]:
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


class _Editor:
    def __init__(self, tool: ApplyPatchTool) -> None:
        self._editor, self._name = tool.editor, tool.name

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_editor"), name)  # which a copy does not have at first

    def describe(self, operation: ApplyPatchOperation, id: str) -> ToolCall:
        move = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
        body = f"*** {_PATCH_HEADERS[operation.type]}: {operation.path}\n{move}{operation.diff or ''}".rstrip("\n")
        return _call(id, self._name, input=f"*** Begin Patch\n{body}\n*** End Patch")

    def create_file(self, operation: ApplyPatchOperation) -> Awaitable[Any]:
        return _supervised(
            self.describe(operation, operation.call_id or operation.path),
            lambda: getattr(self._editor, operation.type)(operation),
            lambda message: ApplyPatchResult(status="failed", output=message),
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
    """A copy that reports to whichever turn it runs in. Any other kind of tool comes back as it is."""
    gate = next((gate for kind, gate in _GATES.items() if isinstance(tool, kind)), None)
    if gate is None or hasattr(tool, _GATED):
        return tool
    twin = copy.copy(tool)
    gate(twin)
    setattr(twin, _GATED, True)
    return twin
