"""Codex CLI's rollouts. Calls take the shapes that its hooks give, so a replay agrees with live supervision."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from .._fields import arguments_of, dig, integer, object_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import Output, content_output
from .._transcript import Transcript
from .chat import CALL_ITEMS, RESULT_ITEMS
from .codex_printed import Printed, printed_in, shared_out
from .codex_scripts import call_sites

_ROW_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_CALL_ENDINGS = {"CommandExecution", "FileChange", "McpToolCall"}
_INJECTED = ("<", "# AGENTS.md instructions")
_REFUSAL = re.compile(
    r"(?:Script error:\s*)?(?:Error: )?(?:(?:Command|Tool call) blocked by|(?:exec command|patch) rejected)"
)
_TOOL_FAULT = re.compile(r"(?:apply_patch verification|write_stdin|exec_command) failed|aborted by user")
# Turns that another thread or a schedule opened.
_MACHINE_TURNS = ("<codex_delegation>", "<heartbeat>", "<subagent_notification>", "Automation: ")
# The editor and the app put open files, selections or review guidelines before what the user typed.
_REQUEST_HEADING = re.compile(r"^## My request for Codex:\s*", re.M)
_PATCH_VERBS = {"add": "Add", "delete": "Delete"}


def claims(source: Source) -> bool:
    return any(row.data.get("type") in _ROW_TYPES and "payload" in row.data for row in source.rows)


def read(source: Source) -> Log:
    kinds = {word(row.data, "payload", "item", "type") or word(row.data, "payload", "type") for row in source.rows}
    reader = _Reader(kinds)
    reader.transcript.read(source.rows, reader.row)
    return reader.transcript.log("Codex")


def _command_line(command: Any) -> str:
    if not isinstance(command, list):
        return visible_text(command)
    words = list(map(visible_text, command))
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _as_in_hooks(tool: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if tool in _SHELL_TOOLS:
        folder = {"workdir": arguments["workdir"]} if arguments.get("workdir") else {}
        return "Bash", {"command": _command_line(arguments.get("cmd") or arguments.get("command"))} | folder
    if tool == "apply_patch" and "input" in arguments:
        return tool, {"command": arguments["input"]}
    return tool, arguments


def _calls_in(script: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The commands of a loop are one call, a line for each, since what they printed can seldom be told apart."""
    for site in call_sites(script):
        calls = [_as_in_hooks(site.tool, arguments_of(argument)) for argument in site.rounds]
        if site.tool in _SHELL_TOOLS:
            yield "Bash", calls[0][1] | {"command": "\n".join(arguments["command"] for _, arguments in calls)}
        else:
            yield from calls


class _Script(NamedTuple):
    """In code mode the model calls tools from a script. `keys` finds its calls, and `parts` is what it has printed."""

    keys: list[str]
    parts: list[str]


def _is_unattended(session: dict[str, Any]) -> bool:
    """A sub-agent's thread names its parent in `source`; so does a review that Codex starts by itself."""
    source = session.get("source")
    return word(session, "thread_source") not in ("", "user") or isinstance(source, dict) or source == "mcp"


