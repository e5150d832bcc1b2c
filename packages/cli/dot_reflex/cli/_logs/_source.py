"""Finding the entries of a log, whether it is one JSON document or JSON Lines."""

import re
from itertools import accumulate
from typing import Any

from ..._model._errors import InputError
from ._model import NotALogError, Row, Source
from ._text_files import CutOffError, parse_json

# The keys under which a document keeps its entries, and what each calls one.
_ENTRY_KEYS = {
    "steps": "step",
    "messages": "message",
    "trajectory": "step",
    "history": "entry",
    "events": "event",
    "items": "item",
}
_NEXT_DOCUMENT = re.compile(r"(?<=\n\}\n)(?=\{\n)")
_LIST_OPENING = re.compile(r"\[\s*(?:\{|$)")


def parse_source(text: str, warnings: list[str]) -> Source:
    # Only "\n" ends a line: JSON strings may hold the other characters that `splitlines` cuts at.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise NotALogError("the file is empty")
    first_number, first_line = lines[0]
    if len(lines) > 1 and _is_json_lines(first_line.strip(), lines[1][1].rstrip()):
        return _json_lines(lines, warnings)
    if not first_line.lstrip().startswith(("{", "[")):
        raise NotALogError(f"line {first_number}: neither JSON nor an Aider history")
    if first_line.rstrip() == "{" and _NEXT_DOCUMENT.search(text):
        return _json_lines(_documents(text), warnings)
    return _document(parse_json(text), first_number)


def _documents(text: str) -> list[tuple[int, str]]:
    """Indented objects, one after another, as a console exporter prints them. Each comes with its first line."""
    parts = _NEXT_DOCUMENT.split(text)
    return list(zip(accumulate((part.count("\n") for part in parts), initial=1), parts, strict=False))


def _is_json_lines(first: str, second: str) -> bool:
    """The second line decides too, so that a damaged first line is blamed on itself."""
    return not _LIST_OPENING.match(first) and any(
        line.startswith("{") and line.endswith("}") for line in (first, second)
    )


def _json_lines(lines: list[tuple[int, str]], warnings: list[str]) -> Source:
    rows: list[Row] = []
    faults = []
    for number, line in lines:
        try:
            # Joining files leaves their byte-order marks in the middle.
            rows.append(row(f"line {number}", parse_json(line.rstrip().removeprefix("\ufeff"), number)))
        except InputError as error:
            if isinstance(error, CutOffError) and rows and number == lines[-1][0]:
                warnings.append(f"line {number}: the last line is cut off, and was left out")
            else:
                faults.append(str(error))
    if rows and not faults and all(_entry_key(each.data) for each in rows):
        if len(rows) == 1:
            return _document(rows[0].data, lines[0][0])
        raise InputError(f"{rows[1].place}: a second run starts here; keep one run in each file")
    return Source(rows, {}, is_json_lines=True, faults=tuple(faults))


def _entry_key(value: Any) -> str | None:
    if not isinstance(value, dict) or value.keys() & {"type", "role", "attributes"}:  # a span has events too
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
