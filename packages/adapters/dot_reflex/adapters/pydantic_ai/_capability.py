"""The capability that each run is given. It is the innermost, so it sees a call's arguments as they will run."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_ai import AgentRunResult, DeferredToolRequests, FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.messages import ToolCallPart, ToolReturn
from pydantic_ai.models import Model
from pydantic_core import to_jsonable_python

from ...kit import LAPSED, call_event, field, result_event, text_of
from ._invocation import QUESTION, Invocation
from ._model_call import SupervisedModel, review


@dataclass
class Supervision(AbstractCapability[Any]):
    invocation: Invocation

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not self.invocation.adapter.pauses:
            return None
        return FunctionToolset([Tool(lambda: "A person has answered.", name=QUESTION)])

    def get_wrapper_model(self, model: Model) -> Model:
        return SupervisedModel(model, self.invocation)

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> AgentRunResult[Any]:
        invocation = self.invocation
        await invocation.open(ctx)
        conversation = invocation.conversation
        conversation.own_model = partial(review, conversation, ctx.model)
        try:
            result: AgentRunResult[Any] = await handler()
            if not (conversation.run.outcome or isinstance(result.output, DeferredToolRequests | None)):
                # It came from a tool or a hook, or beside other calls.
                await conversation.judge_answer(text_of(result.output), invocation.agent, shown=True)
            invocation.stamp(result.response)
            return result
        finally:
            await invocation.adapter.close(conversation)

    async def before_tool_execute(self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any) -> Any:
        invocation, conversation, id = self.invocation, self.invocation.conversation, call.tool_call_id
        asked = invocation.held.pop(id, None)
        verdict = await conversation.answer(asked, ctx.tool_call_approved or None) if asked else None
        if call.tool_name == QUESTION:
            question = conversation.waiting
        else:
            hints, given = field(tool_def.metadata, "annotations"), to_jsonable_python(args, fallback=str)
            event = call_event(id, call.tool_name, given, annotations=hints, agent=invocation.agent)
            verdict = LAPSED if verdict is LAPSED else await conversation.observe(event)
            question = verdict.question
            if verdict.directive not in ("proceed", "pause"):
                invocation.settled.add(id)
                raise ToolFailed(verdict.message)
        if question:
            invocation.held[id] = question.id
            raise ApprovalRequired({"run": question.run, "question": question.id, "text": question.text})
        return args

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        try:
            with self.invocation.conversation.calling():
                output = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise  # the call comes again, or its result comes with the next run
        except Exception as error:
            await self._report(call, error)
            raise
        await self._report(call, output.return_value if isinstance(output, ToolReturn) else output)
        return output

    async def _report(self, call: ToolCallPart, outcome: object) -> None:
        invocation = self.invocation
        if call.tool_call_id not in invocation.settled and call.tool_name != QUESTION:
            invocation.settled.add(call.tool_call_id)
            await invocation.conversation.observe(result_event(call.tool_call_id, outcome, agent=invocation.agent))
