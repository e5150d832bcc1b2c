"""OpenClaw has no hook file: it gets a copy of our plugin, and an entry in its settings."""

import os
from importlib.resources import files
from pathlib import Path

from ._json_files import Change, Table, change_to, inner, parse, read_text

PLUGIN = "dot-reflex"
_FILES = ("index.js", "openclaw.plugin.json", "package.json")


def _home() -> Path:
    return Path(os.environ.get("OPENCLAW_STATE_DIR") or Path.home() / ".openclaw").expanduser()


def config_path() -> Path:
    return Path(os.environ.get("OPENCLAW_CONFIG_PATH") or _home() / "openclaw.json").expanduser()


def plugin_changes(*, remove: bool = False) -> list[Change]:
    shipped, folder = files("dot_reflex.adapters.openclaw") / "plugin", _home() / "extensions" / PLUGIN
    changes = (
        Change(folder / name, read_text(folder / name), None if remove else (shipped / name).read_text("utf-8"))
        for name in _FILES
    )
    return [change for change in changes if change.old != change.new]


def install(words: list[str], *, strict: bool | None = None) -> list[Change]:
    """With `strict` None, the plugin stays as strict as it is."""
    path = config_path()
    old = read_text(path)
    table = parse(path, old)
    plugins = inner(path, table, "plugins", dict)
    entry = inner(path, inner(path, plugins, "entries", dict), PLUGIN, dict)
    entry["enabled"] = True
    inner(path, entry, "hooks", dict)["allowConversationAccess"] = True
    config = inner(path, entry, "config", dict)
    config["command"] = words
    if strict:
        config["strict"] = True
    elif strict is False:
        config.pop("strict", None)
    # Starting a list of allowed plugins would switch all the others off.
    if plugins.get("allow") and PLUGIN not in inner(path, plugins, "allow", list):
        plugins["allow"].append(PLUGIN)
    return [*plugin_changes(), *change_to(path, old, table)]


def uninstall() -> list[Change]:
    path = config_path()
    old = read_text(path)
    table = parse(path, old)
    if entry_in(table) is not None:
        plugins = table["plugins"]
        del plugins["entries"][PLUGIN]
        # An empty list would allow every plugin.
        if isinstance(allowed := plugins.get("allow"), list) and allowed != [PLUGIN]:
            plugins["allow"] = [name for name in allowed if name != PLUGIN]
        if not plugins["entries"]:
            del plugins["entries"]
        if not plugins:
            del table["plugins"]
    return [*change_to(path, old, table), *plugin_changes(remove=True)]


def entry_in(table: Table) -> Table | None:
    found: object = table
    for key in ("plugins", "entries", PLUGIN):
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else None
