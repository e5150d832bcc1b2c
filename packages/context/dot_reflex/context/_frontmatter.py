"""A Markdown file's frontmatter, read as forgivingly as the coding CLIs read it."""

import codecs
import re
import tomllib
from typing import Any

import yaml

from .._model._errors import InputError
from .._model._text import one_line

_HEAD_BYTES = 65_536
_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.|\+\+\+)[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):(?=\s)(.*(?:\n(?![\w-]+:\s).*)*)", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


class Page:
    """The start of a file. `source` is its frontmatter, or None, and `body` is what follows."""

    def __init__(self, file: str) -> None:
        self.body = head = _head(file)
        self.source: str | None = None
        self._closed = self._is_toml = False
        if opening := _OPENING.match(head):
            closing = _CLOSING.search(head, opening.end())
            self.source = head[opening.end() : closing.start() if closing else None]
            self.body = head[closing.end() :] if closing else self.source
            self._closed, self._is_toml = bool(closing), opening[1] == "+++"
            self._lines_before = head.count("\n", 0, opening.end())

    def fields(self) -> dict[str, Any]:
        if self.source is None:
            raise InputError("it has no frontmatter")
        if not self._closed:
            raise InputError("its frontmatter has no closing ---")
        try:
            fields = tomllib.loads(self.source) if self._is_toml else _load(self.source)
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            fields = {key: _as_meant(key, value) for key, value in _FIELD.findall(self.source)}
            if not fields or None in fields.values():
                raise InputError(self._fault(error)) from None
        if not isinstance(fields, dict):
            raise InputError("its frontmatter is not a table of keys and values")
        return fields

    def _fault(self, error: Exception) -> str:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            return f"invalid YAML on line {error.problem_mark.line + self._lines_before + 1}: {error.problem}"
        return f"invalid {'TOML' if self._is_toml else 'YAML'}: {one_line(str(error), 100)}"


def _head(file: str) -> str:
    with open(file, "rb") as stream:
        head = stream.read(_HEAD_BYTES)
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")().decode(head)
    except UnicodeError:
        text = head.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _load(source: str) -> Any:
    # The base loaders build only strings, lists and tables. The fast one has no guard against deep nesting.
    fast = yaml.__with_libyaml__ and len(source) < 2000
    return yaml.load(source, yaml.CBaseLoader if fast else yaml.BaseLoader)


def _as_meant(key: str, value: str) -> Any:
    """One field of frontmatter that is not YAML, as with `Use when: x` or `*.ts` unquoted. None if it is left open."""
    try:
        return _load(f"{key}:{value}")[key]
    except (yaml.YAMLError, RecursionError, ValueError):
        lines = [kept for line in value.splitlines() if (kept := line.strip()) and not kept.startswith("#")]
    if all(line.startswith("- ") for line in lines):
        return [line[2:].strip().strip("\"'") for line in lines]
    text = " ".join(lines)
    return None if text[0] in _CLOSERS and _CLOSERS[text[0]] not in text[1:] else text
