"""Building the HTTP service around a decider."""

import logging
import os
from typing import TYPE_CHECKING, Any

from .._model._errors import InputError, ReflexError

if TYPE_CHECKING:
    from fastapi import FastAPI

QUEUE = 1024
CONCURRENCY = 64
BODY_MEGABYTES = 4.0

# Only keys that are listed reach a served run, so that no later setting can hand a request the server's shell or files.
_SERVED_KEYS = (
    *("mode", "effects", "allow", "deny", "approve", "rules", "cannot_tell", "models", "signals"),
    *("decision_points", "fallback", "redact", "halt_message", "trusted", "limits", "receipts", "store"),
)


def create_app(
    decider: Any = None,
    *,
    token: str | None = None,
    settings: str | os.PathLike[str] | None = None,
    concurrency: int | None = None,
    queue: int = QUEUE,
    body_megabytes: float = BODY_MEGABYTES,
    store: Any = None,
    page_token: str | None = None,
    approver_token: str | None = None,
    on_question: Any = None,
) -> "FastAPI":
    """The ASGI application of `dot-reflex serve`. Without a token it answers only programs on this machine.

    `decider` defaults to the one in the `settings` file, and then to the rules. `concurrency` is how many decisions
    it is asked for at once: by default 64 if it has `apredict`, and otherwise 1, since it may not be thread-safe.
    `store` is a URL or a `Store`. With one, any number of these applications can serve the same runs.
    The live page at /watch/ opens with `token`, or with `page_token`, which opens nothing else.
    With an `approver_token`, only its holder can approve, there or elsewhere.
    `on_question` is a function, or a URL to post each question to.
    """
    from .._host._settings._files import read_file
    from .._model._settings import Limits
    from .._rules_decider import Rules
    from ..client import Cascade
    from ..client._factory import from_settings

    try:
        from ._routes import build
    except ImportError as error:
        raise ReflexError(f'the HTTP service needs {error.name}: install the "server" extra') from error
    from ._guard import Policy
    from ._live_runs import LiveRuns
    from ._question_routes import webhook
    from ._served_decider import ServedDecider

    if queue < 0 or (concurrency is not None and concurrency < 1) or not 0 < body_megabytes < 1e6:
        raise InputError("the service needs a queue of 0 or more, a concurrency of 1 or more, and a body size above 0")
    for each in (token, approver_token):
        if each is not None and not (each and each.isascii() and each.isprintable() and each == each.strip()):
            raise InputError("the token must be printable ASCII, with no space at either end")
    if approver_token and approver_token == token:
        raise InputError("the approver's token must differ from the one that drives runs")
    values = dict(read_file(settings).values) if settings else {}
    table = values.pop("decider", None)
    if ignored := [key for key in values if key not in _SERVED_KEYS]:
        logging.getLogger("dot_reflex").warning("%s: served runs ignore %s", settings, ", ".join(ignored))
    keys = {key: value for key, value in values.items() if key in _SERVED_KEYS}
    keys |= {} if store is None else {"store": store}
    if decider is None:
        decider = from_settings(table) if table else Rules()
    slowest = decider.model if isinstance(decider, Cascade) else decider
    concurrency = concurrency or (CONCURRENCY if hasattr(slowest, "apredict") else 1)
    served = ServedDecider(
        decider, concurrency, keys.get("limits", {}).get("decider_seconds", Limits().decider_seconds)
    )
    # Inside a run the rules read its whole state, which tells them more than a trajectory would.
    runs = LiveRuns(
        None if type(decider) is Rules else served,
        keys,
        authenticated=token is not None,
        has_approver=approver_token is not None,
        on_question=webhook(on_question) if isinstance(on_question, str) else on_question,
    )
    return build(
        served, runs, Policy(token, concurrency + queue, int(body_megabytes * 2**20), page_token, approver_token)
    )
