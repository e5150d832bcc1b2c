"""Finding and reading a settings file."""

import os
import re
from typing import Any, NamedTuple

from ..._decoding import decode
from ..._model._errors import InputError
from ..._model._text import one_line
from ._checking import BadSetting, Key, checked

MAX_BYTES = 2**20
FILE_NAMES = ("reflex.toml", "pyproject.toml")
TABLE_NAMES = ("dot-reflex", "dot_reflex")


class SettingsFile(NamedTuple):
    path: str  # absolute
    values: dict[str, Any]  # only the keys that it sets, checked


class BrokenFile(InputError):
    """A settings file that is there, and cannot be used."""

    path: str


def find_file(start: str) -> SettingsFile | None:
    """The nearest settings from `start` upwards, as far as the root of the repository or the home folder."""
    folder, home = os.path.abspath(start), os.path.expanduser("~")
    while True:
        for name in FILE_NAMES:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (found := parse_file(path, bytes_of(path))):
                return found
        parent = os.path.dirname(folder)
        if folder in (parent, home) or os.path.lexists(os.path.join(folder, ".git")):
            return None
        folder = parent


def read_file(path: str | os.PathLike[str]) -> SettingsFile:
    """The settings in a file that the user named."""
    path = os.path.abspath(os.path.expanduser(path))
    if found := parse_file(path, bytes_of(path)):
        return found
    raise _error(path, None, "there is no [tool.dot-reflex] table")


def _error(path: str, line: int | None, cause: str) -> BrokenFile:
    error = BrokenFile(one_line(f"{path}:{line}: {cause}" if line else f"{path}: {cause}", 1000))
    error.path = path
    return error


def bytes_of(path: str) -> bytes:
    """One byte more than a file may hold, if it is too large."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise _error(path, None, f"cannot read the settings: {getattr(error, 'strerror', error)}") from None


def text_of(data: bytes) -> str:
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


def parse_file(path: str, data: bytes) -> SettingsFile | None:
    """The settings that `data` gives at `path`. None for a pyproject.toml without our table."""
    shared = os.path.basename(path) == "pyproject.toml"
    text = text_of(data)
    if shared and not _may_hold_table(text):
        return None
    if len(data) > MAX_BYTES:
        raise _error(path, None, "a settings file may hold at most 1 MB")
    if "\ufffd" in text:
        _refuse_undecoded(path, text)
    table, prefix = _parsed(path, text), tuple[str, ...]()
    tools = table.get("tool")
    if name := next((name for name in TABLE_NAMES if isinstance(tools, dict) and name in tools), None):
        if shared or len(table) == 1:  # a table copied from pyproject.toml into a file of its own reads the same
            table, prefix = table["tool"][name], ("tool", name)
    elif shared:
        return None
    try:
        values = checked(table)
    except BadSetting as bad:
        raise _error(path, _line_of(text, prefix + bad.key, bad.text), str(bad)) from None
    values.pop("version", None)
    if "workspace" in values:
        workspace = os.path.join(os.path.dirname(path), os.path.expanduser(values["workspace"]))
        values["workspace"] = os.path.normpath(workspace)
    return SettingsFile(path, values)


def _refuse_undecoded(path: str, text: str) -> None:
    """A rule with a lost character would never match. In a comment it does no harm."""
    for number, line in enumerate(text.split("\n"), 1):
        if "\ufffd" in line.partition("#")[0]:
            raise _error(path, number, "this line is not valid text; save the file as UTF-8")


def _may_hold_table(text: str) -> bool:
    """Whether the name appears as a key. Most projects that mention it only depend on it, and need no parsing."""
    if not any(name in text for name in TABLE_NAMES):
        return False
    return bool(re.search(r"""tool["']?\s*\.\s*["']?dot[-_]reflex|dot[-_]reflex["']?\s*(?:\.|=(?!=))""", text))


def _parsed(path: str, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise _error(path, None, "not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = int(match[1]) if (match := re.match(r"line (\d+)", place)) else text.rstrip().count("\n") + 1
        if "\xa0" in text.split("\n")[line - 1]:
            cause += "; the line has a no-break space"
        elif "\\" in cause or "hex value" in cause:
            cause += "; put text with backslashes in 'single quotes'"
        raise _error(path, line if cause else None, f"not valid TOML: {cause or error}") from None


def _line_of(text: str, key: Key, value: str = "") -> int | None:
    """The line that sets `key`, or the nearest table around it. tomllib keeps no positions."""
    part = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
    opening = re.compile(rf"\s*+(\[*+)\s*+({part}(?:\s*+\.\s*+{part})*+)\s*+(?:\]|=)")
    table: Key = ()
    best, best_depth = None, 0
    lines, entries = text.split("\n"), dict[Key, int]()  # how many entries each [[array]] has had
    for number, line in enumerate(lines, 1):
        if not (match := opening.match(line)) or bool(match[1]) != match[0].endswith("]"):
            continue
        names = tuple(name.strip("\"'") for name in re.findall(part, match[2]))
        if match[1] == "[[":
            entries[names] = entries.get(names, 0) + 1
        if match[1]:
            array = next((array for array in entries if names[: len(array)] == array), None)
            if array and "".join(key[len(array) :][:1]).isdigit():
                names = (*array, str(entries[array]), *names[len(array) :])
            table = names
        else:
            names = table + names
        depth = min(len(names), len(key))
        if names[:depth] == key[:depth] and depth > best_depth:
            best, best_depth = number, depth
    if best and value and best_depth < len(key):
        return next((number for number, line in enumerate(lines, 1) if number >= best and value in line), best)
    return best
