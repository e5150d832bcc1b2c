"""`dot-reflex trust`: letting a found settings file run checks and loosen rules."""

import json
import os
from typing import Annotated

import typer

from ..._host._settings._files import FILE_NAMES, SettingsFile, find_file, read_file
from ..._host._settings._last_good import keep_as_good
from ..._host._settings._trust import grant_trust, revoke_trust, split_by_trust, trusted_through
from ..._host._store_address import without_password
from ..._model._errors import InputError
from .._stored import visible


def trust(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A settings file or its folder. By default, the nearest.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the trust back.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what trust would allow.")] = False,
) -> None:
    """Trust a project's settings as they are now. Any change to them needs trust again."""
    if revoke and dry_run:
        raise InputError("--dry-run does not go with --revoke")
    if revoke:
        _revoke(file if file and not os.path.isdir(file) else _settings(file).path)
        return
    settings = _settings(file)
    _, allowed = split_by_trust(settings.values)
    if not dry_run:
        grant_trust(settings)  # what was read and is shown, not what the file holds a moment later
        keep_as_good(settings.path)
    opening = f"Trusting {settings.path} would allow" if dry_run else f"Trusted {settings.path}. This allows"
    print(visible(f"{opening}:" if allowed else f"{opening} nothing more: its settings only tighten the rules."))
    for key, value in allowed.items():
        shown = without_password(value) if key == "store" else value
        print(visible(f"  {key} = {json.dumps(shown, ensure_ascii=False, default=str)}"))


def _revoke(path: str) -> None:
    was_trusted = revoke_trust(path)
    try:
        original = trusted_through(read_file(path))
    except InputError:
        original = None
    if original:
        raise InputError(f"{path} is in a worktree, and stays trusted until you revoke the trust of {original}")
    print(visible(f"{path} is no longer trusted." if was_trusted else f"{path} was not trusted."))


def _settings(file: str | None) -> SettingsFile:
    if file and not os.path.isdir(file):
        return read_file(file)
    if found := find_file(file or os.getcwd()):
        return found
    raise InputError(f"no {FILE_NAMES[0]} or [tool.dot-reflex] in {os.path.abspath(file or '.')} or above it")
