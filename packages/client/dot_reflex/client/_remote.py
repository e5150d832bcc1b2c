"""What every decider behind HTTP shares, and the one that speaks `/v1/decision`.

Building one imports neither httpx nor asyncio: a hook process builds its decider for quiet events too.
"""

import time
import weakref
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import SplitResult

from .._model._errors import InputError, ReflexError
from .._model._text import one_line
from ._address import parse_url
from ._breaker import FAILURES, Breaker

if TYPE_CHECKING:
    from ._connections import Connections, Reply

Post = Callable[[str, object], Awaitable["Reply"]]  # takes a path under the decider's URL, and a body
TIMEOUT_SECONDS = 20.0  # inside the supervisor's own deadline, so that the breaker learns of a hang
RETRIES = 2
CONNECTIONS = 100


class DeciderUnavailable(ReflexError):
    """No decision came. A supervisor answers this with its fallback."""


class HttpDecider:
    def __init__(self, url: SplitResult, token: str | None, timeout: float, retries: int, connections: int) -> None:
        if not 0 < timeout < 1e6 or retries < 0 or connections < 1:
            raise InputError("a decider needs a timeout above 0, retries of 0 or more, and at least 1 connection")
        token = token.strip() if token else None
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("the decider's token holds characters that cannot go in a header")
        self._url, self._token, self._timeout, self._retries, self._limit = url, token, timeout, retries, connections
        self._breaker = Breaker()
        self._connections: Connections | None = None

    def predict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        """Return a decision, valid or not. Raises `InputError` for a bad trajectory, or `DeciderUnavailable`."""
        from ._background import submit

        return submit(self._guarded(trajectory)).result()

    async def apredict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        from asyncio import wrap_future

        from ._background import submit

        return await wrap_future(submit(self._guarded(trajectory)))

    def close(self) -> None:
        """Close the idle connections. The decider stays usable."""
        if self._connections:
            from ._background import submit

            submit(self._connections.close()).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._place!r})"

    @property
    def _place(self) -> str:
        return self._url._replace(query="").geturl()  # a query may hold a key

    async def _decide(self, trajectory: dict[str, Any], post: Post) -> dict[str, Any]:
        raise NotImplementedError

    def _is_answer(self, reply: "Reply") -> bool:
        """Whether a reply with the status of a passing fault is in fact the server's answer."""
        return False

    async def _guarded(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        import asyncio

        from .._model._contracts import check_trajectory
        from ._connections import NoReply

        checked = check_trajectory(trajectory)
        if not self._breaker.allows():
            raise self._unavailable(f"failed {FAILURES} times in a row, and is not asked for now")
        connections = self._pool()
        started, deadline = time.perf_counter(), connections.loop.time() + self._timeout
        post = partial(connections.post, deadline=deadline, is_answer=self._is_answer)
        try:
            async with asyncio.timeout_at(deadline):
                decision = await self._decide(checked, post)
        except (NoReply, TimeoutError) as error:
            self._breaker.failed()
            raise self._unavailable(str(error) or f"gave no decision in {self._timeout:g} s") from None
        self._breaker.succeeded()
        return decision | {"latency_ms": round((time.perf_counter() - started) * 1000, 3)}

    def _pool(self) -> "Connections":
        from asyncio import get_running_loop

        from ._background import submit
        from ._connections import Connections

        if self._connections is None or self._connections.loop is not get_running_loop():  # new, or after a fork
            pool = self._connections = Connections(self._url, self._token, self._retries, self._limit)
            loop = pool.loop
            closer = weakref.finalize(self, loop.call_soon_threadsafe, lambda: submit(pool.close()))
            closer.atexit = False
        return self._connections

    def _safe(self, text: str) -> str:
        """A server's words, fit for an error. Some servers quote the key that they refuse."""
        return one_line(text.replace(self._token, "[token]") if self._token else text, 400)

    def _unavailable(self, problem: str) -> DeciderUnavailable:
        return DeciderUnavailable(f"the decider at {self._place} {self._safe(problem)}")


class RemoteDecider(HttpDecider):
    """Asks a server that speaks `POST /v1/decision`: `dot-reflex serve`, or the model publisher's own."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        connections: int = CONNECTIONS,
    ) -> None:
        parts = parse_url(url)
        path = parts.path.removesuffix("/v1/decision").removesuffix("/v1") + "/v1/decision"
        super().__init__(parts._replace(path=path), token, timeout, retries, connections)

    async def _decide(self, trajectory: dict[str, Any], post: Post) -> dict[str, Any]:
        from .._model._contracts import check_decision
        from ._connections import NoReply

        reply = await post("", trajectory)
        if reply.status == 200 and isinstance(reply.body, dict):
            return check_decision(reply.body)
        if self._is_answer(reply):
            return check_decision(_detail(reply))
        if reply.status in (413, 422):
            raise InputError(f"the decider refused the trajectory: {self._safe(str(_detail(reply) or reply.text))}")
        raise NoReply(f"answered {reply.status} with no decision: {reply.text}")

    def _is_answer(self, reply: "Reply") -> bool:
        """The contract sends an invalid generation as a 502. Asking again would give the same one."""
        detail = _detail(reply)
        return reply.status == 502 and isinstance(detail, dict) and detail.get("parse_valid") is False


def _detail(reply: "Reply") -> object:
    return reply.body.get("detail") if isinstance(reply.body, dict) else None
