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
    served = Board([store], {}, local=False, shows=is_served)
    # The local file also holds this machine's coding sessions, which no caller of the service may see or approve.
    board = served if str(store) == str(open_store()) else Board([store], {}, local=False)
    approver = policy.approver_token
    # Every agent's loop holds the server's token, so it reaches no further here than on the API.
    reaches = (policy.token, served), (policy.page_token, board)
    keys = [Key(token, "the live page", not approver, reach) for token, reach in reaches if token]
    keys += [Key(approver, "the approver, on the live page")] if approver else []
    return LivePage(board, keys, lambda host: policy.token is not None or is_loopback(host)).app()
