"""Running a script or a task that the agent wrote in an earlier call."""

import re
from collections.abc import Callable
from functools import partial

from .._model._steps import Step
from .._model._vocabulary import Effect
from ._getopt import Options
from ._other_code import follow as follow_code
from ._rehearsals import is_rehearsal
from ._scripts import TASK_FILES
from ._simple_command import Invocation


def follow_remembered(call: Invocation, text: str, follow: Callable[[], None]) -> None:
    """Add what the script runs and destroys. Its edits are left out, as those of any other program are."""
    shell, first = call.shell, len(call.shell.steps)
    if not text:
        shell.leave_unread("it runs a script that was too long to remember")
        return
    texts = shell.new_text[:], shell.old_text[:]
    with shell.nested(subshell=True, masked=True):
        follow()
    shell.new_text, shell.old_text = texts
    shell.steps[first:] = [
        step if step.hazard or step.tampers or step.verbs or step.unread else _words_alone(step)
        for step in shell.steps[first:]
    ]


def _words_alone(step: Step) -> Step:
    effect: Effect = "read" if step.effect == "read" else "unknown"
    return Step(effect, step.words, hosts=step.hosts, masked=True, wrappers=step.wrappers)


def follow_program(call: Invocation, path: str) -> None:
    """The source that a compiler is told to run, where the agent wrote it."""
    if (source := call.shell.files.get(path)) and source.text:
        follow_remembered(call, source.text, partial(follow_code, call, source.text))


def follow_task(call: Invocation) -> None:
    """The recipes of `make tidy` or `npm run tidy`, where the agent wrote them."""
    for name, runners in TASK_FILES.items():
        if (
            call.name in runners
            and not is_rehearsal(call.name, call.args)
            and (source := call.shell.files.get(call.path(name)))
            and source.text
        ):
            tasks = [task for task in Options(call.args).operands if task not in ("run", "run-script")]
            recipes = [_recipe(name, source.text, task) for task in tasks]
            if script := "\n".join(filter(None, recipes)):
                follow_remembered(call, script, partial(call.run_script, script))


def _recipe(file: str, text: str, task: str) -> str | None:
    if file == "package.json":
        found = re.search(rf'"{re.escape(task)}"\s*:\s*"((?:[^"\\]|\\.)*+)"', text)
        return found[1].replace('\\"', '"') if found else None
    if file == "Taskfile.yml":
        found = re.search(rf"(?m)^( +){re.escape(task)}:.*\n((?:\1 .*\n?)+)", text)
        return "\n".join(re.findall(r"(?m)^ +- (.*)", found[2])) if found else None
    found = re.search(rf"(?m)^{re.escape(task)}:.*\n((?:[ \t].*\n?)+)", text)
    if found is None:
        return None
    return re.sub(r"(?m)^\s*[@-]*", "", re.sub(r"\$\((\w+)\)", r"${\1}", found[1]))
