"""From all that a project's files name, each check once, from the source that is most sure of it."""

import re
from collections.abc import Iterator
from pathlib import Path

from ._conventions import by_convention
from ._github import in_github_actions
from ._gitlab import in_gitlab_ci
from ._instructions import in_instructions
from ._model import Candidate, Findings, Found, LeftOut
from ._offering import in_pre_commit, in_task_files
from ._project import Project
from ._tasks import upwards
from ._tracing import Run, Trace, kind_by_name, kind_of_program

_NEEDS_A_SECRET = "CI gives it a secret"
# A build that makes a release or the documentation, or runs for another machine.
_PACKAGES = re.compile(
    r"""release | --target\b | \bGO(?:OS|ARCH)= | \b(?:docs?|html|dist|package|docker|storybook|sphinx|mkdocs|hugo)\b
    | (?:^|-m[ ]|\b(?:uv|poetry|hatch)[ ])build | ^(?:g?cc|[cg]\+\+|clang|cmake|ninja)""",
    re.VERBOSE,
)
_TYPE_CHECKERS = ("tsc", "vue-tsc", "cargo check", "deno check")
_OWN_MODULES = ("go test",)  # a run of these in one folder does not reach a project below it


def find_checks(root: Path, *, prose: bool = True) -> Findings:
    project = Project(root)
    chosen = _Choice(project)
    for candidate in _candidates(project):
        if (prose or candidate.origin != "prose") and project.has_folder(candidate.folder):
            chosen.consider(candidate)
    taken = {(check.command, check.folder) for check in chosen.checks}
    return Findings(chosen.checks, [each for key, each in chosen.left_out.items() if key not in taken], project.faults)


def _candidates(project: Project) -> Iterator[Candidate]:
    yield from in_github_actions(project)
    yield from in_gitlab_ci(project)
    for folder in project.folders:
        yield from in_task_files(project, folder)
    yield from in_pre_commit(project)
    for source in (in_instructions, by_convention):
        for folder in project.folders:
            yield from source(project, folder)


class _Choice:
    def __init__(self, project: Project) -> None:
        self.checks: list[Found] = []
        self.left_out: dict[tuple[str, str], LeftOut] = {}
        self._project = project
        self._taken: list[tuple[Candidate, Run]] = []
        self._secret: list[Run] = []

    def consider(self, candidate: Candidate) -> None:
        command, folder, source = candidate[:3]
        trace = Trace(self._project, command, folder)
        runs = trace.runs or _by_name(candidate, trace)
        checking = [run for run in runs if run.kind != "build" or run.tool in _TYPE_CHECKERS]
        is_packaging = any(map(_PACKAGES.search, (command, *(" ".join(run.words) for run in runs))))
        is_a_check = not trace.is_missing and (checking or (runs and candidate.builds and not is_packaging))
        reason = trace.refusal or (self._lacks_a_secret(candidate, runs) if is_a_check else "")
        if reason and (is_a_check or candidate.origin == "task"):
            self.left_out.setdefault((command, folder), LeftOut(command, folder, source, reason))
        elif is_a_check and not all(self._is_covered(candidate, run) for run in checking or runs):
            self._taken += [(candidate, run) for run in runs]
            builds = any(run.kind == "build" for run in runs)
            self.checks.append(Found(command, folder, source, candidate.origin == "prose", builds))

    def _lacks_a_secret(self, candidate: Candidate, runs: list[Run]) -> str:
        """What needs a secret in CI needs it wherever else it is named."""
        needing = [run for run in runs if candidate.secret == "step" or (candidate.secret and run.kind == "tests")]
        self._secret += needing
        known = {(run.folder, run.words) for run in self._secret}
        is_known = candidate.origin != "ci" and any((run.folder, run.words) in known for run in runs)
        return _NEEDS_A_SECRET if needing or is_known else ""

    def _is_covered(self, candidate: Candidate, run: Run) -> bool:
        covers = _covers_a_guess if candidate.origin == "convention" else _covers
        return any(covers(*earlier, candidate, run) for earlier in self._taken)


def _covers(taken: Candidate, earlier: Run, candidate: Candidate, run: Run) -> bool:
    """Within CI, or within one file, two runs of a tool are two checks unless they are the same."""
    are_peers = not taken.main and (taken.source == candidate.source or candidate.origin == "ci")
    return (earlier.folder, earlier.tool) == (run.folder, run.tool) and (earlier.words == run.words or not are_peers)


def _covers_a_guess(taken: Candidate, earlier: Run, _: Candidate, run: Run) -> bool:
    if earlier.folder == run.folder:
        return earlier.tool == run.tool or (earlier.kind == "tests" and taken.origin != "convention")
    return earlier.tool == run.tool and earlier.folder in upwards(run.folder) and run.tool not in _OWN_MODULES


def _by_name(candidate: Candidate, trace: Trace) -> list[Run]:
    """A program that nothing knows is a check if it, or its step in CI, is called one."""
    titled = kind_by_name(candidate.title) if candidate.title else None
    kinds = [(run, kind_of_program(run) or titled) for run in trace.unknown if not run.is_a_look]
    return [run._replace(kind=kind) for run, kind in kinds if kind and kind != "build"]
