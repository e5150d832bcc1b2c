"""The live page, as a part of the service."""

from starlette.types import ASGIApp

from .._pages._board import Board
from .._pages._live import Key, LivePage
from .._stores._opening import open_store
from .._stores._store import Store
from ..client._address import is_loopback
from ._guard import Policy
from ._live_runs import is_served


def page_of(store: Store, policy: Policy) -> ASGIApp:
    # The local file also holds this machine's coding sessions, which no caller of the service may see or approve.
    is_local_file = str(store) == str(open_store())
    board = Board([store], {}, local=False, shows=lambda run: is_served(run) or not is_local_file)
    approver = policy.approver_token
    keys = [Key(token, "the live page", not approver) for token in (policy.token, policy.page_token) if token]
    keys += [Key(approver, "the approver, on the live page")] if approver else []
    return LivePage(board, keys, lambda host: policy.token is not None or is_loopback(host)).app()
