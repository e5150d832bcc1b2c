"""The files in which projects name their tasks, and what a command such as `npm run lint` comes to."""

import configparser
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from .._effects._getopt import Options
from .._model._paths import names
from ._project import Project, inside, listed, table, text, texts
from ._recipes import Tasks, just_recipes, make_targets

Script = tuple[str, str]  # its text, and the folder that it starts in
NODE_MANAGERS = names("npm pnpm yarn bun")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_LOCK_FILES |= {"bun.lockb": "bun", "package-lock.json": "npm"}
_ELSEWHERE = "-C --directory --prefix --cwd --dir -d --working-dir"
_SOME_PACKAGES = "--filter -F --workspace --scope"


def _package_scripts(project: Project, path: str) -> Tasks:
    scripts = table(project.data(path).get("scripts"))
    return {name: [*texts(scripts.get(f"pre{name}")), *texts(scripts[name]), *texts(scripts.get(f"post{name}"))]
            for name in scripts}  # fmt: skip


def _composer_scripts(project: Project, path: str) -> Tasks:
    def shell(line: str) -> str:
        return re.sub(r"^@(?=php |composer )|^@putenv .*|.*::.*", "", line).replace("@", "composer ", line[:1] == "@")

    return {name: list(map(shell, texts(lines))) for name, lines in table(project.data(path).get("scripts")).items()}


def _deno_tasks(project: Project, path: str) -> Tasks:
    tasks = table(project.data(path).get("tasks"))
    return {name: texts(task) or texts(table(task).get("command")) for name, task in tasks.items()}


def _taskfile_tasks(project: Project, path: str) -> Tasks:
    def scripts(task: object) -> Iterator[str]:
        for need in listed(table(task).get("deps")):
            yield f"task {text(need) or text(table(need).get('task'))}"
        folder = text(table(task).get("dir"))
        for step in listed(task.get("cmds") or task.get("cmd") if isinstance(task, dict) else task):
            line = text(step) or text(table(step).get("cmd")) or f"task {text(table(step).get('task'))}"
            yield re.sub(r"\{\{.*?\}\}", "", f"cd {shlex.quote(folder)} && {line}" if folder else line)

    return {name: list(scripts(task)) for name, task in table(project.data(path).get("tasks")).items()}


def _pyproject_tasks(runner: str, *keys: str) -> Callable[[Project, str], Tasks]:
    def read(project: Project, path: str) -> Tasks:
        tasks = project.data(path)
        for key in ("tool", *keys):
            tasks = table(tasks.get(key))

        def scripts(task: object) -> Iterator[str]:
            yield from (text(task), text(table(task).get("cmd")), text(table(task).get("shell")))
            for step in listed(table(task).get("sequence") or table(task).get("composite") or task):
                if step is not task:
                    yield from [f"{runner} {step}"] if text(step).partition(" ")[0] in tasks else scripts(step)

        return {name: list(filter(None, scripts(task))) for name, task in tasks.items()}

    return read


def _tox_environments(project: Project, path: str) -> Tasks:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(project.text(path))
    except configparser.Error as error:
        project.fault(path, f"it is not a valid INI file ({error})")
    tasks: Tasks = {}
    for section in parser.sections():
        if section.startswith("testenv"):
            lines = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", parser[section].get("commands", "").replace("\\\n", " "))
            tasks[section.partition(":")[2]] = re.sub(r"\{[^{}]*\}", "x", lines).split("\n")
    return tasks


class TaskFile(NamedTuple):
    programs: frozenset[str]
    files: tuple[str, ...]
    read: Callable[[Project, str], Tasks]
    runs: str | None  # what comes before a task's name; None if its tasks are followed, but not offered


