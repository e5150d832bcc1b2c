"""The tasks and hooks that may be checks, going by their names."""

from collections.abc import Iterator

from .._model._paths import names
from . import _pre_commit
from ._model import Candidate
from ._project import Project
from ._tasks import TASK_FILES, how_to_run, tasks_in
from ._tracing import kind_by_name, words_of

_MAIN = ("lint", "typecheck", "type-check", "test", "tests")
_SUMS = names("check checks ci verify validate all")
_STYLE = names("format fmt prettier style validate phpstan psalm analyse analyze rubocop ruff pyright flake8 cs")
# Too slow or too particular to run at every answer, unless CI names them.
_SPECIAL = names("""
    watch e2e integration acceptance smoke live load perf bench benchmark fuzz debug ui docker cov coverage update
    snapshot snapshots browser cypress playwright staged docs prod staging slow nightly gen generate db build
""")


def in_task_files(project: Project, folder: str) -> Iterator[Candidate]:
    """The usual names first, and those that only sum up others last."""
    found = []
    for kind in TASK_FILES:
        path = project.first(folder, *kind.files) if kind.runs else None
        for task in (known := tasks_in(project, kind, path)):
            words = words_of(task)
            is_a_hook = task.startswith(("pre", "post")) and task.removeprefix("pre").removeprefix("post") in known
            is_named = kind_by_name(task) in ("tests", "lint") or words & _STYLE
            if path and is_named and not (words & _SPECIAL or is_a_hook or set(task) & set(" /$.") or task[0] == "_"):
                rank = _MAIN.index(task) if task in _MAIN else len(_MAIN) + bool(words <= _SUMS or "all" in words)
                command = how_to_run(project, kind, folder, task)
                found.append((rank, Candidate(command, folder, path, "task", main=task in _MAIN)))
    yield from (candidate for _, candidate in sorted(found, key=lambda pair: pair[0]))


def in_pre_commit(project: Project) -> Iterator[Candidate]:
    """All hooks together, and each alone, for when another rewrites files."""
    if path := project.first(".", *_pre_commit.FILES):
        yield Candidate("pre-commit run --all-files", ".", path, "task", main=True)
        for hook in _pre_commit.hooks(project, "."):
            if hook.id.replace("-", "").replace("_", "").isalnum():
                yield Candidate(f"pre-commit run {hook.id} --all-files", ".", path, "task")
