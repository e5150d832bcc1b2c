"""`dot-reflex install` and `uninstall`: our hooks in a coding CLI's settings."""

from contextlib import suppress
from difflib import unified_diff
from pathlib import Path
from typing import Annotated

import typer

from ..._hooks._installing._json_files import Change
from ..._hooks._installing._own_settings import settings_removal
from ..._hooks._installing._programs import installing, program_meant, uninstalling
from ..._hooks._resident._starting import dismiss_all
from ..._host._settings import trust_file
from ..._host._settings._last_good import keep_as_good
from ..._model._errors import InputError
from ...adapters._hook_protocol.model import PROGRAMS
from .._offers import offer
from .._stored import visible

Name = Annotated[str, typer.Argument(metavar="NAME", help=" | ".join(PROGRAMS))]
User = Annotated[bool, typer.Option("--user", help="For all your projects, and not only this folder.")]
Local = Annotated[bool, typer.Option("--local", help="For this project, in a file that git does not commit.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]

_NEXT = {
    "codex": "Codex skips hooks until you trust them: start `codex`, trust the project, and approve them in /hooks.",
    "copilot": "Copilot runs a project's hooks once you trust the folder.",
    "gemini": "Gemini CLI runs a project's hooks once you trust the folder.",
    "openhands": "The hook's command must exist where the agent server runs, which may be a container.",
    "cursor": "Cursor runs a project's hooks once you trust the workspace.",
    "openclaw": "Restart OpenClaw's gateway to load the plugin.",
}


def install(
    name: Name,
    user: User = False,
    dry_run: DryRun = False,
    observe: Annotated[bool, typer.Option("--observe", help="Record verdicts, and change nothing.")] = False,
    check: Annotated[
        list[str] | None, typer.Option(metavar="COMMAND", help='A check to run on "done". May be repeated.')
    ] = None,
    strict: Annotated[
        bool | None, typer.Option("--strict/--no-strict", help="Block every call while the hook cannot run.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Try the checks that are found, and keep those that work.")
    ] = False,
    rollback: Annotated[
        bool | None, typer.Option("--rollback/--no-rollback", help="Let hooks roll back while nobody is prompted.")
    ] = None,
    local: Local = False,
) -> None:
    """Supervise a coding CLI. Its other settings stay as they are."""
    name, project = program_meant(name), Path.cwd()
    if observe:
        if strict:
            raise InputError("--strict blocks calls and --observe changes nothing, so they do not go together")
        strict = False
    changes = installing(name, None if user else project, local=local, observe=observe, strict=strict)
    _carry_out(changes, dry_run, f"dot-reflex is already installed for {name}.")
    if changes and not dry_run:
        print(f"New sessions of {name} are {'observed' if observe else 'supervised'}. {_NEXT.get(name, '')}".rstrip())
    saves = name != "openclaw" and not observe  # OpenClaw's hooks belong to no project
    if settings := offer(project, check or [], rollback, yes=yes, dry_run=dry_run, here=not user, saves=saves):
        _carry_out([change for change in settings if change.new != change.old], dry_run, "The settings are in place.")
        if not dry_run:
            trust_file(settings[0].path)
            keep_as_good(str(settings[0].path))


def uninstall(name: Name, user: User = False, dry_run: DryRun = False, local: Local = False) -> None:
    """Take our hooks out of a coding CLI's settings. Receipts and your own settings stay."""
    changes, where = uninstalling(program_meant(name), None if user else Path.cwd(), local=local)
    _carry_out(changes, dry_run, f"dot-reflex is not installed in {where}.")
    for change in changes if not dry_run else ():
        with suppress(OSError):  # it holds other files
            change.path.parent.rmdir()
    if changes and not dry_run:
        dismiss_all()
    if changes and not (user or dry_run or _has_hooks(Path.cwd())):
        for change in settings_removal(Path.cwd()):
            _carry_out([change], dry_run, "")


def _has_hooks(project: Path) -> bool:
    try:
        return any(uninstalling(name, project, local=False)[0] for name in PROGRAMS if name != "openclaw")
    except InputError:  # a file that cannot be read may hold some
        return True


def _carry_out(changes: list[Change], dry_run: bool, if_none: str) -> None:
    if not changes:
        print(visible(if_none))
    for change in changes:
        if dry_run:
            print(visible(f"Would {'remove' if change.new is None else 'write'} {change.path}"))
            lines = unified_diff((change.old or "").splitlines(), (change.new or "").splitlines(), n=0, lineterm="")
            print(*(visible(line.expandtabs(2)) for line in list(lines)[2:]), sep="\n")
        else:
            change.apply()
            print(visible(f"{'Removed' if change.new is None else 'Wrote'} {change.path}"))