TASK_FILES = (
    TaskFile(names("make gmake"), ("GNUmakefile", "Makefile", "makefile"), make_targets, "make"),
    TaskFile(names("just"), ("justfile", "Justfile", ".justfile"), just_recipes, "just"),
    TaskFile(names("task"), ("Taskfile.yml", "Taskfile.yaml"), _taskfile_tasks, "task"),
    TaskFile(NODE_MANAGERS, ("package.json",), _package_scripts, "npm run"),
    TaskFile(names("composer"), ("composer.json",), _composer_scripts, "composer"),
    TaskFile(names("deno"), ("deno.json", "deno.jsonc"), _deno_tasks, "deno task"),
    TaskFile(names("poe"), ("pyproject.toml",), _pyproject_tasks("poe", "poe", "tasks"), "poe"),
    TaskFile(names("pdm"), ("pyproject.toml",), _pyproject_tasks("pdm", "pdm", "scripts"), "pdm run"),
    TaskFile(names("tox"), ("tox.ini",), _tox_environments, None),
)
_PACKAGE_JSON = TASK_FILES[3]


@lru_cache(maxsize=256)
def tasks_in(project: Project, kind: TaskFile, path: str | None) -> Tasks:
    return kind.read(project, path) if path else {}


def upwards(folder: str) -> Iterator[str]:
    while folder != ".":
        yield folder
        folder = posixpath.dirname(folder) or "."
    yield "."


def how_to_run(project: Project, kind: TaskFile, folder: str, task: str) -> str:
    if kind is not _PACKAGE_JSON:
        return f"{python_runner(project, folder) if kind.runs == 'poe' else ''}{kind.runs} {shlex.quote(task)}"
    manager = next(_node_managers(project, folder), "npm")
    return f"{manager} test" if task == "test" and manager != "bun" else f"{manager} run {shlex.quote(task)}"


def _node_managers(project: Project, folder: str) -> Iterator[str]:
    for place in upwards(folder):
        declared = text(project.data(project.first(place, "package.json")).get("packageManager")).partition("@")[0]
        yield from {declared} & NODE_MANAGERS
        yield from (manager for name, manager in _LOCK_FILES.items() if project.first(place, name))


def python_runner(project: Project, folder: str) -> str:
    """What comes before a program of the project's own environment."""
    runners = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
    found = (runner for place in upwards(folder) for name, runner in runners.items() if project.first(place, name))
    return next(found, ".venv/bin/" if project.first(folder, ".venv/bin/pytest") else "")


def has_no_task_file(project: Project, command: str, folder: str) -> bool:
    kinds = [kind for kind in TASK_FILES[:5] if command.partition(" ")[0] in kind.programs]
    is_aimed = not set(command.split()).isdisjoint(f"{_ELSEWHERE} -f".split())
    return bool(kinds) and not is_aimed and not project.first(folder, *kinds[0].files)


class NoSuchTask(Exception):
    """The command names a task that its file does not have."""


def scripts_run_by(project: Project, words: Sequence[str], folder: str) -> list[Script] | None:
    """None if the command runs no task that can be looked up."""
    program, args = posixpath.basename(words[0]), list(words[1:])
    if program in ("npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently"):
        return _several(project, program, args, folder)
    if program in ("turbo", "lerna", "nx"):
        options = Options(args, f"{_SOME_PACKAGES} -t --target --targets --concurrency")
        tasks = [task for task in (*options.operands, *options.values("-t --target --targets")) if task != "run"]
        return _in_packages(project, ",".join(tasks).split(","), options.values(_SOME_PACKAGES), folder) or None
    if program == "php" and args and "vendor/bin/" in args[0]:
        return [(shlex.join(args), folder)]
    if program == "rake" and not args:
        default = re.search(r"task\W+default\W(.*)", project.text(project.first(folder, "Rakefile") or "Rakefile"))
        return [(f"rake {task}", folder) for task in re.findall(r"\b[a-z][\w:]+", default[1])] if default else None
    kind = next((kind for kind in TASK_FILES if program in kind.programs), None)
    if kind is None or (program, *args[:1]) == ("bun", "test") or (program == "deno" and args[:1] != ["task"]):
        return None
    passed_on = args[args.index("--") + 1 :] if "--" in args else []
    selecting = _SOME_PACKAGES + " -w" * (program == "npm")
    options = Options(args[: len(args) - len(passed_on)], f"{_ELSEWHERE} {selecting} -f --file -e")
    place = inside(folder, options.value(_ELSEWHERE) or ".") or folder
    tasks = [
        word for word in options.operands if word not in ("run", "run-script") and not re.match(r"\d+$|\w+=", word)
    ]
    if kind is _PACKAGE_JSON:
        passed_on += [arg for arg in args if arg.startswith("--") and program != "npm" and arg != "--"]
        return _node_script(project, tasks, options, options.values(selecting), place, passed_on)
    path = project.first(place, *([file] if (file := options.value("-f --file")) else kind.files))
    known = {name.strip(): scripts for name, scripts in tasks_in(project, kind, path).items()}
    if program == "tox":
        chosen = ",".join(options.values("-e")).split(",")
        scripts = [line for name in chosen for line in known.get(name, known.get("", []))]
        return [(f"{line} {shlex.join(passed_on)}", place) for line in scripts if line.strip()] or None
    tasks = tasks if program.endswith("make") else tasks[program == "deno" :][:1]
    if not any(task in known for task in tasks or [""]):
        if (
            program in ("make", "just")
            and path
            and not re.search(r"(?m)^(?:-?include|import|mod) |%", project.text(path))
        ):
            raise NoSuchTask
        return None
    return [(script, place) for task in tasks or [""] for script in known.get(task, [])]


