"""The events that Claude Code and Codex report in the same words."""

from .fields import text_at
from .model import Hook, Payload


def read_lifecycle(payload: Payload, base: Hook) -> Hook | None:
    name, source = text_at(payload, "hook_event_name"), text_at(payload, "source")
    if name == "SessionStart":
        return base._replace(kind="compact" if source == "compact" else "resume")
    if name == "UserPromptSubmit":
        # A sub-agent's brief is no word from the user.
        return None if payload.get("agent_id") else base._replace(kind="prompt", text=text_at(payload, "prompt"))
    if name == "Stop":
        return base._replace(kind="answer", text=text_at(payload, "last_assistant_message"))
    return base._replace(kind="end") if name == "SessionEnd" else None
