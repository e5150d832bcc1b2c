"""Whose words a prompt is. Only a person's own, at their own machine, can permit anything or lift a halt."""

import os
from collections.abc import Iterable

from .._evidence._outputs import digest
from .._model._events import Message
from .._model._state import push
from ..adapters._hook_protocol.model import Hook
from ._session import Session

_UNATTENDED = (
    *("CI", "GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD"),
    *("CODEBUILD_BUILD_ID", "TRIGGER_UNIT"),  # the last is a systemd timer's
)
# What agents put in their shell's environment, each with the program that may set it for its own hooks as well.
_AGENT_SHELLS = {
    "CLAUDECODE": "claude-code",
    "CLAUDE_CODE_EXECPATH": None,
    "CODEX_THREAD_ID": None,
    "CODEX_SANDBOX": None,
    "COPILOT_AGENT_SESSION_ID": None,
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": None,
    "OPENCLAW_SHELL": None,
    "OPENCODE": "opencode",
    "DOT_REFLEX_AGENT_SHELL": None,  # from our plugin for OpenCode
}


def note_scheduled(session: Session, prompts: Iterable[str]) -> None:
    """Not every release says that a prompt came from a timer, so the agent's own words are known by their text."""
    for mark in map(_mark, prompts):
        if mark not in session.notes.scheduled:
            push(session.notes.scheduled, mark, 100)


def message_for(session: Session, hook: Hook) -> Message:
    control = session.control
    by_the_agent = hook.speaker != "person" and _mark(hook.text) in session.notes.scheduled
    if hook.speaker == "harness" or (by_the_agent and control.settings.trusted):  # the setting would trust a turn
        return Message("harness", hook.text)
    if hook.speaker == "schedule" or by_the_agent:
        is_halted = control.halt_reason is not None
        return Message("harness", hook.text) if is_halted else Message("user", hook.text, trusted=False)
    trusted = hook.speaker != "outsider" and not _started_by_a_machine(session.launch.program)
    return Message("user", hook.text, trusted=trusted)


def _mark(prompt: str) -> str:
    return digest(prompt.strip()[:200])  # a program may list only its start


def _started_by_a_machine(program: str) -> bool:
    names = (*_UNATTENDED, *(name for name, owner in _AGENT_SHELLS.items() if owner != program))
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in names)
