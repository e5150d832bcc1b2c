"""Bounded state that can be saved as JSON."""

from collections.abc import Mapping
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class Stateful:
    """Attributes without a leading underscore are the state, and hold only what JSON can.

    Saved runs must load in later releases: an attribute may be added with a default, and never changes its meaning.
    """

    def dump(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}

    def load(self, saved: Mapping[str, Any]) -> None:
        vars(self).update(saved)


def remember(table: dict[str, _Value], key: str, value: _Value, most: int) -> None:
    """Set `key` as the newest entry, and forget the oldest beyond `most`."""
    table.pop(key, None)
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def with_tuples(saved: Mapping[str, Any]) -> dict[str, Any]:
    """JSON turned the tuples into lists."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in saved.items()}


def push(items: list[_Value], item: _Value, most: int) -> None:
    items.append(item)
    del items[:-most]
