"""One request to the model. A rejected answer is asked for again in here, so it costs no retry and is in no history."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters, StreamedResponse, infer_model
from pydantic_ai.models.wrapper import WrapperModel

from ... import Question, ReflexError
from ...kit import Conversation, ModelCall
from ._invocation import QUESTION, Invocation

_Stamped = TypeVar("_Stamped", ModelResponse, StreamedResponse)


class HaltedError(ReflexError):
    """A run was halted where its agent has an `output_type`, which the halt text cannot be."""


class SupervisedModel(WrapperModel):
    def __init__(self, wrapped: Model, invocation: Invocation) -> None:
        super().__init__(wrapped)
        self.invocation = invocation

    async def request(self, messages: Any, model_settings: Any, model_request_parameters: Any) -> ModelResponse:
        call = _Call(self, messages, model_settings, model_request_parameters)
        await call.catch_up()
        return call.stamped(await call.respond())

    @asynccontextmanager
    async def request_stream(
        self, messages: Any, model_settings: Any, model_request_parameters: Any, run_context: Any = None
    ) -> AsyncGenerator[StreamedResponse, None]:
        call = _Call(self, messages, model_settings, model_request_parameters, streams=True, context=run_context)
        await call.catch_up()
        async with aclosing(call.pieces()) as pieces:
            if live := await anext(pieces, None):
                yield call.stamped(live)
                await anext(pieces, None)  # now that the user has seen it, it is judged
            elif call.response:
                whole = call.stamped(call.response)
                yield CompletedStreamedResponse(whole, model_request_parameters=call.parameters, replay_events=True)


class _Call(ModelCall[ModelResponse]):
    def __init__(
        self,
        model: SupervisedModel,
        history: list[Any],
        settings: Any,
        parameters: ModelRequestParameters,
        streams: bool = False,
        context: Any = None,
    ) -> None:
        super().__init__(model.invocation.conversation, model.invocation.agent)
        self.model, self.invocation, self.history, self.settings = model.wrapped, model.invocation, history, settings
        tools = [tool for tool in parameters.function_tools if tool.name != QUESTION]
        self.parameters = (
            parameters if tools == parameters.function_tools else replace(parameters, function_tools=tools)
        )
        self.streams, self.context = streams, context
        self.typed = {tool.name for tool in parameters.output_tools}
        self.said: list[Any] = []  # for the next request: the supervisor's text, or {"answer": the model's}

    async def catch_up(self) -> None:
        self.said += await self.invocation.catch_up(self.history, self.typed)
        if withheld := self.invocation.withheld:
            self.held = ModelMessagesTypeAdapter.validate_python(withheld)[0]  # type: ignore[assignment]
            self.invocation.withheld = None

    def stamped(self, response: _Stamped) -> _Stamped:
        self.invocation.settled.clear()  # a model may use an id again
        self.invocation.stamp(response)
        return response

    async def stream(self) -> AsyncGenerator[StreamedResponse, None]:
        model, said, self.said = _current(self.conversation, self.model), self.said, []
        woven = self.conversation.weave(_without_questions(self.history), ModelRequest.user_text_prompt, said)
        messages = [ModelResponse([TextPart(item["answer"])]) if isinstance(item, dict) else item for item in woven]
        messages = messages if model is self.model else model.prepare_messages(messages, self.parameters)
        if self.streams:
            async with model.request_stream(messages, self.settings, self.parameters, self.context) as live:
                if self.holding:
                    async for _ in live:
                        pass
                else:
                    self.shown = True
                    yield live
            response = live.get()
        else:
            response = await model.request(messages, self.settings, self.parameters)
        usage = response.usage
        self.conversation.spend(
            usage.input_tokens,
            usage.output_tokens,
            model=response.model_name or model.model_name,
            cache_read=usage.cache_read_tokens,
            cache_write=usage.cache_write_tokens,
        )
        for call, result in response.native_tool_calls:
            await self.invocation.witness(call, result)
        if response.tool_calls:
            await self.conversation.narrate(response.text or "", self.agent)
        self.response = response

    def answer_in(self, response: ModelResponse) -> str | None:
        calls = response.tool_calls
        if response.state != "complete" or any(call.tool_name not in self.typed for call in calls):
            return None
        return calls[0].args_as_json_str() if calls else response.text

    def withdraw(self, response: ModelResponse) -> None:
        self.invocation.usage.incr(response.usage)
        response.usage = type(response.usage)()

    async def send_back(self, response: ModelResponse, message: str) -> None:
        self.said += [{"answer": self.answer_in(response)}, message]

    async def halted(self, text: str) -> ModelResponse:
        if self.parameters.output_mode != "text" and (
            self.parameters.output_object or not self.parameters.allow_text_output
        ):
            raise HaltedError(text)
        return ModelResponse([TextPart(text)])

    async def paused(self, question: Question) -> ModelResponse:
        call = ToolCallPart(QUESTION, {})
        self.invocation.withheld = self.held and ModelMessagesTypeAdapter.dump_python([self.held], mode="json")
        return ModelResponse([call])


async def review(conversation: Conversation, usual: Any, prompt: str) -> str:
    return (await model_request(_current(conversation, usual), [ModelRequest.user_text_prompt(prompt)])).text or ""


def _current(conversation: Conversation, usual: Any) -> Any:
    """After a switch, the alternate. A name with no provider in it keeps the usual model's."""
    alternate = conversation.run.model or usual
    if not isinstance(alternate, str):
        return alternate
    while isinstance(usual, WrapperModel):
        usual = usual.wrapped
    return infer_model(alternate) if ":" in alternate else type(usual)(alternate, provider=usual.provider)


def _without_questions(history: list[Any]) -> list[Any]:
    """The calls that only carried a pause were never the model's, so it is not shown them."""
    shown = []
    for message in history:
        kept = [part for part in message.parts if getattr(part, "tool_name", None) != QUESTION]
        if len(kept) == len(message.parts):
            shown.append(message)
        elif kept:
            shown.append(replace(message, parts=kept))
    return shown
