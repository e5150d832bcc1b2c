"""Finding the run behind a result, which has no field to hold it."""

import weakref

from autogen_agentchat.base import Response, TaskResult
from autogen_agentchat.messages import BaseChatMessage

from ..._flow._run import Run
from ..._model._errors import InputError

_RUNS: dict[int, Run] = {}  # by identity, since messages cannot be hashed


def link(result: TaskResult | BaseChatMessage, run: Run) -> None:
    _RUNS[id(result)] = run
    weakref.finalize(result, _RUNS.pop, id(result), None)


def run_of(result: TaskResult | Response | BaseChatMessage) -> Run:
    """The run that gave this result, with its outcome and receipts."""
    parts: list[object] = [result.chat_message if isinstance(result, Response) else result]
    if isinstance(result, TaskResult):
        parts += reversed(result.messages)
    for part in parts:
        if run := _RUNS.get(id(part)):
            return run
    raise InputError(f"this {type(result).__name__} did not come from a supervised agent or team")
