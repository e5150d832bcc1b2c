"""Golden scenarios, a scripted model server, and the pytest suites for an adapter and for a store."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._driver import Driver, Reply, Stage
from ._script import Call, Fail, Say
from ._server import ModelServer

__all__ = [
    "AdapterSuite",
    "Call",
    "Driver",
    "Fail",
    "ModelServer",
    "Reply",
    "Say",
    "Stage",
    "StoreSuite",
    "check_policy",
]

_LOADED_LATE = {"check_policy": "._policy", "AdapterSuite": "._suite", "StoreSuite": "._store_suite"}

if TYPE_CHECKING:
    from ._policy import check_policy
    from ._store_suite import StoreSuite
    from ._suite import AdapterSuite
else:

    def __getattr__(name):
        if name not in _LOADED_LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LOADED_LATE[name], __name__), name)
