"""Requests to the model. No hook sees a provider's error, can send an answer back, or can change the model in time."""

from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from crewai import BaseLLM
from crewai.agents.agent_executor import AgentExecutor
from crewai.agents.parser import AgentFinish
from crewai.hooks.dispatch import HookAborted
from crewai.hooks.llm_hooks import LLMCallHookContext
from crewai.llms.base_llm import EmptyLLMResponseError, LLMCallBlockedError, call_stop_override, call_stream_override
from crewai.types.usage_metrics import UsageMetrics
from crewai.utilities import agent_utils
from crewai.utilities.string_utils import sanitize_tool_name
from pydantic import BaseModel

from ... import Question, Verdict
from ...kit import ModelCall, blocking, field, mixed, off_loop, setting, text_of, unmixed
from . import _private
from ._assignment import CALL, Assignment, current

if TYPE_CHECKING:
    _Model = BaseLLM
else:
    _Model = object

_PARAMETERS = ("tools", "callbacks", "available_functions", "from_task", "from_agent", "response_model")
_ASKING: ContextVar["_Request | None"] = ContextVar("dot_reflex_crewai_request", default=None)


def watch(llm: Any) -> None:
    """Make a model report to the supervised kickoff that uses it. Anywhere else it behaves as it did."""
    if isinstance(llm, BaseLLM):
        object.__setattr__(llm, "__class__", mixed(_Watched, type(llm)))


def before_request(context: LLMCallHookContext) -> None:
    """Tie the assignment to its executor, and add steers before the user's own hooks read the messages."""
    executor = context.executor
    if not isinstance(executor, AgentExecutor) or not (assignment := current(executor.agent)):
        return
    assignment.executor = executor
    watch(executor.llm)
    if before_request not in executor.before_llm_call_hooks:
        executor.before_llm_call_hooks.insert(0, before_request)
    if assignment.opened and assignment.answer is None and not (assignment.saved or assignment.must_stop):
        assignment.advise(executor.messages)


class _Watched(_Model):
    def call(self, messages: Any, *args: Any, **options: Any) -> Any:
        assignment, call = current(options.get("from_agent")), CALL.get()
        if not assignment or (call and call.assignment is assignment) or _ASKING.get() or not self._serves(assignment):
            return super().call(messages, *args, **options)  # type: ignore[safe-super]
        assignment.watched = True
        options = dict(zip(_PARAMETERS, args, strict=False)) | options
        is_a_step = assignment.executor and messages is assignment.executor.messages
        return blocking((_Step if is_a_step else _Request)(assignment, self, messages, options).make())

    def __reduce_ex__(self, protocol: object) -> Any:
        """Pickled as the class that it was, since pickle finds a class by its name."""
        return object.__new__, (unmixed(_Watched, type(self)),), self.__getstate__()

    def summarize_messages(self, *args: Any, **options: Any) -> None:
        super().summarize_messages(*args, **options)
        if assignment := current():
            assignment.lose_history()

    def _serves(self, assignment: Assignment) -> bool:
        return self is assignment.agent.llm or self is getattr(assignment.executor, "llm", None)

    def _track_token_usage_internal(self, usage_data: dict[str, Any]) -> None:
        request = _ASKING.get()
        if (payer := request or current()) and (spent := UsageMetrics.from_provider_dict(usage_data)):
            payer.conversation.spend(
                spent.prompt_tokens,
                spent.completion_tokens,
                model=field(self, "model"),
                cache_read=spent.cached_prompt_tokens,
                cache_write=spent.cache_creation_tokens,
            )
        counted: Any = request.primary if request else self  # CrewAI adds up the agents' own models only
        super(_Watched, counted)._track_token_usage_internal(usage_data)

    def _emit_stream_chunk_event(self, *args: Any, **options: Any) -> None:
        show = partial(super()._emit_stream_chunk_event, *args, **options)
        if (request := _ASKING.get()) and request.holding:
            request.chunks.append(partial(copy_context().run, show))
        else:
            show()


