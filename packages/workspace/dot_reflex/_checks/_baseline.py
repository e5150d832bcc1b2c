"""What a check did before the agent began, found by running it on a copy of the starting checkpoint.

An old failure is excused only on evidence. Whenever the copy may not be a fair stand-in, the failure stands.
"""

import os
import re
from typing import NamedTuple

from .._model._errors import WorkspaceError
from .._model._text import plain
from .._reports._runner_output import compiler_errors, cut_short
from .._workspace._copies import furnish, new_copy, survey
from .._workspace._ignored import is_output
from .._workspace._model import listed, within
from .._workspace._shelf import digest, is_cache, is_dependency, remove_tree
from ._attempt import Attempt
from ._memory import Memory
from ._redirect import attempt_in_copy, files_naming, point_links_inside

# Failures that come from the surroundings, in lower case.
_NEEDS = (
    "no such file",
    "filenotfound",
    "enoent",
    "no module named",
    "packagenotfound",
    "cannot find module",
    "cannot find package",
    "command not found",
    ": not found",
    "not a git repository",
    "permission denied",
    "connection refused",
    "econnrefused",
    "address already in use",
)
_CANNOT_START = (126, 127)  # the shell's exit codes
_WORTH_REMEMBERING = 60  # seconds; a baseline that had less, as before a push, is tried again
_VARYING = re.compile(
    r"0x[0-9a-f]+|\b\d[\d.]{0,12} ?(?:[mµn]?s|secs?|seconds)\b|\d\d:\d\d:\d\d[.,\d]{0,10}|(?<=\w):\d+(?::\d+)?\b"
    r"|\bline \d+|\(\d+,\d+\)|/tmp/\S+|^ *\d+ +\|",
    re.MULTILINE,
)


class Baseline(NamedTuple):
    untrusted: str = ""  # why there is none
    status: str = ""
    exit_code: int | None = None
    ran: int = 0
    failed: int = 0
    failures: tuple[str, ...] = ()
    errors: int = 0
    needs: tuple[str, ...] = ()
    signature: str = ""

    def distrust(self, now: Attempt) -> str:
        lacking = set(self.needs) - set(needs_something(now.output))
        return self.untrusted or ("the copy of the start lacked something that the check needs" if lacking else "")

    def doubt(self, now: Attempt) -> str:
        """Why failures that may be old ones count."""
        if now.exit_code in _CANNOT_START:
            return "Its command could not be started. If that is not your doing, say that it is misspelt or missing."
        if why := self.distrust(now):
            return f"It is not known whether this failed before the run began: {why}."
        if self.status == "failed" and cut_short(now.output):
            return "The run stopped early, so later tests may fail too."
        if self.status == "failed" and 0 < now.report.passed + now.report.failed < self.ran:
            return f"Fewer tests ran than the {self.ran} before the run began."
        return ""


def needs_something(output: str) -> tuple[str, ...]:
    lowered = output.lower()
    return tuple(words for words in _NEEDS if words in lowered)


def compare(start: Baseline, now: Attempt, folder: str) -> tuple[bool, tuple[str, ...]]:
    """Whether a failed attempt shows nothing new, and the names of the failures that are not known to be old."""
    report = now.report
    if start.distrust(now) or start.status != "failed":
        return False, report.failures
    old = set(start.failures)
    new = tuple(name for name in report.failures if name not in old)
    if new or now.exit_code != start.exit_code or now.exit_code in _CANNOT_START or cut_short(now.output):
        return False, new
    if not report.failures:
        return bool(now.output.strip()) and _signature(now.output, folder) == start.signature, ()
    no_worse = report.failed <= start.failed and compiler_errors(now.output) <= start.errors
    return no_worse and report.passed + report.failed >= start.ran, ()


def _signature(output: str, folder: str) -> str:
    lines = _VARYING.sub("", plain(output).replace(folder, "")).splitlines()
    return digest("\n".join(sorted(" ".join(line.split()) for line in lines)))


