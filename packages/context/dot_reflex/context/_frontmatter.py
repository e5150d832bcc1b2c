"""One Markdown file to an entry."""

import codecs
import os
import re
from typing import Any

import yaml

from .._model._errors import InputError
from .._model._text import one_line, plain
from ._entries import DOC, SKILL, Entry

_HEAD_BYTES = 65_536
_LONGEST_TEXT, _MOST_HINTS = 2000, 50
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_HINTS_KEY = re.compile(r"^[\"']?read_when\b", re.MULTILINE)


def read_entry(root: str, path: str) -> Entry | None:
    """None for Markdown that does not ask to be routed; InputError for a file that asks and is broken."""
    skill = os.path.basename(path) == "SKILL.md"
    head = _head(os.path.join(root, path))
    opening = _OPENING.match(head)
    if opening is None:
        if skill:
            raise InputError("it has no frontmatter")
        return None
    closing = _CLOSING.search(head, opening.end())
    source = head[opening.end() : closing.start() if closing else None]
    if not skill and not _HINTS_KEY.search(source):
        return None
    if closing is None:
        raise InputError("its frontmatter has no closing ---")
    if plain(path) != path or "\n" in path:
        raise InputError("its path has characters that cannot be shown")
    fields = _parse(source, head.count("\n", 0, opening.end()))
    if not skill:
        hints = fields.get("read_when")
        listed = hints[:_MOST_HINTS] if isinstance(hints, list) and hints else [hints]
        when = tuple(_text(_unsplit(hint), "read_when") for hint in listed)
        return Entry(DOC, path, path, _text(fields.get("summary"), "summary"), when)
    if str(fields.get("disable-model-invocation")).lower() == "true":
        return None
    name = fields.get("name") or os.path.basename(os.path.dirname(os.path.join(root, path)))
    return Entry(SKILL, one_line(_text(name, "name"), 100), path, _text(fields.get("description"), "description"))


def _head(file: str) -> str:
    with open(file, "rb") as stream:
        head = stream.read(_HEAD_BYTES)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")().decode(head)
    except UnicodeError:
        text = head.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _parse(source: str, lines_before: int) -> dict[str, Any]:
    # The base loaders build only strings, lists and tables. The fast one has no guard against deep nesting.
    fast = yaml.__with_libyaml__ and len(source) < 2000
    try:
        fields = yaml.load(source, yaml.CBaseLoader if fast else yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        where = f" on line {error.problem_mark.line + lines_before + 1}" if error.problem_mark else ""
        raise InputError(f"invalid YAML{where}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"invalid YAML: {one_line(str(error), 100)}") from None
    if not isinstance(fields, dict):
        raise InputError("its frontmatter is not a table of keys and values")
    return fields


def _unsplit(hint: object) -> object:
    """YAML reads `- You see: timeout` as a table, but its author meant a sentence."""
    if isinstance(hint, dict) and all(isinstance(value, str) for value in hint.values()):
        return " ".join(f"{key}: {value[:_LONGEST_TEXT]}" for key, value in hint.items())
    return hint


def _text(value: object, key: str) -> str:
    if isinstance(value, list | dict) and value:
        raise InputError(f"{key} must be text")
    if not isinstance(value, str) or value.strip() in ("", "~", "null"):
        raise InputError(f"{key} is missing or empty")
    return plain(value.strip()[:_LONGEST_TEXT])
