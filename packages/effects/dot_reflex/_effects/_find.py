"""find, fd and xargs: commands run over a set of files, which is written here as a glob."""

from collections.abc import Sequence
from itertools import pairwise

from .._model._paths import DYNAMIC
from ._getopt import Options
from ._shell_state import Stream
from ._simple_command import Invocation

_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_MOST_GLOBS = 1000
_NEGATIONS = ("!", "-not")
_XARGS_VALUED = "-I -J -n -P -L -d -a -s -E -j --max-args --max-procs --delimiter --arg-file"


def find(call: Invocation) -> None:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    count = next((index for index, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    folders, tests, commands = args[:count] or ["."], [], []
    rest = iter(args[count:])
    for arg in rest:
        if arg in _ACTIONS:
            commands.append(list(iter(lambda: word if (word := next(rest, ";")) != "+" else ";", ";")))
        else:
            tests.append(arg)
    found = _globs(folders, _wanted_names(tests))
    call.output = Stream(paths=found)
    only_empty = any(test == "-empty" and before not in _NEGATIONS for before, test in pairwise(["", *tests]))
    if "-delete" in tests and not only_empty:
        call.remove(found, recursive=False)
    else:
        call.emit("read", read=call.paths(folders))
    for command in commands:
        if not (only_empty and command[:1] == ["rm"]):
            _run_over(call, command, found, "{}")


def fd(call: Invocation) -> None:
    split = next((index for index, arg in enumerate(call.args) if arg in ("-x", "-X", "--exec", "--exec-batch")), None)
    options = Options(call.args[:split], "-e -t -d -E --extension --type --exclude --max-depth")
    pattern = "".join(options.operands[:1]).strip("^$").replace("\\", "")
    wanted = [f"*.{suffix}" for suffix in options.values("-e --extension")] or [pattern if pattern.strip(".") else "*"]
    found = _globs(options.operands[1:] or ["."], wanted)
    call.output = Stream(paths=found)
    call.emit("read")
    if split is not None:
        _run_over(call, call.args[split + 1 :], found, "{}")


def xargs(call: Invocation) -> None:
    options = Options(call.args, _XARGS_VALUED, stop=True)
    command, items = options.operands, call.stdin.paths or tuple((call.stdin.text or "").split())
    if ":::" in command:
        command, items = command[: command.index(":::")], tuple(command[command.index(":::") + 1 :])
    if call.name == "parallel" and len(command) == 1:
        command = command[0].split()
    if call.stdin.download and command[-1:] == ["-c"]:
        call.run(command[:-1])
        return
    _run_over(call, command or ["echo"], items or (DYNAMIC + "$(input)",), options.value("-I -J") or "{}")


def _run_over(call: Invocation, command: Sequence[str], items: Sequence[str], placeholder: str) -> None:
    if not any(placeholder in word for word in command):
        call.run([*command, *items] if command else [], Stream())
    elif all(word == placeholder or placeholder not in word for word in command):
        call.run([each for word in command for each in (items if word == placeholder else [word])], Stream())
    else:
        for item in items:
            call.run([word.replace(placeholder, item) for word in command], Stream())


def _wanted_names(tests: Sequence[str]) -> list[str]:
    """The names that the tests select. Excluded and pruned ones select nothing."""
    wanted: list[str] = []
    either = "-o" in tests or "-or" in tests
    for index, test in enumerate(tests):
        negated = index > 0 and tests[index - 1] in _NEGATIONS
        if test in ("-name", "-iname", "-path", "-ipath", "-wholename") and not negated and tests[index + 1 :]:
            wanted.append(tests[index + 1].removeprefix("./").removeprefix("*/"))
        elif test == "-prune" and tests[index + 1 : index + 2] in (["-o"], ["-or"]):
            wanted.clear()
    # Tests that must all hold select no more than the first of them that gives a file type.
    typed = [name for name in wanted if name.startswith("*.")]
    return (wanted if either else typed[:1] or wanted[-1:]) or ["*"]


def _globs(folders: Sequence[str], wanted: Sequence[str]) -> tuple[str, ...]:
    if len(folders) * len(wanted) > _MOST_GLOBS:
        wanted = ["*"]
    return tuple(f"{folder.rstrip('/')}/{'' if name == '*' else '**/'}{name}" for folder in folders for name in wanted)
