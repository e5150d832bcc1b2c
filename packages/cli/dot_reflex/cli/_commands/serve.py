"""`dot-reflex serve`."""

import os
import socket
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..._host._settings._files import read_file
from ..._model._errors import InputError, ReflexError
from ..._model._text import quoted
from ...client._address import is_loopback
from ...client._factory import TOKEN_VARIABLE
from ...server._service import BODY_MEGABYTES, CONCURRENCY, QUEUE, create_app
from .._deciders import SPEC_HELP, from_spec

if TYPE_CHECKING:
    import uvicorn

_BACKLOG = 2048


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
) -> None:
    """Serve decisions, and supervise runs, over HTTP."""
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise ReflexError('serve needs the "server" extra; install it')
    if workers > 1:
        store = store or (read_file(settings).values.get("store") if settings else None) or "sqlite"
        if store == "memory":
            raise InputError("workers cannot share a store in memory")
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    limits = {"concurrency": concurrency, "queue": queue, "body_megabytes": body_megabytes}
    make = partial(_server, decider, token=token, settings=settings, store=store, **limits)
    with _bind(host, port, token) as listener:  # first, since a model takes minutes to load
        if workers > 1:
            from .._workers import run_workers

            return run_workers(workers, make, listener, partial(_announce, listener))
        server = make()
        _announce(listener)
        return server.run([listener])


def _server(decider: str | None, **options: Any) -> "uvicorn.Server":
    from ...server._listening import server_for

    return server_for(create_app(from_spec(decider) if decider else None, **options))


def _announce(listener: socket.socket) -> None:
    listener.listen(_BACKLOG)
    address, port = listener.getsockname()[:2]
    print(f"Serving at http://{f'[{address}]' if ':' in address else address}:{port}", flush=True)


def _bind(host: str, port: int, token: str | None) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
        family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if token is None and not is_loopback(str(address[0])):
            raise InputError(f"{quoted(host)} is not loopback, so a token is needed: set {TOKEN_VARIABLE}")
        # asyncio turns off Nagle's delay only if the protocol is named.
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {quoted(host)}, port {port}: {error}") from None
    return listener
