"""`dot-reflex watch`."""

import os
import secrets
import stat
import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from ..._model._errors import ReflexError
from ..._pages._board import Board
from ...client._address import is_loopback
from .._sockets import bind, listen
from .._stored import LabelOption, StoreOption, labels_in, stores_with_hooks


def watch(
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free port.", show_default=False)] = 0,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Serve a live page of all runs, worst first, on which questions are approved or denied."""
    if not all(map(find_spec, ("starlette", "uvicorn"))):
        raise ReflexError('watch needs the "server" extra; install it, or use `dot-reflex report` and `pending`')
    from ..._pages._live import Key, LivePage
    from ...server._listening import server_for

    stores, labels = stores_with_hooks(address), labels_in(label)
    for store in stores:
        store.runs(labels, 1)  # one that cannot be read is an error here, and not an empty page
    token = secrets.token_urlsafe(24)
    page = LivePage(Board(stores, labels, local=True), [Key(token, "dot-reflex watch")], is_loopback)
    with bind("127.0.0.1", port) as listener:
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            print("dot-reflex: the link is going into a file, where an agent could read it", file=sys.stderr)
        print(f"Watching at {listen(listener)}/#token={token}")
        print("Whoever has this link can approve calls, until you stop this with Ctrl-C.", flush=True)
        server_for(page.app()).run([listener])
