"""The steps of the SDK's loop under supervision, written once for `run()` and `arun()`."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, cast
from uuid import uuid4

from openai import OpenAIError
from openhands.sdk import Event, LocalConversation
from openhands.sdk.conversation.state import ConversationExecutionStatus as Status
from openhands.sdk.event import ActionEvent, Condensation, MessageEvent, ObservationBaseEvent, PauseEvent
from openhands.sdk.event.conversation_error import ConversationErrorEvent
from openhands.sdk.llm.exceptions import LLMError

from ... import ContextRestored, Question, Verdict
from ...kit import LAPSED, Adapter, ModelCall, blocking, either
from . import _models, _private
from ._output import Output
from ._transcript import SinceTheLastSteer, Transcript
from ._translation import (
    QUESTION_TOOL,
    answered,
    call_of,
    is_work,
    message_event,
    question_action,
    question_closed,
    result_of,
    text_in,
)

_OURS = "dot-reflex"  # in place of a response id, on the condensations that we make
_SUPERSEDED = "The user sent a new message instead of approving this."


class Steps(ModelCall[Output]):
    """Lives on the SDK's conversation, here called `native`, since one agent may serve many."""

    def __init__(self, native: LocalConversation, adapter: Adapter, parent: str | None) -> None:
        self.native, self.state, self.adapter, self.parent = native, native.state, adapter, parent
        self.transcript, self.has_batches = Transcript(native.state), _private.has_batches()
        self.raised: dict[str, Exception] = {}
        self.model: object = None  # the alternate that the conversation was last switched to
        self.is_open = self.in_step = self.view_is_whole = False
        vars(native)["_dot_reflex"] = self
        _private.listen(native, self._on_any_event)
        if detector := native.stuck_detector:
            detector.state = cast(Any, SinceTheLastSteer(detector.state))

    @staticmethod
    def of(native: LocalConversation) -> "Steps | None":
        return vars(native).get("_dot_reflex")

    async def take(self, emit: Callable[[Event], None], on_token: Callable[[Any], None] | None) -> None:
        self.emit, self.on_token, self.output = emit, on_token, Output(emit, self.transcript.own)
        self.in_step, completed = True, False
        try:
            await (self._report() if self.is_open else self._open())
            await self._open_turn()
            if self.held or self._goes_on():  # calls that wait come first: providers refuse a message before a result
                await (self.ask() if self.transcript.pending() else self.respond())
            if self.output.answer:
                self.output.show_answer()
                self.state.execution_status = Status.FINISHED
            self.output.release()
            await self._report()
            if self._goes_on() and not self.transcript.pending():  # now, since the SDK may allow no further step
                if self.conversation.must_stop:
                    await self.respond()
                else:
                    self._steer()
            completed = True
        finally:
            self.in_step = False
            if self.is_open:
                await self._end_step(completed)

    async def ask(self) -> Output:
        """The SDK's own step: it runs the calls that wait, or asks the model."""
        output, model, pending = self.output, self.conversation.run.model, self.transcript.pending()
        if model not in (None, self.model):
            self.model = model
            _models.switch(self.native, model)
        if not pending:
            self._steer()
        if not (pending or self.view_is_whole):
            self.state.rebuild_view()  # after a reload it lacks the calls that were waiting, and keeps their results
            self.view_is_whole = True
        if not self.has_batches:
            await self.batch(pending)
        output.holding = self.conversation.run.holds_answer
        agent, on_token = self.native.agent, self.on_token and output.gated(self.on_token)
        with _private.diverting_stream(self.native, output.gated):
            await either(agent.step, agent.astep, self.native, self._on_event, on_token)
        self._count_tokens()
        if self.state.execution_status != Status.FINISHED:
            output.show_answer()
        self.shown = output.streamed
        return output

    async def goes_on_after(self, error: Exception) -> bool:
        self.output.discard()
        return isinstance(error, LLMError | OpenAIError) and await super().goes_on_after(error)

    def answer_in(self, output: Output) -> str | None:
        return text_in(output.answer.llm_message) if output.answer else None

    async def send_back(self, output: Output, message: str) -> Output:
        output.set_answer_aside()
        self.conversation.tell(message)
        self.state.execution_status = Status.RUNNING
        return output

    async def halted(self, text: str) -> Output:
        self.output.set_answer_aside()
        if not self.transcript.saved.halt_shown:  # a stop hook may send the loop round again
            self.transcript.saved.halt_shown = True
            self.emit(message_event("agent", text))
        self.state.execution_status = Status.FINISHED
        return self.output

    async def paused(self, question: Question) -> Output:
        if answer := self.output.withhold_answer():
            self.transcript.saved.answer = answer.model_dump_json(exclude_none=True)
        else:
            self._steer()
        self.emit(action := question_action(question))
        self._wait(question, action)
        return self.output

    async def batch(self, actions: list[ActionEvent], execute: Callable[..., Awaitable[None]] | None = None) -> None:
        """Judge the calls of one response, and run those that may. An answer is judged on their results."""
        self._count_tokens()
        end = next((place for place, action in enumerate(actions) if action.tool_name == "finish"), len(actions))
        for group in filter(None, (actions[:end], actions[end:])):
            await self._report()
            for action in group[:1] if group[0].tool_name == "finish" else filter(is_work, group):
                await (self._judge_call if is_work(action) else self._judge_finish)(action)
            if self.transcript.saved.asked:
                return
            if execute:
                await execute(group)

    async def _open(self) -> None:
        transcript, cwd = self.transcript, self.state.workspace.working_dir
        earlier = transcript.saved.relay
        unable = ["pause"] if self.parent else []  # the SDK's task tool says yes to whatever a sub-agent pauses on
        key = f"openhands {self.state.id}"
        super().__init__(await self.adapter.open(earlier, key=key, cwd=cwd, parent=self.parent, unable=unable))
        self.conversation.own_model, self.is_open = partial(_models.review, self.native), True
        if earlier and earlier["run"] != self.conversation.run.id:
            transcript.saved = transcript.afresh()
        await self._resume()

    async def _resume(self) -> None:
        """Take in a person's answers: `run()` is a yes, and a rejection or a new message a no."""
        news, saved = self.transcript.read(), self.transcript.saved
        if saved.asked and saved.requests and self.transcript.pending():
            self._supersede()
        pending = {action.id: action for action in self.transcript.pending()}
        asked, answer, saved.asked, saved.answer = saved.asked, saved.answer, {}, None
        for question, action in asked.items():
            verdict = await self.conversation.answer(question, action in pending)
            if answer and verdict is not LAPSED and not saved.requests:
                self.held, self.output.answer = self.output, MessageEvent.model_validate_json(answer)
        for carrier in pending.values():
            if carrier.tool_name == QUESTION_TOOL:
                self.emit(question_closed(carrier))
        await self._report(news)

    def _supersede(self) -> None:
        """The user's words now stand between calls and their results, which providers refuse. Move them after."""
        self.native.reject_pending_actions(_SUPERSEDED)
        self._forget({message.id for message in self.transcript.requests()})
        for message in self.transcript.requests():
            self.emit(message.model_copy(update={"id": str(uuid4()), "parent_id": None, "source": "environment"}))

    async def _open_turn(self) -> None:
        """With all that the user has said since the last, but for anything that a prompt hook refused."""
        said, saved = self.transcript.requests(), self.transcript.saved
        saved.requests = []
        if texts := [text_in(event.llm_message) for event in said if event.id not in self.state.blocked_messages]:
            saved.halt_shown = False
            await self.conversation.open_turn("\n\n".join(texts))

    async def _end_step(self, completed: bool) -> None:
        saved = self.transcript.saved
        if not completed:  # nobody was shown these questions, so the next `run()` is no answer to them
            saved.asked = {}
        saved.relay = self.conversation.snapshot()
        self.transcript.save()
        if not completed or self.state.execution_status != Status.RUNNING:
            await self._close()
        elif self.state.persistence_dir is not None:  # a conversation on disk outlives a killed process
            await self.adapter.save(self.conversation)

    async def _close(self) -> None:
        self.is_open = False
        await self.adapter.close(self.conversation)

    def _on_any_event(self, event: Event) -> None:
        """`pause()` and the conversation's own limits end a run between steps."""
        if isinstance(event, PauseEvent | ConversationErrorEvent) and self.is_open and not self.in_step:
            blocking(self._close())

    def _on_event(self, event: Event) -> None:
        self.output.on_event(event)
        if not self.has_batches and isinstance(event, ActionEvent) and event.action is not None:
            blocking(self.batch([event]))

    async def _report(self, earlier: Sequence[Event] = ()) -> None:
        calls = self.transcript.saved.calls
        for event in (*earlier, *self.transcript.read()):
            if isinstance(event, ActionEvent) and is_work(event):
                await self.conversation.narrate("".join(part.text for part in event.thought))
                if event.action is None:  # an unknown tool or bad arguments: the SDK has its error ready
                    await self._judge_call(event)
            elif isinstance(event, ObservationBaseEvent):
                id = answered(event, calls)
                if event.tool_name == QUESTION_TOOL:  # the model never made that call, so it leaves its view
                    self._forget({event.id, id})
                elif calls.pop(id, None) is not None:
                    await self.conversation.observe(result_of(id, event, self.raised.pop(id, None)))
            elif isinstance(event, Condensation) and event.llm_response_id != _OURS:
                await self.conversation.observe(ContextRestored())

    async def _judge_call(self, action: ActionEvent) -> None:
        calls, is_blocked = self.transcript.saved.calls, action.id in self.state.blocked_actions
        if is_blocked and action.id in calls:
            return  # judged before a pause
        call, calls[action.id] = call_of(action, self.native.agent.tools_map), action.tool_call_id
        if is_blocked or action.action is None:  # it cannot run, and is still reported, since such calls can loop
            await self.conversation.settle(call)
        else:
            self._enforce(action, await self.conversation.observe(call))

    async def _judge_finish(self, action: ActionEvent) -> None:
        if action.id not in self.state.blocked_actions:
            verdict = await self.conversation.judge_answer(
                getattr(action.action, "message", ""), shown=self.output.streamed
            )
            (self.output.release if verdict.directive == "proceed" else self.output.discard)()
            self._enforce(action, verdict)

    def _enforce(self, action: ActionEvent, verdict: Verdict) -> None:
        if verdict.directive == "pause" and verdict.question:
            self._wait(verdict.question, action)
        elif verdict.directive != "proceed":
            self.state.block_action(action.id, verdict.message)

    def _goes_on(self) -> bool:
        return self.state.execution_status not in (Status.FINISHED, Status.WAITING_FOR_CONFIRMATION)

    def _steer(self) -> None:
        for text in self.conversation.take_steers():
            self.emit(message_event("environment", text))

    def _wait(self, question: Question, action: ActionEvent) -> None:
        self.transcript.saved.asked[question.id] = action.id
        self.state.execution_status = Status.WAITING_FOR_CONFIRMATION

    def _forget(self, ids: set[str]) -> None:
        self.emit(Condensation(forgotten_event_ids=ids, llm_response_id=_OURS))
        self.view_is_whole = False

    def _count_tokens(self) -> None:
        response_id, self.output.response_id = self.output.response_id, None
        if response_id:
            self.conversation.spend(*_models.spent_on(self.native, response_id), model=self.native.agent.llm.model)
