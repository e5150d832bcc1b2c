"""Programs whose job is to run another command."""

import re

from .._model._regex import lazy
from ._builtins import duration
from ._getopt import Options
from ._hazards import Hazard
from ._launchers import program_of
from ._shell_state import Stream
from ._shell_words import DOWNLOAD
from ._simple_command import Invocation

_SETS_UP_SHELL = lazy(r"\0\$\((ssh-agent|\w+_(init|env|shellenv|shell\W|hook))")  # as in `$(pyenv init -)`
_WRAPPERS = {  # the flags that take a value, and how many operands come before the command
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k", 1),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "exec": ("-a", 0),
    "xvfb-run": ("-s -n --server-args", 0),
    "strace": ("-e -o -s -p", 0),
    "taskset": ("", 1),
    "flock": ("-w --timeout", 1),
    "chroot": ("", 1),
    "npx": ("-p -c --package --call", 0),
    "uvx": ("-p -w --from --with --python", 0),
    "dotenv": ("-e -f", 0),
    "nyc": ("-r -x --reporter --exclude --require --lines", 0),
    "c8": ("-r -x --reporter --exclude --lines", 0),
    "watch": ("-n --interval", 0),
}


def wrap(call: Invocation) -> None:
    name, shell = call.name, call.shell
    valued, skipped = _WRAPPERS.get(name, ("", 0))
    options = Options(call.args, valued, stop=True)
    words = _without_assignments(options.operands[skipped:])
    if name == "command" and options.has("-v -V"):
        call.output = Stream("".join(words[:1]))
        call.emit("read")
    elif name == "watch":
        call.emit("wait", seconds=duration(options.value("-n --interval") or "2"))
        call.run_script(" ".join(words))
    elif script := options.value("-S --split-string" if name == "env" else "-c --call" if name == "npx" else ""):
        call.run_script(" ".join([script, *words]))
    elif name == "nix-shell":
        call.run_script(Options(call.args, "--run --command").value("--run --command") or "true")
    elif words[:1] == ["-c"]:
        call.run_script(" ".join(words[1:]))
    elif name == "env" and (folder := options.value("-C --chdir")):
        with shell.nested(subshell=True):
            shell.scene = shell.scene._replace(cwd=call.path(folder))
            call.run(words)
    else:
        if words and name in ("npx", "bunx", "pnpx", "uvx"):
            words[0] = program_of(words[0])
        settings = options.operands[skipped : len(options.operands) - len(words)]
        lasting = shell.variables
        shell.variables = (
            lasting | dict(word.split("=", 1) for word in settings if "=" in word) if settings else lasting
        )
        call.run(words[1:] if words[:1] in (["run"], ["--"]) else words)
        shell.variables = lasting


def elevate(call: Invocation) -> None:
    steps, first = call.shell.steps, len(call.shell.steps)
    if call.name in ("su", "runuser") and (script := Options(call.args, "-c --command -s -u -g").value("-c --command")):
        call.run_script(script)
    elif call.name != "su" and (words := Options(call.args, "-u -g -p -C -D -h --user --group", stop=True).operands):
        call.run(_without_assignments(words))
    else:
        call.run_input(call.stdin)
    for index in range(first, len(steps)):
        if steps[index].effect in ("unknown", "edit"):
            steps[index] = steps[index]._replace(effect="privileged")


def evaluate(call: Invocation) -> None:
    if call.name == "trap":
        if len(call.args) > 1 and call.args[0] not in ("-", ""):
            with call.shell.nested(masked=True):
                call.run_script(call.args[0])
    elif len(call.args) == 1 and _SETS_UP_SHELL().match(call.args[0]):
        call.emit("read")  # a version manager setting up its variables
    elif DOWNLOAD in (text := " ".join(call.args)):
        call.run_download()
    else:
        call.run_script(text, own_shell=False)


def multiplex(call: Invocation) -> None:
    operands = Options(call.args, "-t -s -n -c -L -S -x -y").operands
    with call.shell.nested(masked=True):
        if call.name == "screen" and operands:
            call.run(operands)
        elif operands[1:] and operands[0] in ("send-keys", "send", "new-session", "new", "new-window", "split-window"):
            call.run_script(" ".join(word for word in operands[1:] if word not in ("Enter", "C-m")))
        elif operands[:1] == ["kill-server"] and not Options(call.args).has("-L -S"):
            call.emit("unknown", Hazard("ends every tmux session, whoever started it", "kill", ("tmux",)))
        else:
            call.emit("read" if operands[:1] in (["capture-pane"], ["ls"], ["list-sessions"]) else "unknown")


def _without_assignments(words: list[str]) -> list[str]:
    start = next((index for index, word in enumerate(words) if not re.match(r"\w+=|-$", word)), len(words))
    return words[start:]
