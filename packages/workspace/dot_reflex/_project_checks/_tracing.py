"""What a command comes to, once its tasks and scripts are followed: which checks it runs, and what else it does."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from .._effects import classify
from .._effects._getopt import Options
from .._effects._runners import check_kind
from .._effects._unfamiliar import TASK_RUNNERS
from .._model._events import ToolCall
from .._model._paths import file_type, names, path_kind
from .._model._steps import CheckKind, Scene, Step
from . import _pre_commit
from ._project import Project, inside
from ._scripts import commands
from ._tasks import NoSuchTask, Script, scripts_run_by

REWRITES, SHIPS, ENDLESS = "it rewrites files", "it deploys or publishes", "it does not end by itself"
_MOST_COMMANDS = 2000
_VERBS = dict.fromkeys(("deploy", "publish", "push", "force_push"), SHIPS)
_VERBS |= dict.fromkeys(("commit", "merge", "discard"), "it changes the repository")
# For a task or a program that the classifier does not know, its name is all that there is to go by.
_NAMES = dict.fromkeys(names("deploy publish upload codecov coveralls"), SHIPS)
_NAMES |= dict.fromkeys(names("fix autofix autocorrect apply bump"), REWRITES) | {"watch": ENDLESS}
_NAMES_UNLESS_CHECKING = dict.fromkeys(names("format fmt generate gen codegen tidy"), REWRITES) | {"release": SHIPS}
_CHECKING = names("check checks verify diff dry test tests lint assemble")
_MENDS = re.compile(
    r"--(?:fix|write|apply|in-place|auto-?correct)(?!-dry|-type|.*=(?:false|0))|--inline-snapshot=[cfu]"
)
_WATCHES = re.compile(r"--(?:watch(?:All)?|looponfail)(?:=true)?$")
_NOT_RUN_DIRECTLY = names("mvnw gradlew")
_WITH_SUBCOMMANDS = names("go cargo dotnet deno mix dart flutter swift terraform biome bun zig")
_REPORTING = re.compile(r"-[vq]+$|--(?:verbose|quiet|cov|color|junit|report|ci$|output-format|durations|locked|frozen)")
_CHORES = names("install setup download cache clean start serve report wait restore init merge list prepare")
_SAYS_NOTHING = names("echo printf true exit : set")


class Run(NamedTuple):
    """One checking program that a command runs."""

    folder: str
    tool: str
    kind: CheckKind
    words: tuple[str, ...]  # without those that only shape its output
    is_a_look: bool = False  # it only reads, as `grep` does


def words_of(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z][a-z\d]*|[A-Z]+", name)}


def kind_by_name(name: str) -> CheckKind | None:
    """As the classifier reads the name of a task."""
    words = words_of(name)
    if words & _CHORES:
        return None
    return check_kind("make", [" ".join(words)], []) if not words & names("linting linter linters") else "lint"


class Trace:
    def __init__(self, project: Project, command: str, folder: str) -> None:
        self.runs: list[Run] = []
        self.unknown: list[Run] = []  # programs that may check, or do anything else
        self.refusal = ""
        self.is_missing = False  # it names a task that is not there
        self._project = project
        self._seen: set[Script] = set()
        self._count = 0
        self._follow([(command, folder)])

    def _follow(self, scripts: Sequence[Script]) -> None:
        for script in scripts:
            if script in self._seen:
                continue
            self._seen.add(script)
            for command in commands(*script):
                self._count += 1
                if self._count > _MOST_COMMANDS:
                    self._refuse("it runs too many commands to follow")
                    return
                call = ToolCall("", "bash", {"command": command.assignments + command.text})
                for step in classify(call, Scene()).steps:
                    self._take(step, command.folder or script[1])

    def _refuse(self, reason: str | None) -> None:
        self.refusal = self.refusal or reason or ""

    def _take(self, step: Step, folder: str) -> None:
        self._refuse(self._harm(step, folder))
        if not step.words or step.installs or step.effect in ("edit", "wait"):
            return
        if step.words[0] in ("pre-commit", "prek") or step.words[1:3] == ("-m", "pre_commit"):
            self._hooks(step.words, folder)
            return
        try:
            scripts = scripts_run_by(self._project, step.words, folder) if step.effect != "read" else None
        except NoSuchTask:
            self.is_missing |= len(self._seen) == 1
            scripts = None
        scripts = self._shell_file(step, folder) if scripts is None else scripts
        if scripts is None:
            self._refuse(_harm_by_name(step))
            if step.check or step.words[0] not in _SAYS_NOTHING:
                (self.runs if step.check else self.unknown).append(_run(step, folder))
            return
        self._refuse(_harm_by_name(step, followed=True))
        runs, unknown, is_outermost = len(self.runs), len(self.unknown), len(self._seen) == 1
        self._follow(scripts)
        kind = step.check or kind_by_name(" ".join(_names(step)))
        if kind and not self.runs[runs:] and self.unknown[unknown:]:  # a check by its name, whatever it runs
            self.runs += [run._replace(kind=kind) for run in self.unknown[unknown:]]
        elif is_outermost and not kind:  # such as `make install`, which builds on its way to something else
            is_a_chore = words_of(" ".join(_names(step))) & _CHORES
            self.runs[runs:] = [run for run in self.runs[runs:] if run.kind != "build" and not is_a_chore]
            del self.unknown[unknown if is_a_chore else len(self.unknown) :]

    def _shell_file(self, step: Step, folder: str) -> list[Script] | None:
        path = step.script and inside(folder, step.script)
        if not path or posixpath.basename(path) in _NOT_RUN_DIRECTLY or file_type(path) not in ("", "sh", "bash"):
            return None
        script = self._project.text(path)
        is_shell = re.match(r"#!.*\b(?:ba|z|da)?sh\b", script) or (script and file_type(path))
        return [(script, folder)] if is_shell else None

    def _hooks(self, words: Sequence[str], folder: str) -> None:
        operands = Options(words, "--hook-stage --from-ref --to-ref -c --config").operands
        wanted = operands[operands.index("run") + 1 :][:1] if "run" in operands else None
        for hook in _pre_commit.hooks(self._project, folder) if wanted is not None else ():
            if wanted not in ([], [hook.id]):
                continue
            runs = len(self.runs)
            self._follow([(hook.command, folder)])
            if not (hook.is_known or self.runs[runs:] or hook.id.endswith("lint")):
                self._refuse(f"its hook {hook.id} may rewrite files")
            elif not self.runs[runs:] and (not wanted or kind_by_name(hook.id) or hook.id.endswith("lint")):
                self.runs += [Run(folder, hook.id, "lint", (hook.id,))] * bool(hook.command or not wanted)

    def _harm(self, step: Step, folder: str) -> str | None:
        if reason := next((_VERBS[verb] for verb in step.verbs if verb in _VERBS), None):
            return reason
        if hazard := step.hazard or step.tampers:
            return f"it {hazard}"
        if step.effect in ("external_write", "costly", "privileged", "destructive"):
            return "it acts outside the project"
        written = (inside(folder, path) for path in (*step.created, *step.modified))
        edits = any(path and path_kind(path) != "build" and self._project.has(path) for path in written)
        in_place = step.effect == "edit" and step.words[:1] in (("sed",), ("perl",), ("patch",))
        if step.formats or step.softens == "snapshot" or in_place or (edits and not _is_report(step)):
            return REWRITES
        if step.effect != "read" and any(map(_MENDS.match, step.words)):
            return REWRITES
        if step.words[:3] == ("go", "mod", "tidy") and "-diff" not in step.words:
            return REWRITES
        return ENDLESS if any(map(_WATCHES.match, step.words)) else None


def _is_report(step: Step) -> bool:
    paths = (*step.created, *step.modified)
    return all(path_kind(path) == "scratch" or "cover" in path or "report" in path for path in paths)


def _names(step: Step) -> list[str]:
    """Those of its program or script, and of the tasks or the subcommand that it is given."""
    program = posixpath.basename(step.script or step.words[0])
    operands = [word for word in step.words[1:] if re.fullmatch(r"[\w:][\w:,-]*", word) and word != "run"]
    takes_tasks = program in TASK_RUNNERS or program in ("tox", "nox")
    return [program, *operands] if takes_tasks else [] if step.check and not step.script else [program, *operands[:2]]


def _harm_by_name(step: Step, *, followed: bool = False) -> str | None:
    if step.effect == "read":
        return None
    only_checks = any(word.startswith("-") and words_of(word) & _CHECKING for word in step.words)
    for words in map(words_of, _names(step)):
        harms = {} if only_checks else _NAMES if followed or words & _CHECKING else _NAMES | _NAMES_UNLESS_CHECKING
        if named := sorted(words & harms.keys()):
            return harms[named[0]]
    return None


def _run(step: Step, folder: str) -> Run:
    words = step.words[2:] if step.words[1:2] == ("-m",) and step.words[2:] else step.words
    program = posixpath.basename(words[0]).replace("mvnw", "mvn").replace("gradlew", "gradle")
    kept = tuple(word for word in words[1:] if not _REPORTING.match(word) and word not in (".", "./...", "run"))
    operands = [word for word in kept if not word.startswith(("-", "+"))]
    if not step.check or program in ("tox", "nox"):
        tool = " ".join([program, *operands])
    elif program == "ruff":
        tool = "ruff format" if "format" in operands else "ruff"
    elif program in TASK_RUNNERS:
        tool = f"{program} {step.check}"
    else:
        tool = " ".join([program, *operands[: program in _WITH_SUBCOMMANDS]])
    return Run(folder, tool, step.check or "lint", (program, *kept), step.effect == "read")


def kind_of_program(run: Run) -> CheckKind | None:
    """For a program that nothing knows, such as `node tools/lint.js`."""
    named = [posixpath.basename(word) for word in run.words[:3] if not word.startswith("-")]
    is_script = len(named) > 1 and run.words[0].rstrip("3") in ("python", "node", "ruby", "php", "bash", "sh", "tsx")
    name = named[is_script] if named else ""
    is_own = is_script or file_type(name) or "-" in name or "_" in name
    kind = kind_by_name(name.rpartition(".")[0] or name) if is_own else "lint" if name.endswith("lint") else None
    return kind if kind != "build" else None
