"""The model client of a supervised agent: where a steer goes in, a model is switched and a turn is cut short."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from typing import Any, NoReturn

from autogen_agentchat.utils import remove_images
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, RequestUsage, UserMessage

from ... import ModelError, Question, Verdict
from ...kit import Conversation, Links, ModelCall, StandIn, text_of, warn
from ._calls import call_of
from ._invocation import CURRENT, Interrupted, Invocation

_FORWARDED = "dump_component actual_usage total_usage count_tokens remaining_tokens capabilities model_info"
_MODELS: Links[object] = Links()


class SupervisedClient(StandIn, ChatCompletionClient, forwards=_FORWARDED):
    inner: ChatCompletionClient

    def __init__(self, client: ChatCompletionClient, agent: object) -> None:
        super().__init__(client)
        self._agent = agent
        self._named: dict[str, ChatCompletionClient] = {}

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        if (invocation := CURRENT.get()) and invocation.speaker is self._agent:
            return await _ClientCall(self, invocation, messages, options, streams=False).respond()
        return await self.inner.create(messages, **options)

    def create_stream(self, messages: Sequence[LLMMessage], **options: Any) -> AsyncGenerator[str | CreateResult, None]:
        if (invocation := CURRENT.get()) and invocation.speaker is self._agent:
            return _ClientCall(self, invocation, messages, options, streams=True).chunks()
        return self.inner.create_stream(messages, **options)

    async def review(self, conversation: Conversation, prompt: str) -> str:
        return str((await self.current(conversation).create([UserMessage(content=prompt, source="user")])).content)

    def current(self, conversation: Conversation) -> ChatCompletionClient:
        model = conversation.run.model
        if isinstance(model, str) and model not in self._named:
            self._named[model] = self._renamed(model)
        return self._named[model] if isinstance(model, str) else model or self.inner

    def _renamed(self, name: str) -> ChatCompletionClient:
        """The agent's own client, with its address and key, on another model."""
        reason = "it has no `model` setting"
        try:
            component = self.inner.dump_component()
            if "model" in component.config:
                component.config = {**component.config, "model": name}
                with suppress(ValueError):  # a name that the client does not know needs `model_info`
                    return ChatCompletionClient.load_component(component)
                component.config["model_info"] = self.inner.model_info
                return ChatCompletionClient.load_component(component)
        except Exception as error:
            reason = type(error).__name__  # its text may quote the key
        fault = f"cannot switch this {type(self.inner).__name__} to {name!r} by name ({reason})"
        warn(f"{fault}. Put a model client in `models` instead.")
        return self.inner

    async def close_alternates(self) -> None:
        while self._named:
            if (client := self._named.popitem()[1]) is not self.inner:
                await client.close()

    async def close(self) -> None:
        await self.close_alternates()
        await self.inner.close()


def _model_of(client: ChatCompletionClient) -> object:
    """A result does not name its model, and a client does so only in its settings, which are slow to dump."""
    if (known := _MODELS.get(client)) is None:
        try:
            known = client.dump_component().config.get("model") or ""
        except Exception:
            known = ""
        _MODELS.put(client, known)
    return known


class _ClientCall(ModelCall[CreateResult]):
    """Only calls are judged here. An answer is judged when the agent gives it."""

    def __init__(
        self, client: SupervisedClient, invocation: Invocation, messages: Sequence[Any], options: Any, *, streams: bool
    ) -> None:
        super().__init__(invocation.conversation, invocation.agent)
        self.client, self.invocation, self.messages, self.options = client, invocation, list(messages), options
        self.streams = streams
        invocation.refused.clear()

    async def chunks(self) -> AsyncGenerator[str | CreateResult, None]:
        async with aclosing(self.pieces()) as chunks:
            async for chunk in chunks:
                yield chunk
        if self.response:  # otherwise the agent reports the fault itself
            yield self.response

    async def stream(self) -> AsyncGenerator[str, None]:
        if calls := self.invocation.waits.pop("calls", None):  # judged again, whatever other members wait for
            self.response = CreateResult.model_validate(calls)
            return
        self.messages += await self.invocation.tell()
        client = self.client.current(self.conversation)
        is_fit = client is self.client.inner or client.model_info["vision"]
        request = self.messages if is_fit else remove_images(self.messages)
        if self.streams:
            async with aclosing(client.create_stream(request, **self.options)) as chunks:
                async for chunk in chunks:
                    if isinstance(chunk, CreateResult):
                        self.response = chunk
                    else:
                        yield chunk
        else:
            self.response = await client.create(request, **self.options)
        if self.response:
            usage = self.response.usage
            self.conversation.spend(usage.prompt_tokens, usage.completion_tokens, model=_model_of(client))

    async def goes_on_after(self, error: Exception) -> bool:
        verdict = await self.invocation.observe(ModelError(text_of(error), agent=self.agent))
        return verdict.directive == "switch" or self.conversation.must_stop

    async def judge(self, result: CreateResult) -> Verdict:
        """AutoGen cannot stop half way through a batch, so if one call needs a person, all of them wait."""
        state = self.invocation.state
        for call in (
            result.content if state.can_pause and state.adapter.pauses and isinstance(result.content, list) else ()
        ):
            verdict = await self.conversation.observe(call_of(self.invocation, call), preview=True)
            if verdict.directive == "pause":
                return verdict
        return Verdict()

    def withdraw(self, result: CreateResult) -> None:
        self.invocation.state.owe(result.usage)

    async def halted(self, text: str) -> NoReturn:
        raise Interrupted

    async def paused(self, question: Question) -> NoReturn:
        if self.held:
            held = self.held.model_copy(update={"usage": RequestUsage(0, 0)})
            self.invocation.waits = {"calls": held.model_dump(mode="json")}
        raise Interrupted
