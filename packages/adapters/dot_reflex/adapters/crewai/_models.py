"""Requests to the model. No hook sees a provider's error, can send an answer back, or can change the model in time."""

from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from crewai import BaseLLM
from crewai.agents.agent_executor import AgentExecutor
from crewai.agents.parser import AgentFinish
from crewai.hooks.dispatch import HookAborted
from crewai.llms.base_llm import EmptyLLMResponseError, LLMCallBlockedError, call_stop_override, call_stream_override
from crewai.types.usage_metrics import UsageMetrics
from crewai.utilities import agent_utils
from crewai.utilities.string_utils import sanitize_tool_name
from pydantic import BaseModel

from ..._model._events import ContextRestored
from .._shared.events import error_event, text_of
from . import _private
from ._calls import CALL
from ._conversation import Conversation, current

_PARAMETERS = ("tools", "callbacks", "available_functions", "from_task", "from_agent", "response_model")


@dataclass
class _Request:
    conversation: Conversation
    primary: BaseLLM
    holding: bool
    chunks: list[Callable[[], None]] = field(default_factory=list)

    def show_chunks(self) -> None:
        for show in self.chunks:
            show()


_REQUEST: ContextVar[_Request | None] = ContextVar("dot_reflex_crewai_request", default=None)


def watch(llm: object) -> None:
    """Make a model report to the supervised kickoff that uses it. Anywhere else it behaves as it did."""
    if isinstance(llm, BaseLLM):
        _private.mix_in(llm, _Watched)


class _Watched(_private.ModelSeams):
    def call(self, messages: Any, *args: Any, **options: Any) -> Any:
        conversation, call = current(options.get("from_agent")), CALL.get()
        in_a_tool = call is not None and call.conversation is conversation
        if conversation is None or in_a_tool or _REQUEST.get() or not _works_for(self, conversation):
            return super().call(messages, *args, **options)  # type: ignore[safe-super]
        conversation.watched = True
        options = dict(zip(_PARAMETERS, args, strict=False)) | options
        executor = conversation.executor
        if executor and messages is executor.messages:
            return _in_the_loop(conversation, executor, self, options)
        return _beside_the_loop(conversation, self, messages, options)

    def __reduce_ex__(self, protocol: object) -> Any:
        """Pickled as the class that it was, since pickle finds a class by its name."""
        return object.__new__, (_private.plain_class(type(self)),), self.__getstate__()

    def summarize_messages(self, *args: Any, **options: Any) -> None:
        super().summarize_messages(*args, **options)
        if (conversation := current()) and conversation.opened:
            conversation.observe(ContextRestored(agent=conversation.role))

    def divert_usage(self, usage: dict[str, Any]) -> BaseLLM:
        request = _REQUEST.get()
        conversation = request.conversation if request else current()
        if conversation and (spent := UsageMetrics.from_provider_dict(usage)):
            conversation.relay.spend(spent.prompt_tokens, spent.completion_tokens)
        return request.primary if request else self  # CrewAI adds up the agents' own models only

    def divert_chunk(self, show: Callable[[], None]) -> None:
        request = _REQUEST.get()
        if request and request.holding:
            request.chunks.append(partial(copy_context().run, show))
        else:
            show()


def _works_for(llm: object, conversation: Conversation) -> bool:
    return llm is conversation.agent.llm or (conversation.executor is not None and llm is conversation.executor.llm)


def _in_the_loop(conversation: Conversation, executor: AgentExecutor, llm: BaseLLM, options: dict[str, Any]) -> Any:
    """A step of the agent's own loop. An answer is returned only once it stands."""
    messages = executor.messages
    if conversation.answer is not None or conversation.ended_well:
        if options.get("response_model") and executor.original_tools:  # the same answer again, in its schema
            return _ask(conversation, llm, messages, options)[0]
        if conversation.answer is not None:
            conversation.follow_up(messages)
    conversation.open()
    response = conversation.restore(messages)
    if conversation.answer is not None:  # it had finished before a pause elsewhere
        return response
    while True:
        request = _Request(conversation, llm, holding=True)
        if response is None:
            if conversation.ended_well:
                return conversation.relay.halt
            conversation.stop_if_told()
            conversation.advise(messages)
            response, request = _ask(conversation, llm, messages, options, judged=True)
        answer = _answer_in(response, executor)
        if answer is None:
            request.show_chunks()
            _prepare_answer_tools(conversation, executor)
            return response
        if conversation.judge(answer, delivered=_private.is_streaming(llm) and not request.holding):
            if request.holding and not request.chunks:
                _private.stream_text(llm, answer, conversation.task, conversation.agent)
            request.show_chunks()
            return response
        if not conversation.must_stop:
            messages.append({"role": "assistant", "content": response if isinstance(response, str) else answer})
            conversation.advise(messages)
            _private.run_request_hooks(executor)
            messages = executor.messages
        response = None


