"""The loop of halt, wait, ask, judge and send back. An adapter says what each of those is in its framework."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Generic, TypeVar

from .. import Question, Verdict
from ._conversation import Conversation

_Response = TypeVar("_Response")


class ModelCall(Generic[_Response]):
    """One request of a framework to its model, which is asked again until a response stands.

    Subclass it with `ask` or `stream`, `answer_in` or `judge`, `send_back`, `halted` and `paused`.
    """

    def __init__(self, conversation: Conversation, agent: str | None = None, held: _Response | None = None) -> None:
        self.conversation, self.agent = conversation, agent
        self.held = held  # a response that waits for a person; once they have answered, it is judged again
        self.response: _Response | None = None
        self._holding: bool | None = False
        self.shown = False  # set it if the user has seen some of the response

    @property
    def holding(self) -> bool:
        """Whether an answer must be kept from the user until it is judged. Its first reading in a request stands."""
        if self._holding is None:
            self._holding = self.conversation.run.holds_answer
        return self._holding

    @holding.setter
    def holding(self, holding: bool) -> None:
        self._holding = holding

    async def respond(self) -> _Response:
        """The response that stands, or the one that `halted` or `paused` gave."""
        async for _ in self.pieces():
            pass
        return self.response  # type: ignore[return-value]  # only a stream can end without one

    async def pieces(self) -> AsyncGenerator[Any, None]:
        """As `respond`, passing on what `stream` yields. The end result is left in `response`."""
        conversation = self.conversation
        while conversation.halt is None:
            if question := conversation.waiting if self.held is None else conversation.run.question:
                self.response = await self.paused(question)
                return
            self.response, self.held = self.held, None
            self._holding, self.shown = self.response is not None or None, False
            if self.response is None:
                try:
                    async with aclosing(self.stream()) as pieces:
                        async for piece in pieces:
                            yield piece
                except Exception as error:
                    if await self.goes_on_after(error):
                        continue
                    raise
            if self.response is None or await self._ends_on(self.response):
                return
        self.response = await self.halted(conversation.halt)

    async def _ends_on(self, response: _Response) -> bool:
        verdict = await self.judge(response)
        if verdict.directive in ("proceed", "steer"):
            return True
        self.withdraw(response)
        self.response = None
        if verdict.directive == "pause":
            self.held = response
        elif verdict.directive != "halt":
            self.response = await self.send_back(response, verdict.message)
        return self.response is not None

    async def ask(self) -> _Response:
        """Send the request, with the conversation's steers, to `run.model` if that is set. `spend` its tokens."""
        raise NotImplementedError

    async def stream(self) -> AsyncGenerator[Any, None]:
        """In place of `ask`: yield what the user may see at once, and set `response`."""
        self.response = await self.ask()
        return
        yield

    async def goes_on_after(self, error: Exception) -> bool:
        """Override it to give False for an exception that is the framework's own signal."""
        return await self.conversation.model_failed(error, self.agent)

    def answer_in(self, response: _Response) -> str | None:
        """The final answer, or None if the response calls tools."""
        raise NotImplementedError

    async def judge(self, response: _Response) -> Verdict:
        answer = self.answer_in(response)
        if answer is None:
            return Verdict()
        return await self.conversation.judge_answer(answer, self.agent, shown=self.shown)

    def withdraw(self, response: _Response) -> None:
        """The framework will not get this response, at least for now, and it was paid for."""

    async def send_back(self, response: _Response, message: str) -> _Response | None:
        """Put the answer and the message in the next request. Give a response if the framework is to ask again."""
        raise NotImplementedError

    async def halted(self, text: str) -> _Response:
        """A response that ends the turn with this text. Or raise."""
        raise NotImplementedError

    async def paused(self, question: Question) -> _Response:
        """A response that hands control back, having saved `held`. Or raise."""
        raise NotImplementedError
