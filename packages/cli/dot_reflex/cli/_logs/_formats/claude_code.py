"""Claude Code's session transcripts."""

import re
from typing import Any

from ...._model._events import ToolCall
from .._fields import dig, is_unseen, object_at, text_at, visible_text, word
from .._model import Log, Source
from .._outputs import Output, between
from .._transcript import Transcript
from .chat import blocks, tool_output

_SHELLS = ("Bash", "PowerShell")
_POLLS = ("TaskOutput", "BashOutput", "AgentOutputTool")
_STOPS = ("TaskStop", "KillShell", "KillBash")
_JOB_ARGUMENTS = ("task_id", "bash_id", "shell_id", "agentId")
_ENDINGS = ("completed", "failed", "killed", "stopped")
_REFUSAL = re.compile(
    r"""(?:<tool_use_error>|Error:\ )?
    (?: (?:Hook\ )?PreToolUse:                                 # by a hook
      | The\ user\ doesn't\ want\ to | User\ rejected          # by the user
      | Permission\ (?:to\ use|for\ this) | Claude\ requested\ permissions  # by a rule, or with nobody to ask
    )""",
    re.X,
)
_JOB_STARTED = re.compile(r"Command [^\n]{0,120}?background[^\n]{0,60}? ID: ([\w-]+)")
_AGENT_STARTED = re.compile(r"Async agent launched[^\n]*\s+agentId: ([\w-]+)")
_EXIT_CODE = re.compile(r"(?:exit code:? |<exit_code>)(-?\d{1,9})")
_INTERRUPTED = "[Request interrupted by user"

# What the program adds to a prompt, and what it writes in a prompt's place.
_ADDED_CONTEXT = re.compile(r"<(system-reminder|ide_\w+|[\w-]+-hook)>.*?(?:</\1>|\Z)", re.S)
_NOT_A_PROMPT = ("<local-command-", "<bash-", "<user-memory-input>", "Caveat: The messages below")
_HOOK_FEEDBACK = re.compile(r"\w+ hook (?:feedback|blocking error)")
# Turns that another agent, a chat channel or a timer opened.
_MACHINE_TURNS = ("<teammate-message", "<cross-session-message", "<channel", "<scheduled-task", "<tick")
_UNATTENDED_ENTRYPOINTS = ("claude-code-github-action", "mcp")


def claims(source: Source) -> bool:
    typed = (row.data for row in source.rows if "type" in row.data and "role" not in row.data)
    return any(_is_conversation(row) or "sessionId" in row or "leafUuid" in row for row in typed)


def read(source: Source) -> Log:
    # A sub-agent's own file holds nothing but side-chain rows.
    has_main = any(_is_conversation(row.data) and not row.data.get("isSidechain") for row in source.rows)
    reader = _Reader(has_main)
    reader.transcript.read(source.rows, reader.row)
    return reader.transcript.log("Claude Code")


def _is_conversation(row: dict[str, Any]) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def _is_a_person_s(row: dict[str, Any], text: str) -> bool:
    origin = word(row, "origin", "kind") or word(row, "attachment", "origin", "kind")
    return not (
        row.get("isSidechain")
        or origin not in ("", "human", "user")
        or row.get("promptSource") == "system"
        or row.get("entrypoint") in _UNATTENDED_ENTRYPOINTS
        or text.startswith(_MACHINE_TURNS)
    )


