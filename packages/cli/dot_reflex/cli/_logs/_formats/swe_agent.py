"""SWE-agent's `.traj` files. An action is a command line, for the shell or for one of the agent's own tools."""

import re
import shlex
from typing import Any

from ...._model._vocabulary import Effect, Status
from .._fields import arguments_of, dig, objects_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import Output, between
from .._transcript import Transcript

_EDITS = ("edit", "insert", "append")
_VIEWS = ("goto", "scroll_up", "scroll_down", "set_cursors")
_SEARCHES = ("find_file", "search_dir", "search_file", "filemap")
_ISSUE = re.compile(r"^ISSUE:\n(.*)^INSTRUCTIONS:$", re.S | re.M)
_TOOL_FAILED = re.compile(
    r"""\s*(?: Your\ (?:proposed\ )?edit\ (?:has\ introduced|was\ not\ applied) | No\ replacement\ was\ performed
             | No\ file\ open | The\ path\ [^\n]{1,500}\ does\ not\ exist | File\ already\ exists
             | File\ [^\n]{1,500}\ not\ found | Usage: | Error: | Invalid\  )""",
    re.X,
)
_TIMED_OUT = re.compile(r"was cancelled because it took more than|^EXECUTION TIMED OUT", re.M)


def claims(source: Source) -> bool:
    return "trajectory" in source.header and any({"action", "observation"} <= row.data.keys() for row in source.rows)


def read(source: Source) -> Log:
    transcript = Transcript()
    transcript.cwd = word(_state(source.rows[0].data), "working_dir") or None
    transcript.user(_task(objects_at(source.header, "history")))
    transcript.read(source.rows, lambda step: _step(transcript, step, last=step is source.rows[-1].data))
    totals = dig(source.header, "info", "model_stats")
    keys = {"input_tokens": "tokens_sent", "output_tokens": "tokens_received", "cost": "instance_cost"}
    transcript.spend({name: dig(totals, key) for name, key in keys.items()})
    return transcript.log("SWE-agent")


def _task(history: list[dict[str, Any]]) -> str:
    """The issue, without the demonstrations before it or the instructions around it."""
    text = ""
    for message in (message for message in history if not message.get("is_demo")):
        if message.get("role") == "assistant":
            break
        if message.get("role") == "user":
            text = visible_text(message.get("content"))
    issue = _ISSUE.search(text)
    return (between(text, "pr_description") or (issue[1] if issue else text)).strip()


def _state(step: dict[str, Any]) -> dict[str, Any]:
    """Early releases save it as JSON text."""
    return arguments_of(step.get("state"))


def _step(transcript: Transcript, step: dict[str, Any], *, last: bool) -> None:
    action, observation = text_at(step, "action").strip(), text_at(step, "observation")
    if not action or action.startswith("exit_"):  # a format error, or a limit that ended the run
        return
    if action.split()[0] == "submit":
        if last:  # an earlier one was answered with a request to review the work
            transcript.finish(text_at(step, "thought").strip())
        return
    tool, arguments, effect = _call(action, word(_state(step), "open_file"))
    if tool == "bash":
        status: Status | None = "timeout" if _TIMED_OUT.search(observation) else None
        output = Output(observation, None, status, word(_state(step), "working_dir") or None)
    else:
        output = Output(observation, status="error" if _TOOL_FAILED.match(observation) else "ok")
    transcript.result(transcript.call(None, tool, arguments, effect=effect), output)


def _call(action: str, open_file: str) -> tuple[str, dict[str, Any], Effect | None]:
    name = action.split()[0]
    if name in _EDITS:
        return "edit_file", {"path": open_file, "diff": action}, None
    if name in _VIEWS:
        return "read_file", {"path": open_file, "window": action}, None
    if name in _SEARCHES:
        return name, {"query": action.removeprefix(name).strip()}, "read"
    match _words(action) if name in ("open", "create", "str_replace_editor") else []:
        case ["open", path, *line]:
            return "read_file", {"path": path} | ({"window": line[0]} if line else {}), None
        case ["create", path]:
            return "write_file", {"path": path, "content": ""}, None
        case ["str_replace_editor", command, path, *options]:
            return name, {"command": command, "path": path} | _options(options), None
    return "bash", {"command": action}, None


def _words(action: str) -> list[str]:
    try:
        return shlex.split(action)
    except ValueError:
        return []


def _options(words: list[str]) -> dict[str, str]:
    """`--old_str a --view_range 1 9` as arguments. The word after a name is a value, however it starts."""
    values: dict[str, list[str]] = {}
    current: list[str] | None = None
    for part in words:
        if part.startswith("--") and current != []:
            current = values.setdefault(part.removeprefix("--"), [])
        elif current is not None:
            current.append(part)
    return {name: " ".join(parts) for name, parts in values.items()}
