"""Pointing the agent at docs, once each."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._evidence._calls import Result
from .._model._ports import Activity, Pointer
from .._model._readings import Request
from .._model._state import push
from .._model._text import clip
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
        return self._ask("point", text, history)

    def pointer_after(self, result: Result, root: str | None, request: Request) -> Flow[str]:
        read = [] if result.failed else [path for step in result.call.steps for path in step.read]
        edited, error = [path for _, path in result.edits if path], result.error if result.failed else ""
        if not (read or edited or error):
            return ""
        activity = Activity(root, read[:20], edited[:20], error, request.wants_change)
        return (yield from self._ask("point_after", activity))

    def _ask(self, method: str, *about: object) -> Flow[str]:
        ask, already = getattr(self._terms.parts.guide, method, None), frozenset(self._suggested)
        if ask is None or not self._terms.enforcing:
            return ""
        try:
            pointer: Pointer | None = yield from perform(lambda: ask(*about, already), slow=True)
        except Exception as error:
            self._journal.fault("routing docs", error)
            return ""
        if pointer is None:
            return ""
        self._suggested = [*self._suggested, *pointer.picks][-500:]
        if pointer.message:
            self._journal.note(f"pointed the agent at {', '.join(pointer.picks)}")
        return pointer.message

    def remember_said(self, role: str, text: str) -> None:
        if self._terms.parts.guide:
            push(self.conversation, (role, clip(text, 2000)), 6)

    def forget_pointers(self) -> None:
        """The agent no longer has them, so they may be given again."""
        self._suggested = []

    def dump(self) -> dict[str, Any]:
        return {"suggested": self._suggested, "conversation": self.conversation, "undelivered": self.undelivered}

    def load(self, saved: Mapping[str, Any]) -> None:
        self._suggested = saved["suggested"]
        self.conversation = [(role, text) for role, text in saved["conversation"]]
        self.undelivered = saved["undelivered"]
