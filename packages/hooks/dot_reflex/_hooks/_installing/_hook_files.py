"""The programs that list their hooks in a JSON file."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._timeouts import ANSWER_TIMEOUT, TIMEOUT
from ._command import OR_BLOCK, deadline_of, is_ours, is_strict
from ._json_files import Change, Table, change_to, inner, parse, read_text

_SHARED = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")
# These two go by `plain_name`. Codex allows an ending no more than 3 seconds.
_CALL_EVENTS = ("pretooluse", "preskillshellcommand", "beforetool")
_TIMEOUTS = {"stop": ANSWER_TIMEOUT, "afteragent": ANSWER_TIMEOUT, "sessionend": 3}


def plain_name(event: str) -> str:
    """The programs differ in how they spell an event, and OpenHands takes two spellings."""
    return event.replace("_", "").lower()


def is_call_event(event: str) -> bool:
    return plain_name(event) in _CALL_EVENTS


class UserFile(NamedTuple):
    folder: str  # in the home folder
    name: str
    variable: str = ""  # moves the folder


class HookFile(NamedTuple):
    in_project: str
    for_user: UserFile
    events: tuple[str, ...]
    fail_closed: Mapping[str, object] = {}  # an entry's keys that make its failure block; with none, the shell does it
    fail_open: str = ""  # ends the command, for a program that takes a missing command for a refusal
    uncommitted: str = ""  # a second file in the project, for one person
    grouped: bool = True  # each event lists groups of hooks, and not the hooks themselves
    wrapped: bool = True  # the events must be under "hooks", and cannot stand at the top
    timeout_key: str = "timeout"
    ticks: int = 1  # of a timeout, in a second

    def path(self, project: Path | None, *, local: bool = False) -> Path:
        """In a project, or with None for the user."""
        if project:
            return project / (self.uncommitted if local and self.uncommitted else self.in_project)
        return Path(os.environ.get(self.for_user.variable) or Path.home() / self.for_user.folder, self.for_user.name)

    def entry(self, event: str, command: str) -> Table:
        entry = {"command": command, self.timeout_key: _TIMEOUTS.get(plain_name(event), TIMEOUT) * self.ticks}
        return {"type": "command", **entry} if self.grouped else entry

    def seconds_of(self, entry: Table) -> float | None:
        timeout = entry.get(self.timeout_key)
        return timeout / self.ticks if isinstance(timeout, int | float) else None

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
        hooks = inner(path, table, "hooks", dict) if self.wrapped or "hooks" in table else table
        spelt = {} if self.wrapped else {plain_name(key): key for key in hooks}
        for event in self.events:
            listed = inner(path, hooks, spelt.get(plain_name(event), event), list)
            wanted = self.entry(event, shlex.join(words))
            if not any(ours_in(listed)):
                listed.append({"hooks": [dict(wanted)]} if self.grouped else dict(wanted))
            for _, entry in ours_in(listed):
                if is_strict(entry):
                    for key in self.fail_closed:
                        entry.pop(key, None)
                entry.update(self._with_timing_of(entry, wanted))
                if strict and is_call_event(event):
                    entry["command"] += " --strict" if self.fail_closed else f" --strict{OR_BLOCK}"
                    entry.update(self.fail_closed)
                else:
                    entry["command"] += self.fail_open
        return change_to(path, old, table)

    def uninstall(self, path: Path) -> list[Change]:
        old = read_text(path)
        table = parse(path, old)
        if not (installed := installed_in(table)):
            return []
        hooks = events_in(table)
        for event in installed:
            hooks[event] = _without_ours(hooks[event])
            if not hooks[event]:
                del hooks[event]
        if not hooks:
            table.pop("hooks", None)
        return change_to(path, old, {} if table == {"version": 1} else table)

    def _with_timing_of(self, old: Table, wanted: Table) -> Table:
        """The user may have given slow checks more time. A deadline is kept only if it comes before the timeout."""
        seconds, deadline, key = self.seconds_of(old), deadline_of(old), self.timeout_key
        if seconds is None:
            return wanted
        if deadline and deadline < seconds:
            return wanted | {"command": f"{wanted['command']} --deadline {deadline:g}", key: old[key]}
        return wanted | {key: max(old[key], wanted[key])}


HOOK_FILES = {
    "claude-code": HookFile(
        ".claude/settings.json",
        UserFile(".claude", "settings.json", "CLAUDE_CONFIG_DIR"),
        (*_SHARED, "PostToolUseFailure", "PostToolBatch", "PreSkillShellCommand", "StopFailure"),
        fail_closed={"onFailure": "block"},
        uncommitted=".claude/settings.local.json",
    ),
    "codex": HookFile(".codex/hooks.json", UserFile(".codex", "hooks.json", "CODEX_HOME"), _SHARED),
    "copilot": HookFile(
        ".github/hooks/dot-reflex.json",
        UserFile(".copilot", "hooks/dot-reflex.json", "COPILOT_HOME"),
        (*_SHARED, "PostToolUseFailure", "PreCompact"),
        fail_open=" || exit 0",
        uncommitted=".github/hooks/dot-reflex.local.json",
        grouped=False,
        timeout_key="timeoutSec",
    ),
    "cursor": HookFile(
        ".cursor/hooks.json",
        UserFile(".cursor", "hooks.json"),
        (
            *("beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure"),
            *("afterAgentResponse", "stop", "preCompact", "sessionEnd"),
        ),
        fail_closed={"failClosed": True},
        grouped=False,
    ),
    # Its PreCompress is left out: it fires before every request, whether or not anything is compressed.
    "gemini": HookFile(
        ".gemini/settings.json",
        UserFile("", ".gemini/settings.json", "GEMINI_CLI_HOME"),
        ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"),
        fail_open=" || exit 1",  # a warning
        ticks=1000,
    ),
    "openhands": HookFile(
        ".openhands/hooks.json",
        UserFile(".openhands", "hooks.json", "OH_PERSISTENCE_DIR"),
        ("session_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "stop", "session_end"),
        wrapped=False,
    ),
}


def ours_in(listed: object) -> Iterator[tuple[str, Table]]:
    """Our hooks among those of one event, each with its position as "group:hook"."""
    for group, item in enumerate(listed if isinstance(listed, list) else ()):
        entries = item.get("hooks", [item]) if isinstance(item, dict) else None
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if is_ours(entry):
                yield f"{group}:{index}", entry


def events_in(table: Table) -> Table:
    hooks = table.get("hooks", table)
    return hooks if isinstance(hooks, dict) else {}


def installed_in(table: Table) -> dict[str, list[tuple[str, Table]]]:
    found = {event: list(ours_in(listed)) for event, listed in events_in(table).items()}
    return {event: ours for event, ours in found.items() if ours}


def _without_ours(listed: list[Any]) -> list[Any]:
    kept = []
    for item in listed:
        if not any(ours_in([item])):
            kept.append(item)
        elif others := [entry for entry in item.get("hooks", ()) if not is_ours(entry)]:
            kept.append(item | {"hooks": others})
    return kept
