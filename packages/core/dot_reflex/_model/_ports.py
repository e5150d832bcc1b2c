"""The seam through which a docs router reaches the agent."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol


class Pointer(NamedTuple):
    picks: tuple[str, ...]  # stable ids, handed back as `already`
    message: str


class Guide(Protocol):
    def point(self, text: str, history: Sequence[tuple[str, str]], already: Collection[str]) -> Pointer | None:
        """Docs worth reading for `text`, given earlier (role, text) pairs with roles "user" and "agent"."""
