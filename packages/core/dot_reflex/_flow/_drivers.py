"""The decision flow is a generator that does no I/O. It yields `Work`, and these drivers carry that out."""

import threading
from collections.abc import Awaitable, Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .._model._events import Event

if TYPE_CHECKING:
    from concurrent.futures import Future

_T = TypeVar("_T")
_LARGE = 20_000  # characters; reading fewer takes some milliseconds at most
_ITEM = 20  # what one more value costs, in characters


class Work(NamedTuple):
    call: Callable[[], Any]  # blocks, or returns an awaitable
    acall: Callable[[], Awaitable[Any]] | None = None  # preferred under an event loop
    seconds: float | None = None  # after this, TimeoutError
    slow: bool = False  # gets a thread of its own, so that it cannot starve the loop's pool


Flow = Generator[Work, Any, _T]


def perform(call: Callable[[], _T], *, slow: bool = False) -> Flow[_T]:
    result: _T = yield Work(call, slow=slow)
    return result


def compute(call: Callable[[], _T], subject: object) -> Flow[_T]:
    """Work that takes as long as `subject` is large, and so may need a thread. It must not change the run."""
    return (yield from perform(call, slow=True)) if _is_large(subject) else call()


def _is_large(subject: object) -> bool:
    size, waiting = 0, [subject]
    while waiting and size < _LARGE:
        value = waiting.pop()
        if isinstance(value, str | bytes):
            size += len(value)
        elif isinstance(value, Event):
            waiting += filter(None, vars(value).values())
        elif isinstance(value, list | tuple | Mapping):
            size += _ITEM * len(value)
            waiting += [*value, *value.values()] if isinstance(value, Mapping) else value
    return size >= _LARGE


def users(call: Callable[..., Any], acall: Callable[..., Any] | None, argument: object, seconds: float) -> Flow[Any]:
    """Call the user's function, sync or async, under a deadline."""
    from inspect import iscoroutinefunction

    chosen = acall or (call if iscoroutinefunction(call) else None)
    return (yield Work(lambda: call(argument), (lambda: chosen(argument)) if chosen else None, seconds, slow=True))


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


def in_thread(call: Callable[[], Any]) -> "Future[Any]":
    """A daemon thread, so that a call that never returns cannot keep the process alive."""
    from concurrent.futures import Future
    from contextvars import copy_context

    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=copy_context().run, args=(run,), daemon=True, name="dot-reflex").start()
    return future


def _do(work: Work) -> Any:
    if work.seconds is None:
        return work.call()

    def finish() -> Any:
        result = work.call()
        if not isinstance(result, Awaitable):
            return result
        import asyncio

        return asyncio.run(_awaited(result))

    return in_thread(finish).result(min(work.seconds, threading.TIMEOUT_MAX))


async def _ado(work: Work) -> Any:
    import asyncio

    if not work.slow:
        # Shielded, so that a cancelled task still gets its receipts written.
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, work.call))
    async with asyncio.timeout(work.seconds):
        result = await (work.acall() if work.acall else asyncio.wrap_future(in_thread(work.call)))
        return await result if isinstance(result, Awaitable) else result


def drive(flow: Flow[_T]) -> _T:
    try:
        work = next(flow)
        while True:
            try:
                result = _do(work)
            except Exception as error:
                work = flow.throw(error)
            else:
                work = flow.send(result)
    except StopIteration as stop:
        value: _T = stop.value
        return value
    finally:
        flow.close()


async def adrive(flow: Flow[_T]) -> _T:
    try:
        work = next(flow)
        while True:
            try:
                result = await _ado(work)
            except Exception as error:
                work = flow.throw(error)
            else:
                work = flow.send(result)
    except StopIteration as stop:
        value: _T = stop.value
        return value
    finally:
        flow.close()
