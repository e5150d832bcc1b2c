"""Sharing out what a code-mode script printed among its calls. The log holds nothing else of their results."""

import re
from typing import Any, NamedTuple

from .._fields import embedded_json, integer, visible_text, word
from .._outputs import Output

_HEADER = re.compile(r"Script (\w+)(?: with cell ID (\S+))?[^\n]*\n(?:Wall time[^\n]*\n)?(?:Output:\n?)?")
# A command's whole result, printed as JSON. Its facts come first, so they outlast a cut in the middle.
_RESULT_START = re.compile(
    r'(?:Warning: truncated[^{]{0,200})?\{\s*"(?:chunk_id|wall_time_seconds|exit_code|session_id)"'
)
_RESULT_FACT = re.compile(r'"(exit_code|session_id)":\s*(-?\d{1,9})')
# One fact in the script's own words, such as "exit:1" or "SESSION_ID=7".
_NOTE = re.compile(r"\W{0,9}(exit|session)[ _]?(?:code|id)?\W{1,3}?(-?\d{1,9}|undefined|null)\W{0,9}", re.I)


class Printed(NamedTuple):
    """One reply to a script. `state` is "completed", "failed", "terminated", or "running" in the cell named."""

    state: str
    cell: str
    parts: list[str]


def printed_in(content: Any) -> Printed:
    first, *rest = [visible_text([part]) for part in content] if isinstance(content, list) and content else [content]
    first = visible_text(first)
    header = _HEADER.match(first)
    if not header:  # it was refused or aborted
        return Printed("failed", "", [first, *rest])
    body = first[header.end() :]
    return Printed(header[1], header[2] or "", [body, *rest] if body else rest)


def shared_out(parts: list[str], calls: int) -> list[Output]:
    """One output for each call. Where the parts do not match the calls, the last gets them all, as unseen."""
    outputs: list[Output] = []
    for part in parts:
        if outputs and (note := _NOTE.fullmatch(part)):
            outputs[-1] = _with_fact(outputs[-1], note[1].lower(), note[2])
        else:
            outputs.append(_result(part))
    stated = [output for output in outputs if output.exit_code is not None or output.job]
    for candidates in (outputs, stated):
        if len(candidates) == calls > 1:
            return candidates
    text = "\n".join(output.text for output in outputs)
    if calls > 1:
        return [Output("", unseen=True) for _ in range(calls - 1)] + [Output(text, unseen=True)]
    telling = next((output for output in stated if output.exit_code), stated[-1] if stated else Output(""))
    return [telling._replace(text=text, unseen=not parts)]


def _result(part: str) -> Output:
    whole = embedded_json(part)
    if whole and isinstance(whole.get("output"), str) and whole.keys() & {"exit_code", "session_id"}:
        output = Output(word(whole, "output"))
        facts = [
            (name, str(whole[name])) for name in ("exit_code", "session_id") if integer(whole.get(name)) is not None
        ]
    elif _RESULT_START.match(part):
        head, _, escaped = part.partition('"output":')
        output = Output(escaped.strip(' "}').replace("\\n", "\n"), unseen=True)
        facts = _RESULT_FACT.findall(head)
    else:
        return Output(part)
    for name, number in facts:
        output = _with_fact(output, name, number)
    return output


def _with_fact(output: Output, name: str, number: str) -> Output:
    if not number.lstrip("-").isdecimal():
        return output
    if name.startswith("exit"):
        return output._replace(exit_code=int(number), status=None, job="")
    return output if output.exit_code is not None else output._replace(status="running", job=number)
