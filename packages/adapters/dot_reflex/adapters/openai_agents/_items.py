"""Reading and making the SDK's input items, output items and stream events."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agents import ModelResponse, ToolOutputText, TResponseInputItem, Usage
from agents.items import TResponseOutputItem, TResponseStreamEvent
from agents.models.fake_id import FAKE_RESPONSES_ID
from openai.types import responses
from openai.types.responses import Response, ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from pydantic import BaseModel, TypeAdapter

from ...kit import field, text_of

QUESTION_TOOL = "dot_reflex_question"
_QUESTION_ID = "reflex_question_"
_STAMP = "dot_reflex"


def content_text(content: object) -> str:
    """The text of a message or of a tool's output. An image or a file is named, never copied."""
    parts = content if isinstance(content, list) else [content]
    if not parts or not all(map(_is_content, parts)):
        return text_of(content)
    return "\n".join(field(part, "text") or field(part, "refusal") or f"[{field(part, 'type')}]" for part in parts)


def _is_content(part: object) -> bool:
    kind = field(part, "type")
    if isinstance(part, ToolOutputText) or kind in ("text", "input_text", "output_text"):
        return isinstance(field(part, "text"), str)
    media = ("image", "input_image", "file", "input_file", "input_audio", "computer_screenshot", "refusal")
    return kind in media and not (field(part, "name") or field(part, "path"))


def said_by(role: str, items: Iterable[object]) -> list[str]:
    return [content_text(field(item, "content")) for item in items if field(item, "role") == role]


def user_message(text: str) -> TResponseInputItem:
    return {"role": "user", "content": text}


def without_questions(items: Sequence[TResponseInputItem]) -> list[TResponseInputItem]:
    """The calls that only carried a pause were never the model's, so it is not shown them."""
    return [item for item in items if not is_question(field(item, "call_id"))]


def is_question(call_id: object) -> bool:
    return isinstance(call_id, str) and call_id.startswith(_QUESTION_ID)


def call_ids(items: Iterable[object]) -> list[str]:
    ids = dict.fromkeys(field(item, "call_id") for item in items)
    return [id for id in ids if id and not is_question(id)]


def made_up_answer(text: str, previous: str | None) -> ModelResponse:
    content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
    message = ResponseOutputMessage(
        id=FAKE_RESPONSES_ID, type="message", role="assistant", status="completed", content=[*content]
    )
    return ModelResponse([message], Usage(), previous)


def made_up_question(text: str, previous: str | None) -> ModelResponse:
    call = ResponseFunctionToolCall(
        type="function_call",
        call_id=_QUESTION_ID + os.urandom(8).hex(),
        name=QUESTION_TOOL,
        arguments=json.dumps({"question": text}),
    )
    return ModelResponse([call], Usage(), previous)


def saved_form(response: ModelResponse) -> dict[str, Any]:
    output = [item.model_dump(mode="json", exclude_unset=True) for item in response.output]
    return {"output": output, "id": response.response_id}


def restored(saved: Mapping[str, Any] | None) -> ModelResponse | None:
    """Its tokens were counted when it first came."""
    output = saved and TypeAdapter(list[TResponseOutputItem]).validate_python(saved["output"])
    return ModelResponse(output or [], Usage(), saved["id"]) if saved else None


def usage_of(streamed: responses.ResponseUsage | None) -> Usage:
    counts = ("input_tokens", "output_tokens", "total_tokens", "input_tokens_details", "output_tokens_details")
    return Usage(requests=1, **{name: field(streamed, name) for name in counts if field(streamed, name)})


def events_for(response: ModelResponse) -> Iterator[TResponseStreamEvent]:
    """A stream for a response that no provider streamed."""
    whole = Response.model_construct(
        id=response.response_id or FAKE_RESPONSES_ID, object="response", status="completed", output=response.output
    )
    number = itertools.count()

    def event(kind: Any, type: str, **values: object) -> TResponseStreamEvent:
        return kind.model_construct(type=f"response.{type}", sequence_number=next(number), **values)  # type: ignore[no-any-return]

    yield event(responses.ResponseCreatedEvent, "created", response=whole)
    for index, item in enumerate(response.output):
        yield event(responses.ResponseOutputItemAddedEvent, "output_item.added", item=item, output_index=index)
        place: dict[str, object] = {"item_id": item.id, "output_index": index, "content_index": 0, "logprobs": []}
        for text in said_by("assistant", [item]):
            yield event(responses.ResponseTextDeltaEvent, "output_text.delta", delta=text, **place)
        yield event(responses.ResponseOutputItemDoneEvent, "output_item.done", item=item, output_index=index)
    yield event(responses.ResponseCompletedEvent, "completed", response=whole)


def stamp(response: ModelResponse, state: Mapping[str, Any]) -> None:
    """`RunState` has no slot for a caller's data, but it keeps `provider_data`, which no provider is sent.

    The item is replaced by a copy, so that the conversation's history stays as it was.
    """
    item: Any = response.output[-1]
    data = {"provider_data": {**(field(item, "provider_data") or {}), _STAMP: state}}
    stamped: Any = item.model_copy(update=data) if isinstance(item, BaseModel) else item | data
    response.output = [*response.output[:-1], stamped]


def stamp_on(made: Sequence[ModelResponse]) -> dict[str, Any] | None:
    found = field(field(made[-1].output[-1], "provider_data"), _STAMP) if made and made[-1].output else None
    return dict(found) if found else None
