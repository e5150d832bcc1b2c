"""What `install` offers beside the hooks: the project's own checks, checkpoints, and rollback while nobody is there."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .._checks._choosing import in_folder
from .._checks._trial import Trial, quickest_first, try_out
from .._hooks._installing._json_files import Change
from .._hooks._installing._own_settings import is_project, settings_change
from .._host._settings._files import find_file
from .._host._worktrees import checkout_of
from .._model._errors import ReflexError
from .._model._settings import Limits
from .._project_checks import Found, find_checks
from .._project_checks._model import LeftOut
from ._asking import agrees
from ._stored import visible

NONE_FOUND = "No checks were found. Name your own with `dot-reflex install NAME --check COMMAND`, or in reflex.toml."


def described(check: Found | LeftOut) -> str:
    place = "" if check.folder == "." else f" in {check.folder}"
    return visible(f"  `{check.command}`{place}, from {check.source}")


def offer(
    project: Path, named: list[str], rollback: bool | None, *, yes: bool, dry_run: bool, here: bool, saves: bool
) -> list[Change]:
    """The change to the project's settings. Unless the hooks are for `here` alone, only what was asked for.

    With `saves`, a git project gets checkpoints even if it has no checks.
    """
    if named or rollback is not None:
        wanted: dict[str, Any] = {"checks": named} if named else {}
        if here and not named:
            wanted = _chosen_checks(project, yes=yes, dry_run=dry_run)
        wanted |= {} if rollback is None else {"checkpoints": {"roll_back_unattended": rollback}}
        return settings_change(project, wanted)
    if not (here and is_project(project)):
        return []
    try:
        return _offered(project, yes=yes, dry_run=dry_run, saves=saves)
    except (ReflexError, OSError) as error:  # the hooks are in place all the same
        print(visible(f"dot-reflex: {error}"), file=sys.stderr)
        return []


def _offered(project: Path, *, yes: bool, dry_run: bool, saves: bool) -> list[Change]:
    values = found.values if (found := find_file(str(project))) else {}
    wanted = _chosen_checks(project, yes=yes, dry_run=dry_run)
    if not (wanted or (saves and checkout_of(str(project)))):
        return []
    checkpoints = values.get("checkpoints", {})
    if checkpoints.get("enabled", True) and "roll_back_unattended" not in checkpoints:
        if yes or dry_run or not sys.stdin.isatty():
            print("To have hooks roll back an agent's bad edits while nobody is prompted, add --rollback.")
        else:
            question = "While nobody is prompted, roll back an agent's edits when they break passing checks?"
            wanted["checkpoints"] = {"roll_back_unattended": agrees(question, default=False)}
    return settings_change(project, wanted)


def _chosen_checks(project: Path, *, yes: bool, dry_run: bool) -> dict[str, Any]:
    values = found.values if (found := find_file(str(project))) else {}
    if "checks" in values:
        return {}
    findings = find_checks(project)
    for fault in findings.faults:
        print(visible(f"dot-reflex: {fault}"), file=sys.stderr)
    checks = find_checks(project, prose=False).checks if yes else findings.checks
    if checks or not findings.checks:
        print("Checks found:" if checks else NONE_FOUND, *map(described, checks), sep="\n")
    taken = {check[:2] for check in checks}
    if unsure := [check for check in findings.checks if check.in_prose and check[:2] not in taken]:
        print("Not taken by --yes, since only prose names them (use --check):", *map(described, unsure), sep="\n")
    if not checks:
        return {}
    if not yes and (dry_run or not sys.stdin.isatty()):
        print('To run them before "done" is accepted, add --yes, or name your own with --check.')
        return {}
    settings_change(project, {"checks": [check.command for check in checks]})  # a refusal comes before anything runs
    if not (yes or agrees('Try each once now, and run those that work before "done" is accepted?', default=True)):
        return {}
    if not dry_run:
        seconds = values.get("limits", {}).get("check_seconds", Limits().check_seconds)
        checks = quickest_first(list(_reported(try_out(checks, str(project), seconds))))
    if not checks:
        print("None of them works here, so no check was set. Mend that and install again, or use --check.")
    return {"checks": [_setting(check) for check in checks]} if checks else {}


def _reported(trials: Iterable[Trial]) -> Iterator[Trial]:
    for trial in trials:
        command = in_folder(trial.check.command, trial.check.folder)
        print(visible(f"  {'kept    ' if trial.works else 'left out'}  `{command}`: {trial.note}"), flush=True)
        yield trial


def _setting(check: Found) -> str | dict[str, str]:
    return check.command if check.folder == "." else {"command": check.command, "folder": check.folder}
