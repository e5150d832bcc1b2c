"""Keeping an answer from the caller's stream until it is judged."""

from collections.abc import Callable

from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, ModelClientStreamingChunkEvent, ThoughtEvent

Item = BaseAgentEvent | BaseChatMessage


class Screen:
    """Text is known to be no answer only when something follows it, so what follows lets it through."""

    def __init__(self) -> None:
        self.passed: list[Item] = []  # as a result lists them: without chunks
        self.shown = False  # whether the caller has seen any of the latest text
        self._held: list[Item] = []
        self._is_whole = False

    def admit(self, item: Item, holds: Callable[[], bool] = lambda: False) -> list[Item]:
        """What the caller may see now. `holds` is asked only about text, since it weighs all the evidence."""
        is_text = isinstance(item, ModelClientStreamingChunkEvent | ThoughtEvent | BaseChatMessage)
        items = self.release() if self._is_whole or not is_text else []
        self._is_whole = isinstance(item, BaseChatMessage)
        if is_text and (self._held or (not self.shown and holds())):
            self._held.append(item)
            return items
        self.shown |= is_text and not isinstance(item, ThoughtEvent)
        return items + self._pass([item])

    def release(self) -> list[Item]:
        return self._pass(self.withdraw())

    def withdraw(self) -> list[Item]:
        held, self._held, self.shown, self._is_whole = self._held, [], False, False
        return held

    def _pass(self, items: list[Item]) -> list[Item]:
        self.passed += [item for item in items if not isinstance(item, ModelClientStreamingChunkEvent)]
        return items
