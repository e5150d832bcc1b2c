"""Adding to a project's own settings for dot-reflex. All else in the file stays as it is."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ..._host._settings._files import TABLE_NAMES, SettingsFile, find_file, parse_file
from ..._host._settings._trust import has_trust, split_by_trust
from ..._model._errors import InputError
from ..._workspace import check_root
from ._json_files import Change, read_text

_ONE_LINE = 100
_FIRST_FILE = 'workspace = "."  # for checkpoints and `dot-reflex undo`; written by `dot-reflex install`\n'


def is_project(folder: Path) -> bool:
    """Settings in a home or root folder would run their checks in every folder below that has none of its own."""
    try:
        check_root(str(folder))
    except InputError:
        return False
    return True


def settings_change(project: Path, wanted: Mapping[str, Any]) -> list[Change]:
    """`wanted`, and a workspace. The file is trusted afterwards, so it must hold nothing else that needs trust."""
    if not is_project(project):
        raise InputError(f"nothing was set, as {project} is not a project; install from the project's own folder")
    found = find_file(str(project))
    needed = wanted if found and "workspace" in found.values else {"workspace": ".", **wanted}
    path = Path(found.path) if found else project / "reflex.toml"
    old = read_text(path)
    new = _with(_FIRST_FILE, wanted) if old is None else _with(old, needed)
    if found and has_trust(found) and new == old:
        return []
    if found and (path.parent != project or not (has_trust(found) or _holds_only(found, wanted))):
        raise InputError(_by_hand(found, needed))
    parse_file(str(path), new.encode())  # what cannot be read again is never written
    return [Change(path, old, new)]


def settings_removal(project: Path) -> list[Change]:
    """Only a file that `install` wrote, and to which nothing was added."""
    path = project / "reflex.toml"
    is_ours = path.is_file() and not path.is_symlink() and path.read_bytes() == _FIRST_FILE.encode()
    return [Change(path, _FIRST_FILE, None)] if is_ours else []


def _holds_only(found: SettingsFile, wanted: Mapping[str, Any]) -> bool:
    """Whether all that trust would add is what was asked for, as in a clone of a project that has been set up."""
    own = {"workspace": str(Path(found.path).parent), "checks": tuple(wanted.get("checks", ()))}
    return all(own.get(key) == value for key, value in split_by_trust(found.values)[1].items())


def _by_hand(found: SettingsFile, wanted: Mapping[str, Any]) -> str:
    if not wanted:
        return (
            f"{found.path} is not trusted, so its checks and checkpoints are off; read it, then run `dot-reflex trust`"
        )
    pairs = [
        (f"{key}.{inner}", each)
        for key, value in wanted.items()
        if isinstance(value, dict)
        for inner, each in value.items()
    ]
    pairs += [(key, value) for key, value in wanted.items() if not isinstance(value, dict)]
    lines = " and ".join(f"`{key} = {json.dumps(value, ensure_ascii=False)}`" for key, value in pairs)
    return f"put {lines} in {found.path} yourself, then run `dot-reflex trust`"


def _with(old: str, wanted: Mapping[str, Any]) -> str:
    ending = "\r\n" if "\r\n" in old else "\n"
    document = tomlkit.parse(before := old.replace("\r\n", "\n").replace("\r", "\n"))
    tools = document.get("tool", {})
    table = next((tools[name] for name in TABLE_NAMES if name in tools), document)
    for key, value in wanted.items():
        if key == "checks":
            _add_checks(table, value)
        elif isinstance(value, dict) and key in table:
            table[key].update({inner: each for inner, each in value.items() if table[key].get(inner) != each})
        else:
            table[key] = value
    new = tomlkit.dumps(document)
    return old if new == before else new.replace("\n", ending)


def _add_checks(table: Any, checks: list[Any]) -> None:
    if not isinstance(table.get("checks"), list):
        earlier = [table["checks"]] if "checks" in table else []
        table["checks"] = tomlkit.array().multiline(len(json.dumps(checks)) > _ONE_LINE)
        table["checks"].extend(earlier)
    as_tables = isinstance(table["checks"], tomlkit.items.AoT)
    for check in checks:
        if check not in table["checks"] and {"command": check} not in table["checks"]:
            entry = tomlkit.table() if as_tables else tomlkit.inline_table()
            entry.update(check if isinstance(check, dict) else {"command": check})
            table["checks"].append(entry if as_tables or isinstance(check, dict) else check)
