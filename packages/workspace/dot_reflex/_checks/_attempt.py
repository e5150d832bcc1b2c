"""One execution of a check, and what its exit code, output and report files say."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from .._model._readings import Report
from .._model._vocabulary import CheckStatus
from .._reports._junit import MAX_BYTES, read_junit
from .._reports._runner_output import read_report
from .._reports._tally import combined
from .._workspace._bytecode import drop_stale_bytecode
from ._process import run_command

_NOT_SEARCHED = {"node_modules", "site-packages", "__pycache__", ".git", ".hg", ".tox", ".nox", ".cache", ".gradle"}
_FOLDERS_SEARCHED = 50_000


class Attempt(NamedTuple):
    status: CheckStatus
    output: str
    exit_code: int | None
    report: Report


def attempt(command: str, cwd: str, seconds: float, variables: Mapping[str, str] | None = None) -> Attempt:
    folders = list(_folders(cwd))
    for folder, _ in folders:
        drop_stale_bytecode(folder)
    before = _xml_files(command, cwd, folders)
    output, exit_code = run_command(command, cwd, seconds, variables)
    report = read_report(output)
    written = [path for path, when in _xml_files(command, cwd, list(_folders(cwd))).items() if before.get(path) != when]
    if written:
        report = _fuller(report, _read_junit_files(sorted(written)))
    return Attempt(_status(command, exit_code, report), output, exit_code, report)


def _status(command: str, exit_code: int | None, report: Report) -> CheckStatus:
    if exit_code is None:
        return "timeout"
    if report.empty and exit_code in (0, 1, 5):  # jest and pytest exit with 1 and 5 when they find no test
        return "empty"
    hidden_by_shell = report.ok is False and any(mark in command.strip() for mark in "|;\n")
    return "failed" if exit_code or hidden_by_shell else "passed"


def _fuller(printed: Report, filed: Report) -> Report:
    """The report file where it says more than the output does."""
    if not filed.recognised or (printed.ok is False and not filed.failed):
        return printed
    more_tests = filed.passed + filed.failed > printed.passed + printed.failed
    return filed if more_tests or len(filed.failures) > len(printed.failures) or printed.ok is None else printed


def _folders(cwd: str) -> Iterator[tuple[str, list[str]]]:
    for _, (folder, inner, files) in zip(range(_FOLDERS_SEARCHED), os.walk(cwd), strict=False):
        inner[:] = [name for name in inner if name not in _NOT_SEARCHED]
        yield folder, files


def _xml_files(command: str, cwd: str, folders: list[tuple[str, list[str]]]) -> dict[str, int]:
    named = [os.path.join(cwd, word) for word in re.split(r"""[\s='"]""", command) if word.endswith(".xml")]
    found = {}
    for path in (*named, *(f"{folder}/{name}" for folder, files in folders for name in files if name.endswith(".xml"))):
        with suppress(OSError, ValueError):
            if os.path.isfile(path):
                found[os.path.realpath(path)] = os.stat(path).st_ctime_ns
    return found


def _read_junit_files(paths: list[str]) -> Report:
    reports = []
    for path in paths:
        try:
            with open(path, "rb") as file:
                reports.append(read_junit(file.read(MAX_BYTES + 1)))
        except OSError:
            continue  # the check removed it again
    return combined(reports)
