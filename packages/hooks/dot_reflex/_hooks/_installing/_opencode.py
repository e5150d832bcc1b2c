"""OpenCode has no hook file: it gets a copy of our plugin, with the command written into it."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path

from ..._model._errors import InputError
from ._json_files import Change, Table, parse, read_text

_SETTINGS = re.compile(r"(?m)^const SETTINGS = (\{.*\});\r?$")


def path(project: Path | None, *, local: bool = False) -> Path:
    """In a project, or with None for the user."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    return (project / ".opencode" if project else config) / "plugins" / "dot-reflex.js"


def settings_in(file: Path) -> Table | None:
    """None if there is no such file."""
    text = read_text(file)
    if text is None:
        return None
    found = _SETTINGS.search(text)
    if not found or "dot-reflex install opencode" not in text:
        raise InputError(f"{file} is not the plugin that dot-reflex writes, and was left as it is; move it away")
    return parse(file, found[1])


def install(file: Path, words: list[str], *, strict: bool | None = None) -> list[Change]:
    """With `strict` None, the plugin stays as strict as it is."""
    was_strict = (settings_in(file) or {}).get("strict") is True
    line = f"const SETTINGS = {json.dumps({'command': words, 'strict': was_strict if strict is None else strict})};"
    shipped = (files("dot_reflex.adapters.opencode") / "plugin.js").read_text("utf-8")
    old, new = read_text(file), _SETTINGS.sub(lambda _: line, shipped)
    return [] if (old or "").splitlines() == new.splitlines() else [Change(file, old, new)]


def uninstall(file: Path) -> list[Change]:
    return [] if settings_in(file) is None else [Change(file, read_text(file), None)]
