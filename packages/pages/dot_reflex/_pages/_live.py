"""The live page as an ASGI application. It needs the `server` extra.

The page itself holds no data. Its script takes the token from the link's fragment, which no request carries, and sends
it as a header, which no other origin can make a browser add. So there is no cookie for another local port to receive.
"""

import asyncio
import hashlib
import json
from collections.abc import Callable, Sequence
from hmac import compare_digest
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from .._model._errors import StoreError
from .._model._text import one_line
from ._board import Board
from ._html import filled, inline, totals_of

_LONGEST_BODY = 16_000
_BODY_SECONDS = 10
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


class Key(NamedTuple):
    token: str
    holder: str  # recorded with each answer
    may_answer: bool = True
    board: Board | None = None  # if it opens less than the page's own


class LivePage:
    def __init__(self, board: Board, keys: Sequence[Key], is_our_host: Callable[[str], bool]) -> None:
        self._board, self._keys, self._is_our_host = board, keys, is_our_host

    def app(self) -> Starlette:
        routes = [
            Route("/", self._page),
            Route("/board", self._look),
            Route("/run", self._run),
            Route("/answer", self._answer, methods=["POST"]),
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _refusal, StoreError: _refusal})

    async def _page(self, request: Request) -> Response:
        self._check_source(request)
        style, script = inline("report.css", "watch.css"), inline("watch.js")
        policy = (
            f"default-src 'none'; style-src {style.source}; script-src {script.source}; connect-src 'self'; "
            "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        page = filled("watch.html", style=style, script=script, no_runs=totals_of([]))
        return HTMLResponse(page, headers=_HEADERS | {"Content-Security-Policy": policy})

    async def _look(self, request: Request) -> Response:
        key = self._key_of(request)
        response = await asyncio.to_thread(lambda: _json(self._board_of(key).look(may_answer=key.may_answer)))
        version = f'"{hashlib.sha256(response.body).hexdigest()[:32]}"'
        if request.headers.get("if-none-match") == version:
            response = Response(status_code=304, headers=_HEADERS)
        response.headers["ETag"] = version
        return response

    async def _run(self, request: Request) -> Response:
        board = self._board_of(self._key_of(request))
        html = await asyncio.to_thread(board.detail, request.query_params.get("id", ""))
        if html is None:
            raise HTTPException(404, "There is no such run. It may have been pruned.")
        return _json({"html": html})

    async def _answer(self, request: Request) -> Response:
        key = self._key_of(request)
        if not key.may_answer:
            raise HTTPException(403, "This token cannot answer. Open the page with the approver's token.")
        match await _body(request):
            case {"id": str(id), "approved": bool(approved), **rest} if isinstance(said := rest.get("reason", ""), str):
                reason = one_line(said, 1000) or None
            case _:
                raise HTTPException(422, 'Send a JSON object with a string "id", and "approved" as true or false.')
        if not await asyncio.to_thread(self._board_of(key).answer, id, approved, by=key.holder, reason=reason):
            raise HTTPException(409, "That question is no longer open: it was answered elsewhere, or has expired.")
        return _json({"approved": approved})

    def _board_of(self, key: Key) -> Board:
        return key.board or self._board

    def _check_source(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            is_ours = self._is_our_host(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            is_ours = False
        if not is_ours:  # any site can point a name of its own at 127.0.0.1
            raise HTTPException(403, "This page is served on loopback only. Use the link that was printed.")
        # A proxy may rewrite Host, and then only the browser's own word can match.
        is_same = origin in (None, f"http://{host}", f"https://{host}")
        if not (is_same or request.headers.get("sec-fetch-site") == "same-origin"):
            raise HTTPException(403, "Another origin may not use this page.")

    def _key_of(self, request: Request) -> Key:
        self._check_source(request)
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        for key in self._keys:
            if scheme.lower() == "bearer" and compare_digest(given.strip().encode("latin-1"), key.token.encode()):
                return key
        raise HTTPException(401, "A valid token is needed.", {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> Any:
    data = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                data += chunk
                if len(data) > _LONGEST_BODY:
                    raise HTTPException(422, f"The body is larger than {_LONGEST_BODY:,} bytes.")
        return json.loads(data)
    except (TimeoutError, ClientDisconnect, ValueError, RecursionError):
        return None


def _json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(body), status, _HEADERS, "application/json")


async def _refusal(_: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        return _json({"detail": one_line(str(error), 1000)}, 503)
    response = _json({"detail": error.detail}, error.status_code)
    response.headers.update(error.headers or {})
    return response
