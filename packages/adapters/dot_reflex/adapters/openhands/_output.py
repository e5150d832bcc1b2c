"""What a step shows the user. An answer waits here for its verdict."""

from collections.abc import Callable
from typing import Any

from openhands.sdk import Event
from openhands.sdk.event import ActionEvent, LLMConvertibleEvent, MessageEvent

from ._translation import is_from, text_in


class Output:
    def __init__(self, emit: Callable[[Event], None], own: set[str]) -> None:
        self.answer: MessageEvent | None = None
        self.response_id: str | None = None  # of the model's response, until it has been counted
        self.holding = False
        self.streamed = False
        self._emit, self._own = emit, own
        self._held: list[tuple[Callable[[Any], None], Any]] = []

    def on_event(self, event: Event) -> None:
        self.response_id = getattr(event, "llm_response_id", None) or self.response_id
        if isinstance(event, LLMConvertibleEvent):
            self.show_answer()  # more follows, so it was not the last word
        if is_from(event, "agent") and text_in(event.llm_message).strip():
            self.answer = event
            return
        if is_from(event, "user"):  # the SDK's own nudges and a critic's follow-ups open no turn
            self._own.add(event.id)
        if isinstance(event, ActionEvent) and event.tool_name != "finish":
            self.release()
        self._emit(event)

    def gated(self, callback: Callable[[Any], None]) -> Callable[[Any], None]:
        def on_piece(piece: Any) -> None:
            if self.holding:
                self._held.append((callback, piece))
            else:
                self.streamed = True
                callback(piece)

        return on_piece

    def release(self) -> None:
        held, self._held = self._held, []
        for callback, piece in held:
            callback(piece)

    def discard(self) -> None:
        self._held = []

    def show_answer(self) -> None:
        answer, self.answer = self.answer, None
        if answer:
            self.release()
            self._emit(answer)

    def withhold_answer(self) -> MessageEvent | None:
        answer, self.answer, self._held = self.answer, None, []
        return answer

    def set_answer_aside(self) -> None:
        """The model still reads it as its own, and `get_agent_final_response` passes over it."""
        if answer := self.withhold_answer():
            self._emit(answer.model_copy(update={"source": "environment"}))
