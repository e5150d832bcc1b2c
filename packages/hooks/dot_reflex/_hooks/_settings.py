"""The settings that a session starts with. No fault in them switches the gate off."""

import os
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from .._host._settings import load_settings
from .._host._settings._files import FILE_NAMES, MAX_BYTES, read_file
from .._host._settings._trust import has_trust, split_by_trust
from .._model._decoding import decode
from .._model._errors import InputError, ReflexError
from .._model._settings import Settings
from ..adapters._support import asked_for

_IN_VAIN = {
    "switch": "models is set, but a hook cannot switch models",
    "pause": 'ask is "pause", but this program cannot pause; answer held calls with `dot-reflex approve`',
    "usage": "limits.tokens and limits.cost have no effect, because hooks are not told of token usage",
    "routing": "this program takes no context with a prompt, so docs routing reaches the agent with its first result",
}


class Found(NamedTuple):
    settings: Settings
    fault: str = ""  # why they are not all that the user wrote


def find_settings(root: str) -> Found:
    try:
        settings = load_settings(None, {}, start=root)
    except InputError as error:
        return Found(_salvaged(root), f"{error} (until that is fixed, the defaults apply)")
    if settings.workspace and settings.checkpoints.enabled:
        from .._workspace import check_root

        try:
            check_root(settings.workspace)
        except ReflexError as error:
            return Found(settings._replace(workspace=None), f"{error}. No checkpoints are taken.")
    return Found(settings, _lack_of_trust(settings.source))


def asked_in_vain(settings: Settings, unable: Collection[str]) -> list[str]:
    asked = asked_for(settings)
    return [_IN_VAIN[feature] for feature in unable if feature in asked]


def _lack_of_trust(source: str | None) -> str:
    if source is None or os.environ.get("DOT_REFLEX_SETTINGS"):
        return ""
    try:
        file = read_file(source)
    except InputError as error:
        return str(error)
    ignored = split_by_trust(file.values)[1]
    if not ignored or has_trust(file):
        return ""
    return f"{source} is not trusted, so these are ignored: {', '.join(ignored)}. Run `dot-reflex trust`."


def _salvaged(root: str) -> Settings:
    """One misspelt key must not drop the user's deny list."""
    kept: dict[str, Any] = {}
    table = _broken_table(root)
    for key in ("deny", "approve", "cannot_tell", "redact"):
        try:
            load_settings(False, {key: table[key]})
        except (KeyError, InputError):
            continue
        kept[key] = table[key]
    return load_settings(False, split_by_trust(kept)[0])


def _broken_table(root: str) -> dict[str, Any]:
    import tomllib

    for path in filter(os.path.isfile, _places(root)):
        try:
            with open(path, "rb") as file:
                table = tomllib.loads(decode(file.read(MAX_BYTES)))
            tools = table.get("tool", {})
            if ours := tools.get("dot-reflex") or tools.get("dot_reflex"):
                return dict(ours)
        except (OSError, ValueError, TypeError, AttributeError, RecursionError):
            table = {}
        if os.path.basename(path) != "pyproject.toml":
            return table
    return {}


def _places(folder: str) -> Iterator[str]:
    """Where settings are looked for, nearest first."""
    yield os.environ.get("DOT_REFLEX_SETTINGS", "")
    while True:
        yield from (os.path.join(folder, name) for name in FILE_NAMES)
        parent = os.path.dirname(folder)
        if folder in (parent, os.path.expanduser("~")) or os.path.lexists(os.path.join(folder, ".git")):
            return
        folder = parent