class _Reader:
    def __init__(self, kinds: set[str]) -> None:
        self.transcript = transcript = Transcript()
        self.is_a_person_s = True
        self.called: set[str] = set()
        self.scripts: dict[str, _Script] = {}  # by the id of the call that will bring its next reply, or by its cell
        self.unsure_jobs: list[str] = []  # last polled by a script that did not say whether they had ended
        self.lists_inner_calls = bool(kinds & _CALL_ENDINGS)  # then scripts need no reading
        self.handlers: dict[str, Callable[[dict[str, Any]], None]] = {
            **dict.fromkeys((*CALL_ITEMS, "local_shell_call"), self._call),
            **dict.fromkeys(RESULT_ITEMS, self._result),
            **dict.fromkeys(("HookPrompt", "task_complete"), lambda _: transcript.accept_answer()),
            **dict.fromkeys(("error", "stream_error"), lambda item: transcript.model_error(word(item, "message"))),
            "CommandExecution": self._command_ended,
            "FileChange": self._patch_ended,
            "McpToolCall": self._mcp_call_ended,
            "web_search_end" if "web_search_end" in kinds else "web_search_call": self._searched,
            "patch_apply_end": self._patch_applied,
            "mcp_tool_call_end": self._mcp_replied,
            "turn_aborted": lambda _: transcript.retract_answer(),
            "token_count": lambda item: transcript.spend(dig(item, "info", "total_token_usage"), total_of="session"),
        }
        # The conversation is written up to three times over. Only the cleanest copy is read.
        if "UserMessage" in kinds:
            self.handlers["UserMessage"] = lambda item: self._user(visible_text(item.get("content")))
            self.handlers["AgentMessage"] = lambda item: self._said(item, visible_text(item.get("content")))
        elif "user_message" in kinds:
            self.handlers["user_message"] = lambda item: self._user(text_at(item, "message"))
            self.handlers["agent_message"] = lambda item: self._said(item, text_at(item, "message"))
        else:
            self.handlers["message"] = self._model_input

    def row(self, row: dict[str, Any]) -> None:
        self.transcript.at(row.get("timestamp"))
        if row.get("type") == "compacted":
            self.transcript.restored()
        elif row.get("type") in ("session_meta", "turn_context"):
            self.transcript.cwd = self.transcript.cwd or word(row, "payload", "cwd") or None
            if row["type"] == "session_meta" and _is_unattended(object_at(row, "payload")):
                self.is_a_person_s = False
        elif row.get("type") in _ROW_TYPES:
            payload = object_at(row, "payload")
            item = object_at(payload, "item") if payload.get("type") == "item_completed" else payload
            if handler := self.handlers.get(word(item, "type")):
                handler(item)

    def _model_input(self, item: dict[str, Any]) -> None:
        text = visible_text(item.get("content"))
        if item.get("role") == "assistant":
            self._said(item, text)
        elif item.get("role") == "user" and not text.startswith(_INJECTED):
            self._user(text)

    def _user(self, text: str) -> None:
        trusted = self.is_a_person_s and not text.lstrip().startswith(_MACHINE_TURNS)
        self.transcript.user(_REQUEST_HEADING.split(text)[-1], trusted=trusted)

    def _said(self, item: dict[str, Any], text: str) -> None:
        if item.get("phase") == "commentary":
            self.transcript.remark(text)
        else:
            self._end_unsure_jobs()
            self.transcript.say(text)

    def _searched(self, item: dict[str, Any]) -> None:
        """The model's provider carries a search out. No hook could hold it, and the rollout lacks what it found."""
        subject = word(item, "action", "url") or word(item, "action", "query") or word(item, "query")
        self.transcript.harness(f"The provider searched the web: {subject}")

    def _end_unsure_jobs(self) -> None:
        """The agent has stopped polling them and moved on, so what they printed is all that there will be."""
        while self.unsure_jobs:
            self.transcript.job_polled(self.unsure_jobs.pop(), Output(""), ended=True)

    def _call(self, item: dict[str, Any]) -> None:
        tool = "shell" if item["type"] == "local_shell_call" else text_at(item, "name")
        arguments = arguments_of(item.get("arguments") or item.get("input") or item.get("action"))
        id = word(item, "call_id")
        if tool not in ("exec", "wait"):
            self.called.add(self.transcript.call(id, *_as_in_hooks(tool, arguments)))
            return
        self.transcript.retract_answer()
        if tool == "wait" and (waited_for := self.scripts.pop(f"cell {arguments.get('cell_id')}", None)):
            self.scripts[id] = waited_for
        elif tool == "exec" and not self.lists_inner_calls:
            source = word(arguments, "input") or word(arguments, "code")
            calls = list(_calls_in(source))
            if all(tool != "write_stdin" for tool, _ in calls):
                self._end_unsure_jobs()
            keys = [self.transcript.call(f"{id}-{index}", *call) for index, call in enumerate(calls)]
            self.scripts[id] = _Script(keys, [])

    def _result(self, item: dict[str, Any]) -> None:
        id = word(item, "call_id")
        if script := self.scripts.pop(id, None):
            self._script_replied(script, printed_in(item.get("output")))
        elif self.transcript.awaits(id):
            self._answer(id, content_output(item.get("output")))

    def _script_replied(self, script: _Script, printed: Printed) -> None:
        script.parts.extend(printed.parts)
        if printed.state == "running":
            self.scripts[f"cell {printed.cell}"] = script
            return
        outputs = shared_out(script.parts, len(script.keys))
        unanswered = [pair for pair in zip(script.keys, outputs, strict=False) if self.transcript.awaits(pair[0])]
        for key, output in unanswered:
            if printed.state != "completed" and output.exit_code is None:
                output = output._replace(status="error")
            self._answer(key, output)

    def _answer(self, id: str, output: Output) -> None:
        call = self.transcript.awaited(id)
        if output.exit_code is None and _REFUSAL.match(output.text):
            output = output._replace(status="blocked")
        elif _TOOL_FAULT.match(output.text):
            output = output._replace(status="error")
        if call is None or call.tool != "write_stdin" or output.status in ("blocked", "error"):
            self.transcript.result(id, output)
            return
        # The poll itself is over. Its exit code is that of the command which it looked at.
        self.transcript.result(id, Output(output.text, status="ok", unseen=output.unseen))
        session = str(call.arguments.get("session_id"))
        self.transcript.job_polled(session, output, ended=output.exit_code is not None)
        self.unsure_jobs = [job for job in self.unsure_jobs if job != session]
        if output.exit_code is None and output.status != "running":
            self.unsure_jobs.append(session)

    def _inner_call_ended(self, prefix: str, output: Output) -> None:
        """Patches and MCP calls report their own end, even from inside a script."""
        for key in (key for script in self.scripts.values() for key in script.keys):
            if (call := self.transcript.awaited(key)) and call.tool.startswith(prefix):
                self.transcript.result(key, output)
                return

    def _patch_applied(self, item: dict[str, Any]) -> None:
        if word(item, "call_id") not in self.called:
            output = Output(
                word(item, "stdout") + word(item, "stderr"), status="ok" if item.get("success") else "error"
            )
            declined = item.get("status") == "declined"
            self._inner_call_ended("apply_patch", output._replace(status="blocked") if declined else output)

    def _mcp_replied(self, item: dict[str, Any]) -> None:
        if word(item, "call_id") not in self.called:
            reply = dig(item, "result", "Ok")
            text = visible_text(dig(reply, "content")) or word(item, "result", "Err")
            self._inner_call_ended(
                "mcp__", Output(text, status="ok" if reply and not dig(reply, "isError") else "error")
            )

    def _ended(self, item: dict[str, Any], tool: str, arguments: Any, output: Output) -> None:
        id = word(item, "id")
        if item.get("status") == "declined":
            output = output._replace(status="blocked", exit_code=None)
        elif output.exit_code is None:
            output = output._replace(status="error" if item.get("status") == "failed" else "ok")
        if id not in self.called:
            self.transcript.result(self.transcript.call(id, tool, arguments), output)
        elif self.transcript.awaits(id):
            self.transcript.result(id, output)
        else:
            self.transcript.job_ended(id, output)

    def _command_ended(self, item: dict[str, Any]) -> None:
        cwd = word(item, "cwd")
        cwd = unquote(cwd.removeprefix("file://")) if cwd.startswith("file://") else cwd
        self.transcript.cwd = self.transcript.cwd or cwd or None
        output = Output(word(item, "aggregated_output"), integer(item.get("exit_code")), cwd=cwd or None)
        self._ended(item, "Bash", {"command": _command_line(item.get("command"))}, output)

    def _patch_ended(self, item: dict[str, Any]) -> None:
        lines = ["*** Begin Patch"]
        for path, change in object_at(item, "changes").items():
            lines.append(f"*** {_PATCH_VERBS.get(word(change, 'type'), 'Update')} File: {path}")
            if word(change, "type") == "add":
                lines += [f"+{line}" for line in word(change, "content").splitlines()]
            lines += word(change, "unified_diff").splitlines()
        patch = "\n".join([*lines, "*** End Patch"])
        self._ended(item, "apply_patch", {"command": patch}, Output(word(item, "stdout") + word(item, "stderr")))

    def _mcp_call_ended(self, item: dict[str, Any]) -> None:
        text = visible_text(dig(item, "result", "content")) or word(item, "error", "message")
        self._ended(item, f"mcp__{word(item, 'server')}__{word(item, 'tool')}", item.get("arguments"), Output(text))
