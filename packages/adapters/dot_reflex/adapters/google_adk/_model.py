"""The model that a supervised agent talks to. It can hold a stream back, which a callback cannot."""

import json
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.planners.plan_re_act_planner import FINAL_ANSWER_TAG
from google.adk.tools.base_tool import BaseTool
from google.genai import types

from ..._model._events import Completion, Message, ModelError
from ._alternates import made_portable
from ._interlude import as_conversation, interlude, spoken
from ._pipelines import can_act
from ._turn import HALTED, Lane, words_in

ANSWER_TOOLS = ("set_model_response", "finish_task")  # how ADK takes a typed answer


def needs_another_step(lane: Lane, directive: str) -> bool:
    """After a provider's error: the next step asks the alternate, shows the halt, or pauses."""
    return directive == "switch" or lane.relay.halt is not None or lane.relay.waiting is not None


@dataclass
class Exchange:
    """One request, and the verdict on its response."""

    agent: LlmAgent
    model: BaseLlm
    lane: Lane
    hands_on: bool
    covered: Callable[[BaseTool], BaseTool]

    async def responses(self, request: LlmRequest, stream: bool) -> AsyncGenerator[LlmResponse, None]:
        lane, relay = self.lane, self.lane.relay
        request.tools_dict = {name: self.covered(tool) for name, tool in request.tools_dict.items()}
        if relay.halt is not None:
            ready = [*self._halt(stream)]
        elif relay.waiting:
            ready = [interlude()]
        elif lane.released:
            ready, lane.released = [*_said(lane.released, stream)], None
        else:
            request.contents = relay.weave([*as_conversation(request.contents)], spoken)
            if relay.run.model:
                request.contents = [*made_portable(request.contents, self.model)]
            holding, delivered = relay.run.holds_answer and not self._is_narration(), False
            held: list[LlmResponse] = []
            async with aclosing(self.model.generate_content_async(request, stream=stream)) as responses:
                async for response in responses:
                    # A whole text is not always the last response: some models send their calls after it.
                    if not response.partial or held or (holding and words_in(response.content)):
                        held.append(response)
                    else:
                        delivered = delivered or bool(words_in(response.content))
                        yield response
            ready = await self._judged(held, delivered, stream)
        for response in ready:
            yield response

    async def _judged(self, held: list[LlmResponse], delivered: bool, stream: bool) -> list[LlmResponse]:
        relay, name = self.lane.relay, self.agent.name
        counted = next((response for response in reversed(held) if response.usage_metadata), None)
        if counted and (usage := counted.usage_metadata):
            output = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
            total, prompt = usage.total_token_count, usage.prompt_token_count or 0
            relay.spend(prompt, total - prompt if total else output)  # providers differ on counting thoughts twice
        whole = [response for response in held if not response.partial]
        calls = [call for response in whole for call in response.get_function_calls()]
        text, tool = "".join(words_in(response.content) for response in whole), None
        if len(calls) == 1 and calls[0].name in ANSWER_TOOLS:
            text, tool, delivered = (
                json.dumps(calls[0].args or {}, ensure_ascii=False, default=str),
                calls[0].name,
                False,
            )
        elif calls or not whole:
            return held
        elif not text.strip() and (failed := next((response for response in whole if response.error_code), None)):
            verdict = await relay.aobserve(ModelError(f"{failed.error_code}: {failed.error_message}", agent=name))
            return [interlude(counted)] if needs_another_step(self.lane, verdict.directive) else held
        elif self.agent.planner:
            text = text.rpartition(FINAL_ANSWER_TAG)[2]  # what comes before it is reasoning
        if self._is_narration():
            await relay.aobserve(Message("agent", text, agent=name))
            return held
        verdict = await relay.aobserve(Completion(text, delivered or None, agent=name))
        if verdict.directive == "proceed":
            return held
        if verdict.directive == "halt":
            return [*self._halt(stream, counted.usage_metadata if counted else None)]
        message = None if verdict.directive == "pause" else verdict.message
        return [interlude(counted, answer=text, tool=tool, message=message)]

    def _is_narration(self) -> bool:
        """With a code executor, a text may be code that ADK is about to run."""
        already_judged = self.lane.relay.run.outcome is not None and not can_act(self.agent)
        return self.hands_on or already_judged or self.agent.code_executor is not None

    def _halt(
        self, stream: bool, usage: types.GenerateContentResponseUsageMetadata | None = None
    ) -> Iterator[LlmResponse]:
        """Said once: the later agents of a sequence stay silent."""
        shown, self.lane.halt_shown = self.lane.halt_shown, True
        text = self.lane.relay.halt or ""
        if shown:
            return
        if self.agent.output_schema:  # plain text would fail its validation
            yield LlmResponse(error_code=HALTED, error_message=text, usage_metadata=usage)
        else:
            yield from _said(spoken(text, "model"), stream, usage)


class WatchedModel(BaseLlm):
    exchange: object  # an Exchange; pydantic would copy it

    def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        assert isinstance(self.exchange, Exchange)
        return self.exchange.responses(llm_request, stream)


def _said(
    content: types.Content, stream: bool, usage: types.GenerateContentResponseUsageMetadata | None = None
) -> Iterator[LlmResponse]:
    if stream and words_in(content):
        yield LlmResponse(content=content, partial=True)
    yield LlmResponse(content=content, usage_metadata=usage)
