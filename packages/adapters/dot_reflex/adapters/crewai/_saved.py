"""A paused kickoff as JSON. CrewAI's own checkpoints restart the unfinished task, which would run its tools again."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from crewai import Task, TaskOutput
from pydantic import BaseModel, Field

from ... import InputError
from ...kit import checked

Json = dict[str, Any]


class HeldCall(BaseModel):
    id: str
    tool: str
    arguments: Json


class SavedAssignment(BaseModel):
    relay: Json  # a `Conversation.snapshot()`, under the key that format 1 gives it
    messages: list[Json] = []
    reply: str | list[Json] | None = None  # the model's last response, to be played again in place of a request
    held: list[HeldCall] = []
    answer: str | None = None  # set if it had finished


class Saved(BaseModel):
    version: Literal[1] = 1
    key: str  # CrewAI's digest of the crew or agent
    given: Any  # the kickoff's inputs or messages
    run: Json
    asking: str  # the run that holds the question, which may be a child
    question: str
    outputs: list[Json | None] = []  # of the tasks that are done
    conversations: dict[str, SavedAssignment] = {}
    approved: bool | None = Field(default=None, exclude=True)


def read_state(state: Any, key: str) -> Saved:
    try:
        data = json.loads(state)
        saved = Saved.model_validate(checked(data) if data["version"] > 1 else data)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError("this is not a paused run's state; pass the text that state_of() gave") from None
    if saved.key != key:
        raise InputError("this pause was saved by another crew or agent; build it with the same roles and tasks")
    return saved


def storable(value: Any) -> Any:
    """Without what JSON cannot hold: attached files, and a provider's own objects."""
    if isinstance(value, dict):
        return {str(key): storable(item) for key, item in value.items() if _is_plain(key, item)}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _is_plain(key: object, item: object) -> bool:
    items = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return key not in ("files", "raw_tool_call_parts") or not any(isinstance(each, BaseModel) for each in items)


def held_mark(call_id: str) -> str:
    return f"This call waits for a person's approval ({call_id})."


def take_out_held(messages: list[Json], marks: Sequence[str]) -> str | list[Json] | None:
    """Remove the held calls, known by the marks that stand in for their results. Gives the response that makes them."""
    last = max(place for place, message in enumerate(messages) if message["role"] == "assistant")
    response = messages[last]
    if not response.get("tool_calls"):  # a model without function calling: one action, with its observation
        del messages[last:]
        return str(response["content"]).partition(marks[0])[0].removesuffix("\nObservation: ")
    results = [message for message in messages[last:] if message["role"] == "tool"]
    held = []
    for call, result in zip(list(response["tool_calls"]), results, strict=False):
        if any(mark in result["content"] for mark in marks):
            held.append(call)
            response["tool_calls"].remove(call)
            messages.remove(result)
    if not response["tool_calls"]:
        del messages[last]
    return held


def dump_output(output: TaskOutput | None) -> Json | None:
    return None if output is None else json.loads(output.model_dump_json(serialize_as_any=True, fallback=str))


def load_output(task: Task, saved: Json | None) -> None:
    if saved is None:
        task.output = None
        return
    kind = task.output_pydantic or task.response_model
    typed = kind.model_validate(saved["pydantic"], by_name=True) if kind and saved["pydantic"] is not None else None
    task.output = TaskOutput.model_validate(saved | {"pydantic": None, "messages": []})
    task.output.pydantic, task.output.messages = typed, saved["messages"]
