"""A check that is a Python function."""

import asyncio
import inspect
import threading
import traceback
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any

from .._model._readings import Report
from .._model._vocabulary import CheckStatus
from ._attempt import Attempt


def call_function(check: Callable[..., Any], folder: str, seconds: float) -> Attempt:
    """In a thread of its own, which is left behind if it runs out of time."""
    ended: list[tuple[CheckStatus, str]] = []
    thread = threading.Thread(target=copy_context().run, args=(lambda: ended.append(_run(check, folder)),), daemon=True)
    thread.start()
    thread.join(seconds)
    status, output = ended[0] if ended else ("timeout", "")
    return Attempt(status, output, None, Report())


def _run(check: Callable[..., Any], folder: str) -> tuple[CheckStatus, str]:
    try:
        value = check(folder) if _needs_an_argument(check) else check()
        if inspect.isawaitable(value):
            value = asyncio.run(_awaited(value))
    except BaseException as error:  # sys.exit and pytest.fail are no Exception
        if isinstance(error, SystemExit) and not error.code:
            return "passed", ""
        return "failed", "".join(traceback.format_exception(error.with_traceback(_beyond_us(error)), limit=-2))
    if value is None or value is True or (isinstance(value, str) and not value):
        return "passed", ""
    if value is False or isinstance(value, str):
        return "failed", value or "It returned False."
    return (
        "failed",
        f"It returned a {type(value).__name__}, and not True, None, False or a text.",
    )


def _beyond_us(error: BaseException) -> Any:
    return error.__traceback__ and error.__traceback__.tb_next


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def _needs_an_argument(check: Callable[..., Any]) -> bool:
    try:
        inspect.signature(check).bind()
    except TypeError:
        return True
    return False
