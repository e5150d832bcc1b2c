"""Fields of a record that are read if they have the right shape, and are otherwise left out."""

from math import isfinite
from typing import Any


def dig(data: Any, *keys: str) -> Any:
    """Optional metadata, which is left out if it has any other shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def word(data: Any, *keys: str) -> str:
    """Optional metadata that is a string, such as the name of an entry's type."""
    value = dig(data, *keys)
    return value if isinstance(value, str) else ""


def number(value: Any) -> float | None:
    if type(value) is int:
        return value if abs(value) < 2**53 else None
    return value if type(value) is float and isfinite(value) else None
