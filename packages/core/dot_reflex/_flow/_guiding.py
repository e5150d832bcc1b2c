"""Pointing the agent at docs, once each."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._model._state import push
from ._drivers import Flow, perform
from ._journal import Journal
from ._terms import Terms


class Guiding:
    def __init__(self, terms: Terms, journal: Journal) -> None:
        self._terms, self._journal = terms, journal
        self._suggested: list[str] = []
        self.conversation: list[tuple[str, str]] = []
        self.undelivered = ""  # a pointer for a task whose verdict nobody saw

    def pointer_for(self, text: str, history: Sequence[tuple[str, str]]) -> Flow[str]:
        guide = self._terms.parts.guide
        if guide is None or not self._terms.enforcing:
            return ""
        already = frozenset(self._suggested)
        try:
            pointer = yield from perform(lambda: guide.point(text, history, already), slow=True)
        except Exception as error:
            self._journal.fault("routing docs", error)
            return ""
        if pointer is None:
            return ""
        self._suggested = [*self._suggested, *pointer.picks][-500:]
        self._journal.note(f"pointed the agent at {', '.join(pointer.picks)}")
        return pointer.message

    def remember_said(self, role: str, text: str) -> None:
        if self._terms.parts.guide:
            push(self.conversation, (role, text[:2000]), 6)

    def forget_pointers(self) -> None:
        """The agent no longer has them, so they may be given again."""
        self._suggested = []

    def dump(self) -> dict[str, Any]:
        return {"suggested": self._suggested, "conversation": self.conversation, "undelivered": self.undelivered}

    def load(self, saved: Mapping[str, Any]) -> None:
        self._suggested = saved["suggested"]
        self.conversation = [(role, text) for role, text in saved["conversation"]]
        self.undelivered = saved["undelivered"]
