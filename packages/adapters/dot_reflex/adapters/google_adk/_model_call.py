"""One request to the model. It stands in for the model, which can hold a stream back where a callback cannot."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.planners.plan_re_act_planner import FINAL_ANSWER_TAG
from google.genai import types

from ... import Question, Verdict
from ...kit import ModelCall
from ._alternates import made_portable
from ._interlude import as_conversation, interlude, spoken
from ._invocation import HALTED, Branch, words_in
from ._pipelines import can_act

ANSWER_TOOLS = ("set_model_response", "finish_task")  # how ADK takes a typed answer
Responses = list[LlmResponse]


class WatchedModel(BaseLlm):
    call: Callable[[LlmRequest, bool], "AdkModelCall"]

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        call = self.call(llm_request, stream)
        async with aclosing(call.pieces()) as responses:
            async for response in responses:
                yield response
        for response in call.response or ():
            yield response


class AdkModelCall(ModelCall[Responses]):
    """ADK itself asks again, after an interlude, so that each request passes the user's callbacks."""

    def __init__(self, agent: LlmAgent, model: BaseLlm, branch: Branch, request: LlmRequest, streams: bool) -> None:
        super().__init__(branch.conversation, agent.name)
        self.speaker, self.model, self.branch, self.request, self.streams = agent, model, branch, request, streams
        self.usage: types.GenerateContentResponseUsageMetadata | None = None
        self.answer: dict[str, str] = {}  # the arguments of an interlude that stands for it
        request.tools_dict = {name: branch.covered(tool) for name, tool in request.tools_dict.items()}
        self.held, branch.released = self._said(branch.released) if branch.released else None, None

    async def stream(self) -> AsyncGenerator[LlmResponse, None]:
        request, may_answer = self.request, not self._is_narration()
        request.contents = self.conversation.weave([*as_conversation(request.contents)], spoken)
        if self.conversation.run.model:
            request.contents = [*made_portable(request.contents, self.model)]
        kept: Responses = []
        async with aclosing(self.model.generate_content_async(request, stream=self.streams)) as responses:
            async for response in responses:
                # A whole text is not always the last response: some models send their calls after it.
                if not response.partial or kept or (may_answer and words_in(response.content) and self.holding):
                    kept.append(response)
                    self.usage = response.usage_metadata or self.usage
                else:
                    self.shown |= bool(words_in(response.content))
                    yield response
        self.response = kept
        if usage := self.usage:
            output = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
            total, prompt = usage.total_token_count, usage.prompt_token_count or 0
            output = total - prompt if total else output  # some count thoughts twice
            self.conversation.spend(prompt, output, model=self.model.model, cache_read=usage.cached_content_token_count)
        elif kept and not kept[-1].error_code:
            self.conversation.spend(None, None)

    async def goes_on_after(self, error: Exception) -> bool:
        """The error goes to the user's own fallback first, and only then to `AgentView`'s."""
        self.branch.goes_on = await super().goes_on_after(error)
        return False

    async def judge(self, responses: Responses) -> Verdict:
        whole = [response for response in responses if not response.partial]
        calls = [call for response in whole for call in response.get_function_calls()]
        text, tool = "".join(words_in(response.content) for response in whole), ""
        if len(calls) == 1 and calls[0].name in ANSWER_TOOLS:
            text, tool = json.dumps(calls[0].args or {}, ensure_ascii=False, default=str), calls[0].name
        elif calls or not whole:
            return Verdict()
        elif not text.strip() and (failed := next((response for response in whole if response.error_code), None)):
            goes_on = await self.conversation.model_failed(f"{failed.error_code}: {failed.error_message}", self.agent)
            return Verdict(directive="block" if goes_on else "proceed")
        elif self.speaker.planner:
            text = text.rpartition(FINAL_ANSWER_TAG)[2]  # what comes before it is reasoning
        if self._is_narration():
            await self.conversation.narrate(text, self.agent)
            return Verdict()
        self.answer = {"answer": text, "tool": tool}
        return await self.conversation.judge_answer(text, self.agent, shown=self.shown and not tool)

    async def send_back(self, responses: Responses, message: str) -> Responses:
        return [interlude(self.usage, **self.answer, message=message)]

    async def paused(self, question: Question) -> Responses:
        return [interlude(self.usage, **self.answer)]

    async def halted(self, text: str) -> Responses:
        """Said once: the later agents of a sequence stay silent."""
        shown, self.branch.halt_shown = self.branch.halt_shown, True
        if shown:
            return []
        if self.speaker.output_schema:  # plain text would fail its validation
            return [LlmResponse(error_code=HALTED, error_message=text, usage_metadata=self.usage)]
        return self._said(spoken(text, "model"))

    def _is_narration(self) -> bool:
        """With a code executor, a text may be code that ADK is about to run."""
        already_judged = self.conversation.run.outcome is not None and not can_act(self.speaker)
        return self.agent in self.branch.handing_on or already_judged or self.speaker.code_executor is not None

    def _said(self, content: types.Content) -> Responses:
        whole = LlmResponse(content=content, usage_metadata=self.usage)
        return [LlmResponse(content=content, partial=True), whole] if self.streams and words_in(content) else [whole]
