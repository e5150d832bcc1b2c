"""From the `store` setting to a store. Opening one does no I/O."""

import os

from .._model._settings import Receipts
from ._sqlite import SqliteStore
from ._store import Store


def open_store(given: str | Store | None = None, receipts: Receipts = Store.settings, *, wait: float = 5) -> Store:
    """`given` is a checked address, a store, or None for the file in the state folder."""
    if given is None or given == "sqlite":
        return SqliteStore(receipts, wait=wait)
    if not isinstance(given, str):
        return given
    if given.startswith("sqlite:///"):
        return SqliteStore(receipts, path=os.path.expanduser(given.removeprefix("sqlite:///")), wait=wait)
    if given == "memory":
        from ._memory import MemoryStore

        return MemoryStore()
    from ._postgres import PostgresStore

    return PostgresStore(given, receipts, wait=wait)
