"""`dot-reflex serve`."""

import os
import secrets
import socket
import sys
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..._host._settings._files import find_file, read_file
from ..._model._errors import InputError, ReflexError
from ...client._factory import TOKEN_VARIABLE
from ...server._service import BODY_MEGABYTES, CONCURRENCY, QUEUE, create_app
from .._deciders import SPEC_HELP, from_spec
from .._sockets import bind, listen
from .._stored import visible

if TYPE_CHECKING:
    import uvicorn

_APPROVER_VARIABLE = "DOT_REFLEX_APPROVER_TOKEN"


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help=f"Off loopback, {TOKEN_VARIABLE} must hold a token.")] = "127.0.0.1",
    decider: Annotated[str | None, typer.Option(metavar="SPEC", help=f"The rules by default. {SPEC_HELP}")] = None,
    settings: Annotated[
        str | None, typer.Option(metavar="FILE", help="Settings for served runs. Checks and workspace are ignored.")
    ] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help=f"Decisions at once: {CONCURRENCY}, or 1 for an object with only predict.")
    ] = None,
    queue: Annotated[int, typer.Option(min=0, help="Requests that may wait; the next gets 429.")] = QUEUE,
    body_megabytes: Annotated[float, typer.Option(help="The largest request body.")] = BODY_MEGABYTES,
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="postgresql://... or sqlite:///FILE, to share with other servers.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that serve this one address.")] = 1,
    question_webhook: Annotated[
        str | None, typer.Option(metavar="URL", envvar="DOT_REFLEX_QUESTION_WEBHOOK", help="Post each question here.")
    ] = None,
) -> None:
    """Serve decisions, and supervise runs, over HTTP."""
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise ReflexError('serve needs the "server" extra; install it')
    if settings is None and (unused := _settings_here()):
        print(f"dot-reflex: {visible(unused)} is not used, nor its rules; name it with --settings", file=sys.stderr)
    if workers > 1:
        store = store or (read_file(settings).values.get("store") if settings else None) or "sqlite"
        if store == "memory":
            raise InputError("workers cannot share a store in memory")
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    approver_token = os.environ.get(_APPROVER_VARIABLE, "").strip() or None
    page_token = None if token else secrets.token_urlsafe(24)
    limits = {"concurrency": concurrency, "queue": queue, "body_megabytes": body_megabytes}
    approvals = {"approver_token": approver_token, "page_token": page_token, "on_question": question_webhook}
    make = partial(_server, decider, token=token, settings=settings, store=store, **limits, **approvals)
    with bind(host, port, token) as listener:  # first, since a model takes minutes to load
        if workers > 1:
            from .._workers import run_workers

            return run_workers(workers, make, listener, partial(_announce, listener, page_token))
        server = make()
        _announce(listener, page_token)
        return server.run([listener])


def _settings_here() -> str | None:
    with suppress(InputError, OSError):
        return file.path if (file := find_file(os.getcwd())) else None
    return None


def _server(decider: str | None, **options: Any) -> "uvicorn.Server":
    from ...server._listening import server_for

    return server_for(create_app(from_spec(decider) if decider else None, **options))


def _announce(listener: socket.socket, page_token: str | None) -> None:
    url = listen(listener)
    print(f"Serving at {url}\nLive page: {url}/watch/{f'#token={page_token}' if page_token else ''}", flush=True)