def _of(made: Attempt, folder: str) -> Baseline:
    if made.status == "timeout":
        return Baseline("the check timed out on the copy of the start", "timeout")
    report, output = made.report, made.output
    failed = made.status == "failed"
    return Baseline(
        status=made.status,
        exit_code=made.exit_code,
        ran=report.passed + report.failed,
        failed=report.failed,
        failures=report.failures,
        errors=compiler_errors(output),
        needs=needs_something(output) if failed else (),
        signature=_signature(output, folder),
    )


def baseline(command: str, failed: Attempt, seconds: float, memory: Memory) -> Baseline:
    if known := memory.notes.get("baselines", {}).get(digest(command)):
        return Baseline(*known)
    try:
        found = _take(command, failed, seconds, memory)
    except (WorkspaceError, OSError) as error:
        return Baseline(str(error))
    if found.status != "timeout" or seconds >= _WORTH_REMEMBERING:
        memory.note("baselines", command, found)
    return found


def _take(command: str, failed: Attempt, seconds: float, memory: Memory) -> Baseline:
    root = memory.root
    if not within(memory.cwd, memory.folder):
        return Baseline("the check runs outside the workspace")
    with memory.workspace.session() as work:
        if work.state.late:
            return Baseline("the first checkpoint was taken after the work began")
        shelf, began = work.shelf, work.state.started
        start = work.saved(work.state.start).snapshot
        then = shelf.notes(start).unseen()
        assert work.place.last
        changed = shelf.changes(start, work.place.last)
        now = shelf.notes(work.look(work.state.home)).unseen()

    # No checkpoint holds ignored files, so today's must stand in for those at the start.
    unseen = survey(root, then | now)
    by_products = {*memory.notes.get("made", ()), *filter(is_output, then | now)}
    untouched = {entry for entry, found in unseen.items() if found.changed < began}
    gone = {entry for entry in then if not os.path.lexists(os.path.join(root, entry)) and not is_cache(entry)}
    touched = ((then & unseen.keys()) - untouched | gone) - by_products
    # The check has only just run, so what it wrote itself is not yet among the known by-products.
    touched -= {entry for entry in unseen if memory.unseen.get(entry) != unseen[entry] and _quiet(memory, entry, began)}
    if touched:
        return Baseline(f"{listed(entry.rstrip('/') for entry in touched)} changed, which no checkpoint holds")
    installed = {entry for entry in unseen if is_dependency(root, entry)}
    if not changed and memory.folder == root and memory.unseen.keys() <= then | by_products:
        return _of(failed, root)

    folder = new_copy(shelf, start)
    try:
        copied = {entry: unseen[entry] for entry in (untouched & then) | installed}
        missing = furnish(root, folder, copied, memory.workspace.limits.megabytes)
        if missing := [entry.rstrip("/") for entry in missing if not is_output(entry)]:
            return Baseline(f"{listed(missing)} could not be copied")
        files = shelf.entries(start)
        point_links_inside((path for path, entry in files.items() if entry.kind == "link"), root, folder)
        if naming := files_naming(root, folder, [*files, *copied], command):
            return Baseline(f"{listed(naming)} names the workspace by its full path")
        installable = any(os.path.basename(path) in ("pyproject.toml", "setup.py") for path in files)
        python = installable and any(path.endswith(".py") for path in changed)
        cwd = folder + memory.cwd[len(memory.folder) :]
        made, strayed = attempt_in_copy(command, cwd, seconds, root, folder, python=python)
        return Baseline(strayed) if strayed and made.status == "failed" else _of(made, folder)
    finally:
        remove_tree(os.path.dirname(folder))


def _quiet(memory: Memory, entry: str, began: float) -> bool:
    """Whether an entry had not changed during the run until this check."""
    return entry not in memory.unseen or memory.unseen[entry].changed < began
