"""The SDK's events as the supervisor's, and the supervisor's words as the SDK's events."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeGuard

from openhands.sdk import Event, Message, TextContent, ToolDefinition
from openhands.sdk.event import (
    ActionEvent,
    AgentErrorEvent,
    MessageEvent,
    ObservationBaseEvent,
    ObservationEvent,
    UserRejectObservation,
)
from openhands.sdk.llm import MessageToolCall, content_to_str
from openhands.sdk.tool.builtins import ThinkAction, ThinkObservation

from ... import Question, ToolCall, ToolResult
from ...kit import call_event, result_event

QUESTION_TOOL = "dot_reflex_question"
_ADDED_BY_THE_SDK = {"security_risk", "summary"}  # the model words these anew each time, which would hide a loop


def is_work(action: ActionEvent) -> bool:
    """Not an answer, a question of ours, or the agent's private reasoning."""
    return action.tool_name not in ("finish", "think", QUESTION_TOOL)


def call_of(action: ActionEvent, tools: Mapping[str, ToolDefinition[Any, Any]]) -> ToolCall:
    """Known by the event's id, since models reuse theirs."""
    tool = tools.get(action.tool_name)
    # Only an MCP server's hints are passed on: the SDK calls every editor and shell destructive.
    mcp = getattr(tool, "mcp_tool", None)
    own = mcp.inputSchema.get("properties", ()) if mcp else tool.action_type.model_fields if tool else ()
    call = call_event(action.id, action.tool_name, action.tool_call.arguments, annotations=mcp and mcp.annotations)
    added = _ADDED_BY_THE_SDK.difference(own)
    return replace(call, arguments={key: value for key, value in call.arguments.items() if key not in added})


def result_of(id: str, event: ObservationBaseEvent, raised: Exception | None) -> ToolResult:
    if isinstance(event, UserRejectObservation):
        return ToolResult(id, event.rejection_reason, status="blocked")
    if isinstance(event, AgentErrorEvent):
        return replace(result_event(id, raised, failed=True), output=event.error)
    if not isinstance(event, ObservationEvent):
        return ToolResult(id, text_in(event.to_llm_message()))
    observation = event.observation
    code = getattr(observation, "exit_code", None)
    if type(code) is not int:
        return result_event(id, "\n".join(content_to_str(observation.to_llm_content)), failed=observation.is_error)
    folder = getattr(getattr(observation, "metadata", None), "working_dir", None) or None
    if code == -1 and not observation.is_error:  # the terminal stopped waiting, and the command goes on
        return ToolResult(id, observation.text, status="running", cwd=folder)
    return ToolResult(id, observation.text, code, "error" if observation.is_error else None, folder)


def answered(result: ObservationBaseEvent, calls: Mapping[str, str]) -> str:
    """The id of the action that a result is for. An error names only the model's id for the call."""
    by_call_id = (id for id, call_id in calls.items() if call_id == result.tool_call_id)
    return getattr(result, "action_id", None) or next(by_call_id, "")


def is_from(event: Event, source: str) -> TypeGuard[MessageEvent]:
    return isinstance(event, MessageEvent) and event.source == source


def text_in(message: Message) -> str:
    return "".join(part.text for part in message.content if isinstance(part, TextContent))


def message_event(source: Literal["agent", "environment"], text: str) -> MessageEvent:
    """A steer comes from the environment, so that no prompt hook or interface takes it for the user's."""
    role: Literal["assistant", "user"] = "assistant" if source == "agent" else "user"
    return MessageEvent(source=source, llm_message=Message(role=role, content=[TextContent(text=text)]))


def question_action(question: Question) -> ActionEvent:
    """The SDK confirms only actions, so a question about anything else is put as one."""
    arguments = json.dumps({"question": question.text})
    return ActionEvent(
        thought=[],
        action=ThinkAction(thought=question.text),
        tool_name=QUESTION_TOOL,
        tool_call_id=question.id,
        tool_call=MessageToolCall(id=question.id, name=QUESTION_TOOL, arguments=arguments, origin="completion"),
        llm_response_id=question.id,
        summary=question.text,
    )


def question_closed(action: ActionEvent) -> ObservationEvent:
    return ObservationEvent(
        observation=ThinkObservation.from_text(text="Answered."),
        action_id=action.id,
        tool_name=action.tool_name,
        tool_call_id=action.tool_call_id,
    )
