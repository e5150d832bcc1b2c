"""OpenCode's sessions: from its database, from `opencode export`, or as `opencode run --format json` prints them."""

from typing import Any

from ...._deciding._messages import PREFIX
from ....adapters.opencode import read_result, typed_in
from .._fields import dig, number, object_at, objects_at, text_at, word
from .._model import Log, Source
from .._outputs import as_output
from .._transcript import Transcript


def claims(source: Source) -> bool:
    return any({"info", "parts"} <= row.data.keys() or {"sessionID", "part"} <= row.data.keys() for row in source.rows)


def read(source: Source) -> Log:
    transcript = Transcript()
    transcript.cwd = word(source.header, "info", "directory") or None
    is_a_person_s = not word(source.header, "info", "parentID")

    def entry(data: dict[str, Any]) -> None:
        if "info" in data:
            _message(transcript, object_at(data, "info"), objects_at(data, "parts"), is_a_person_s)
            return
        _at(transcript, data.get("timestamp"))
        _part(transcript, object_at(data, "part"))
        _fault(transcript, data.get("error"))

    transcript.read(source.rows, entry)
    return transcript.log("OpenCode")


def _at(transcript: Transcript, milliseconds: Any) -> None:
    if (time := number(milliseconds)) is not None:
        transcript.at(time / 1000)


def _message(transcript: Transcript, info: dict[str, Any], parts: list[dict[str, Any]], is_a_person_s: bool) -> None:
    _at(transcript, dig(info, "time", "created"))
    if text_at(info, "role") == "user":
        _user(transcript, parts, is_a_person_s)
    elif info.get("summary") is True:
        transcript.restored()
    else:
        for part in parts:
            _part(transcript, part)
        _fault(transcript, info.get("error"))


def _user(transcript: Transcript, parts: list[dict[str, Any]], is_a_person_s: bool) -> None:
    typed = typed_in([part for part in parts if part.get("type") == "text"], by_run=True)
    if typed is None or typed.startswith(PREFIX):
        transcript.accept_answer()
    else:
        transcript.user(typed, trusted=is_a_person_s)


def _part(transcript: Transcript, part: dict[str, Any]) -> None:
    kind, state = part.get("type"), object_at(part, "state")
    if kind == "text":
        transcript.say(text_at(part, "text"))
    elif kind == "step-finish":
        read = (("input",), ("cache", "read"), ("cache", "write"))
        tokens = {"input_tokens": read, "output_tokens": (("output",), ("reasoning",))}
        usage = {name: sum(number(dig(part, "tokens", *key)) or 0 for key in keys) for name, keys in tokens.items()}
        transcript.spend(usage | {"cost": part.get("cost")})
    elif kind == "tool":
        _at(transcript, dig(state, "time", "start"))
        key = transcript.call(part.get("callID"), text_at(part, "tool"), state.get("input"))
        if (call := transcript.awaited(key)) and state.get("status") in ("completed", "error"):
            _at(transcript, dig(state, "time", "end"))
            output = as_output(read_result(call, state))
            transcript.result(key, output._replace(text=output.text.partition(f"\n\n{PREFIX}")[0]))


def _fault(transcript: Transcript, error: Any) -> None:
    if word(error, "name") == "MessageAbortedError":
        transcript.retract_answer()
    elif error:
        transcript.model_error(word(error, "data", "message") or word(error, "name"))
