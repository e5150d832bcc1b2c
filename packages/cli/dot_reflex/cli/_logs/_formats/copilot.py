"""GitHub Copilot CLI's `events.jsonl`."""

import re
from collections.abc import Callable
from typing import Any

from .._fields import dig, integer, object_at, objects_at, text_at, word
from .._model import Log, Source
from .._outputs import Output
from .._transcript import Transcript

_OWN_TYPES = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_SHELLS = ("bash", "powershell")
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_STOPS = ("stop_bash", "stop_powershell")
# The last line of a shell tool's text says how the command stands.
_EXITED = re.compile(r"<[^<>]{0,80}with exit code (-?\d{1,9})>")
_RUNNING = re.compile(r"<command (?:started|with)[^<>]{0,80}?(?:shellId|sessionId|id): ([^\s>]+).*>")
_HOOK_CONTEXT = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance')


def claims(source: Source) -> bool:
    return any(row.data.get("type") in _OWN_TYPES and "data" in row.data for row in source.rows)


def read(source: Source) -> Log:
    reader = _Reader()
    reader.transcript.read(source.rows, reader.row)
    return reader.transcript.log("Copilot CLI")


class _Reader:
    def __init__(self) -> None:
        self.transcript = transcript = Transcript()
        self.hook_feedback = ""
        self.handlers: dict[str, Callable[[dict[str, Any]], None]] = {
            "session.start": self._started,
            "session.usage_record": lambda data: self._spend(data.get("usage")),
            "session.error": lambda data: transcript.model_error(word(data, "message")),
            "session.compaction_complete": lambda _: transcript.restored(),
            "assistant.usage": self._spend,
            "abort": lambda _: transcript.retract_answer(),
            "hook.end": self._hook_ended,
            "user.message": self._user,
            "assistant.message": self._assistant,
            "tool.execution_start": lambda data: self._call(data, "toolName"),
            "tool.execution_complete": self._result,
            "system.notification": self._notified,
        }

    def row(self, row: dict[str, Any]) -> None:
        if handler := self.handlers.get(word(row, "type")):
            self.transcript.at(row.get("timestamp"))
            self.transcript.agent = word(row, "agentId") or word(row, "data", "parentToolCallId") or None
            handler(object_at(row, "data"))

    def _started(self, data: dict[str, Any]) -> None:
        self.transcript.cwd = word(data, "context", "cwd") or None

    def _spend(self, usage: Any) -> None:
        """Its `cost` counts requests, not money."""
        self.transcript.spend({"input_tokens": dig(usage, "inputTokens"), "output_tokens": dig(usage, "outputTokens")})

    def _hook_ended(self, data: dict[str, Any]) -> None:
        if word(data, "output", "decision") == "block":
            self.hook_feedback = word(data, "output", "reason").strip()

    def _user(self, data: dict[str, Any]) -> None:
        """The reason of a refused stop comes back as a prompt, and so do skills and autopilot's nudges."""
        text, source = text_at(data, "content"), word(data, "source")
        feedback, self.hook_feedback = self.hook_feedback, ""
        if (feedback and feedback in text) or data.get("isAutopilotContinuation") or source == "system":
            self.transcript.accept_answer()
        elif not (self.transcript.agent or source.startswith("skill")):
            self.transcript.user(text, trusted=source in ("", "user"))

    def _assistant(self, data: dict[str, Any]) -> None:
        self.transcript.say(text_at(data, "content"))
        for request in objects_at(data, "toolRequests"):
            self._call(request, "name")

    def _call(self, data: dict[str, Any], name_key: str) -> None:
        """A call is written twice: as the model's request, and when it starts."""
        tool, id = text_at(data, name_key), data.get("toolCallId")
        if self.transcript.awaits(id):
            return
        if tool == "task_complete":
            self.transcript.call(id, "finish", {"message": word(data, "arguments", "summary")})
        else:
            self.transcript.call(id, tool, data.get("arguments"))

    def _result(self, data: dict[str, Any]) -> None:
        id = data.get("toolCallId")
        if not self.transcript.awaits(id):  # the user's own shell command
            return
        call, output = self.transcript.awaited(id), _output(data)
        if call is None or output.status != "ok" or call.tool not in (*_SHELLS, *_POLLS, *_STOPS):
            self.transcript.result(id, output)
        elif call.tool in _SHELLS:
            self.transcript.result(id, _shell_output(output))
        else:
            self.transcript.result(id, output)
            job = word(call.arguments, "shellId") or word(call.arguments, "sessionId")
            if call.tool in _STOPS:
                self.transcript.job_ended(job, Output(output.text, status="error", unseen=True))
            elif (polled := _shell_output(output)).exit_code is not None:  # each poll gives all the output so far
                self.transcript.job_ended(job, polled)

    def _notified(self, data: dict[str, Any]) -> None:
        self.transcript.accept_answer()
        if word(data, "kind", "type") == "shell_completed":
            output = Output(word(data, "content"), integer(dig(data, "kind", "exitCode")), unseen=True)
            self.transcript.job_ended(word(data, "kind", "shellId"), output)


def _output(data: dict[str, Any]) -> Output:
    if data.get("success") is False:
        refused = word(data, "error", "code") in ("denied", "rejected")
        return Output(word(data, "error", "message"), status="blocked" if refused else "error")
    unseen = dig(data, "result", "content") is None or bool(dig(data, "result", "binaryResultsForLlm"))
    return Output(_HOOK_CONTEXT.split(word(data, "result", "content"))[0], status="ok", unseen=unseen)


def _shell_output(output: Output) -> Output:
    """A command that fails is still a success to Copilot."""
    text, _, last_line = output.text.rstrip().rpartition("\n")
    if exited := _EXITED.fullmatch(last_line):
        return Output(text, int(exited[1]))
    if running := _RUNNING.fullmatch(last_line):
        return Output(text, status="running", job=running[1])
    return output._replace(status=None)
