"""The settings, the store, the decider and the frameworks."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from ..._flow._drivers import users
from ..._hooks._installing._command import words_of
from ..._hooks._settings import find_settings
from ..._host._driving import drive
from ..._host._extras import install_command
from ..._host._mounts import network_file_system
from ..._host._settings import load_settings
from ..._model._contracts import check_decision
from ..._model._errors import InputError, ReflexError
from ..._pages._wording import counted
from ..._stores._database import network_advice
from ..._stores._opening import open_store
from ..._stores._sqlite import SqliteStore
from ...adapters._support import declared_adapters, support_of
from ...client._factory import from_settings
from ._finding import Finding

_FEW_BYTES = 50 * 2**20
_SHELL_WORDS = ("cd", "export", "source", ".", "set", "if", "for", "exit", "exec", "!")
_PROBE = {
    "task_summary": "List the files in the project.",
    "execution_history": [],
    "tool_results": [],
    "current_state": "The task has just begun.",
    "detected_failure_signals": [],
}


def settings_findings(folder: Path) -> Iterator[Finding]:
    settings, fault = find_settings(str(folder))
    if fault:
        fix = "read the file, then run `dot-reflex trust`" if "not trusted" in fault else "correct the file"
        yield Finding(fault.removesuffix(" Run `dot-reflex trust`."), fix)
        return
    checks = counted(len(settings.checks), "check")
    yield Finding(f"{settings.source or 'no file, so the defaults'}; mode {settings.mode}, {checks}")
    for check in settings.checks:
        command, part = (check, ".") if isinstance(check, str) else (check["command"], check["folder"])
        program = next(iter(words_of(command)), "")
        is_simple = re.fullmatch(r"[\w./-]+", program) and program not in _SHELL_WORDS
        place = os.path.join(settings.workspace or folder, part, program) if "/" in program else program
        if is_simple and not shutil.which(place):
            yield Finding(f"the check `{command}` needs {program}, which is not there", "install it, or give its path")
    if settings.workspace and not shutil.which("git"):
        yield Finding("checkpoints need git, which is not on PATH", "install git")
    if settings.context is not None:
        from ...context._factory import from_settings as guide_from

        try:
            guide_from(settings.context, str(folder))
        except ReflexError as error:
            yield Finding(str(error), "correct the context table")


def store_findings(folder: Path) -> Iterator[Finding]:
    if (address := find_settings(str(folder)).settings.store) not in (None, "sqlite"):
        try:
            (chosen := open_store(address, wait=2)).check_writable()
            yield Finding(f"{chosen} can be written; hooks still use the local file")
        except ReflexError as error:
            yield Finding(str(error), "correct `store` in the settings, or start its server")
    store = SqliteStore(wait=2)
    nearest = next(parent for parent in Path(store.path).parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        yield Finding(f"{nearest} cannot be written: {error.strerror}", "set DOT_REFLEX_HOME to a folder that can be")
        return
    if shutil.disk_usage(nearest).free < _FEW_BYTES:
        fix = "free some space, or run `dot-reflex receipts prune --megabytes N`"
        yield Finding(f"the disk of {nearest} is nearly full", fix)
    if network := network_file_system(store.path):
        yield Finding(*network_advice(store.path, network).rsplit("; ", 1))
    try:
        if os.path.exists(store.path):
            store.check_writable()
        yield Finding(f"{store.path}, {counted(len(store.runs()), 'run')}")
    except ReflexError as error:
        problem, _, fix = str(error).partition("; ")
        yield Finding(problem, fix or "end the process that holds it, or move the file's folder aside")


def decider_findings(folder: Path) -> Iterator[Finding]:
    try:
        settings = load_settings(None, {}, start=str(folder))
    except InputError:
        return  # reported with the settings
    if not settings.decider:
        yield Finding("the rules, which need no model")
        return
    if "adapter" in settings.decider:
        yield Finding("a model in this process, not tried; each hook would load it anew, so use `dot-reflex serve`")
        return
    started = time.monotonic()
    try:
        decider = from_settings({**settings.decider, "cascade": False})  # the rules would answer in the model's place
        predict = getattr(decider, "predict", None) or decider.apredict
        decision = check_decision(drive(users(predict, None, dict(_PROBE), settings.limits.decider_seconds)))
        problem = None if decision["parse_valid"] else decision["parse_error"]
    except Exception as error:
        problem = str(error) or type(error).__name__
    if problem:
        yield Finding(f"it gave no decision: {problem}", "start its server, or correct the decider table")
    else:
        yield Finding(f"it answered in {time.monotonic() - started:.1f} s")


def framework_findings(folder: Path) -> Iterator[Finding]:
    extras = _installed_extras()
    found = [name for name in declared_adapters() if name.replace("_", "-") in extras]
    for name in found:
        extra = name.replace("_", "-")
        # In a process of its own: some frameworks are slow or noisy to import, or clash with each other.
        command = [sys.executable, "-P", "-c", f"import dot_reflex.adapters.{name}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if done.returncode:
            why = "".join(done.stderr.strip().splitlines()[-1:])
            yield Finding(f"{extras[extra]} does not load: {why}", f"run `{install_command(extra)}`")
        else:
            yield Finding(f"{extras[extra]} loads; the adapter is tested with {support_of(name).tested}")
    if not found:
        yield Finding("none is installed here, and the hooks need none")


def _installed_extras() -> dict[str, str]:
    """For each extra, the first of its requirements that is installed, with its version."""
    installed: dict[str, str] = {}
    for line in metadata.requires("dot-reflex") or ():
        if found := re.match(r"([\w.-]+).*extra == ['\"]([\w-]+)", line):
            try:
                installed.setdefault(found[2], f"{found[1]} {metadata.version(found[1])}")
            except metadata.PackageNotFoundError:
                continue
    return installed
