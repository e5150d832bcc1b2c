"""What can still be read of a broken settings file. One mistake must not drop the user's deny list."""

import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from ._checking import KEYS, BadSetting, checked
from ._files import TABLE_NAMES

_BEFORE_A_HEADER = re.compile(r"""^(?=[ \t]*\[+[ \t]*[A-Za-z_])""", re.MULTILINE)
_BEFORE_A_KEY = re.compile(r"""^(?=[ \t]*[\w.-]+[ \t]*=)""", re.MULTILINE)


def sound_parts(path: str, text: str) -> Iterator[dict[str, Any]]:
    """Each setting that is valid by itself, as checked values."""
    for table in _parsed_parts(text):
        for setting in _one_by_one(_ours(path, table)):
            try:
                yield checked(setting)
            except BadSetting:
                continue


def _parsed_parts(text: str) -> Iterator[dict[str, Any]]:
    """The whole file if it is TOML, else each table that is, and each statement that is of the other tables."""
    if (whole := _parsed(text)) is not None:
        yield whole
        return
    for section in _BEFORE_A_HEADER.split(text):
        if (table := _parsed(section)) is not None:
            yield table
        elif not section.lstrip().startswith("[["):  # half a rule would mean something else
            header, *statements = _BEFORE_A_KEY.split(section)
            header = header.partition("\n")[0] if header.lstrip().startswith("[") else ""
            yield from filter(None, (_first_statement(header, statement) for statement in statements))


def _first_statement(header: str, lines: str) -> dict[str, Any] | None:
    """Stray text may follow it, up to the next key."""
    end_of_list = lines.rfind("]") + 1
    candidates = (lines, lines[:end_of_list], lines.partition("\n")[0])
    return next(filter(None, (_parsed(f"{header}\n{candidate}") for candidate in candidates if candidate)), None)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def _ours(path: str, table: dict[str, Any]) -> dict[str, Any]:
    tools = table.get("tool")
    for name in TABLE_NAMES:
        if isinstance(tools, dict) and isinstance(tools.get(name), dict):
            return dict(tools[name])
    return {} if os.path.basename(path) == "pyproject.toml" else table


def _one_by_one(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and isinstance(KEYS.get(name), dict):
            yield from ({name: {inner: item}} for inner, item in value.items())
        elif isinstance(value, list):
            yield from ({name: [item]} for item in value)
        else:
            yield {name: value}
