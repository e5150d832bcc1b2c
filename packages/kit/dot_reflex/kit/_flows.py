"""One flow for sync and async code. It is written as a coroutine, and `blocking` runs it with no event loop."""

from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from .._model._errors import ReflexError

_T = TypeVar("_T")
_IS_BLOCKING = ContextVar("dot_reflex_is_blocking", default=False)


def blocking(flow: Coroutine[Any, Any, _T]) -> _T:
    """Run a flow on this thread. It may await only the kit's own methods and `either`."""
    with setting(_IS_BLOCKING, True), closing(flow):
        try:
            flow.send(None)
        except StopIteration as end:
            result: _T = end.value
            return result
    raise ReflexError("a blocking flow awaited something that needs an event loop; wrap that call in either()")


async def either(call: Callable[..., Any], acall: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """`call` under `blocking`, and otherwise `await acall`."""
    if not _IS_BLOCKING.get():
        return await acall(*arguments, **options)
    with setting(_IS_BLOCKING, False):  # what it calls may start an event loop, with flows of its own
        return call(*arguments, **options)


async def off_loop(call: Callable[[], _T]) -> _T:
    """Blocking work, which goes to a thread if there is an event loop to keep free. Cancelling does not stop it."""

    def in_thread() -> Awaitable[_T]:
        import asyncio

        return asyncio.shield(asyncio.to_thread(call))

    result: _T = await either(call, in_thread)
    return result


class setting(Generic[_T]):
    """Give a context variable a value for one block. It is a class because each step makes a dozen."""

    def __init__(self, variable: ContextVar[_T], value: _T) -> None:
        self._variable, self._value = variable, value

    def __enter__(self) -> None:
        self._token = self._variable.set(self._value)

    def __exit__(self, *raised: object) -> None:
        self._variable.reset(self._token)


async def resolved(value: Awaitable[_T] | _T) -> _T:
    """What a callback gave, whether it is sync or async."""
    return await value if isinstance(value, Awaitable) else value
