"""Reading one file, whose format is told by its content."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..._model._errors import InputError
from ..._model._text import quoted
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
    gemini,
    mini_swe_agent,
    opencode,
    openhands,
    otel,
    swe_agent,
    unread,
)
from ._model import Log, NotALogError, Source
from ._opencode_database import is_database, read_session, sessions_in
from ._source import parse_source
from ._text_files import naming, read_file

# The first to claim a source reads it, so the most particular come first.
_FORMATS: list[tuple[Callable[[Source], bool], Callable[[Source], Log]]] = [
    (atif.claims, atif.read),
    (codex.claims, codex.read),
    (copilot.claims, copilot.read),
    (gemini.claims, gemini.read),
    (opencode.claims, opencode.read),
    (swe_agent.claims, swe_agent.read),
    (event_log.claims, event_log.read),
    (claude_code.claims, claude_code.read),
    (openhands.claims, openhands.read),
    (mini_swe_agent.claims, mini_swe_agent.read),
    (chat.claims, chat.read),
]
_NAMES = (
    "event log, ATIF, OpenAI chat, OpenTelemetry, SWE-agent, mini-swe-agent, Claude Code, Codex, Copilot CLI, "
    "Gemini CLI, OpenCode, Aider, OpenHands"
)
_Runs = dict[str, Callable[[], Log]]


def read_log(path: str | os.PathLike[str]) -> Log:
    """Read the run at `path`; "-" is standard input. Errors and warnings are one line, starting with the path."""
    (name, read), *others = runs_in(os.fspath(path)).items()
    if others:
        raise InputError(f"{os.fspath(path)}: holds {len(others) + 1} runs; name one, as in {name}")
    return read()


def runs_in(path: str) -> _Runs:
    """A way to read each run in a file, by its name: the path, or PATH#ID for one of several."""
    file, _, wanted = path.rpartition("#")
    if os.path.lexists(path) or not os.path.isfile(file):
        file, wanted = path, ""
    warnings: list[str] = []
    with naming(file):
        runs = _runs(file, warnings)
        if not runs or (wanted and wanted not in runs):
            raise NotALogError(f"holds no run named {quoted(wanted, 80)}" if wanted else "the file holds no events")
    named = {f"{file}#{id}": read for id, read in runs.items()}
    if wanted or len(runs) == 1:
        named = {path: runs[wanted or next(iter(runs))]}
    return {name: partial(_checked, name, read, warnings) for name, read in named.items()}


def _checked(name: str, read: Callable[[], Log], warnings: list[str]) -> Log:
    with naming(name):
        log = read()
        if not log.count:
            raise NotALogError(f"this {log.format} file holds no events")
    return replace(log, warnings=[f"{name}: {warning}" for warning in warnings + log.warnings])


def _runs(path: str, warnings: list[str]) -> _Runs:
    if os.path.isdir(path):
        return {"": partial(_convert, read_folder(path, warnings))}
    if is_database(path):
        return {id: partial(_session, path, id) for id in sessions_in(path)}
    text = read_file(path, warnings)
    if aider.claims_text(text):
        return {"": partial(aider.read_text, text)}
    source = parse_source(text, warnings)
    if otel.claims(source):
        return {id: partial(_trace, read, source) for id, read in otel.conversations_in(source).items()}
    return {"": partial(_convert, with_continuations(source, path, warnings) if atif.claims(source) else source)}


def _session(path: str, id: str) -> Log:
    return _convert(read_session(path, id))


def _trace(read: Callable[[], Log], source: Source) -> Log:
    return _despite_faults(read(), source)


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
