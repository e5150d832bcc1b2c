"""One scripted response in each API's form: whole, and as a stream of events."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ._script import Call, Say

Json = dict[str, Any]


class Api(NamedTuple):
    whole: Callable[[Say, str, int], Json]  # from the response, the model's name and the request's number
    events: Callable[[Json], Iterator[Json]]
    named_events: bool = True
    ending: str = ""  # of a stream of unnamed events

    def stream(self, whole: Json) -> str:
        if self.named_events:
            return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.events(whole))
        return "".join(f"data: {json.dumps(event)}\n\n" for event in self.events(whole)) + self.ending


def _calls(say: Say, number: int) -> Iterator[tuple[str, Call, str]]:
    for index, call in enumerate(say.calls):
        arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(dict(call.arguments))
        yield call.id or f"call_{number}_{index}", call, arguments


def _halves(text: str) -> list[str]:
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def _chat(say: Say, model: str, number: int) -> Json:
    message: Json = {"role": "assistant", "content": say.text or (None if say.calls else "")}
    if say.calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": call.tool, "arguments": arguments}}
            for id, call, arguments in _calls(say, number)
        ]
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if say.calls else "stop"}],
        "usage": {
            "prompt_tokens": say.input_tokens,
            "completion_tokens": say.output_tokens,
            "total_tokens": say.input_tokens + say.output_tokens,
        },
    }


def _chat_events(whole: Json) -> Iterator[Json]:
    choice = whole["choices"][0]
    chunk = whole | {"object": "chat.completion.chunk", "usage": None}
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += [{"content": part} for part in _halves(choice["message"]["content"] or "")]
    deltas += [{"tool_calls": [call | {"index": i}]} for i, call in enumerate(choice["message"].get("tool_calls", ()))]
    for delta in deltas:
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield chunk | {"choices": [], "usage": whole["usage"]}


def _response(say: Say, model: str, number: int) -> Json:
    output = [dict(item) for item in say.items]
    if say.text or not (say.calls or say.items):
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        output.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content}
        )
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": call.tool, "arguments": arguments}
        for id, call, arguments in _calls(say, number)
    ]
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "completed",
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": say.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": say.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": say.input_tokens + say.output_tokens,
        },
    }


def _item_events(item: Json) -> Iterator[Json]:
    emptied = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
    yield {"type": "response.output_item.added", "item": item | emptied}  # type: ignore[operator]
    place = {"item_id": item.get("id")}
    if item["type"] == "message":
        part = item["content"][0]
        place["content_index"] = 0
        yield {"type": "response.content_part.added", "part": part | {"text": ""}} | place
        for delta in _halves(part["text"]):
            yield {"type": "response.output_text.delta", "delta": delta, "logprobs": []} | place
        yield {"type": "response.output_text.done", "text": part["text"], "logprobs": []} | place
        yield {"type": "response.content_part.done", "part": part} | place
    elif item["type"] == "function_call":
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"]} | place
        yield {"type": "response.function_call_arguments.done", "arguments": item["arguments"]} | place
    yield {"type": "response.output_item.done", "item": item}


def _response_events(whole: Json) -> Iterator[Json]:
    events: list[Json] = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}
    ]
    for index, item in enumerate(whole["output"]):
        events += [event | {"output_index": index} for event in _item_events(item)]
    events.append({"type": "response.completed", "response": whole})
    return (event | {"sequence_number": number} for number, event in enumerate(events))


def _message(say: Say, model: str, number: int) -> Json:
    content: list[Json] = [{"type": "text", "text": say.text}] if say.text or not say.calls else []
    content += [
        {"type": "tool_use", "id": id, "name": call.tool, "input": json.loads(arguments)}
        for id, call, arguments in _calls(say, number)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if say.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens},
    }


def _message_events(whole: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            start = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": part} for part in _halves(block["text"])]
        else:
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
    yield {"type": "message_stop"}


def _generation(say: Say, model: str, number: int) -> Json:
    parts: list[Json] = [{"text": say.text}] if say.text or not say.calls else []
    parts += [
        {"functionCall": {"id": id, "name": call.tool, "args": json.loads(arguments)}}
        for id, call, arguments in _calls(say, number)
    ]
    return {
        "responseId": f"gen_{number}",
        "modelVersion": model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": say.input_tokens,
            "candidatesTokenCount": say.output_tokens,
            "totalTokenCount": say.input_tokens + say.output_tokens,
        },
    }


def route_of(path: str) -> tuple[Api | None, Json]:
    """The API at a path, and what the path says that other APIs say in the body."""
    if gemini := re.fullmatch(r"/v1\w*/models/([^:]+):(?:(streamG)|g)enerateContent", path):
        return _GEMINI, {"model": gemini[1], "stream": bool(gemini[2])}
    return _APIS.get(path), {}


_GEMINI = Api(_generation, lambda whole: iter([whole]), named_events=False)
_APIS = {
    "/v1/chat/completions": Api(_chat, _chat_events, named_events=False, ending="data: [DONE]\n\n"),
    "/v1/responses": Api(_response, _response_events),
    "/v1/messages": Api(_message, _message_events),
}
