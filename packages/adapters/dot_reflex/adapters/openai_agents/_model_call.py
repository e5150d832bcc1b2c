"""One request of the SDK. A rejected response is asked for again in here, so it costs none of `max_turns`."""

import asyncio
import copy
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from agents import FunctionTool, Model, ModelResponse, ModelSettings, ModelTimeoutError, Usage
from agents.items import TResponseStreamEvent

from ... import Question, Verdict
from ...kit import ModelCall, StandIn, call_event, field, result_event
from . import _items, _private, _tools
from ._invocation import HaltedError, Invocation

_POSITIONAL = ("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs", "tracing")
_FAILURES = ("response.failed", "response.incomplete", "error", "response.error")
_TIMEOUT = "dot_reflex_timeout"
# What the SDK carries out on this machine; a response that has none of these is a final answer.
_LOCAL = {"function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call", "computer_call"}
# What the provider has already done: the tool's name, and the fields with its arguments and its output.
_HOSTED = {
    "web_search_call": ("web_search", "action", "results"),
    "file_search_call": ("file_search", "queries", "results"),
    "code_interpreter_call": ("code_interpreter", "code", "outputs"),
    "mcp_call": (None, "arguments", "output"),
    "shell_call": ("shell", "action", "output"),
}


def without_timeout(settings: ModelSettings) -> ModelSettings:
    """The SDK would run its clock over the judging too, and cancel an answer whose checks take long. So we keep it."""
    if settings.timeout is None:
        return settings
    twin = copy.copy(settings)
    vars(twin).update({"timeout": None, _TIMEOUT: settings.timeout})
    return twin


async def _in_time(seconds: float, started: float, step: Awaitable[Any]) -> Any:
    try:
        async with asyncio.timeout_at(started + seconds) as clock:
            return await step
    except TimeoutError:
        if clock.expired():
            raise ModelTimeoutError(seconds) from None
        raise


