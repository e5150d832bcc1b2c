"""Taking a harness's wrapper off a tool's output, and keeping the facts that it states."""

import re
from typing import Any, NamedTuple

from ..._model._events import ToolResult
from ..._model._vocabulary import Status
from ._fields import dig, embedded_json, integer, is_unseen, visible_text, word


class Output(NamedTuple):
    text: str
    exit_code: int | None = None
    status: Status | None = None
    cwd: str | None = None
    unseen: bool = False  # the log does not hold what the agent was shown
    job: str = ""  # the harness's name for a command that goes on in the background


_GAP = "\n[...]\n"
_RETURN_CODE = re.compile(
    r"(?:Observation: )?(?:<exception>(.{0,9999}?)</exception>\s*)?<returncode>(-?\d{1,9})<", re.S
)
_EXIT_LINE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})(?:\n|\Z)")
_CODEX_HEADER = re.compile(r"((?:[A-Z][^\n]{1,120}\n){1,7}?)Output:(?:\n|\Z)")
_CODEX_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.M)
_CODEX_SESSION = re.compile(r"^Process running with session ID (\w+)$", re.M)
_NOTE = re.compile(r"\[(?:The command|Command finished|Current working directory|Python interpreter)[^\n]*\]")
_NOTE_CODE = re.compile(r"exit code (-?\d{1,9})")


def as_output(result: ToolResult, job: str = "") -> Output:
    """A result as a program's hook adapter has read it."""
    return Output(result.output, result.exit_code, result.status, result.cwd, bool(result.unseen), job)


def content_output(content: Any) -> Output:
    """The output in a string or in a list of content parts."""
    output = unwrap(visible_text(content))
    return output._replace(unseen=is_unseen(content))


def unwrap(text: str) -> Output:
    for reader in (_tagged, _killed, _json_object, _headed, _exit_line, _trailing_notes):
        if output := reader(text):
            return output
    return Output(text)


def between(text: str, tag: str) -> str | None:
    """The widest span inside a tag, since the output may itself hold the tag."""
    start, end = text.find(f"<{tag}>"), text.rfind(f"</{tag}>")
    return text[start + len(tag) + 2 : end].removeprefix("\n") if 0 <= start < end else None


def exited(text: str, code: int | None, exception: str = "") -> Output:
    """A command's end as mini-swe-agent reports it: with an exception, the code is a stand-in."""
    if not exception:
        return Output(text, code)
    return Output(f"{text}\n{exception}".lstrip("\n"), status="timeout" if "timed out" in exception else "error")


def _tag_body(text: str) -> str:
    whole, head = text.find("<output>"), text.find("<output_head>")
    if head >= 0 and not 0 <= whole < head:
        return (between(text, "output_head") or "") + _GAP + (between(text, "output_tail") or "")
    return between(text, "output") or ""


def _tagged(text: str) -> Output | None:
    """mini-swe-agent's tags."""
    match = _RETURN_CODE.match(text)
    return exited(_tag_body(text[match.end() :]), int(match[2]), match[1] or "") if match else None


def _killed(text: str) -> Output | None:
    """mini-swe-agent's notice of a timeout."""
    if not text.startswith("The last command <command>"):
        return None
    _, found, rest = text.partition("</command> timed out")
    return Output(_tag_body(rest).removesuffix("\n"), status="timeout") if found else None


def _json_object(text: str) -> Output | None:
    """The JSON of mini-swe-agent 2, and of early Codex."""
    data = embedded_json(text) if '"returncode"' in text[:40] or '"exit_code"' in text[-120:] else None
    code = integer(dig(data, "returncode") if dig(data, "metadata") is None else dig(data, "metadata", "exit_code"))
    if data is None or code is None or not ("output" in data or "output_head" in data):
        return None
    body = word(data, "output") if "output" in data else word(data, "output_head") + _GAP + word(data, "output_tail")
    return exited(body, code, word(data, "exception_info"))


def _headed(text: str) -> Output | None:
    """Codex's header lines."""
    match = _CODEX_HEADER.match(text)
    if not match or "Wall time" not in match[1]:
        return None
    if session := _CODEX_SESSION.search(match[1]):
        return Output(text[match.end() :], status="running", job=session[1])
    code = _CODEX_CODE.search(match[1])
    return Output(text[match.end() :], int(code[1]) if code else None)


def _exit_line(text: str) -> Output | None:
    """Claude Code's first line for a command that failed."""
    match = _EXIT_LINE.match(text)
    return Output(text[match.end() :], int(match[1])) if match else None


def _trailing_notes(text: str) -> Output | None:
    """The bracketed lines that OpenHands appends."""
    lines, notes = text.rstrip().rsplit("\n", 5), []
    while lines and _NOTE.fullmatch(lines[-1]):
        notes.append(lines.pop())
    if not notes:
        return None
    return with_notes(Output("\n".join(lines)), notes)


def with_notes(output: Output, notes: list[str]) -> Output:
    """OpenHands gives -1 for a command that has not ended, whether it is quiet or past its time."""
    for note in notes:
        if note.startswith("[Current working directory: "):
            output = output._replace(cwd=note.partition(": ")[2].removesuffix("]"))
        elif "timed out" in note:
            output = output._replace(status="timeout")
        elif "no new output" in note:
            output = output._replace(status="running")
        elif code := _NOTE_CODE.search(note):
            output = output._replace(exit_code=int(code[1]))
    if output.exit_code == -1:
        return output._replace(exit_code=None, status=output.status or "running")
    return output
