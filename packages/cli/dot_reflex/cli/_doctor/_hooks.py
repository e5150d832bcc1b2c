"""Whether each coding CLI will really run our hooks."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..._hooks._installing import _openclaw, _opencode
from ..._hooks._installing._command import deadline_of, is_strict, words_of
from ..._hooks._installing._hook_files import HOOK_FILES, HookFile, events_in, installed_in, is_call_event, plain_name
from ..._hooks._installing._json_files import Table, parse, read_text
from ..._hooks._snooze import snoozed_until
from ..._model._errors import InputError
from .._stored import local_time
from ._codex import trust_findings
from ._finding import Finding


def hook_findings(folder: Path) -> Iterator[Finding]:
    findings = [finding for name in HOOK_FILES for finding in _program(name, folder)]
    findings += [*_plugin(), *_opencode_plugin(folder)]
    yield from findings or [Finding("none are in a settings file; `dot-reflex install NAME` supervises a coding CLI")]
    if until := snoozed_until():
        yield Finding(f"steering is snoozed until {local_time(until)}")


def programs_with_hooks(folder: Path) -> Iterator[str]:
    """A file that cannot be read is among the findings above."""
    for name, file in HOOK_FILES.items():
        project = _project_of(folder, file.path)
        paths = (file.path(project, local=True), file.path(project), file.path(None))
        with suppress(InputError, OSError):
            if any(installed_in(_table_at(name, path)) for path in paths):
                yield name
    if any(_plugin()):
        yield "openclaw"
    if any(_opencode_plugin(folder)):
        yield "opencode"


def _project_of(folder: Path, path_in: Callable[..., Path]) -> Path:
    for parent in (folder, *folder.parents):
        signs = (path_in(parent), path_in(parent, local=True), parent / ".git")
        if parent != Path.home() and any(sign.exists() for sign in signs):
            return parent
    return folder


def _program(name: str, folder: Path) -> Iterator[Finding]:
    file = HOOK_FILES[name]
    project = _project_of(folder, file.path)
    paths = {file.path(project, local=True): " --local", file.path(project): "", file.path(None): " --user"}
    tables = {}
    for path in paths:
        try:
            tables[path] = _table_at(name, path)
        except (InputError, OSError) as error:
            yield Finding(f"{name}: {error}", "repair that file; no hook in it runs")
    installed = {path: found for path, table in tables.items() if (found := installed_in(table))}
    for path, found in installed.items():
        faults = list(_file(name, path, tables[path], f"run `dot-reflex install {name}{paths[path]}`"))
        if name == "codex":
            faults += trust_findings(path, found, project)
        yield from faults or [Finding(f"{name}: installed in {path}{_manner(found)}")]
    for path, table in tables.items():
        if installed and (switch := _off_switch(table)):
            yield Finding(f"{name}: {path} switches all hooks off", f"remove {switch} from it")
    if name == "openhands" and list(installed) == [file.path(None)]:
        text = "openhands: the agent server reads only a project's hooks, and the CLI prefers them to yours"
        yield Finding(f"{text}; `dot-reflex install openhands` adds those")
    if len(installed) > 1:
        yield Finding(f"{name}: installed twice, which only costs time; `dot-reflex uninstall {name}` removes one")


def _table_at(name: str, path: Path) -> Table:
    """Gemini CLI allows comments, so a file of its that does not name us is no fault for having them."""
    text = read_text(path) or ""
    try:
        return parse(path, text)
    except InputError:
        if name == "gemini" and "reflex" not in text:
            return {}
        raise


def _off_switch(table: Table) -> str | None:
    geminis = table.get("hooksConfig")
    if isinstance(geminis, dict) and geminis.get("enabled") is False:
        return "hooksConfig.enabled"
    return "disableAllHooks" if table.get("disableAllHooks") is True else None


def _manner(found: dict[str, list[tuple[str, Table]]]) -> str:
    entries = [entry for ours in found.values() for _, entry in ours]
    if any("--observe" in entry["command"] for entry in entries):
        return ", and only observing"
    return ", and strict" if any(map(is_strict, entries)) else ""


def _file(name: str, path: Path, table: Table, reinstall: str) -> Iterator[Finding]:
    file, found = HOOK_FILES[name], installed_in(table)
    if missing := [event for event in file.events if plain_name(event) not in map(plain_name, found)]:
        yield Finding(f"{name}: {path} has no hook for {', '.join(missing)}", reinstall)
    entries = [(event, entry) for event, ours in found.items() for _, entry in ours]
    for program in {words_of(entry["command"])[0] for _, entry in entries}:
        yield from _runnable(name, program, reinstall)
    for event in filter(is_call_event, found):
        if not any(_sees_every_call(events_in(table)[event], *ours) for ours in found[event]):
            text = f"{name}: in {path}, the hook for {event} is narrowed or asynchronous, so risky calls can pass"
            yield Finding(text, "remove its `matcher`, `if` and `async`")
    if short := [event for event, entry in entries if _may_time_out(file, event, entry)]:
        yield Finding(f"{name}: {path} may time {', '.join(short)} out before the hook has answered", reinstall)


def _sees_every_call(groups: list[Table], position: str, entry: Table) -> bool:
    matcher = groups[int(position.partition(":")[0])].get("matcher")
    return matcher in (None, "", "*", ".*") and not entry.get("async") and not entry.get("if")


def _may_time_out(file: HookFile, event: str, entry: Table) -> bool:
    seconds, deadline, usual = file.seconds_of(entry), deadline_of(entry), file.seconds_of(file.entry(event, ""))
    return seconds is not None and (seconds <= deadline if deadline else seconds < (usual or 0))


def _runnable(name: str, program: str, reinstall: str) -> Iterator[Finding]:
    if not shutil.which(os.path.expandvars(os.path.expanduser(program))):
        yield Finding(f"{name}: its hooks run {program}, which is not there, so nothing is supervised", reinstall)


def _plugin() -> Iterator[Finding]:
    path, reinstall = _openclaw.config_path(), "run `dot-reflex install openclaw`"
    try:
        text = read_text(path)
        table = parse(path, text) if _openclaw.PLUGIN in (text or "") else {}
    except (InputError, OSError) as error:
        yield Finding(f"openclaw: {error}", "make it plain JSON, or see `openclaw plugins list` for the plugin's state")
        return
    entry = _openclaw.entry_in(table)
    if entry is None:
        return
    plugins, faults = table["plugins"], []
    if plugins.get("enabled") is False or _openclaw.PLUGIN in (plugins.get("deny") or ()):
        faults.append(
            Finding(f"openclaw: {path} switches the plugin off", "see plugins.enabled and plugins.deny there")
        )
    is_allowed = _openclaw.PLUGIN in (plugins.get("allow") or [_openclaw.PLUGIN])
    if not (is_allowed and entry.get("enabled") and (entry.get("hooks") or {}).get("allowConversationAccess")):
        faults.append(Finding(f"openclaw: {path} does not let the plugin see the conversation", reinstall))
    if _openclaw.plugin_changes():
        faults.append(Finding("openclaw: the plugin's files are missing or out of date", reinstall))
    faults += _runnable("openclaw", ((entry.get("config") or {}).get("command") or ["dot-reflex"])[0], reinstall)
    yield from faults or [Finding(f"openclaw: installed in {path}")]


def _opencode_plugin(folder: Path) -> Iterator[Finding]:
    for project, scope in ((_project_of(folder, _opencode.path), ""), (None, " --user")):
        path, reinstall = _opencode.path(project), f"run `dot-reflex install opencode{scope}`"
        try:
            settings = _opencode.settings_in(path)
        except (InputError, OSError) as error:
            yield Finding(f"opencode: {error}", f"then {reinstall}")
            continue
        if settings is None:
            continue
        words = settings.get("command") or ["dot-reflex"]
        faults = list(_runnable("opencode", words[0], reinstall))
        if _opencode.install(path, words):
            faults.append(Finding(f"opencode: {path} is out of date", reinstall))
        manner = ", and only observing" if "--observe" in words else ", and strict" if settings.get("strict") else ""
        yield from faults or [Finding(f"opencode: installed in {path}{manner}")]
