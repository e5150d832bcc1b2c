"""The decision flow is a generator that does no I/O. It yields `Work`, which a driver carries out."""

from collections.abc import Awaitable, Callable, Generator
from typing import Any, NamedTuple, TypeVar

_T = TypeVar("_T")


class Work(NamedTuple):
    call: Callable[[], Any]  # blocks, or returns an awaitable
    acall: Callable[[], Awaitable[Any]] | None = None  # preferred under an event loop
    seconds: float | None = None  # after this, TimeoutError
    slow: bool = False  # gets a thread of its own, so that it cannot starve the loop's pool
    at_once: Callable[[], Any] | None = None  # tried first on a loop's own thread; gives None if it would have to wait


Flow = Generator[Work, Any, _T]


def perform(call: Callable[[], _T], *, slow: bool = False, at_once: Callable[[], _T | None] | None = None) -> Flow[_T]:
    result: _T = yield Work(call, None, None, slow, at_once)
    return result


def compute(call: Callable[[], _T], large: bool) -> Flow[_T]:
    """Work that takes as long as its subject is large, and so may need a thread. It must not change the run."""
    return (yield from perform(call, slow=True)) if large else call()


def users(call: Callable[..., Any], acall: Callable[..., Any] | None, argument: object, seconds: float) -> Flow[Any]:
    """Call the user's function, sync or async, under a deadline."""
    from inspect import iscoroutinefunction

    chosen = acall or (call if iscoroutinefunction(call) else None)
    return (yield Work(lambda: call(argument), (lambda: chosen(argument)) if chosen else None, seconds, slow=True))
