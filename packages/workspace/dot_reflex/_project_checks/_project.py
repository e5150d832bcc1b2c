"""A project's files, each read once. One that cannot be read is noted, and counts as empty."""

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from .._decoding import decode
from .._model._paths import names
from .._model._text import one_line

_MOST_BYTES = 2**20
_MOST_FOLDERS = 2000
_DEPTH = 3
_NOT_PARTS = names("""
    node_modules vendor third_party third-party external deps venv env site-packages build dist target out tmp examples
    example samples demo demos fixtures __fixtures__ testdata test tests templates template playground docs doc benches
    benchmarks fuzz
""")
Table = dict[str, Any]


class _Loader(yaml.BaseLoader):
    """Every value stays text, so `on` is no boolean and 3.10 is not 3.1. A tag such as `!reference` is passed over."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        own = table(super().construct_mapping(node, deep))
        merged = [*map(table, reversed(listed(own.pop("<<", [])))), own]
        return {key: value for each in merged for key, value in each.items()}


def table(value: Any) -> Table:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def texts(value: Any) -> list[str]:
    return [each for each in listed(value) if isinstance(each, str)]


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def inside(folder: str, path: str) -> str | None:
    """`path` as seen from `folder`, if it is plain and stays in the project."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return None if joined.split("/")[0] in ("", "..") or re.search(r"[$`~*\0]", joined) else joined


def _yaml(content: str) -> Any:
    """The last document, since GitLab allows a header before it."""
    return [{}, *filter(None, yaml.load_all(content, _Loader))][-1]


def _json(content: str) -> Any:
    """Deno allows comments."""
    return json.loads(re.sub(r'("(?:[^"\\]|\\.)*+")|//.*', lambda found: found[1] or "", content))


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.faults: list[str] = []
        self._texts: dict[str, str] = {}
        self._tables: dict[str, Table] = {}

    def has(self, path: str) -> bool:
        return os.path.isfile(self.root / path)

    def has_folder(self, path: str) -> bool:
        return os.path.isdir(self.root / path)

    def first(self, folder: str, *names: str) -> str | None:
        paths = (posixpath.normpath(f"{folder}/{name}") for name in names)
        return next(filter(self.has, paths), None)

    def matching(self, pattern: str, folder: str = ".") -> list[str]:
        return sorted(path.relative_to(self.root).as_posix() for path in (self.root / folder).glob(pattern))

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._read(path) if self.has(path) else ""
        return self._texts[path]

    def _read(self, path: str) -> str:
        try:
            with open(self.root / path, "rb") as file:
                data = file.read(_MOST_BYTES + 1)
        except OSError as error:
            self.fault(path, f"it cannot be read ({error.strerror})")
            return ""
        if len(data) > _MOST_BYTES:
            self.fault(path, "it is larger than 1 MB")
            return ""
        return decode(data).replace("\r\n", "\n").replace("\r", "\n")

    def fault(self, path: str, cause: str) -> None:
        self.faults.append(f"{path} was passed over, as {one_line(cause, 300)}; mend it, or name its checks yourself")

    def data(self, path: str | None) -> Table:
        """A JSON, TOML or YAML file."""
        if path is None:
            return {}
        if path not in self._tables:
            readers: dict[str, Callable[[str], Any]] = {"json": _json, "jsonc": _json, "toml": tomllib.loads}
            suffix, content = path.rpartition(".")[2], self.text(path)
            read = readers.get(suffix, _yaml)
            try:
                self._tables[path] = table(read(content)) if content.strip() else {}
            except (ValueError, yaml.YAMLError, RecursionError) as error:
                self.fault(path, f"it is not valid {suffix.upper().replace('YML', 'YAML')} ({_cause(error)})")
                self._tables[path] = {}
        return self._tables[path]

    @cached_property
    def folders(self) -> list[str]:
        """Those that may be a part of the project with checks of its own, the shallowest first."""
        return [folder for folder, _ in zip(self._walk(), range(_MOST_FOLDERS), strict=False)]

    def _walk(self) -> Iterator[str]:
        try:
            ignored = GitIgnoreSpec.from_lines(self.text(".gitignore").splitlines())
        except ValueError:
            ignored = GitIgnoreSpec.from_lines([])
        level = ["."]
        for _ in range(_DEPTH + 1):
            yield from level
            inner = (path for folder in level for path in self._inner(folder))
            level = [path for path in inner if not ignored.match_file(f"{path}/")][:_MOST_FOLDERS]

    def _inner(self, folder: str) -> Iterator[str]:
        for name in sorted(next(os.walk(self.root / folder), ("", [], []))[1]):
            place = self.root / folder / name
            is_foreign = os.path.islink(place) or any(os.path.exists(place / mark) for mark in (".git", "pyvenv.cfg"))
            if not (name.startswith((".", "template-", "{{")) or name in _NOT_PARTS or is_foreign):
                yield posixpath.normpath(f"{folder}/{name}")


def _cause(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return str(error)
