"""Going through many logs for a command: a bad one is reported, and the rest are still read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ..._model._errors import InputError
from ..._model._text import one_line
from ._finding import Found
from ._model import Log

_T = TypeVar("_T")
_WARNINGS_SHOWN = 10


def warn(text: str) -> None:
    print(f"dot-reflex: {one_line(text, 1000)}", file=sys.stderr)


def judge_all(
    found: Sequence[Found], judge: Callable[[str, Log], _T], *, progress: bool = True
) -> Iterator[tuple[str, _T | InputError]]:
    """Each path with what `judge` makes of its run, or with why that failed. Faults also go to standard error."""
    others = []
    with _progress(len(found), shown=progress and len(found) > 1 and sys.stderr.isatty()) as advance:
        for candidate in found:
            result: _T | InputError
            try:
                log = candidate.read()
                if log is None:
                    others.append(candidate.path)
                    continue
                _show_warnings(log.warnings)
                result = judge(candidate.path, log)
            except InputError as error:
                result = error
            except Exception as error:  # a bug that one run meets must not cost the user all the others
                result = InputError(f"{candidate.path}: a fault in dot-reflex: {type(error).__name__}: {error}")
            finally:
                advance()
            if isinstance(result, InputError):
                warn(str(result))
            yield candidate.path, result
    if others:
        message = others[0] + (f" and {len(others) - 1} more: not logs" if len(others) > 1 else ": not a log")
        if len(others) == len(found):
            raise InputError(f"no logs found ({message})")
        warn(f"{message}, passed over")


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
