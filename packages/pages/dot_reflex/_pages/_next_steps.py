"""Commands for a person to paste into a POSIX shell. Ids and folders come from agents, so each is quoted."""

import re
import shlex

from ._story import Story

# A hook's run is named for its program and its session.
_RESUMING = {
    "claude-code": "claude --resume {}",
    "codex": "codex resume {}",
    "copilot": "copilot --resume={}",
    "cursor": "cursor-agent --resume {}",
    "gemini": "gemini --resume {}",
    "opencode": "opencode --session {}",
}
_SESSION = re.compile(rf"({'|'.join(_RESUMING)})-(\w[\w.:-]*)", re.ASCII)


def undo_command(story: Story) -> str:
    if not (story.has_checkpoint and story.name.isprintable()):
        return ""
    return _in_folder(story, f"dot-reflex undo --run={shlex.quote(story.name)}")


def resume_command(story: Story) -> str:
    found = None if story.replayed else _SESSION.fullmatch(story.name)
    return _in_folder(story, _RESUMING[found[1]].format(found[2])) if found else ""


def report_command(story: Story) -> str:
    """The command that gives this run a page of its own."""
    if not story.name.isprintable():
        return ""
    return f"dot-reflex report {'-- ' if story.replayed else '--run='}{shlex.quote(story.name)}"


def _in_folder(story: Story, command: str) -> str:
    """A folder with a character that the page cannot show could not be pasted as it is."""
    if not (story.folder.startswith("/") and story.folder.isprintable()):
        return ""
    return f"cd {shlex.quote(story.folder)} && {command}"
