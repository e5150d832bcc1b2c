"""Judging calls before they run, and reporting what they gave."""

from collections.abc import Awaitable, Callable, Sequence
from uuid import uuid4

from autogen_core import FunctionCall
from autogen_core.code_executor import CodeBlock, CodeResult
from autogen_core.models import FunctionExecutionResult

from ... import ToolCall, ToolResult
from ...kit import call_event, read_back, result_event
from . import _private
from ._invocation import Invocation

_SHELLS = {"sh", "bash", "shell", "zsh"}


def call_of(invocation: Invocation, call: FunctionCall) -> ToolCall:
    is_handoff = call.name in _private.handoff_names(invocation.speaker)
    return call_event(call.id, call.name, call.arguments, agent=invocation.agent, handoff=is_handoff)


async def run_call(invocation: Invocation, call: FunctionCall, execute: _private.Execute) -> FunctionExecutionResult:
    name = invocation.agent
    verdict = await invocation.observe(call_of(invocation, call), can_pause=False)
    if verdict.directive != "proceed":
        invocation.refused.add(call.name)
        return FunctionExecutionResult(content=verdict.message, call_id=call.id, name=call.name, is_error=True)
    if call.name not in _private.handoff_names(invocation.speaker):
        invocation.state.worker = name
    try:
        result, raised = await execute()
        event = result_event(call.id, raised or read_back(result.content), failed=bool(result.is_error), agent=name)
    except Exception as error:  # one that left a workbench would hang the run
        event = result_event(call.id, error, agent=name)
        result = FunctionExecutionResult(content=event.output, call_id=call.id, name=call.name, is_error=True)
    await invocation.observe(event)
    return result


async def run_code(
    invocation: Invocation, blocks: Sequence[CodeBlock], execute: Callable[[], Awaitable[CodeResult]]
) -> CodeResult:
    """An executor runs its blocks as one, so one refusal stops them all and the last one gets the output."""
    name = invocation.agent
    allowed: list[str] = []
    for block in blocks:
        language = block.language.lower()
        tool, key = ("bash", "command") if language in _SHELLS else (language, "code")
        call = call_event(uuid4().hex, tool, {key: block.code}, agent=name)
        verdict = await invocation.observe(call, can_pause=False)
        if verdict.directive != "proceed":
            for id in allowed:
                await invocation.observe(ToolResult(id, verdict.message, status="blocked", agent=name))
            return CodeResult(exit_code=1, output=verdict.message)
        allowed.append(call.id)
    outcome: object
    try:
        outcome = result = await execute()
    except Exception as error:
        outcome = error
    for id in allowed:
        await invocation.observe(result_event(id, outcome if id == allowed[-1] else "", agent=name))
    if isinstance(outcome, Exception):
        raise outcome
    return result