def _node_script(
    project: Project, tasks: list[str], options: Options, packages: list[str], folder: str, passed_on: list[str]
) -> list[Script] | None:
    everywhere = options.has("-r --recursive --workspaces") or tasks[:1] == ["workspaces"]
    if tasks[:1] == ["workspace"]:
        packages, tasks = tasks[1:2], tasks[2:]
    tasks = [{"t": "test"}.get(task, task) for task in tasks if task not in ("workspaces", "foreach")][:1]
    if everywhere or packages:
        return _in_packages(project, tasks, packages, folder) or None
    known = tasks_in(project, _PACKAGE_JSON, path := project.first(folder, "package.json"))
    if tasks and (pattern := re.fullmatch(r"/(\^?)(.*?)(\$?)/", tasks[0])):  # pnpm's
        glob = "*" * (not pattern[1]) + pattern[2].replace(".*", "*").replace(".+", "*") + "*" * (not pattern[3])
        return [(script, folder) for name in known if fnmatchcase(name, glob) for script in known[name]] or None
    if tasks and tasks[0] in known:
        return [(f"{script} {shlex.join(passed_on)}", folder) for script in known[tasks[0]]]
    if path and tasks and ({"run", "test"} & {*options.operands}) and not project.faults:
        raise NoSuchTask
    return None


def _in_packages(project: Project, tasks: list[str], selectors: list[str], root: str) -> list[Script]:
    scripts = []
    patterns = [each.strip(".^{}/") for each in selectors if not each.startswith("!") and "[" not in each]
    for folder in project.folders:
        if folder != root and root in upwards(folder) and (path := project.first(folder, "package.json")):
            name = text(project.data(path).get("name"))
            aliases = (name, name.rpartition("/")[2], posixpath.relpath(folder, root))
            if not patterns or any(fnmatchcase(alias, pattern) for alias in aliases for pattern in patterns):
                known = tasks_in(project, _PACKAGE_JSON, path)
                scripts += [(script, folder) for task in tasks for script in known.get(task, [])]
    return scripts


def _several(project: Project, program: str, args: list[str], folder: str) -> list[Script]:
    known = tasks_in(project, _PACKAGE_JSON, project.first(folder, "package.json"))
    scripts = []
    for word in Options(args, "-n --names -c --prefix-colors --max-parallel" * (program == "concurrently")).operands:
        if program == "concurrently" and not re.match(r"(?:p?npm|yarn|bun):", word):
            scripts.append(word)
        else:
            pattern = word.partition(":")[2] if program == "concurrently" else word
            scripts += [f"npm run {shlex.quote(name)}" for name in known if fnmatchcase(name, pattern.split(" ")[0])]
    return [(script, folder) for script in scripts]
