"""One run of the agent: a turn of a conversation, or the part of one between two pauses."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart, UserPromptPart

from ... import ToolCall, ToolResult
from ...kit import Adapter, Conversation, call_event, field, result_event

KEY = "dot_reflex"  # in a response's `metadata`, which no provider is sent
QUESTION = "dot_reflex_question"  # a run pauses only on a call, so any other question is put as a call to this tool


class Invocation:
    conversation: Conversation

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter

    async def open(self, ctx: RunContext[Any]) -> None:
        saved = stamp_in(ctx.messages)
        self.conversation = await self.adapter.open(
            saved, key=ctx.conversation_id and f"pydantic-ai {ctx.conversation_id}"
        )
        self.agent, self.usage = field(ctx.agent, "name"), ctx.usage
        is_new = saved.get("run") != self.conversation.run.id
        saved = {} if is_new else saved
        self.held: dict[str, str] = dict(saved.get("held", {}))  # by call id: the question that it waits on
        self.withheld: Any = saved.get("withheld")  # an answer that waits for a person
        self.settled: set[str] = set(_last_step(ctx.messages)[1])  # the last response's calls that need no report
        self.request = _words(ctx.prompt) or _request_in(ctx.messages if is_new else ctx.messages[-1:])
        if is_new or not self.held:  # a prompt that comes with a person's answers follows them
            await self.hear()

    async def hear(self) -> None:
        if self.request:
            await self.conversation.open_turn(self.request, self.agent)
            self.request, self.withheld = "", None

    async def catch_up(self, history: Sequence[ModelMessage], output_tools: Collection[str]) -> list[str]:
        """Report the calls that no tool ran. Gives what the model must be told of those that a person refused."""
        calls, results = _last_step(history)
        told = []
        for part in calls:
            if question := self.held.pop(part.tool_call_id, None):
                await self.conversation.answer(question, False)
                if part.tool_name != QUESTION:
                    told.append((await self.conversation.settle(self.call_in(part))).message)
            elif part.tool_call_id in results.keys() - self.settled and part.tool_name not in (QUESTION, *output_tools):
                await self.witness(part, results[part.tool_call_id])
            self.settled.add(part.tool_call_id)
        await self.hear()
        return told

    async def witness(self, part: Any, result: Any) -> None:
        """A call that was invalid or denied, or that ran elsewhere: at the provider, or in the caller's own code."""
        call, outcome = self.call_in(part), field(result, "outcome")
        why = f"{call.tool} ran outside the agent, where it cannot be blocked" if outcome == "success" else None
        await self.conversation.witness(call, why)
        event = result_event(call.id, result.content, failed=outcome != "success", agent=self.agent)
        refusal = ToolResult(call.id, event.output, status="blocked", agent=self.agent)
        await self.conversation.observe(refusal if outcome == "denied" else event)

    def call_in(self, part: Any) -> ToolCall:
        return call_event(part.tool_call_id, part.tool_name, part.args, agent=self.agent)

    def stamp(self, response: Any) -> None:
        """Leave on a response what the next run needs, in whichever process that is."""
        ours = {"held": dict(self.held), "withheld": self.withheld}
        response.metadata = {**(response.metadata or {}), KEY: self.conversation.snapshot() | ours}


def stamp_in(history: Sequence[object]) -> dict[str, Any]:
    return next(filter(None, (field(field(message, "metadata"), KEY) for message in reversed(history))), {})


def _last_step(history: Sequence[ModelMessage]) -> tuple[list[ToolCallPart], dict[str, Any]]:
    """The last response's calls, and by id the results that have come for them."""
    results: dict[str, Any] = {}
    for message in reversed(history):
        if isinstance(message, ModelResponse):
            return message.tool_calls, results
        results |= {id: part for part in message.parts if (id := field(part, "tool_call_id"))}
    return [], results


def _request_in(history: Sequence[ModelMessage]) -> str:
    """For a prompt that is given in the history, as a chat UI gives it. Beside a result it is a tool's own content."""
    asking = [message for message in history if not any(field(part, "tool_call_id") for part in message.parts)]
    prompts = [part for message in asking for part in message.parts if isinstance(part, UserPromptPart)]
    return _words(prompts[-1].content) if prompts else ""


def _words(prompt: str | Sequence[object] | None) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt or ()
    return "\n".join(part if isinstance(part, str) else field(part, "content") or "[attachment]" for part in parts)
