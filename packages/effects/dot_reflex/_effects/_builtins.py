"""The shell's own commands, and others that touch no file."""

import posixpath
import re

from .._model._paths import DYNAMIC
from ._getopt import Options
from ._locations import full_path
from ._shell_state import Stream
from ._shell_words import DOWNLOAD, JOBS, unbackslashed
from ._simple_command import Invocation

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def quiet(call: Invocation) -> None:
    if call.name == "pwd":
        call.output = Stream(call.shell.here())
    elif call.name == "shift":
        call.shell.shift(int(call.args[0]) if call.args and re.fullmatch(r"[0-9]{1,3}", call.args[0]) else 1)
    elif call.name == "read":
        for name in call.args:
            if not (call.stdin.paths and name in call.shell.variables):
                call.shell.variables.pop(name, None)
    call.emit("read")


def say(call: Invocation) -> None:
    args = list(call.args) if call.name in ("echo", "printf") else []
    if call.name == "printf" and args:
        values = iter(args[1:])
        text = re.sub(r"%[sbdq]", lambda _: next(values, ""), unbackslashed(args[0])) + "\n".join(values)
    else:
        flags = args.pop(0) if args and re.fullmatch(r"-[neE]+", args[0]) else ""
        text = unbackslashed(" ".join(args)) if "e" in flags else " ".join(args)
        text += "\n" if call.name == "echo" and "n" not in flags else ""
    call.output = Stream(text, download=DOWNLOAD in text, jobs=JOBS in text)
    call.emit("read")


def change_folder(call: Invocation) -> None:
    shell = call.shell
    target = next(iter(Options(call.args).operands), "~")
    before = shell.scene.cwd
    if call.name == "popd" or target == "-":
        after = (shell.folders.pop() or ".") if shell.folders else DYNAMIC + "$OLDPWD"
    else:
        after = call.path(target)
        shell.folders.append(before)
    shell.scene = shell.scene._replace(cwd=after)
    call.emit("read")


def set_options(call: Invocation) -> None:
    for previous, arg in zip(("", *call.args), call.args, strict=False):
        if arg == "pipefail":
            call.shell.pipefail = previous.startswith("-")
        elif arg == "errexit":
            call.shell.errexit = previous.startswith("-")
        elif arg[:1] in ("-", "+") and "e" in arg:
            call.shell.errexit = arg[0] == "-"
    call.emit("read")


def look_up(call: Invocation) -> None:
    """Commands whose output is a path."""
    operands = Options(call.args, "-p --suffix").operands
    if call.name == "mktemp":
        call.output = Stream(f"/tmp/tmp.{len(call.shell.steps)}")
    elif call.name == "dirname":
        known = len(operands) == 1 and DYNAMIC not in operands[0]
        call.output = Stream((posixpath.dirname(operands[0].rstrip("/")) or ".") if known else None)
    elif len(operands) == 1:
        found = full_path(call.path(operands[0]), call.shell.scene)
        path = found if found.startswith(("/", "~")) else operands[0]
        call.output = Stream(f"/usr/bin/{operands[0]}" if call.name == "which" else path)
    call.emit("read")


def wait(call: Invocation) -> None:
    call.emit("wait", seconds=sum(map(duration, call.args)) if call.name == "sleep" else 0)


def duration(text: str) -> float:
    found = re.fullmatch(r"(\d{1,9}\.?\d{0,9}|\.\d{1,9})([smhd]?)", text)
    return float(found[1]) * _UNITS[found[2]] if found else 0
