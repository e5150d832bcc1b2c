"""Carrying out the work that a flow yields, with or without an event loop."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from .._flow._drivers import Flow, Work
from .._model._events import Event

if TYPE_CHECKING:
    from concurrent.futures import Future

_T = TypeVar("_T")
_LARGE = 20_000  # characters; reading fewer takes some milliseconds at most
_ITEM = 20  # what one more value costs, in characters


def is_large(subject: object) -> bool:
    """Whether reading it would hold up an event loop."""
    size, waiting = 0, [subject]
    while waiting and size < _LARGE:
        value = waiting.pop()
        if isinstance(value, (str, bytes)):
            size += len(value)
        elif isinstance(value, Event):
            waiting += filter(None, vars(value).values())
        elif not isinstance(value, (int, float)) and isinstance(value, (dict, list, tuple, Mapping)):
            size += _ITEM * len(value)
            waiting += value if isinstance(value, (list, tuple)) else [*value, *value.values()]
    return size >= _LARGE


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
        started = work.acall() if work.acall else asyncio.get_running_loop().run_in_executor(None, work.call)
        return await asyncio.shield(started)  # so that a cancelled task still gets its receipts written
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
                result = work.at_once() if work.at_once else None
                if result is None:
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
