"""Gemini CLI's sessions: JSON Lines, or one document in earlier releases."""

from typing import Any

from ...._deciding._messages import PREFIX
from ....adapters.gemini import read_result
from .._fields import dig, number, object_at, objects_at, text_at, visible_text, word
from .._model import Log, Row, Source
from .._outputs import Output, as_output
from .._transcript import Transcript

_CONTEXT = ("<session_context>", "<hook_context>", "<state_snapshot>")
_ATTACHED_FILES = "--- Content from referenced files ---"
_NUDGES = (PREFIX, "System: ", "Please continue.")  # a refused stop and the program's own, in a prompt's place
_REFUSALS = ("Tool execution blocked", "Tool execution denied", "Agent execution stopped by hook", "[Operation Cancel")


def claims(source: Source) -> bool:
    """Also the list of prompts that lies beside the sessions, which holds no run."""
    first = source.rows[0].data
    is_prompt_list = {"sessionId", "messageId"} <= first.keys() and isinstance(first.get("message"), str)
    return is_prompt_list or any(
        {"sessionId", "projectHash"} <= entry.keys() or (entry.get("type") == "gemini" and "content" in entry)
        for entry in (source.header, *(row.data for row in source.rows))
    )


def read(source: Source) -> Log:
    is_a_person_s = (source.header or source.rows[0].data).get("kind") != "subagent"
    transcript = Transcript()
    transcript.read(_latest(source.rows), lambda message: _message(transcript, message, is_a_person_s))
    return transcript.log("Gemini CLI")


def _latest(rows: list[Row]) -> list[Row]:
    """A message is written again whenever it changes. Later rewrites of the history are not what happened."""
    return list({word(row.data, "id") or row.place: row for row in rows if "type" in row.data}.values())


def _message(transcript: Transcript, message: dict[str, Any], is_a_person_s: bool) -> None:
    transcript.at(message.get("timestamp"))
    kind = text_at(message, "type")
    if kind == "user":
        _user(transcript, message.get("displayContent") or message.get("content"), is_a_person_s)
    elif kind == "error":
        transcript.model_error(visible_text(message.get("content")))
    elif kind == "gemini":
        tokens = object_at(message, "tokens")
        written = sum(number(tokens.get(key)) or 0 for key in ("output", "thoughts"))
        transcript.spend({"input_tokens": tokens.get("input"), "output_tokens": written})
        transcript.say("".join(_texts(message.get("content"))))
        calls = objects_at(message, "toolCalls")
        keys = [transcript.call(call.get("id"), text_at(call, "name"), call.get("args")) for call in calls]
        for key, call in zip(keys, calls, strict=True):
            _result(transcript, key, call)


def _texts(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, str) else word(part, "text") for part in parts if dig(part, "thought") is not True]


def _user(transcript: Transcript, content: Any, is_a_person_s: bool) -> None:
    """Results are written here too, with no text."""
    typed = "\n".join(text for text in _texts(content) if not text.lstrip().startswith(_CONTEXT))
    typed = typed.partition(_ATTACHED_FILES)[0].strip()
    if typed.startswith(_NUDGES):
        transcript.accept_answer()
    elif typed:
        transcript.user(typed, trusted=is_a_person_s)


def _text_of(response: Any) -> str:
    return (word(response, "output") or word(response, "error")).partition("\n\n<hook_context>")[0]


def _result(transcript: Transcript, key: str, entry: dict[str, Any]) -> None:
    call, status, parts = transcript.awaited(key), entry.get("status"), entry.get("result")
    if call is None or status not in ("success", "error", "cancelled"):
        return
    parts = parts if isinstance(parts, list) else [parts]
    responses = [dig(part, "functionResponse", "response") for part in parts]
    texts = [_text_of(response) if response else None for response in responses]
    transcript.at(entry.get("timestamp"))
    result, jobs = read_result(call, texts, failed=status != "success")
    if status == "cancelled" or (status == "error" and result.output.startswith(_REFUSALS)):
        transcript.result(key, Output(result.output, status="blocked"))
        return
    transcript.result(key, as_output(result, job=next((job.name for job in jobs if job.call), "")))
    for job in jobs:
        if job.end:
            transcript.job_ended(job.name, as_output(job.end))
