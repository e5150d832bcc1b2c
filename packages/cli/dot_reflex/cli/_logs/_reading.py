"""Reading one file, whose format is told by its content."""

import os
from collections.abc import Callable
from dataclasses import replace

from ..._model._errors import InputError
from ._continuations import with_continuations
from ._event_folders import read_folder
from ._formats import (
    aider,
    atif,
    chat,
    claude_code,
    codex,
    copilot,
    event_log,
    mini_swe_agent,
    openhands,
    swe_agent,
    unread,
)
from ._model import Log, NotALogError, Source
from ._source import parse_source
from ._text_files import naming, read_file

# The first to claim a source reads it, so the most particular come first.
_FORMATS: list[tuple[Callable[[Source], bool], Callable[[Source], Log]]] = [
    (atif.claims, atif.read),
    (codex.claims, codex.read),
    (copilot.claims, copilot.read),
    (swe_agent.claims, swe_agent.read),
    (event_log.claims, event_log.read),
    (claude_code.claims, claude_code.read),
    (openhands.claims, openhands.read),
    (mini_swe_agent.claims, mini_swe_agent.read),
    (chat.claims, chat.read),
]
_NAMES = "event log, ATIF, OpenAI chat, SWE-agent, mini-swe-agent, Claude Code, Codex, Copilot CLI, Aider, OpenHands"


def read_log(path: str | os.PathLike[str]) -> Log:
    """Read the run at `path`; "-" is standard input. Errors and warnings are one line, starting with the path."""
    name, warnings = os.fspath(path), list[str]()
    with naming(name):
        log = _read(name, warnings)
        if not log.count:
            raise NotALogError(f"this {log.format} file holds no events")
    return replace(log, warnings=[f"{name}: {warning}" for warning in warnings + log.warnings])


def _read(path: str, warnings: list[str]) -> Log:
    if os.path.isdir(path):
        return _convert(read_folder(path, warnings))
    text = read_file(path, warnings)
    if aider.claims_text(text):
        return aider.read_text(text)
    source = parse_source(text, warnings)
    return _convert(with_continuations(source, path, warnings) if atif.claims(source) else source)


def _convert(source: Source) -> Log:
    if name := unread.name_of(source):
        raise InputError(f"this is {name}. That format is not read; these are: {_NAMES}")
    for claims, read in _FORMATS:
        if source.rows and claims(source):
            return _despite_faults(read(source), source)
    if source.faults:
        raise InputError(source.faults[0])
    if not source.rows:
        raise NotALogError("the file holds no events")
    raise NotALogError(f"{source.rows[0].place}: not a known log format ({_NAMES})")


def _despite_faults(log: Log, source: Source) -> Log:
    """A crash or a second writer can spoil one line of a transcript. A document is written whole, and must be sound."""
    faults = source.faults + log.faults
    if not faults:
        return log
    lines = len(source.rows) + len(source.faults)
    if not source.is_json_lines or len(faults) > lines / 2:
        raise InputError(faults[0])
    return replace(
        log,
        warnings=[f"{len(faults)} of {lines} lines could not be read, and were skipped ({faults[0]})", *log.warnings],
    )
