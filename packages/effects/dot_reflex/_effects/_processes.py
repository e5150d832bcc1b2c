"""Ending processes, and replacing the table of scheduled jobs."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .._model._paths import DYNAMIC, names, project_folder
from .._model._regex import lazy
from .._model._steps import Scene
from ._command_rules import named_in
from ._getopt import Options
from ._hazard_table import HAZARDS
from ._hazards import Hazard, combined, shown
from ._operations import operate
from ._shell_state import NOTHING, Stream
from ._simple_command import Invocation

# Names that many unrelated programs run under.
_SHARED_NAMES = names("""
    node nodejs npm npx bun deno python pythonw pypy java javaw ruby perl php php-fpm dotnet mono beam beam.smp erl bash
    sh zsh fish pwsh powershell cmd electron chrome chromium firefox msedge safari code cursor claude codex tmux
    screen ssh docker
""") | {"google chrome"}
_UNRELATED = 3  # different command lines under one name, outside the project, that show it to be shared
_NARROWING = "-P -g -s -t -n -o -F --parent --pgroup --session --terminal --newest --oldest --pidfile"
_VALUED = "-P -g -s -t -F -u -U -G --signal"
_OTHERS_FOLDER = lazy(r"(?<!\S)/(?:opt|srv|var|home|Users|Applications)/[^/\s]*")
_BY_NAME = names("/im -im -name -processname")


def kill(call: Invocation) -> None:
    if HAZARDS.find(call.name, call.args):
        operate(call, call.name, call.args)
    elif not {"-0", "-l", "--list", "--help"}.isdisjoint(call.args) or _only_lists(call):
        call.emit("read")
    else:
        selections = _selections(call)
        hazard = combined(_hazard(patterns, call.shell.scene) for patterns in selections)
        targets = tuple(patterns[-1] for patterns in selections) or named_in(call.args)
        call.emit("unknown", hazard, verbs=("kill",), targets=targets)


def _only_lists(call: Invocation) -> bool:
    return call.name == "wmic" and {"delete", "terminate"}.isdisjoint(arg.lower() for arg in call.args)


def _selections(call: Invocation) -> list[list[str]]:
    """For each set of processes that it ends by name, the patterns that they all match."""
    if call.name in ("pkill", "killall", "fkill", "fkill-cli"):
        return _named(call.words)
    if call.name == "wmic":
        return [[name] for name in re.findall(r"(?i)name ?= ?'([^']+)'", " ".join(call.args))]
    if call.name != "kill" and (flagged := [name for flag, name in pairwise(call.args) if flag.lower() in _BY_NAME]):
        return [[name] for name in flagged]
    if not any(DYNAMIC in arg for arg in call.args) and (call.name == "kill" or Options(call.args).operands):
        return []
    filters: list[str] = []
    for step in reversed(call.shell.steps[-8:]):  # the pipeline that gave it the numbers
        program = step.words[0] if step.words else ""
        if program in ("pgrep", "pidof"):
            return [[*patterns, *filters] for patterns in _named(step.words)]
        if program == "ps":
            return [filters] if filters else []
        if program in ("grep", "egrep", "rg") and not (options := Options(step.words[1:])).has("-v"):
            filters += [re.sub(r"[\[\]]", "", pattern) for pattern in options.operands[:1]]
        elif program == "awk":
            filters += [re.sub(r"[\[\]]", "", pattern) for pattern in re.findall(r"(?<!!)/([^/ ]+)/ ", step.words[-1])]
        elif program not in ("grep", "cut", "tr", "sort"):
            break
    return []


def _named(words: Sequence[str]) -> list[list[str]]:
    options = Options([word for word in words[1:] if not re.fullmatch(r"-(\d+|[A-Z]{3,})", word)], _VALUED)
    if words[0] in ("pkill", "pgrep") and options.has(_NARROWING):
        return []
    return [[name.strip("()^$")] for pattern in options.operands for name in pattern.split("|")]


def _program(pattern: str) -> str:
    """`/usr/bin/python3.12` selects as widely as `python` does."""
    return re.sub(r"^/usr/\S*bin/|[\d.]*(\.exe)?$", "", pattern.lower())


def _hazard(patterns: list[str], scene: Scene) -> Hazard | None:
    listed = scene.notes.get("machine:processes", ())
    matches = [line for line in listed if all(pattern in line for pattern in patterns)]
    root = project_folder(scene)
    elsewhere = [line for line in matches if not (root and root in line)]
    others = any(_OTHERS_FOLDER().search(line) for line in elsewhere)
    if all(_program(pattern) in _SHARED_NAMES for pattern in patterns):
        held = others or not matches or len(elsewhere) > 1
    else:
        owners = {found[0] for line in elsewhere if (found := _OTHERS_FOLDER().search(line))}
        commands = {line.partition(patterns[0])[2] for line in elsewhere if " " not in patterns[0]}
        held = (others and (len(elsewhere) < len(matches) or len(owners) > 1)) or len(commands) >= _UNRELATED
    return (
        Hazard(f"ends every process named {shown(patterns[0])}, whoever started it", "kill", (patterns[0],))
        if held
        else None
    )


def schedule(call: Invocation) -> None:
    """`crontab FILE` and `crontab -` replace every job."""
    options = Options(call.args, "-u")
    if HAZARDS.find(call.name, call.args) or options.has("-l -e -T -V --help"):
        call.output = Stream(jobs=options.has("-l"))
        operate(call, call.name, call.args)
        return
    shell, files = call.shell, call.paths(options.operands)
    source = shell.files.get(files[0], NOTHING) if files else call.stdin
    jobs = shell.scene.notes.get("machine:crontab")
    keeps_old = (
        source.jobs
        or any(f"copied:{path}" in shell.scene.notes for path in files)
        or (jobs is not None and all(job in (source.text or "") for job in jobs))
    )
    hazard = (
        None
        if keeps_old
        else Hazard("replaces all of the user's scheduled jobs", "overwrite", ("crontab",), nouns="cron job")
    )
    call.emit("privileged", hazard, read=files)
