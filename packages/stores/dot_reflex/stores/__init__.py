"""Stores to pass as `Supervisor(store=...)`, and what a store of your own is made of."""

from typing import TYPE_CHECKING

from .._model._errors import StoreError
from .._stores._memory import MemoryStore
from .._stores._rows import QuestionRow, ReceiptRow, RunRow, Tombstone, Write
from .._stores._sqlite import SqliteStore
from .._stores._store import Store

__all__ = [
    "MemoryStore",
    "QuestionRow",
    "ReceiptRow",
    "RunRow",
    "SqliteStore",
    "Store",
    "StoreError",
    "Tombstone",
    "Write",
]

if TYPE_CHECKING:
    from .._stores._postgres import PostgresStore as PostgresStore
else:

    def __getattr__(name):
        """`PostgresStore` needs the `postgres` extra, so `import *` leaves it out."""
        if name != "PostgresStore":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .._stores._postgres import PostgresStore

        return PostgresStore