class SdkModelCall(ModelCall[ModelResponse]):
    def __init__(
        self, invocation: Invocation, model: Model, arguments: Sequence[Any], named: dict[str, Any], *, streams: bool
    ) -> None:
        withheld, invocation.withheld = invocation.withheld, None
        super().__init__(invocation.conversation, invocation.agent.name, _items.restored(withheld))
        self.invocation, self.model, self.streams = invocation, model, streams
        self.request = dict(zip(_POSITIONAL, arguments, strict=False)) | named
        given = self.request["input"]
        self.history = [_items.user_message(given)] if isinstance(given, str) else _items.without_questions(given)
        self.previous: str | None = self.request.get("previous_response_id")
        self.is_kept = bool(self.request.get("conversation_id"))  # the provider keeps a response whatever becomes of it
        self.at_provider = self.is_kept or bool(self.previous)  # so only what is new is sent
        self.unshown: list[TResponseStreamEvent] = []

    async def pieces(self) -> AsyncGenerator[TResponseStreamEvent, None]:
        invocation = self.invocation
        await invocation.report_rest(self.history)
        if self.at_provider:
            invocation.unsent += [item for item in self.history if item not in invocation.unsent]  # the SDK may retry
        try:
            async with aclosing(super().pieces()) as events:
                async for event in events:
                    yield event
        except Exception:
            for event in () if self.holding else self.unshown:
                yield event
            raise
        is_made_up = self.streams and not self.unshown
        for event in _items.events_for(self.response) if self.response and is_made_up else self.unshown:
            yield event

    async def stream(self) -> AsyncGenerator[TResponseStreamEvent, None]:
        model, request = self._prepared()
        in_time = self._clock()
        if not self.streams:
            self._received(model, await in_time(model.get_response(**request)))
            return
        holds, finished = self.holding, []
        positional = [request.pop(name) for name in _POSITIONAL]  # as the SDK passes them
        stream: Any = model.stream_response(*positional, **request)
        try:
            while event := await in_time(anext(stream, None)):
                self.unshown.append(event)
                if event.type == "response.output_item.done":
                    finished.append(event.item)
                elif event.type == "response.output_item.added" and event.item.type == "function_call":
                    holds = False  # it is no answer after all
                if event.type == "response.completed":
                    whole = event.response
                    usage = _items.usage_of(whole.usage)
                    self._received(model, ModelResponse(whole.output or finished, usage, whole.id))
                elif not holds and event.type not in _FAILURES and self.response is None:
                    self.shown, released, self.unshown = True, self.unshown, []
                    for held in released:
                        yield held
        finally:
            if hasattr(stream, "aclose"):
                await stream.aclose()

    async def goes_on_after(self, error: Exception) -> bool:
        if goes_on := await super().goes_on_after(error):
            self.unshown = []
        return goes_on

    async def judge(self, response: ModelResponse) -> Verdict:
        said = _items.said_by("assistant", response.output)
        verdict = await self._verdict_on(response.output, said)
        if verdict.directive in ("proceed", "steer"):
            self.invocation.unsent = []
            self.invocation.calls += _items.call_ids(response.output)
            if self.conversation.run.outcome and not self.conversation.run.question:
                self.invocation.remember(said[-1] if said else "", response.response_id)
        return verdict

    def withdraw(self, response: ModelResponse) -> None:
        self.invocation.context.usage.add(response.usage)
        response.usage, self.unshown = Usage(), []

    async def send_back(self, response: ModelResponse, message: str) -> None:
        feedback = self.invocation.feedback
        if self.is_kept:
            calls = [item.call_id for item in response.output if item.type == "function_call"]
            feedback += [{"type": "function_call_output", "call_id": id, "output": "Not run."} for id in calls]
        else:
            said = _items.said_by("assistant", response.output)
            feedback += [{"role": "assistant", "content": text} for text in said if text]
        feedback.append(_items.user_message(message))

    async def halted(self, text: str) -> ModelResponse:
        schema, handlers = self.request["output_schema"], self.invocation.options.get("error_handlers") or {}
        if schema and not schema.is_plain_text() and "invalid_final_output" not in handlers:
            raise HaltedError(text)
        self.invocation.remember(text, self.previous)
        return _items.made_up_answer(text, self.previous)

    async def paused(self, question: Question) -> ModelResponse:
        response = _items.made_up_question(question.text, self.previous)
        self.invocation.held[field(response.output[0], "call_id")] = {"question": question.id, "call": None}
        self.invocation.withheld = _items.saved_form(self.held) if self.held else None
        return response

    def _prepared(self) -> tuple[Model, dict[str, Any]]:
        invocation, conversation = self.invocation, self.conversation
        feedback, invocation.feedback = invocation.feedback, []
        if self.at_provider:
            invocation.unsent += [*feedback, *map(_items.user_message, conversation.take_steers())]
            items = list(invocation.unsent)
        else:
            items = conversation.weave(self.history, _items.user_message, feedback)
        tools = [tool for tool in self.request["tools"] if tool is not _tools.QUESTION]
        request: dict[str, Any] = self.request | {"input": items, "tools": tools}
        alternate = conversation.run.model
        if alternate is None:
            return self.model, request
        key = alternate if isinstance(alternate, str) else id(alternate)
        if key not in invocation.alternates:
            found = invocation.config.model_provider.get_model(alternate) if isinstance(alternate, str) else alternate
            invocation.alternates[key] = StandIn.unwrapped(found)
        model = invocation.alternates[key]
        its = _private.settings_for(alternate, model, invocation.agent, invocation.config)
        settings = replace(request["model_settings"], reasoning=its.reasoning, verbosity=its.verbosity)
        return model, request | {"model_settings": settings}

    def _clock(self) -> Callable[[Awaitable[Any]], Awaitable[Any]]:
        """What to put around each step of a request that starts now."""
        settings = filter(None, (self.invocation.config.model_settings, self.invocation.agent.model_settings))
        seconds = next(filter(None, (each.timeout or vars(each).get(_TIMEOUT) for each in settings)), None)
        return partial(_in_time, seconds, asyncio.get_running_loop().time()) if seconds else lambda step: step

    def _received(self, model: Model, response: ModelResponse) -> None:
        self.response = response
        self.conversation.spend(
            response.usage.input_tokens,
            response.usage.output_tokens,
            model=field(model, "model"),
            cache_read=field(response.usage.input_tokens_details, "cached_tokens"),
            cache_write=field(response.usage.input_tokens_details, "cache_write_tokens"),
        )
        if self.is_kept:
            self.invocation.unsent = []

    async def _verdict_on(self, output: Sequence[Any], said: list[str]) -> Verdict:
        """A call that a tool's own gate can hold never refuses the response as a whole."""
        done = {field(item, "call_id"): item for item in output if item.type.endswith("_output")}
        calls = [item for item in output if item.type in _LOCAL and field(item, "call_id") not in done]
        for item in output:
            if item.type in _HOSTED and item not in calls:
                await self._report_hosted(item, done.get(field(item, "call_id"), item))
        if not calls and not any(item.type == "mcp_approval_request" for item in output):
            if not said and any(item.type != "reasoning" for item in output):
                return Verdict()  # only hosted tools ran, and the SDK asks the model again
            return await self.conversation.judge_answer(said[-1] if said else "", self.agent, shown=self.shown)
        await self.conversation.narrate("\n".join(said), self.agent)
        handoffs = {handoff.tool_name for handoff in self.request["handoffs"]}
        for item in calls:  # handoffs and computer actions have no hook that can refuse them
            if item.type == "computer_call":
                action = item.model_dump(mode="json", include={"action", "actions"}, exclude_none=True)
                call = call_event(item.call_id, "computer", action, agent=self.agent)
            elif item.type == "function_call" and item.name in handoffs:
                call = call_event(item.call_id, item.name, item.arguments, agent=self.agent, handoff=True)
            else:
                continue
            if (verdict := await self.conversation.observe(call)).directive != "proceed":
                return verdict
            self.invocation.unsettled[call.id] = "ok"
        for item in calls:
            if self.invocation.adapter.pauses and item.type == "function_call":
                await self._hold(item, self.request["tools"])
        return Verdict()

    async def _hold(self, item: Any, tools: list[Any]) -> None:
        """The SDK takes its tools from the list that the model was given, so one that must pause is swapped there."""
        name = ".".join(filter(None, (field(item, "namespace"), item.name)))
        for index, tool in enumerate(tools):
            if isinstance(tool, FunctionTool) and name in (tool.qualified_name, f"{tool.name}.{tool.name}"):
                await self.invocation.preview(_tools.call_to(tool, item.call_id, item.arguments, self.invocation))
                tools[index] = _tools.pausing(tool, self.invocation)

    async def _report_hosted(self, item: Any, outcome: Any) -> None:
        name, arguments, output = _HOSTED[item.type]
        given = item.model_dump(mode="json", exclude_none=True).get(arguments)
        call = call_event(item.id or item.call_id, name or item.name, given, agent=self.agent)
        await self.conversation.witness(call, f"{call.tool} ran at the provider, where it cannot be blocked")
        values = outcome.model_dump(mode="json", exclude_none=True)
        failed = "error" in values or values.get("status") == "failed"
        result = result_event(call.id, values.get("error") or values.get(output), failed=failed, agent=self.agent)
        await self.conversation.observe(result)
