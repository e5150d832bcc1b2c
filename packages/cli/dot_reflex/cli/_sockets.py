"""The socket of `serve` and of `watch`."""

import errno
import os
import socket

from .._model._errors import InputError
from .._model._text import quoted
from ..client._address import is_loopback
from ..client._factory import TOKEN_VARIABLE

_BACKLOG = 2048


def bind(host: str, port: int, token: str | None = None) -> socket.socket:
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
        fix = "; choose another --port" if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES) else ""
        raise InputError(f"cannot listen on {quoted(host)}, port {port}: {error}{fix}") from None
    return listener


def listen(listener: socket.socket) -> str:
    """Gives the URL."""
    listener.listen(_BACKLOG)
    address, port = listener.getsockname()[:2]
    return f"http://{f'[{address}]' if ':' in address else address}:{port}"
