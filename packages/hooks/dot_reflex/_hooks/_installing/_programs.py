"""The changes that put our hooks into a program, or take them out, whichever way it keeps them."""

from pathlib import Path
from typing import Protocol

from ..._model._errors import InputError
from ..._model._text import quoted
from ...adapters._hook_protocol.model import PROGRAMS
from . import _openclaw, _opencode
from ._command import hook_words
from ._hook_files import HOOK_FILES
from ._json_files import Change
from ._uncommitted import exclude, include_again

_OTHER_NAMES = {
    "copilot-cli": "copilot",
    "gemini-cli": "gemini",
    "openhands-ai": "openhands",
    "openhands-app": "openhands",
}


class _OneFile(Protocol):
    def path(self, project: Path | None, /, *, local: bool = False) -> Path: ...

    def install(self, path: Path, words: list[str], /, *, strict: bool | None = None) -> list[Change]: ...

    def uninstall(self, path: Path, /) -> list[Change]: ...


_FILES: dict[str, _OneFile] = {**HOOK_FILES, "opencode": _opencode}


def program_meant(given: str) -> str:
    name = given.lower().replace("_", "-")
    if name == "aider":
        raise InputError(
            "Aider has no hooks. Install dot-reflex in its environment, and run: python -m dot_reflex.adapters.aider"
        )
    if name not in (*PROGRAMS, *_OTHER_NAMES):
        raise InputError(f"{quoted(given, 60)} is not one of {', '.join(PROGRAMS)}")
    return _OTHER_NAMES.get(name, name)


def installing(name: str, project: Path | None, *, local: bool, observe: bool, strict: bool | None) -> list[Change]:
    """In a project, or with None for the user. OpenClaw has only the user's settings, which are never committed."""
    _check_scope(project, local)
    words = hook_words(name, observe=observe)
    if name == "openclaw":
        return _openclaw.install(words, strict=strict)
    path = _FILES[name].path(project, local=local)
    hiding = exclude(project, path) if project and local else []
    return [*hiding, *_FILES[name].install(path, words, strict=strict)]


def uninstalling(name: str, project: Path | None, *, local: bool) -> tuple[list[Change], Path]:
    """Also gives where they were looked for. Without `local`, both of a project's files lose them."""
    _check_scope(project, local)
    if name == "openclaw":
        return _openclaw.uninstall(), _openclaw.config_path()
    file = _FILES[name]
    where, personal = file.path(project, local=local), file.path(project, local=True)
    changes = [change for path in dict.fromkeys((where, personal)) for change in file.uninstall(path)]
    if project and any(change.path == personal and change.new is None for change in changes):
        changes += include_again(project, personal)
    return changes, where


def _check_scope(project: Path | None, local: bool) -> None:
    if local and project is None:
        raise InputError("--local is for this project and --user for all of yours, so they do not go together")
