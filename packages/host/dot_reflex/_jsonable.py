"""Any Python value as plain JSON data."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

MAX_DEPTH = 200


def jsonable(value: object) -> Any:
    """A copy that `json.dumps` takes and every parser reads back. What has no JSON form becomes text."""
    return _converted(value, set())


def _converted(value: object, parents: set[int]) -> Any:
    if value is None or type(value) is str or type(value) is bool:
        return value
    if not isinstance(value, dict | list | tuple | set | frozenset | Mapping):
        return _scalar(value)
    if id(value) in parents:
        return "[cycle]"
    if len(parents) >= MAX_DEPTH:
        return "[nested too deeply]"
    parents.add(id(value))
    copy: Any
    if isinstance(value, dict | Mapping):
        copy = {}
        for key, item in list(value.items()):
            copy[key if type(key) is str else _described(_scalar(key))] = _converted(item, parents)
    else:
        copy = []
        for item in sorted(value, key=_described) if isinstance(value, set | frozenset) else value:
            copy.append(_converted(item, parents))
    parents.remove(id(value))
    return copy


def _scalar(value: object) -> str | int | float:
    if isinstance(value, str):
        return str.__str__(value)  # the value of a string enum, not its name
    if isinstance(value, int):
        return int(value) if value.bit_length() < 2000 else hex(value)  # Python refuses to print longer decimals
    if isinstance(value, float) and isfinite(value):
        return float(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    return _described(value)


def _described(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"
