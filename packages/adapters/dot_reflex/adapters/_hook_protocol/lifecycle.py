"""The events that Claude Code, Codex and Copilot report in the same words."""

import re

from .fields import text_at
from .model import Hook, Payload

# The tags in which the programs pass on what a job, a sub-agent, a teammate or a channel has to say.
_NOTICE = re.compile(
    r"""\s* < (?: (?:task|system|subagent) [-_] notification
                | (?:teammate|agent|cross-session) -message
                | channel (?=[ ]source=) ) [\s>]""",
    re.VERBOSE,
)


def read_lifecycle(payload: Payload, base: Hook) -> Hook | None:
    name, source = text_at(payload, "hook_event_name"), text_at(payload, "source")
    if name == "SessionStart":
        return base._replace(kind="compact" if source == "compact" else "resume")
    if name in ("UserPromptSubmit", "Stop") and payload.get("agent_id"):
        return None  # a sub-agent's brief is no word from the user, and its report no answer to them
    if name == "UserPromptSubmit":
        prompt = text_at(payload, "prompt")
        return base._replace(kind="prompt", text=prompt, speaker="harness" if _NOTICE.match(prompt) else base.speaker)
    if name == "Stop":
        return base._replace(kind="answer", text=text_at(payload, "last_assistant_message"))
    return base._replace(kind="end") if name == "SessionEnd" else None