class _Request(ModelCall[Any]):
    """One beside the agent's loop, which gives no answer: a plan, its steps, a summary or a conversion."""

    def __init__(self, assignment: Assignment, primary: BaseLLM, messages: Any, options: dict[str, Any]) -> None:
        super().__init__(assignment.conversation, assignment.role)
        self.assignment, self.primary, self.messages, self.options = assignment, primary, messages, options
        self.is_work = assignment.answer is None and assignment.saved is None  # or nothing may stop or steer it
        self.chunks: list[Callable[[], None]] = []

    async def make(self) -> Any:
        if self.is_work:
            self.assignment.open()
        return await (self.respond() if self.is_work or not self.conversation.must_stop else self.send())

    async def ask(self) -> Any:
        if self.is_work and self.assignment.must_stop:
            self.assignment.stop()
        return await self.send()

    async def send(self) -> Any:
        options, self.holding = self.options, False
        is_bare = options.get("from_agent") and not any(map(options.get, ("available_functions", "response_model")))
        if self.is_work and is_bare and isinstance(self.messages, list):  # a step of a plan
            self.assignment.advise(self.messages)
        return await off_loop(self.call_model)

    def call_model(self) -> Any:
        primary, self.chunks = self.primary, []
        llm = self.assignment.adapter.model_for(self.conversation.run.model, primary)
        watch(llm)
        streams = _private.is_streaming(primary) and (_private.can_hold_chunks(llm) or not self.holding)
        stops = nullcontext() if llm is primary else call_stop_override(llm, list({*llm.stop, *primary.stop_sequences}))
        with stops, call_stream_override(llm, streams), setting(_ASKING, self):
            return llm.call(self.messages, **self.options)

    async def goes_on_after(self, error: Exception) -> bool:
        is_crewais_to_handle = (
            isinstance(error, HookAborted | LLMCallBlockedError | EmptyLLMResponseError)
            or agent_utils.is_context_length_exceeded(error)
            or agent_utils.is_native_tool_calling_unsupported_error(error)
        )
        return not is_crewais_to_handle and await super().goes_on_after(error)

    def answer_in(self, response: Any) -> str | None:
        return None

    async def halted(self, text: str) -> Any:
        return text if self.assignment.ended_well else self.assignment.stop()

    async def paused(self, question: Question) -> NoReturn:
        self.assignment.stop()


class _Step(_Request):
    """A step of the agent's own loop. An answer is returned only once it stands."""

    executor: AgentExecutor

    async def make(self) -> Any:
        assignment = self.assignment
        self.executor = assignment.executor  # type: ignore[assignment]
        is_over = assignment.answer is not None or assignment.ended_well
        if is_over and self.options.get("response_model") and self.executor.original_tools:  # the answer, in its schema
            conversion = _Request(assignment, self.primary, self.messages, self.options)
            conversion.is_work = False
            return await conversion.make()
        if assignment.answer is not None:
            assignment.follow_up(self.messages)
        assignment.open()
        response, self.is_work = assignment.restore(self.messages), True
        if response is None:
            self.held = assignment.held_answer
            response = await self.respond()
        if assignment.answer is None:
            self._prepare_answer_tools()
        return response

    async def send(self) -> Any:
        self.messages = self.executor.messages  # a hook may have replaced the list
        self.assignment.advise(self.messages)
        self.shown = _private.is_streaming(self.primary) and not self.holding
        return await off_loop(self.call_model)

    def answer_in(self, response: Any) -> str | None:
        """Without the thought before it."""
        if not response or (isinstance(response, list) and agent_utils.is_tool_call_list(response)):
            return None
        if isinstance(response, BaseModel):
            return response.model_dump_json()
        if self.executor.state.use_native_tools or not isinstance(response, str):
            return text_of(response)
        step = agent_utils.process_llm_response(response, self.executor.use_stop_words)
        return text_of(step.output) if isinstance(step, AgentFinish) else None

    async def judge(self, response: Any) -> Verdict:
        answer = self.answer_in(response)
        verdict = Verdict() if answer is None else self.assignment.judge(answer, shown=self.shown)
        if verdict.directive == "proceed":
            if answer is not None and self.holding and not self.chunks:
                _private.stream_text(self.primary, answer, self.assignment.task, self.assignment.agent)
            for show in self.chunks:
                show()
        return verdict

    async def send_back(self, response: Any, message: str) -> None:
        answer = response if isinstance(response, str) else self.answer_in(response)
        self.messages.append({"role": "assistant", "content": answer})
        self.assignment.advise(self.messages)  # `judge` has queued the message
        _private.run_request_hooks(self.executor)

    def _prepare_answer_tools(self) -> None:
        if self.executor.state.use_native_tools:
            self.assignment.answer_tools = _private.own_answer_tools(self.executor)
            return
        known = self.assignment.answer_tools
        for tool in self.executor.tools:  # these are the executor's own already
            if tool.result_as_answer or known.get(sanitize_tool_name(tool.name)) is tool:
                tool.result_as_answer, known[sanitize_tool_name(tool.name)] = True, tool
