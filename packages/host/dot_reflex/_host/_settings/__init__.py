"""Settings from a file and from Python."""

import os
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from ..._deciding._rules import FIRST_RESPONSE
from ..._model._errors import InputError
from ..._model._settings import Settings
from ..._model._text import one_line
from .._notifying import lacks
from ._checking import KEYS, BadSetting, checked, nearest
from ._files import SettingsFile, bytes_of, find_file, read_file, text_of
from ._trust import has_trust, split_by_trust
from ._trust import is_trusted as is_trusted
from ._trust import trust_file as trust_file

_Table = TypeVar("_Table", bound=NamedTuple)
_ADD_UP = ("deny", "approve", "rules", "redact")
_warned: set[str] = set()


def load_settings(
    file: str | os.PathLike[str] | Literal[False] | None,
    overrides: Mapping[str, Any],
    *,
    start: str | None = None,
    has_monitors: bool = False,
) -> Settings:
    """Read `file` (None looks for one, False uses none) and lay `overrides` over it. An override of None is absent."""
    given = _checked_overrides(overrides)
    source = _source(file, start or given.get("workspace"))
    base = _laid_over(Settings(source=source.path), source.values) if source else Settings()
    settings = _laid_over(base, given)
    _warn_of_unknown_signals(settings.signals, has_monitors)
    for lack in lacks(settings.notify):
        _warn_once("; ".join(lack))
    return settings


def laid_over(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    return _laid_over(settings, _checked_overrides(overrides))


def _checked_overrides(overrides: Mapping[str, Any]) -> dict[str, Any]:
    try:
        given = checked({name: value for name, value in overrides.items() if value is not None or name not in KEYS})
    except BadSetting as bad:
        raise InputError(one_line(str(bad), 1000)) from None
    given.pop("version", None)
    if "workspace" in given:
        given["workspace"] = os.path.abspath(os.path.expanduser(given["workspace"]))
    return given


def _warn_of_unknown_signals(names: Collection[str], has_monitors: bool) -> None:
    """The user's own monitors may raise any name, so beside them only one that is nearly ours is suspect."""
    for name in names:
        if name in FIRST_RESPONSE:
            continue
        near = nearest(name, FIRST_RESPONSE, 0.85)
        if near or not has_monitors:
            advice = f"did you mean {near!r}?" if near else "docs/signals.md lists them"
            _warn_once(f"No signal is named {name!r}, so its setting does nothing; {advice}")


def _source(file: object, start: str | None) -> SettingsFile | None:
    if file is None:
        file = os.environ.get("DOT_REFLEX_SETTINGS") or None
    if file is False:
        return None
    if isinstance(file, str | os.PathLike):
        return read_file(file)
    if file is not None:
        raise InputError(f"settings must be a path, None or False, not a {type(file).__name__}; give keys by keyword")
    try:
        found = find_file(start or os.getcwd())
    except FileNotFoundError:  # the working directory was deleted
        return None
    return found and _as_far_as_trusted(found)


def _as_far_as_trusted(found: SettingsFile) -> SettingsFile:
    kept, ignored = split_by_trust(found.values)
    if not ignored or has_trust(found):
        return found
    _warn_once(f"{found.path} is not trusted, so these are ignored: {', '.join(ignored)}. Run `dot-reflex trust`.")
    return SettingsFile(found.path, kept)


def settings_despite(broken: str, earlier: SettingsFile | None) -> Settings:
    """The file's earlier settings or else the defaults, with each restriction that can still be read in it."""
    from ._salvage import sound_parts

    settings = Settings()
    if earlier:
        is_named = bool(os.environ.get("DOT_REFLEX_SETTINGS"))
        settings = _laid_over(Settings(source=broken), (earlier if is_named else _as_far_as_trusted(earlier)).values)
    try:
        text = text_of(bytes_of(broken))
    except InputError:
        return settings
    for part in sound_parts(broken, text):
        if part.keys() <= {*_ADD_UP, "effects", "cannot_tell"} and part.get("cannot_tell") != "continue":
            settings = _laid_over(settings, split_by_trust(part)[0])
    return settings


def _warn_once(message: str) -> None:
    if message not in _warned:
        import logging

        _warned.add(message)
        logging.getLogger("dot_reflex").warning("%s", one_line(message, 1000))


def _laid_over(base: _Table, values: Mapping[str, Any], *, add: bool = False) -> _Table:
    changes = {}
    for name, value in values.items():
        old = getattr(base, name)
        if hasattr(old, "_fields"):
            value = _laid_over(old, value, add=name in _ADD_UP)
        elif add or name in _ADD_UP:
            # Among path patterns the last one wins, so the file's `!exception` must not outlast an override.
            value = (*(item for item in old if item not in value), *value)
        elif name in ("effects", "signals", "prices"):
            value = value | {key: item for key, item in old.items() if key not in value}
        changes[name] = value
    return base._replace(**changes)
