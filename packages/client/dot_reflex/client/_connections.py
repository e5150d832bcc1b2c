"""Posting JSON to one server over pooled connections, with bounded retries and a cap on the reply."""

import asyncio
import json
import random
import re
import ssl
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple
from urllib.parse import SplitResult

import httpx

from ._address import is_loopback

REPLY_BYTES = 1 << 20
_PASSING_FAULTS = {408, 429, *range(500, 600)} - {501}  # 501 says that the server lacks the feature
_CONNECTION_ERRORS = (httpx.NetworkError, httpx.RemoteProtocolError)
_FIRST_WAIT_SECONDS = 0.1


class Reply(NamedTuple):
    status: int
    body: Any  # None if it is not JSON
    text: str
    retry_after: float  # seconds


class NoReply(Exception):
    """The message completes the sentence "The decider ..."."""


class Connections:
    """Each connection has a client to itself: httpcore rescans a shared pool, quadratically, on every request."""

    def __init__(self, url: SplitResult, token: str | None, retries: int, limit: int) -> None:
        self.loop = asyncio.get_running_loop()
        self._url, self._retries = url, retries
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._tls = httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._slots = asyncio.Semaphore(limit)
        self._idle: list[httpx.AsyncClient] = []

    async def post(self, path: str, body: object, deadline: float, is_answer: Callable[[Reply], bool]) -> Reply:
        """`path` follows the server's own. A reply that `is_answer` is returned whatever its status."""
        url, content = self._url._replace(path=self._url.path + path).geturl(), json.dumps(body).encode()
        for attempt in range(self._retries + 1):
            wait = _FIRST_WAIT_SECONDS * 2 ** min(attempt, 6) * random.uniform(0.5, 1.5)
            try:
                reply = await self._send(url, content)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = f"could not be reached ({type(error).__name__}: {str(error) or 'the connection broke'})"
                if not isinstance(error, _CONNECTION_ERRORS):
                    break
            else:
                if reply.status not in _PASSING_FAULTS or is_answer(reply):
                    return reply
                asked = f" and asked for a wait of {reply.retry_after:g} s" if reply.retry_after else ""
                problem = f"answered {reply.status}{asked}: {reply.text}"
                wait += reply.retry_after
            if attempt == self._retries or self.loop.time() + wait >= deadline:
                break
            await asyncio.sleep(wait)
        raise NoReply(problem)

    async def _send(self, url: str, content: bytes) -> Reply:
        async with self._slots:
            client = self._idle.pop() if self._idle else self._new_client()
            try:
                async with client.stream("POST", url, content=content) as response:
                    return await _read(response)
            finally:
                self._idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        try:
            return httpx.AsyncClient(
                headers=self._headers,
                verify=self._tls,
                timeout=None,  # the decision's deadline covers everything
                follow_redirects=False,
                trust_env=not is_loopback(self._url.hostname or ""),
                limits=httpx.Limits(max_connections=1, keepalive_expiry=60),
            )
        except (ImportError, ValueError) as error:
            raise NoReply(f"could not be reached through the proxy that the environment names: {error}") from None

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()


async def _read(response: httpx.Response) -> Reply:
    data = bytearray()
    async for chunk in response.aiter_raw():  # raw, so that nothing can inflate past the cap
        data += chunk
        if len(data) > REPLY_BYTES:
            raise NoReply(f"sent a reply of more than {REPLY_BYTES:,} bytes")
    text = data.decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    return Reply(response.status_code, body, text, _retry_after(response.headers))


def _retry_after(headers: httpx.Headers) -> float:
    """OpenAI and Azure add a finer header to the standard one, which holds seconds or a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    until = _timestamp(headers.get("retry-after", ""))
    now = _timestamp(headers.get("date", "")) or time.time()  # by the server's clock, which may differ from ours
    return max(until - now, 0.0) if until else 0.0


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
