"""A supervised team. Its members share one run, and only the message that it stops on is an answer."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any, cast

from autogen_agentchat.base import Response, TaskResult
from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_agentchat.teams import GraphFlow, MagenticOneGroupChat
from autogen_core import CancellationToken

from . import _private
from ._agents import SupervisedAgent
from ._invocation import is_interruption
from ._screen import Item, Screen
from ._state import RUNS, SOURCE
from ._supervised import Supervised

_Items = AsyncGenerator[Item, None]
_Task = str | BaseChatMessage | Sequence[BaseChatMessage] | None
# Stops by which the user has called the work off, and stops by which the team has only used up its turns.
_CALLED_OFF = ("ExternalTermination", "TimeoutTermination", "TokenUsageTermination")
_OUT_OF_TURNS = "Maximum number of"


class SupervisedTeam(Supervised, _private.ManagerHook):
    dot_reflex_members: dict[str, SupervisedAgent]
    dot_reflex_people: set[str]

    def run_stream(self, **options: Any) -> AsyncGenerator[Item | TaskResult, None]:
        if self.dot_reflex_role.leads:
            return self._lead(**options)
        return cast(AsyncGenerator[Item | TaskResult, None], self._native.run_stream(**options))

    async def reset(self) -> None:
        await self._native.reset()
        if self.dot_reflex_role.leads:
            self.dot_reflex_role.state.reset()

    def interruption(self) -> _private.Interruption:
        state = self.dot_reflex_role.state
        return "halt" if state.conversation.halt is not None else "pause" if state.paused else None

    async def _lead(
        self,
        *,
        task: _Task = None,
        cancellation_token: CancellationToken | None = None,
        output_task_messages: bool = True,
    ) -> AsyncGenerator[Item | TaskResult, None]:
        state = self.dot_reflex_role.state
        if state.is_busy:
            raise ValueError("The team is already running, it cannot run again until it is stopped.")
        given = [TextMessage(content=task, source="user")] if isinstance(task, str) else task
        given = [given] if isinstance(given, BaseChatMessage) else given
        if given is not None and not (given and all(isinstance(message, BaseChatMessage) for message in given)):
            raise ValueError("Task must be a string, a BaseChatMessage, or a list of them that is not empty.")
        play = _Play(self, cancellation_token)
        try:
            async with aclosing(play.all(list(given or ()), output_task_messages)) as items:
                async for item in items:
                    yield item
        finally:
            await state.end()
        result = TaskResult(messages=play.screen.passed, stop_reason=play.stop_reason)
        RUNS.put(result, state.conversation.run)
        yield result


class _Play:
    """One call of a team's `run_stream`, which may take several runs of the team itself."""

    def __init__(self, team: SupervisedTeam, token: CancellationToken | None) -> None:
        self.team, self.token, self.state = team, token, team.dot_reflex_role.state
        self.screen = Screen()
        self.stop_reason: str | None = None
        self.answer: BaseChatMessage | None = None

    async def all(self, task: list[BaseChatMessage], echo: bool) -> _Items:
        state, screen = self.state, self.screen
        was_paused = bool(state.paused)
        is_resumed = await state.begin(task)
        self.team.starts_afresh = was_paused and not is_resumed
        for message in task if echo else ():
            for item in screen.admit(message):
                yield item
        screen.withdraw()
        work = self._resume() if is_resumed else self._run(task)
        holds = partial(self.team.dot_reflex_role.holds, self.team)
        while True:
            async with aclosing(work) as items:
                async for item in items:
                    for shown in screen.admit(item, holds):
                        yield shown
            feedback = None if self.team.interruption() else await self._judge()
            if feedback is None:
                break
            work = self._rework(TextMessage(content=feedback, source=SOURCE))
        if interruption := self.team.interruption():
            self.stop_reason = "Halted." if interruption == "halt" else "Paused for approval."
            speaker = next(iter(state.paused), state.worker or self.team.name)
            for item in screen.admit(state.notice(self.team.name if speaker == SOURCE else speaker)):
                yield item
        elif self.answer:
            state.deliver(self.answer)
        for item in screen.release():
            yield item

    async def _judge(self) -> str | None:
        """The message to send back, if the team's answer may not stand yet."""
        state, answer = self.state, self.answer
        if answer is None or not self.team.dot_reflex_role.answers or answer.source in self.team.dot_reflex_people:
            return None
        is_final = isinstance(answer, HandoffMessage) or any(name in self.team.stopped_by for name in _CALLED_OFF)
        verdict = await state.judge_answer(answer, shown=self.screen.shown or is_final)
        if verdict.directive == "proceed":
            return None
        if self.screen.withdraw():
            state.owe(answer.models_usage)
        self.answer = None
        if verdict.directive == "pause":
            state.paused[SOURCE] = {"answer": {**answer.dump(), "models_usage": None}}
        state.aside = []
        if verdict.directive in ("pause", "halt"):
            return None
        if isinstance(self.team, GraphFlow | MagenticOneGroupChat) or _OUT_OF_TURNS in (self.stop_reason or ""):
            # To run these again would repeat all their work, or take turns that the user did not allow.
            names = dict.fromkeys((state.worker, answer.source))
            state.aside = [name for name in names if name and name in self.team.dot_reflex_members]
        return verdict.message

    async def _rework(self, feedback: BaseChatMessage) -> _Items:
        async with aclosing(self._aside([feedback]) if self.state.aside else self._run([feedback])) as items:
            async for item in items:
                yield item

    async def _run(self, task: list[BaseChatMessage]) -> _Items:
        if self.state.conversation.halt is not None:
            return
        stream = self.team._native.run_stream(
            task=task or None, cancellation_token=self.token, output_task_messages=False
        )
        async with aclosing(stream) as items:
            async for item in items:
                if isinstance(item, TaskResult):
                    self.stop_reason = item.stop_reason
                elif not is_interruption(item) and not any(item.id == message.id for message in task):
                    self.answer = item if isinstance(item, BaseChatMessage) else self.answer
                    yield item

    async def _speak(self, name: str, messages: list[BaseChatMessage], spoken: list[Item]) -> _Items:
        """A member's turn outside the group chat. `spoken` gets its messages if it was not interrupted."""
        member = self.team.dot_reflex_members[name]
        async for item in member.on_messages_stream(messages, self.token or CancellationToken()):
            if not isinstance(item, Response):
                yield item
            elif not is_interruption(item.chat_message):
                self.answer = item.chat_message
                spoken += [*(item.inner_messages or ()), item.chat_message]
                yield item.chat_message

    async def _aside(self, messages: list[BaseChatMessage]) -> _Items:
        """The member who did the work, and then the one who gave the answer, each get one more turn."""
        while self.state.aside:
            spoken: list[Item] = []
            async for item in self._speak(self.state.aside[0], messages, spoken):
                yield item
            if not spoken or self.answer is None:
                return
            del self.state.aside[0]
            messages = [*messages, self.answer]

    async def _resume(self) -> _Items:
        """Each paused member ends its turn, and the team goes on as if that response had just come."""
        state = self.state
        if held := state.paused.pop(SOURCE, None):
            if state.conversation.halt is None:  # a no may have ended the run
                self.answer = _private.load_message(self.team, held["answer"])
                self.screen.admit(self.answer, lambda: True)
        elif state.aside:
            async for item in self._aside([]):
                yield item
        else:
            for name in list(state.paused):
                spoken: list[Item] = []
                async for item in self._speak(name, [], spoken):
                    yield item
                if not spoken or self.answer is None:
                    continue
                self.team.late_response = spoken
                self.answer.metadata = {**self.answer.metadata, SOURCE: f"resumed {name}"}
                async with aclosing(self._run([self.answer])) as items:
                    async for item in items:
                        yield item
