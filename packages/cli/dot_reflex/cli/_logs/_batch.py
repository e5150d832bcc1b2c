"""Going through many logs for a command: a bad one is reported, and the rest are still read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ..._model._errors import InputError
from ..._model._text import one_line
from ._finding import Found
from ._model import Log
from ._stored_runs import StoredRun

_T = TypeVar("_T")
_WARNINGS_SHOWN = 10


def warn(text: str) -> None:
    print(f"dot-reflex: {one_line(text, 1000)}", file=sys.stderr)


def judge_all(
    found: Sequence[Found | StoredRun], judge: Callable[[str, Log], _T], *, progress: bool = True
) -> Iterator[tuple[str, _T | InputError]]:
    """Each run's name with what `judge` makes of it, or with why that failed. Faults also go to standard error."""
    others = []
    with _progress(len(found), shown=progress and len(found) > 1 and sys.stderr.isatty()) as advance:
        for candidate in found:
            is_a_log = False
            for name, log in candidate.runs():
                is_a_log, result = True, _judged(name, log, judge)
                if isinstance(result, InputError):
                    warn(str(result))
                yield name, result
            if not is_a_log:
                others.append(candidate.path)
            advance()
    if others:
        message = others[0] + (f" and {len(others) - 1} more: not logs" if len(others) > 1 else ": not a log")
        if len(others) == len(found):
            raise InputError(f"no logs found ({message})")
        warn(f"{message}, passed over")


def _judged(name: str, log: Log | Exception, judge: Callable[[str, Log], _T]) -> _T | InputError:
    try:
        if isinstance(log, Exception):
            raise log
        _show_warnings(log.warnings)
        return judge(name, log)
    except InputError as error:
        return error
    except Exception as error:  # a bug that one run meets must not cost the user all the others
        return InputError(f"{name}: a fault in dot-reflex: {type(error).__name__}: {error}")


def _show_warnings(warnings: list[str]) -> None:
    for warning in warnings[:_WARNINGS_SHOWN]:
        warn(warning)
    if len(warnings) > _WARNINGS_SHOWN:
        warn(f"and {len(warnings) - _WARNINGS_SHOWN} more warnings about this file")


@contextmanager
def _progress(total: int, *, shown: bool) -> Iterator[Callable[[], None]]:
    if not shown:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Replaying", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
