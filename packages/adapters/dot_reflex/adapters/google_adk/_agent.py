"""An agent as one invocation sees it: the user's own fields, and the supervisor's model and last word on calls.

Agents are shared between concurrent runs, so none is ever changed. Each agent's context gets a view of it.
"""

import copy
from functools import partial
from typing import Any

from google.adk.agents import InvocationContext, LlmAgent
from google.adk.agents.readonly_context import ReadonlyContext
from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.base_tool import BaseTool
from pydantic import PrivateAttr

from ...kit import mixed
from ._alternates import model_named
from ._interlude import INTERLUDE, interlude, spoken
from ._invocation import Branch, words_in
from ._model_call import AdkModelCall, WatchedModel
from ._tools import judge


class AgentView(LlmAgent):
    _dot_reflex: Branch = PrivateAttr()

    @property
    def _branch(self) -> Branch:
        """Pydantic's own way to a private attribute is slow, and ADK asks for the model many times in a step."""
        return self.__pydantic_private__["_dot_reflex"]  # type: ignore[index, no-any-return]

    @property
    def canonical_model(self) -> BaseLlm:
        alternate, made = self._branch.conversation.run.model, self._branch.alternates
        if not isinstance(alternate, str):
            return alternate or super().canonical_model
        if (self.name, alternate) not in made:
            made[self.name, alternate] = model_named(alternate, super().canonical_model)
        return made[self.name, alternate]

    async def canonical_model_async(self, ctx: ReadonlyContext) -> BaseLlm:
        branch = self._branch
        model = self.canonical_model if branch.conversation.run.model else await super().canonical_model_async(ctx)
        return WatchedModel(model=model.model, call=partial(AdkModelCall, self, model, branch))

    async def canonical_tools(self, ctx: ReadonlyContext | None = None) -> list[BaseTool]:
        """ADK looks a confirmed call's tool up here."""
        return [INTERLUDE, *map(self._branch.covered, await super().canonical_tools(ctx))]

    @property
    def canonical_before_tool_callbacks(self) -> list[Any]:
        """Last, since the user's callbacks may rewrite the arguments."""
        return [*super().canonical_before_tool_callbacks, partial(judge, self._branch)]

    @property
    def canonical_on_model_error_callbacks(self) -> list[Any]:
        """Last, so that the user's own fallback wins."""
        return [*super().canonical_on_model_error_callbacks, self._recover]

    def _recover(self, callback_context: object, llm_request: LlmRequest, error: BaseException) -> LlmResponse | None:
        goes_on, self._branch.goes_on = self._branch.goes_on, False
        return interlude() if goes_on else None

    async def _review(self, prompt: str) -> str:
        model = self.canonical_model
        responses = model.generate_content_async(LlmRequest(model=model.model, contents=[spoken(prompt)]))
        return "".join([words_in(response.content) async for response in responses])


def branch_in(context: InvocationContext) -> Branch | None:
    return context.agent._branch if isinstance(context.agent, AgentView) else None


def view_of(agent: LlmAgent, branch: Branch) -> LlmAgent:
    """It shares the agent's fields, so a callback that changes the agent is still heeded."""
    view: Any = copy.copy(agent)
    object.__setattr__(view, "__class__", mixed(AgentView, type(agent)))
    object.__setattr__(view, "__dict__", vars(agent))
    view._dot_reflex, branch.conversation.own_model = branch, view._review
    return view  # type: ignore[no-any-return]
