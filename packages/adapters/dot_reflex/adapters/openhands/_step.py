"""One step of the SDK's loop under supervision, written once for `run()` and `arun()`."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from openai import OpenAIError
from openhands.sdk import Event as SdkEvent
from openhands.sdk.conversation import ConversationCallbackType, ConversationTokenCallbackType
from openhands.sdk.conversation.state import ConversationExecutionStatus as Status
from openhands.sdk.event import ActionEvent, Condensation, MessageEvent, ObservationBaseEvent
from openhands.sdk.llm.exceptions import LLMError

from ..._flow._drivers import Flow
from ..._model._errors import InputError
from ..._model._events import Approval, Completion, ContextRestored, Event, Message
from ..._model._verdicts import Question, Verdict
from .._shared.events import error_event
from . import _models, _private
from ._output import Output
from ._session import Session, answered
from ._translation import (
    QUESTION_TOOL,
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


class Step:
    def __init__(
        self, session: Session, emit: ConversationCallbackType, on_token: ConversationTokenCallbackType | None
    ) -> None:
        self.session, self.conversation, self.state = session, session.conversation, session.conversation.state
        self.emit, self.on_token = emit, on_token
        self.output = Output(emit, session.own)
        self.begun = self.completed = False
        session.step = self

    def take(self) -> Flow[None]:
        session = self.session
        yield from session.open()
        news = session.read()
        self.begun = True  # from here on `session.pending` follows the events
        answered_already = yield from self._resume(news)
        if (request := session.take_request()) is not None:
            session.saved.halt_shown = False
            yield from self._observe(Message("user", request))
        if not answered_already and self._settle():
            yield from self._work()
            self._settle()
        self.completed = True

    def batch(self, actions: list[ActionEvent], execute: _private.Execute) -> Flow[None]:
        """Judge the calls of one response, and run those that may. An answer is judged on their results."""
        self._count_tokens()
        yield from self._report(self.session.read())
        end = next((place for place, action in enumerate(actions) if action.tool_name == "finish"), len(actions))
        calls, finish = actions[:end], actions[end:]
        for action in filter(is_work, calls):
            yield from self._judge_call(action)
        if calls and not self.session.saved.asked:
            yield execute(calls)
            yield from self._report(self.session.read())
        if finish and not self.session.saved.asked:
            yield from self._judge_finish(finish[0])
            if not self.session.saved.asked:
                yield execute(finish)

    def _work(self) -> Flow[None]:
        """The SDK's own step: it runs the calls that wait, or asks the model."""
        session, output = self.session, self.output
        if not session.view_is_whole and not session.pending:
            self.state.rebuild_view()  # after a reload it lacks the calls that were waiting, and keeps their results
            session.view_is_whole = True
        output.holding = session.relay.run.holds_answer
        agent, on_token = self.conversation.agent, output.gated(self.on_token) if self.on_token else None
        try:
            with _private.diverting_stream(self.conversation, output.gated):
                yield _private.either(agent.step, agent.astep, self.conversation, output.on_event, on_token)
        except (LLMError, OpenAIError) as error:
            output.discard()
            if (yield from self._observe(error_event(error))).directive not in ("switch", "halt", "pause"):
                raise
        self._count_tokens()
        if output.answer and self.state.execution_status == Status.FINISHED:
            answer = Completion(text_in(output.answer.llm_message), delivered=output.streamed or None)
            self._conclude((yield from self._observe(answer)))
        output.show_answer()
        output.release()
        yield from self._report(session.read())

    def _resume(self, news: list[SdkEvent]) -> Flow[bool]:
        """Take in a person's answers: `run()` is a yes, and a rejection or a new message a no.

        True if that let an answer stand.
        """
        session, saved = self.session, self.session.saved
        if saved.asked and saved.requests and session.pending:
            self._supersede()
            news = news + session.read()
        asked, held, saved.asked, saved.answer = saved.asked, saved.answer, {}, None
        verdict = None
        for question, action in asked.items():
            with suppress(InputError):  # closed in the meantime; what it held is judged again
                verdict = yield from self._observe(Approval(question, approved=action in session.pending))
        for carrier in [action for action in session.pending.values() if action.tool_name == QUESTION_TOOL]:
            self.emit(question_closed(carrier))
        news = news + session.read()
        self._forget_questions(news)
        yield from self._report(news)
        if not (held and verdict) or saved.requests:
            return False
        self.output.answer = MessageEvent.model_validate_json(held)
        self._conclude(verdict)
        return verdict.directive in ("proceed", "pause")

    def _supersede(self) -> None:
        """The user's words now stand between calls and their results, which providers refuse. Move them after."""
        self.conversation.reject_pending_actions(_SUPERSEDED)
        messages = [self.state.events[place] for place in self.session.saved.requests]
        self._forget({message.id for message in messages})
        for message in messages:
            self.emit(message.model_copy(update={"id": str(uuid4()), "parent_id": None, "source": "environment"}))

    def _forget_questions(self, news: Sequence[SdkEvent]) -> None:
        """The model never made those calls, so they leave its view."""
        for event in news:
            if isinstance(event, ObservationBaseEvent) and event.tool_name == QUESTION_TOOL:
                self._forget({event.id, answered(event, {})})

    def _forget(self, ids: set[str]) -> None:
        self.emit(Condensation(forgotten_event_ids=ids, llm_response_id=_OURS))
        self.session.view_is_whole = False

    def _report(self, news: Sequence[SdkEvent]) -> Flow[None]:
        session = self.session
        for event in news:
            if isinstance(event, ActionEvent) and is_work(event):
                if narration := "".join(part.text for part in event.thought).strip():
                    yield from self._observe(Message("agent", narration))
                if event.action is None:  # an unknown tool or bad arguments: the SDK has its error ready
                    yield from self._judge_call(event)
            elif isinstance(event, ObservationBaseEvent):
                id = answered(event, session.saved.calls)
                if session.saved.calls.pop(id, None) is not None:
                    yield from self._observe(result_of(id, event, session.raised.pop(id, None)))
            elif isinstance(event, Condensation) and event.llm_response_id != _OURS:
                yield from self._observe(ContextRestored())

    def _judge_call(self, action: ActionEvent) -> Flow[None]:
        saved, reason = self.session.saved, self.state.blocked_actions.get(action.id)
        if reason is not None and action.id in self.session.saved.calls:
            return  # judged before a pause
        call = call_of(action, self.conversation.agent.tools_map)
        verdict = yield from self._observe(call)
        cannot_run = reason is not None or action.action is None  # still reported, since such calls can loop
        if verdict.question and cannot_run:
            verdict = yield from self._observe(Approval(verdict.question.id, approved=False))
        saved.calls[action.id] = action.tool_call_id
        if not cannot_run:
            self._enforce(action, verdict)

    def _judge_finish(self, action: ActionEvent) -> Flow[None]:
        if action.id in self.state.blocked_actions:
            return
        answer = Completion(getattr(action.action, "message", ""), delivered=self.output.streamed or None)
        verdict = yield from self._observe(answer)
        if verdict.directive != "proceed":
            self.output.discard()
        self.output.release()
        self._enforce(action, verdict)

    def _enforce(self, action: ActionEvent, verdict: Verdict) -> None:
        if verdict.directive == "pause" and verdict.question:
            self._wait(verdict.question, action)
        elif verdict.directive != "proceed":
            self.state.block_action(action.id, verdict.message)

    def _conclude(self, verdict: Verdict) -> None:
        """Carry out the verdict on a text answer."""
        output = self.output
        if verdict.directive == "proceed":
            output.show_answer()
            self.state.execution_status = Status.FINISHED
        elif verdict.directive == "pause" and verdict.question and output.answer:
            self.session.saved.answer, output.answer = output.answer.model_dump_json(exclude_none=True), None
            output.discard()
            self._ask(verdict.question)
        else:
            self.state.execution_status = Status.RUNNING
            output.set_answer_aside()
            if verdict.directive != "halt":
                self._steer(verdict.message)

    def _settle(self) -> bool:
        """Carry out what verdicts have left for between two requests. False if the model is to be asked nothing."""
        session, relay = self.session, self.session.relay
        if relay.run.model is not None and relay.run.model != session.model:
            session.model = relay.run.model
            _models.switch(self.conversation, relay.run.model)
        if self.state.execution_status in (Status.FINISHED, Status.WAITING_FOR_CONFIRMATION):
            return False
        if session.pending:  # providers refuse a message between a call and its result
            return True
        if relay.halt is not None:
            if not session.saved.halt_shown:  # a stop hook may send the loop round again
                session.saved.halt_shown = True
                self.emit(message_event("agent", relay.halt))
            self.state.execution_status = Status.FINISHED
            return False
        self._steer()
        if question := relay.waiting:
            self._ask(question)
        return question is None

    def _steer(self, *texts: str) -> None:
        for text in dict.fromkeys((*self.session.relay.take_steers(), *texts)):
            self.emit(message_event("environment", text))

    def _ask(self, question: Question) -> None:
        action = question_action(question)
        self.emit(action)
        self._wait(question, action)

    def _wait(self, question: Question, action: ActionEvent) -> None:
        self.session.saved.asked[question.id] = action.id
        self.state.execution_status = Status.WAITING_FOR_CONFIRMATION

    def _count_tokens(self) -> None:
        response_id, self.output.response_id = self.output.response_id, None
        if response_id:
            self.session.relay.spend(*_models.spent_on(self.conversation, response_id))

    def _observe(self, event: Event) -> Flow[Verdict]:
        relay = self.session.relay
        verdict: Verdict = yield _private.either(relay.observe, relay.aobserve, event)
        return verdict
