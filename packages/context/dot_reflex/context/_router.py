"""The interface of everything that chooses."""

from typing import Protocol

from ._entries import Choice, Request
from ._index import Index


class Router(Protocol):
    def choose(self, index: Index, request: Request) -> Choice: ...
