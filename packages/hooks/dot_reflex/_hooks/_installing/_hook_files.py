"""The programs that list their hooks in a JSON file: Claude Code, Codex and Cursor."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._timeouts import ANSWER_TIMEOUT, TIMEOUT
from ._command import OR_BLOCK, deadline_of, is_ours, is_strict
from ._json_files import Change, Table, change_to, inner, parse, read_text

_SHARED = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
CALL_EVENTS = ("PreToolUse", "PreSkillShellCommand", "preToolUse")
_TIMEOUTS = {"Stop": ANSWER_TIMEOUT, "stop": ANSWER_TIMEOUT, "SessionEnd": 3}  # Codex allows an ending no more


class HookFile(NamedTuple):
    folder: str
    name: str
    home_variable: str | None  # moves the user's folder
    events: tuple[str, ...]
    fail_closed: Mapping[str, object]  # an entry's keys that make its failure block; with none, the shell does it
    grouped: bool = True  # each event lists groups of hooks, and not the hooks themselves

    def path(self, project: Path | None) -> Path:
        """In a project, or with None for the user."""
        moved = project is None and self.home_variable and os.environ.get(self.home_variable)
        return Path(moved or (project or Path.home()) / self.folder, self.name)

    def entry(self, event: str, command: str) -> Table:
        entry = {"command": command, "timeout": _TIMEOUTS.get(event, TIMEOUT)}
        return {"type": "command", **entry} if self.grouped else entry

    def install(self, path: Path, words: list[str], *, strict: bool | None = None) -> list[Change]:
        """An entry of ours is renewed where it stands, since Codex trusts a hook by its position.

        With `strict` None, the hooks stay as strict as they are.
        """
        old = read_text(path)
        table = parse(path, old)
        if strict is None:
            strict = any(is_strict(entry) for ours in installed_in(table).values() for _, entry in ours)
        if not self.grouped:
            table.setdefault("version", 1)
        hooks = inner(path, table, "hooks", dict)
        for event in self.events:
            listed, wanted = inner(path, hooks, event, list), self.entry(event, shlex.join(words))
            if not any(ours_in(listed)):
                listed.append({"hooks": [dict(wanted)]} if self.grouped else dict(wanted))
            for _, entry in ours_in(listed):
                if is_strict(entry):
                    for key in self.fail_closed:
                        entry.pop(key, None)
                entry.update(_with_timing_of(entry, wanted))
                if strict and event in CALL_EVENTS:
                    entry["command"] += " --strict" if self.fail_closed else f" --strict{OR_BLOCK}"
                    entry.update(self.fail_closed)
        return change_to(path, old, table)

    def uninstall(self, path: Path) -> list[Change]:
        old = read_text(path)
        table = parse(path, old)
        if not (installed := installed_in(table)):
            return []
        hooks = table["hooks"]
        for event in installed:
            hooks[event] = _without_ours(hooks[event])
            if not hooks[event]:
                del hooks[event]
        if not hooks:
            del table["hooks"]
        return change_to(path, old, {} if table == {"version": 1} else table)


HOOK_FILES = {
    "claude-code": HookFile(
        ".claude",
        "settings.json",
        "CLAUDE_CONFIG_DIR",
        (*_SHARED, "PostToolUseFailure", "PostToolBatch", "PreSkillShellCommand"),
        fail_closed={"onFailure": "block"},
    ),
    "codex": HookFile(".codex", "hooks.json", "CODEX_HOME", _SHARED, fail_closed={}),
    "cursor": HookFile(
        ".cursor",
        "hooks.json",
        None,
        (
            *("beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure"),
            *("afterAgentResponse", "stop", "preCompact", "sessionEnd"),
        ),
        fail_closed={"failClosed": True},
        grouped=False,
    ),
}


def ours_in(listed: object) -> Iterator[tuple[str, Table]]:
    """Our hooks among those of one event, each with its position as "group:hook"."""
    for group, item in enumerate(listed if isinstance(listed, list) else ()):
        entries = item.get("hooks", [item]) if isinstance(item, dict) else None
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if is_ours(entry):
                yield f"{group}:{index}", entry


def installed_in(table: Table) -> dict[str, list[tuple[str, Table]]]:
    hooks = table.get("hooks")
    found = {event: list(ours_in(listed)) for event, listed in hooks.items()} if isinstance(hooks, dict) else {}
    return {event: ours for event, ours in found.items() if ours}


def _with_timing_of(old: Table, wanted: Table) -> Table:
    """The user may have given slow checks more time. A deadline is kept only if it comes before the timeout."""
    timeout, deadline = old.get("timeout"), deadline_of(old)
    if not isinstance(timeout, int | float):
        return wanted
    if deadline and deadline < timeout:
        return wanted | {"command": f"{wanted['command']} --deadline {deadline:g}", "timeout": timeout}
    return wanted | {"timeout": max(timeout, wanted["timeout"])}


def _without_ours(listed: list[Any]) -> list[Any]:
    kept = []
    for item in listed:
        if not any(ours_in([item])):
            kept.append(item)
        elif others := [entry for entry in item.get("hooks", ()) if not is_ours(entry)]:
            kept.append(item | {"hooks": others})
    return kept
