"""One Markdown file to an entry."""

import os
import re
from contextlib import suppress
from typing import Any

from .._model._errors import InputError
from .._model._text import one_line, plain
from ._entries import DOC, SKILL, Entry
from ._frontmatter import Page
from ._globs import compiled, globs_in
from ._opening import opening

_LONGEST_TEXT, _LONGEST_OPENING, _MOST_HINTS = 2000, 400, 50
_HINTS_KEY = re.compile(r"^[\"']?read_when\b", re.MULTILINE)
_GLOBS_KEY = re.compile(r"^(?:paths|globs)\s*:", re.MULTILINE)
_EMPTY = ("", "~", "null")


class Skipped(Exception):
    """The file is sound, and is not to be suggested. The text says why."""


def read_entry(root: str, path: str, unwanted: str = "") -> Entry:
    """InputError for a file that asks to be routed and is broken. One that does not ask is skipped if `unwanted`."""
    page, is_skill = Page(os.path.join(root, path)), os.path.basename(path) == "SKILL.md"
    is_marked = is_skill or bool(_HINTS_KEY.search(page.source or ""))
    if unwanted and not is_marked:
        raise Skipped(unwanted)
    if plain(path) != path or "\n" in path:
        raise InputError("its path has characters that cannot be shown")
    fields: dict[str, Any] = {}
    with suppress(*(() if is_marked or _GLOBS_KEY.search(page.source or "") else (InputError,))):
        fields = page.fields()
    if is_skill:
        entry = _skill(fields, path, os.path.basename(os.path.dirname(os.path.join(root, path))))
    else:
        entry = _marked_doc(fields, path) if is_marked else _ordinary_doc(fields, path, page.body)
    globs = globs_in(fields.get("paths") or fields.get("globs"), path)
    if not (entry.about or entry.heading or globs):
        raise Skipped("it has no title, heading or paragraph")
    return entry._replace(globs=globs, patterns=tuple(filter(None, map(compiled, globs))))


def _skill(fields: dict[str, Any], path: str, folder: str) -> Entry:
    if str(fields.get("disable-model-invocation")).lower() == "true":
        raise Skipped("it sets disable-model-invocation")
    name = one_line(_text(fields.get("name") or folder, "name"), 100)
    return Entry(SKILL, name, path, _text(fields.get("description"), "description"))


def _marked_doc(fields: dict[str, Any], path: str) -> Entry:
    hints = fields.get("read_when")
    listed = hints[:_MOST_HINTS] if isinstance(hints, list) and hints else [hints]
    when = tuple(_text(hint, "read_when") for hint in listed)
    return Entry(DOC, path, path, _text(fields.get("summary"), "summary"), when)


def _ordinary_doc(fields: dict[str, Any], path: str, body: str) -> Entry:
    if "\0" in body:
        raise Skipped("it is not text")
    given = {key: value for key, value in fields.items() if isinstance(value, str) and value.strip() not in _EMPTY}
    title, about = given.get("title"), given.get("summary") or given.get("description")
    heading, paragraph = ("", "") if title and about else opening(body)
    about = plain(about.strip()[:_LONGEST_TEXT] if about else paragraph[:_LONGEST_OPENING])
    return Entry(DOC, path, path, about, heading=one_line(title or heading, 120), ordinary=True)


def _text(value: object, key: str) -> str:
    if isinstance(value, dict) and all(isinstance(part, str) for part in value.values()):
        # YAML reads `- You see: timeout` as a table, but its author meant a sentence.
        value = " ".join(f"{label}: {part[:_LONGEST_TEXT]}" for label, part in value.items())
    if isinstance(value, list | dict) and value:
        raise InputError(f"{key} must be text")
    if not isinstance(value, str) or value.strip() in _EMPTY:
        raise InputError(f"{key} is missing or empty")
    return plain(value.strip()[:_LONGEST_TEXT])
