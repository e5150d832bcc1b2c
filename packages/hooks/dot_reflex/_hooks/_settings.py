"""The settings that a session starts with. No fault in them switches the gate off."""

import os
from collections.abc import Collection
from typing import NamedTuple

from .._host._settings import load_settings, settings_despite
from .._host._settings._files import BrokenFile, read_file
from .._host._settings._last_good import keep_as_good, last_good
from .._host._settings._trust import has_trust, split_by_trust
from .._model._errors import InputError, ReflexError
from .._model._settings import Settings
from ..adapters._support import asked_for

_IN_VAIN = {
    "switch": "models is set, but a hook cannot switch models",
    "pause": 'ask is "pause", but this program cannot pause; answer held calls with `dot-reflex approve`',
    "usage": "limits.tokens and limits.cost have no effect, because this program tells hooks nothing of token usage",
}


class Found(NamedTuple):
    settings: Settings
    fault: str = ""  # why they are not all that the user wrote


def find_settings(root: str) -> Found:
    try:
        settings = load_settings(None, {}, start=root)
    except BrokenFile as error:
        earlier = last_good(error.path)
        meanwhile = "its last good settings" if earlier else "the defaults"
        fault = f"{error} (until that is fixed, {meanwhile} apply, with each restriction that can still be read)"
        return Found(_with_usable_workspace(settings_despite(error.path, earlier)).settings, fault)
    if settings.source:
        keep_as_good(settings.source)
    settings, fault = _with_usable_workspace(settings)
    return Found(settings, fault or _lack_of_trust(settings.source))


def _with_usable_workspace(settings: Settings) -> Found:
    if settings.workspace and settings.checkpoints.enabled:
        from .._workspace import check_root

        try:
            check_root(settings.workspace)
        except ReflexError as error:
            return Found(settings._replace(workspace=None), f"{error}. No checkpoints are taken.")
    return Found(settings)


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
