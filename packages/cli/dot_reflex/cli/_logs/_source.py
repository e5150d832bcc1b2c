"""Finding the entries of a log, whether it is one JSON document or JSON Lines."""

import re
from typing import Any

from ..._model._errors import InputError
from ._model import NotALogError, Row, Source
from ._text_files import CutOffError, parse_json

# The keys under which a document keeps its entries, and what each calls one.
_ENTRY_KEYS = {"steps": "step", "messages": "message", "history": "entry", "events": "event", "items": "item"}
_FIRST_CHARACTER = re.compile(r"\S")


def parse_source(text: str, warnings: list[str]) -> Source:
    first = _FIRST_CHARACTER.search(text)
    if first is None:
        raise NotALogError("the file is empty")
    if first[0] not in "{[":
        line = text.count("\n", 0, first.start()) + 1
        raise NotALogError(f"line {line}: neither JSON nor an Aider history")
    # Only "\n" ends a line: JSON strings may hold the other characters that `splitlines` cuts at.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and not _is_json_lines([line for _, line in lines[:2]]):
        return _document(parse_json(text), lines[0][0])
    values = _parse_lines(lines, warnings)
    if len(values) == 1:
        number, value = values[0]
        if isinstance(value, list) or _entry_key(value):
            return _document(value, number)
    elif all(_entry_key(value) for _, value in values):
        raise InputError(f"line {values[1][0]}: a second run starts here; keep one run in each file")
    return Source([row(f"line {number}", value) for number, value in values], {}, is_json_lines=True)


def _is_json_lines(first_lines: list[str]) -> bool:
    """The second line decides too, so that a damaged first line is blamed on itself."""
    return first_lines[0].lstrip().startswith("{") and any(
        line.startswith("{") and line.rstrip().endswith("}") for line in (first_lines[0].lstrip(), first_lines[1])
    )


def _parse_lines(lines: list[tuple[int, str]], warnings: list[str]) -> list[tuple[int, Any]]:
    values = []
    for number, line in lines:
        try:
            # Joining files leaves their byte-order marks in the middle.
            values.append((number, parse_json(line.rstrip().removeprefix("\ufeff"), number)))
        except CutOffError:
            if not values or number != lines[-1][0]:
                raise
            warnings.append(f"line {number}: the last line is cut off, and was left out")
    return values


def _entry_key(value: Any) -> str | None:
    if not isinstance(value, dict) or "type" in value or "role" in value:
        return None
    return next((key for key in _ENTRY_KEYS if isinstance(value.get(key), list)), None)


def _document(value: Any, line: int) -> Source:
    if isinstance(value, list):
        entries, noun, header = value, "item", {}
    elif key := _entry_key(value):
        entries, noun, header = value[key], _ENTRY_KEYS[key], value
    else:
        return Source([row(f"line {line}", value)], {})
    if entries and not any(isinstance(entry, dict) for entry in entries):
        raise NotALogError(f"{noun} 1: must be an object, not {kind_of(entries[0])}")
    return Source([row(f"{noun} {number}", entry) for number, entry in enumerate(entries, 1)], header)


def row(place: str, value: Any) -> Row:
    if not isinstance(value, dict):
        raise InputError(f"{place}: must be an object, not {kind_of(value)}")
    return Row(place, value)


def kind_of(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number")
