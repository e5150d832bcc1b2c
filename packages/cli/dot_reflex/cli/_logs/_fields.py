"""Reading the fields of another program's log. Absent is fine; the wrong shape is an error that names the field."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ..._model._errors import InputError
from ..._model._event_log import as_text
from ..._optional_fields import dig as dig
from ..._optional_fields import number as number
from ..._optional_fields import word as word
from ._source import kind_of
from ._text_files import parse_json

_PRIVATE_PARTS = {"thinking", "redacted_thinking", "reasoning", "reasoning_text", "summary_text"}
_MEDIA_PARTS = {"image", "image_url", "input_image", "local_image", "audio", "input_audio", "document", "file"}


def text_at(data: Mapping[str, Any], key: str) -> str:
    value = data.get(key)
    if value is None or isinstance(value, str):
        return value or ""
    raise InputError(f'"{key}" must be a string, not {kind_of(value)}')


def object_at(data: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key)
    if value is None or isinstance(value, dict):
        return value or {}
    raise InputError(f'"{key}" must be an object, not {kind_of(value)}')


def objects_at(data: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    value = data.get(key)
    if value is None or (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        return value or []
    raise InputError(f'"{key}" must be a list of objects')


def integer(value: Any) -> int | None:
    """An export may have written it as 1.0 or as "1". Losing an exit code that way would turn a failure into a pass."""
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}", value):
        return int(value)
    found = number(value)
    return int(found) if found is not None and found == int(found) else None


def seconds(value: Any) -> float | None:
    """Epoch seconds from a number or an ISO time. A time with no zone counts as UTC, so that replays agree."""
    if not isinstance(value, str):
        return number(value)
    try:
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def visible_text(content: Any) -> str:
    """The text of a string or of a list of content parts, without reasoning, calls or their results."""
    if content is None:
        return ""
    if not isinstance(content, list) or not all(isinstance(part, str) or _is_part(part) for part in content):
        return as_text(content)
    return "\n".join(filter(None, map(_part_text, content)))


def is_unseen(content: Any) -> bool:
    """Whether a result is missing from the log, or holds an image or the like, which no text stands for."""
    return content is None or (
        isinstance(content, list) and any(word(part, "type") in _MEDIA_PARTS for part in content)
    )


def _is_part(part: Any) -> bool:
    kind = word(part, "type")
    return bool(word(part, "text")) or kind in _PRIVATE_PARTS | _MEDIA_PARTS or kind.endswith(_PART_ENDINGS)


_PART_ENDINGS = ("text", "Text", "refusal", "tool_use", "tool_result", "tool_reference")


def _part_text(part: str | dict[str, Any]) -> str:
    if isinstance(part, str):
        return part
    kind = word(part, "type")
    if kind in _PRIVATE_PARTS or part.get("thought") is True:
        return ""
    return f"[{kind}]" if kind in _MEDIA_PARTS else word(part, "text") or word(part, "refusal")


def embedded_json(text: str) -> Any:
    """The object inside a string, or None if the string is anything else."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        return parse_json(text)
    except InputError:
        return None


def arguments_of(value: Any) -> dict[str, Any]:
    """A call's arguments. Models do write broken JSON, which is then kept as text under "input"."""
    if isinstance(value, str):
        value = parsed if (parsed := embedded_json(value)) is not None else value.strip() and value
    if isinstance(value, dict):
        return value
    return {} if value in (None, "") else {"input": value if isinstance(value, str) else json.dumps(value)}