class _Reader:
    def __init__(self, has_main: bool) -> None:
        self.transcript = Transcript()
        self.has_main = has_main
        self.seen: set[str] = set()

    def row(self, row: dict[str, Any]) -> None:
        row, self.transcript.agent = self._with_author(row)
        if uuid := word(row, "uuid"):
            if uuid in self.seen:  # a resumed session writes earlier rows again
                return
            self.seen.add(uuid)
        self.transcript.at(row.get("timestamp"))
        if row.get("subtype") == "compact_boundary" or row.get("isCompactSummary"):
            if not self.transcript.agent:
                self.transcript.restored()
        elif row.get("subtype") == "turn_duration":
            self.transcript.accept_answer()
        elif row.get("type") == "assistant":
            self._assistant(row, object_at(row, "message"))
        elif row.get("type") == "user":
            self.transcript.cwd = self.transcript.cwd or word(row, "cwd") or None
            self._user(row, object_at(row, "message").get("content"))
        elif word(row, "attachment", "type") == "queued_command":  # it came while the agent was at work
            self._user(row, row["attachment"].get("prompt"))

    def _with_author(self, row: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
        """A sub-agent's rows stand among the session's own, marked as a side chain or wrapped as progress."""
        if word(row, "data", "type") == "agent_progress":
            return object_at(row["data"], "message"), word(row, "data", "agentId") or "sub-agent"
        if parent := word(row, "parent_tool_use_id"):  # as `--output-format stream-json` prints them
            return row, parent
        if self.has_main and row.get("isSidechain"):
            return row, word(row, "agentId") or "sub-agent"
        return row, None

    def _assistant(self, row: dict[str, Any], message: dict[str, Any]) -> None:
        content = message.get("content")
        if row.get("isApiErrorMessage"):
            self.transcript.model_error(visible_text(content))
        elif message.get("model") != "<synthetic>":
            # Each block of a reply has its own row, and each row repeats the reply's usage.
            self.transcript.spend(message.get("usage"), total_of=word(message, "id"))
            self.transcript.say(visible_text(content))
            for block in blocks(content, "tool_use"):
                self.transcript.call(block.get("id"), text_at(block, "name"), block.get("input"))

    def _user(self, row: dict[str, Any], content: Any) -> None:
        results = blocks(content, "tool_result")
        for block in results:
            self._result(row, block)
        written = visible_text(content) or ("[image]" if row.get("imagePasteIds") else "")
        text = _ADDED_CONTEXT.sub("", written).strip()
        if text.startswith(_INTERRUPTED):
            self.transcript.retract_answer()
        elif text.startswith("<task-notification>"):
            self._notified(text)
        elif results:  # a note beside a result opens no turn, and hooks never see it
            self.transcript.harness(text)
        elif row.get("hookFeedback") or _HOOK_FEEDBACK.match(text):
            self.transcript.accept_answer()
        # A sub-agent's prompt is in the call that started it.
        elif text and not (self.transcript.agent or row.get("isMeta") or text.startswith(_NOT_A_PROMPT)):
            self.transcript.user(_typed(text), trusted=_is_a_person_s(row, text))

    def _result(self, row: dict[str, Any], block: dict[str, Any]) -> None:
        call = self.transcript.awaited(block.get("tool_use_id"))
        output = _output(row, block, is_shell=call is not None and call.tool in _SHELLS)
        self.transcript.result(block.get("tool_use_id"), output)
        if call and output.status == "ok":
            self._follow_job(call, output.text)

    def _follow_job(self, call: ToolCall, text: str) -> None:
        job = next((name for key in _JOB_ARGUMENTS if (name := word(call.arguments, key))), "")
        header = text.partition("<output>")[0]
        if call.tool in _STOPS:
            self.transcript.job_ended(job, Output(text, status="error", unseen=True))
        elif call.tool in _POLLS and (status := between(header, "status")) in _ENDINGS:
            printed = [between(text, tag) for tag in ("output", "stdout", "stderr")]
            self.transcript.job_ended(job, _ending(status, "".join(filter(None, printed)), header))

    def _notified(self, text: str) -> None:
        self.transcript.accept_answer()
        for notice in text.split("<task-notification>")[1:]:
            header = notice.partition("<result>")[0]
            status, summary = between(header, "status"), between(header, "summary") or ""
            if status not in _ENDINGS:  # a line from a job that is being watched
                continue
            # A command's output is in a file that the notice only names. A sub-agent's report is in the notice.
            report = between(notice, "result")
            output = _ending(status, report or summary, summary)._replace(unseen=not report)
            self.transcript.job_ended(between(header, "task-id") or between(header, "tool-use-id") or "", output)


def _typed(text: str) -> str:
    """A slash command is stored as tags, and what it expands to as a row of its own."""
    if not text.startswith("<command-"):
        return text
    return f"{between(text, 'command-name') or ''} {between(text, 'command-args') or ''}".strip()


def _ending(status: str | None, text: str, facts: str) -> Output:
    codes = _EXIT_CODE.findall(facts)
    exit_code = int(codes[-1]) if codes else None
    return Output(text, exit_code, "ok" if status == "completed" and not exit_code else "error")


def _output(row: dict[str, Any], block: dict[str, Any], *, is_shell: bool) -> Output:
    content, details = block.get("content"), row.get("toolUseResult")
    cwd = word(row, "cwd") or None if is_shell else None
    if block.get("is_error") is True:
        output = tool_output(content, failed=True)
        if output.exit_code is None and (_REFUSAL.match(output.text) or output.text.startswith(_INTERRUPTED)):
            return output._replace(status="blocked")
        timed_out = is_shell and "Command timed out" in output.text[:200]
        return output._replace(cwd=cwd, status="timeout" if timed_out else output.status)
    text = visible_text(content)
    unseen = is_unseen(content) or content == [] or dig(details, "isImage") is True
    output = Output(text, status="ok", cwd=cwd, unseen=unseen)
    if job := _started_job(text, details, is_shell=is_shell):
        return output._replace(status="running", job=job)
    if not is_shell:
        return output
    if dig(details, "interrupted"):
        return output._replace(status="error")
    # A search that matched nothing is no error, though its exit code was not 0.
    explained = dig(details, "exitMeaning") or dig(details, "returnCodeInterpretation")
    return output if explained else output._replace(status=None, exit_code=0)


def _started_job(text: str, details: Any, *, is_shell: bool) -> str:
    """A sub-agent's rows have no details, so the text is read too."""
    started = _JOB_STARTED.match(text) if is_shell else _AGENT_STARTED.match(text)
    return word(details, "backgroundTaskId") or (started[1] if started else "")