def _prepare_answer_tools(conversation: Conversation, executor: AgentExecutor) -> None:
    if executor.state.use_native_tools:
        conversation.answer_tools = _private.own_answer_tools(executor)
        return
    for tool in executor.tools:  # these are the executor's own already
        if tool.result_as_answer or conversation.answer_tools.get(sanitize_tool_name(tool.name)) is tool:
            tool.result_as_answer = True
            conversation.answer_tools[sanitize_tool_name(tool.name)] = tool


def _answer_in(response: Any, executor: AgentExecutor) -> str | None:
    """The final answer in a response, without the thought before it. None if it calls a tool, or is empty."""
    if not response or (isinstance(response, list) and agent_utils.is_tool_call_list(response)):
        return None
    if isinstance(response, BaseModel):
        return response.model_dump_json()
    if executor.state.use_native_tools or not isinstance(response, str):
        return text_of(response)
    step = agent_utils.process_llm_response(response, executor.use_stop_words)
    return text_of(step.output) if isinstance(step, AgentFinish) else None


def _beside_the_loop(conversation: Conversation, llm: BaseLLM, messages: Any, options: dict[str, Any]) -> Any:
    """A plan and its steps, a forced answer, a summary or a conversion."""
    if conversation.answer is None and conversation.saved is None:
        conversation.open()
        if conversation.ended_well:
            return conversation.relay.halt
        conversation.stop_if_told()
        is_a_step = options.get("from_agent") and not any(map(options.get, ("available_functions", "response_model")))
        if is_a_step and isinstance(messages, list):
            conversation.advise(messages)
    return _ask(conversation, llm, messages, options)[0]


def _ask(
    conversation: Conversation, primary: BaseLLM, messages: Any, options: dict[str, Any], *, judged: bool = False
) -> tuple[Any, _Request]:
    """One response, from whichever model is in use, going on to the next while the supervisor says so."""
    while True:
        request = _Request(conversation, primary, holding=judged and conversation.relay.run.holds_answer)
        try:
            return _send(request, messages, options), request
        except Exception as error:
            if _is_crewais_to_handle(error):
                raise
            verdict = conversation.observe(error_event(error, agent=conversation.role))
            if verdict.directive in ("halt", "pause"):
                conversation.stop()
            if verdict.directive != "switch":
                raise
        if judged:
            conversation.advise(messages)


def _send(request: _Request, messages: Any, options: dict[str, Any]) -> Any:
    conversation, primary = request.conversation, request.primary
    llm = conversation.visit.supervision.alternate(conversation.relay.run.model, primary) or primary
    with ExitStack() as stack:
        if llm is not primary:
            watch(llm)
            stack.enter_context(call_stop_override(llm, list({*llm.stop, *primary.stop_sequences})))
        # LiteLLM's chunks go straight to the event bus, so an answer that must be held is fetched whole.
        streams = _private.is_streaming(primary) and not (request.holding and llm.is_litellm)
        stack.enter_context(call_stream_override(llm, streams))
        stack.callback(_REQUEST.reset, _REQUEST.set(request))
        return llm.call(messages, **options)


def _is_crewais_to_handle(error: Exception) -> bool:
    return (
        isinstance(error, HookAborted | LLMCallBlockedError | EmptyLLMResponseError)
        or agent_utils.is_context_length_exceeded(error)
        or agent_utils.is_native_tool_calling_unsupported_error(error)
    )
