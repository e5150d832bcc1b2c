"""A call's real arguments as plain data, with nothing guessed."""

import json
from collections.abc import Mapping
from enum import Enum
from hashlib import blake2s
from math import isfinite
from numbers import Integral, Number
from os import PathLike
from typing import Any

_DEEPEST = 50
_WRITTEN_AS_TEXT = ("uuid", "datetime")  # modules whose values a tool's JSON would have held as text


class Unreadable(Exception):
    """Why a rule cannot be evaluated. It is stored and shown, so it never holds a value."""


def plain(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        raise Unreadable("it is nested too deeply")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return plain(value.value, depth + 1)
    if isinstance(value, str):
        return str.encode(value).decode()  # a subclass may compare as it likes, and a lone surrogate is no text
    if isinstance(value, Number):
        return _number(value)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {plain(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, PathLike) or type(value).__module__ in _WRITTEN_AS_TEXT:
        return plain(value.isoformat() if hasattr(value, "isoformat") else str(value))
    if hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__"):
        return plain(vars(value), depth + 1)
    raise Unreadable(f"a {type(value).__name__} has no JSON form")


def _number(value: Any) -> int | float:
    if isinstance(value, Integral) and abs(whole := int(value)) < 2**63:
        return whole
    if not isfinite(number := float(value)):
        raise Unreadable("a number is not finite")
    return number


def digest(value: Any, salt: str = "") -> str:
    """Equal for equal JSON, in which 5 and 5.0 are one number."""
    exact = json.loads(json.dumps(value), parse_float=_without_fraction)
    return blake2s(f"{salt}{json.dumps(exact, sort_keys=True)}".encode(), digest_size=8).hexdigest()


def _without_fraction(text: str) -> int | float:
    return int(number) if (number := float(text)).is_integer() else number
