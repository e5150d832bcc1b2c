"""Claude Code's background tasks. Their end shows in a notification, a tool's result, or the last line of their log."""

import os
import re
from dataclasses import replace

from ... import ToolCall, ToolResult
from .._hook_protocol.fields import exit_code_at, output_of, table_at, tables_at, text_at
from .._hook_protocol.files import tail_of
from .._hook_protocol.model import Job, Payload, Status

_NOTIFICATION = "<task-notification>"
# A task that was killed has no entry: what it would have shown stays unknown.
_ENDINGS: dict[str, Status] = {"completed": "ok", "failed": "error"}
_POLLS = ("TaskOutput", "BashOutput", "AgentOutput")


def started_in(call: ToolCall, response: Payload) -> Job | None:
    if name := text_at(response, "backgroundTaskId"):
        return Job(name, call, text_at(response, "backgroundOutputPath"))
    if response.get("status") == "async_launched":  # a sub-agent
        return Job(text_at(response, "agentId") or text_at(response, "taskId"), call)
    return None


def polled_in(call: ToolCall, response: Payload) -> list[Job]:
    task = table_at(response, "task") or response
    status = _ENDINGS.get(text_at(task, "status"))
    if call.tool not in _POLLS or status is None:
        return []
    name = text_at(task, "task_id") or text_at(task, "shellId") or text_at(call.arguments, "bash_id")
    output = output_of(task) if "stdout" in task else text_at(task, "output")
    return [Job(name, end=ToolResult("", output, exit_code_at(task, "exitCode"), status))]


def notified_in(prompt: str) -> list[Job]:
    parts = prompt.split(_NOTIFICATION)[1:] if prompt.lstrip().startswith(_NOTIFICATION) else []
    return [job for job in map(_notified, parts) if job]


def _notified(text: str) -> Job | None:
    def tagged(tag: str) -> str:
        return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()

    status = _ENDINGS.get(tagged("status"))
    if status is None:
        return None
    name, id, log, summary = map(tagged, ("task-id", "tool-use-id", "output-file", "summary"))
    if "<result>" in text:  # a sub-agent's report; its log is a transcript
        return Job(name, end=ToolResult(id, tagged("result"), status=status))
    log = log if os.path.basename(log) == f"{name}.output" else ""
    if logged := logged_end(id, log):
        return Job(name, end=replace(logged, status=status))
    codes = re.findall(r"exit code (-?\d{1,9})", summary)
    output = tail_of(log) if codes else ""
    code = int(codes[-1]) if codes else None
    return Job(name, end=ToolResult(id, output or summary, code, status, unseen=not output or None))


def listed_in(stop: Payload) -> list[Job]:
    jobs = []
    for task in tables_at(stop, "background_tasks"):
        name, command = text_at(task, "id"), text_at(task, "command")
        if status := _ENDINGS.get(text_at(task, "status")):
            jobs.append(Job(name, end=ToolResult("", status=status, unseen=True)))
        elif command and task.get("type", "shell") == "shell":
            jobs.append(Job(name, ToolCall(name, "Bash", {"command": command, "run_in_background": True})))
    return jobs


def logged_end(id: str, log: str) -> ToolResult | None:
    output, _, last = tail_of(log).rstrip("\n").rpartition("\n")
    code = re.fullmatch(r"\[exited with code (-?\d{1,9})\]", last)
    return ToolResult(id, output, int(code[1])) if code else None
