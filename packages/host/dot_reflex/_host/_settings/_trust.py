"""Which found files the user trusts, and what counts of one that they do not."""

import json
import os
import re
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

from ..._model._errors import InputError, StoreError
from ..._model._settings import Limits, Settings
from .._folders import state_folder, write_privately
from .._worktrees import checkout_of
from ._files import SettingsFile, read_file

_TRUST_VERSION = 1
_DEFAULTS = Settings()


def _at_most_default(name: str) -> Callable[[Any], bool]:
    default = getattr(Limits(), name)
    return lambda value: default is None or value <= default


def _cannot_hang(patterns: tuple[str, ...]) -> bool:
    """A repeated group can take exponential time, and a supervisor that hangs holds nothing back."""
    return not any(re.search(r"\)\s*(?:[*+]|\{\d*,\}|\{\d*,?\d\d)", pattern) for pattern in patterns)


def _is_local(context: Mapping[str, Any]) -> bool:
    local_keys = {"router", "limit", "ordinary_docs", "user_skills"}
    return context.get("router", "lexical") == "lexical" and context.keys() <= local_keys


# A value counts without trust if it is the default or passes its test here. "*" is any key of the table.
_TIGHTENS: dict[tuple[str, ...], Callable[[Any], bool]] = {
    ("deny", "*"): lambda _: True,
    ("approve", "*"): lambda _: True,
    ("rules",): lambda _: True,
    ("resident",): lambda _: True,
    ("cannot_tell",): lambda answer: answer != "continue",
    ("redact",): _cannot_hang,
    ("context",): _is_local,
    ("fallback",): lambda fallback: fallback == "stop",
    # A declaration wins over what a command shows, so any effect but the worst could hide a worse one.
    ("effects", "*"): lambda effect: effect == "destructive",
    ("signals", "*"): lambda action: action == "stop_failure",
    ("receipts", "keep"): lambda keep: keep == "metadata",
    # Fewer verifications, or less time for a check or a decider, would let an unproven answer through.
    **{
        ("limits", name): _at_most_default(name)
        for name in Limits._fields
        if name not in ("verifications", "check_seconds", "push_check_seconds", "decider_seconds")
    },
}


def split_by_trust(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values that count without trust, and the others by their dotted keys."""
    kept: dict[str, Any] = {}
    ignored: dict[str, Any] = {}
    for name, value in values.items():
        default = getattr(_DEFAULTS, name)
        if isinstance(value, dict) and default is not None:
            kept[name] = {}
            for inner, item in value.items():
                tightens = _TIGHTENS.get((name, inner)) or _TIGHTENS.get((name, "*"))
                if (tightens and tightens(item)) or (isinstance(default, tuple) and item == getattr(default, inner)):
                    kept[name][inner] = item
                else:
                    ignored[f"{name}.{inner}"] = item
        elif value == default or ((tightens := _TIGHTENS.get((name,))) and tightens(value)):
            kept[name] = value
        else:
            ignored[name] = value
    if "receipts.keep" in ignored:  # the wish for privacy is met, and a record of the verdicts remains
        kept["receipts"]["keep"] = "metadata"
    return kept, ignored


def _place(path: str) -> str:
    """The file's own link is not followed: a link to a trusted file would run its checks in another project."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name)


def name_for(path: str) -> str:
    """For what we keep about a settings file."""
    return sha256(os.fsencode(_place(path))).hexdigest()[:32]


def _record_path(path: str) -> str:
    return os.path.join(state_folder(), "trust", name_for(path) + ".json")


def _record(file: SettingsFile) -> dict[str, Any]:
    values = dict(file.values)
    if "workspace" in values:
        values["workspace"] = os.path.realpath(values["workspace"])
    if "effects" in values:
        values["effects"] = list(values["effects"].items())  # the order of globs can matter
    digest = sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()
    return {"version": _TRUST_VERSION, "path": _place(file.path), "digest": digest}


def has_trust(file: SettingsFile) -> bool:
    return _is_on_record(file) or trusted_through(file) is not None


def trusted_through(file: SettingsFile) -> str | None:
    """For a file in a linked worktree: its counterpart in the main checkout, if that was trusted with these values."""
    folder, name = os.path.split(_place(file.path))
    checkout = checkout_of(folder)
    main = checkout and checkout.main
    if not (checkout and main):
        return None
    path, values = os.path.join(checkout.counterpart(folder, main), name), dict(file.values)
    if "workspace" in values:
        values["workspace"] = checkout.counterpart(values["workspace"], main)
    return path if _is_on_record(SettingsFile(path, values)) else None


def _is_on_record(file: SettingsFile) -> bool:
    try:
        with open(_record_path(file.path), "rb") as stored:
            return bool(json.load(stored) == _record(file))
    except (OSError, ValueError):
        return False


def grant_trust(file: SettingsFile) -> None:
    target = _record_path(file.path)
    try:
        write_privately(target, json.dumps(_record(file)).encode())
    except OSError as error:
        raise StoreError(f"cannot record trust in {os.path.dirname(target)}: {error.strerror}") from error


def is_trusted(path: str | os.PathLike[str]) -> bool:
    """Whether the user trusted this file with the settings that it holds now."""
    try:
        return has_trust(read_file(path))
    except InputError:
        return False


def trust_file(path: str | os.PathLike[str]) -> None:
    """Let the file's present settings count in full wherever it is found."""
    grant_trust(read_file(path))


def revoke_trust(path: str | os.PathLike[str]) -> bool:
    """Whether there was any trust to take back. The file need not be valid, or exist."""
    try:
        os.remove(_record_path(os.fspath(path)))
    except FileNotFoundError:
        return False
    return True
