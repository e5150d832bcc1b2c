"""Judging calls before they run, and reporting what they gave."""

import ast
import json
import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from autogen_core import FunctionCall
from autogen_core.code_executor import CodeBlock, CodeResult
from autogen_core.models import FunctionExecutionResult

from ..._model._events import Approval, ToolCall, ToolResult
from .._shared.events import call_event, result_event
from . import _private
from ._turn import Turn

_SHELLS = {"sh", "bash", "shell", "zsh"}
_LONGEST_LITERAL = 1_000_000


def _call_of(turn: Turn, call: FunctionCall) -> ToolCall:
    event = call_event(call.id, call.name, call.arguments, agent=turn.agent.name)
    # A handoff's name would read as a transfer of money, and a second one as a duplicate.
    return replace(event, effect="unknown") if call.name in _private.handoff_names(turn.agent) else event


async def must_wait(turn: Turn, calls: Sequence[FunctionCall]) -> bool:
    """Whether one of these needs a person. AutoGen cannot stop half way through a batch, so all of them wait."""
    if turn.chat.can_pause and turn.chat.relays.settings.ask == "pause":
        for call in calls:
            if (await turn.chat.relay.aobserve(_call_of(turn, call), preview=True)).directive == "pause":
                return True
    return False


async def run_call(turn: Turn, call: FunctionCall, execute: _private.Execute) -> FunctionExecutionResult:
    name = turn.agent.name
    verdict = await turn.judge(_call_of(turn, call), can_pause=False)
    if verdict.directive != "proceed":
        turn.refused.add(call.name)
        return FunctionExecutionResult(content=verdict.message, call_id=call.id, name=call.name, is_error=True)
    if call.name not in _private.handoff_names(turn.agent):
        turn.chat.worker = name
    try:
        result, raised = await execute()
        event = result_event(call.id, raised or _as_returned(result.content), failed=bool(result.is_error), agent=name)
    except Exception as error:  # one that left a workbench would hang the run
        event = result_event(call.id, error, agent=name)
        result = FunctionExecutionResult(content=event.output, call_id=call.id, name=call.name, is_error=True)
    await turn.judge(event)
    return result


async def report_call(turn: Turn, call: FunctionCall) -> None:
    """For a call that nothing can stop. Its real result is still to be recorded."""
    verdict = await turn.chat.relay.aobserve(_call_of(turn, call), preview=True)
    if verdict.directive != "proceed":
        warnings.warn(f"dot-reflex: {turn.agent.name} runs {call.name} itself, so it cannot be blocked", stacklevel=1)
    if verdict.question and verdict.directive == "pause":
        await turn.chat.relay.aobserve(Approval(verdict.question.id, False))


async def run_code(turn: Turn, blocks: Sequence[CodeBlock], execute: Callable[[], Awaitable[CodeResult]]) -> CodeResult:
    """An executor runs its blocks as one, so one refusal stops them all and the last one gets the output."""
    name = turn.agent.name
    allowed: list[str] = []
    for block in blocks:
        language = block.language.lower()
        tool, key = ("bash", "command") if language in _SHELLS else (language, "code")
        call = call_event(uuid4().hex, tool, {key: block.code}, agent=name)
        verdict = await turn.judge(call, can_pause=False)
        if verdict.directive != "proceed":
            for id in allowed:
                await turn.judge(ToolResult(id, verdict.message, status="blocked", agent=name))
            return CodeResult(exit_code=1, output=verdict.message)
        allowed.append(call.id)
    outcome: object
    try:
        outcome = result = await execute()
    except Exception as error:
        outcome = error
    for id in allowed:
        await turn.judge(result_event(id, outcome if id == allowed[-1] else "", agent=name))
    if isinstance(outcome, Exception):
        raise outcome
    return result


def _as_returned(text: str) -> object:
    """AutoGen has already made a result into text. One that holds an exit code is read back, to keep that."""
    if text.startswith("{") and len(text) < _LONGEST_LITERAL and ("exit_code" in text or "returncode" in text):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
    return text
