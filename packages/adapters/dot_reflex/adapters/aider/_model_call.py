"""One message to a coder. Aider asks the model, shows the reply and acts on it, all before it can be judged."""

from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any

from ... import Verdict
from ...kit import ModelCall, blocking, plain
from ._adapter import CoderAdapter

_MOST_EXTRA_REQUESTS = 8  # in one turn, beyond Aider's own reflections


class Halt(BaseException):
    """Leaves Aider's retry loop, which swallows any `Exception`."""


class CoderCall(ModelCall[str]):
    def __init__(self, coder: Any, send_message: Callable[[str], Iterator[str]], text: str) -> None:
        self.coder, self.send_message, self.text = coder, send_message, text
        self.adapter: CoderAdapter = coder.reflex_adapter
        self.reflects = False  # whether Aider itself will ask again, in the same turn
        super().__init__(self.adapter.conversation)

    def make(self) -> Iterator[str]:
        adapter, coder, pieces = self.adapter, self.coder, self.pieces()
        if not adapter.depth and not coder.num_reflections:
            adapter.extra_requests = 0
            self.conversation.own_model = self._review
            blocking(self.conversation.open_turn(self.text))
        adapter.depth += 1
        try:
            while True:
                yield blocking(pieces.asend(None))
        except StopAsyncIteration:
            pass
        finally:
            blocking(pieces.aclose())
            adapter.depth -= 1
            if not adapter.depth and not self.reflects:
                blocking(adapter.close(self.conversation))

    async def stream(self) -> AsyncGenerator[str, None]:
        adapter = self.adapter
        adapter.replied = adapter.waved_off = False
        self.coder.reflex_switch()
        try:
            for piece in self.send_message("\n\n".join(filter(None, (self.text, *adapter.show_steers())))):
                yield piece
        except Halt:
            pass
        if adapter.replied or self.conversation.halt:
            self.response = self.coder.partial_response_content or ""

    async def goes_on_after(self, error: Exception) -> bool:
        return False  # a provider's error never gets this far

    async def judge(self, reply: str) -> Verdict:
        adapter, coder = self.adapter, self.coder
        if self.conversation.halt:
            return Verdict("stop_failure", "halt")
        self.reflects = bool(coder.reflected_message) and coder.num_reflections < coder.max_reflections
        if self.reflects:
            return Verdict()
        adapter.extra_requests += 1
        can_clear = coder.shell_commands is not None  # or the last reply's commands would run again
        may_ask = can_clear and adapter.extra_requests <= _MOST_EXTRA_REQUESTS
        if not may_ask:
            adapter.show_steers()  # only the person hears these
        elif steers := self.conversation.take_steers():  # Aider would stop here, with the model yet to hear them
            return Verdict("continue", "block", "\n\n".join(steers))
        if adapter.depth > 1:  # the answer is the architect's to give
            return Verdict()
        return await self.conversation.judge_answer(reply, shown=adapter.waved_off or not may_ask)

    async def send_back(self, reply: str, message: str) -> None:
        self.conversation.tell(message)
        self.text, self.coder.reflected_message, self.coder.shell_commands = (
            self.coder.reflected_message or "",
            None,
            [],
        )

    async def halted(self, text: str) -> str:
        coder = self.coder
        coder.reflected_message, coder.partial_response_content = None, text
        if coder.cur_messages and coder.cur_messages[-1]["role"] == "user":  # providers want the roles to alternate
            coder.cur_messages += [{"role": "assistant", "content": text}]
        if self.adapter.depth == 1:
            coder.io.tool_error(plain(text))
        return text

    def _review(self, prompt: str) -> str:
        _, reply = self.coder.main_model.send_completion([{"role": "user", "content": prompt}], None, False)
        return str(reply.choices[0].message.content)
