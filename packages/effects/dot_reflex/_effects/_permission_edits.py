"""Edits of a coding CLI's settings that do nothing but add permission entries, or take back allowed ones."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._model._regex import lazy
from .._model._steps import Classification, Scene, Step

_FILES = (".claude/settings.json", ".claude/settings.local.json")
_TOKEN = lazy(r'"(?:[^"\\\n]|\\.)*+"(?:\s*+:)?|[\[\]{}]|\b(?:true|false|null)\b|(?<=:\s)-?\d+')
_ENTRY = lazy(r"(?:[A-Z][A-Za-z]+|mcp__[\w*-]+)(?:\(.*\))?")
_LISTS = ('"allow":', '"deny":', '"ask":')
_FRAME = ('"permissions":', *_LISTS, "{", "}", "[", "]")
_JQ_APPENDS = lazy(
    r"""
    jq[ ]+ '\s*\.permissions\.(?P<list>allow|deny|ask) \s*\+=\s* (?P<entries>\[[^']*\]) \s*' [ ]+ (?P<file>\S+) [ ]*
    (?: >[ ]*(?P<spare>\S+) [ ]*&&[ ]* mv[ ]+(?P=spare) | \|[ ]*sponge ) [ ]+ (?P=file)
    """,
    re.VERBOSE,
)
_MOST_TOKENS = 2000


class Added(NamedTuple):
    entries: tuple[str, ...]
    loosens: bool  # they go in the allow list, or the edit does not show which list


def is_cli_settings(path: str) -> bool:
    return path.endswith(_FILES)


def json_tokens(text: str) -> list[str] | None:
    """Keys, values and brackets. The line numbers that a file tool prints are none of these."""
    tokens = [token[:-1].rstrip() + ":" if token.endswith(":") else token for token in _TOKEN().findall(text)]
    return tokens if len(tokens) <= _MOST_TOKENS else None


def added_permissions(step: Step, found: Classification, scene: Scene) -> Added | None:
    paths = step.created + step.modified
    if len(paths) != 1 or not is_cli_settings(paths[0]):
        return None
    if found.command and (jq := _JQ_APPENDS().fullmatch(found.command.strip())):
        return _difference([f'"{jq["list"]}":', "[", "]"], json_tokens(f'"{jq["list"]}": {jq["entries"]}'))
    # Other commands may change the text on its way, and JSON is all that a token can stand for.
    plain = len(found.steps) == 1 and step.words[:1] in ((), ("cat",), ("echo",)) and not step.removed
    if not plain or re.sub(r"[\s,]", "", _TOKEN().sub("", found.new_text)):
        return None
    seen = scene.notes.get(f"settings:{paths[0]}")
    old, new = seen if step.created else json_tokens(found.old_text) or None, json_tokens(found.new_text)
    return Added((), loosens=False) if _only_withdraws(old, new, seen) else _difference(old, new)


def _only_withdraws(old: list[str] | None, new: list[str] | None, seen: list[str] | None) -> bool:
    """Whether all that goes is entries which the file was seen to hold in its allow list alone."""
    if not old or new is None or not seen:
        return False
    gone = set(old) - set(new)
    lists = {(key, token) for key, token in _under_keys(seen) if token in gone}
    rest = [token for token in old if token not in gone]
    return bool(gone) and rest == new and lists == {('"allow":', token) for token in gone}


def _difference(old: list[str] | None, new: list[str] | None) -> Added | None:
    if old is None or new is None:
        return None
    waiting, entries, lists = old[::-1], [], set()
    key, depth = None, 0  # the last key shown, and how many of the added brackets are open
    for token in new:
        key = token if token.endswith(":") else key
        if waiting and token == waiting[-1] and not (depth and token in "]}"):
            waiting.pop()
        elif token in _FRAME:
            depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(token, 0)
        elif (entry := _entry(token)) and key in (None, *_LISTS):
            entries.append(entry)
            lists.add(key)
        else:
            return None
    # A new list, set among the old entries, would take some of them over.
    moved = not _keeps_lists(old, new)
    if waiting or depth or moved or not entries:
        return None
    return Added(tuple(entries), loosens=not lists <= {'"deny":', '"ask":'})


def _keeps_lists(old: list[str], new: list[str]) -> bool:
    return set(_under_keys(old)) <= set(_under_keys(new))


def _under_keys(tokens: list[str]) -> Iterator[tuple[str | None, str]]:
    key = None
    for token in tokens:
        if token.endswith(":"):
            key = token
        elif token.startswith('"'):
            yield key, token


def _entry(token: str) -> str | None:
    try:
        value = json.loads(token)
    except ValueError:
        return None
    return value if isinstance(value, str) and _ENTRY().fullmatch(value) else None
