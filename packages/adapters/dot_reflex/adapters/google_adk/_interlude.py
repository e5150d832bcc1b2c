"""A call that the model never made. ADK's loop goes round again, or pauses, only on a function call."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from google.adk.agents import Context
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.base_tool import BaseTool
from google.genai import types

from ... import Question, Verdict
from ...kit import LAPSED, field
from ._invocation import Branch

# No model is offered it. The plugin answers its calls, and ADK needs the tool only to resume one.
INTERLUDE = BaseTool(name="dot_reflex", description="A step taken by the supervisor.")
_ID_PREFIX = "reflex-"


def interlude(usage: types.GenerateContentResponseUsageMetadata | None = None, **arguments: str) -> LlmResponse:
    """`arguments` may be the `answer` that is held, the `tool` that gave it, and the `message` that sends it back."""
    given = {name: value for name, value in arguments.items() if value}
    call = types.FunctionCall(id=_ID_PREFIX + os.urandom(12).hex(), name=INTERLUDE.name, args=given)
    content = types.Content(role="model", parts=[types.Part(function_call=call)])
    return LlmResponse(content=content, usage_metadata=usage)


def is_interlude(name: str | None, id: str | None) -> bool:
    return name == INTERLUDE.name and (id or "").startswith(_ID_PREFIX)


def pause_on(question: Question, context: Context) -> dict[str, Any]:
    context.request_confirmation(hint=question.text, payload={"run": question.run, "question": question.id})
    context.actions.skip_summarization = True  # without it the model carries on
    return {"status": "This call waits for a person's approval, and has not run."}


async def pass_answer_on(branch: Branch, context: Context) -> Verdict | None:
    """A confirmation answers the question that the person was shown, and no later one."""
    if context.tool_confirmation is None:
        return None
    asked = (event.actions.requested_tool_confirmations for event in reversed(context.session.events))
    request = next(filter(None, (requests.get(context.function_call_id or "") for requests in asked)), None)
    payload = field(request, "payload")
    if not (field(payload, "run") and field(payload, "question")):  # the tool's own request
        return None
    return await branch.conversation.answer(payload["question"], context.tool_confirmation.confirmed)


async def play(branch: Branch, arguments: dict[str, Any], context: Context) -> dict[str, Any]:
    verdict = await pass_answer_on(branch, context)
    if verdict is None or verdict is LAPSED:
        question = branch.conversation.waiting
        return pause_on(question, context) if question else {"status": "noted"}
    if verdict.directive == "block":
        return {"message": verdict.message}
    if verdict.directive == "proceed" and (answer := arguments.get("answer")):
        tool = arguments.get("tool")
        part = types.Part.from_function_call(name=tool, args=json.loads(answer)) if tool else types.Part(text=answer)
        branch.released = types.Content(role="model", parts=[part])
        return {"status": "released"}
    return {"status": "noted"}


def as_conversation(contents: Sequence[types.Content]) -> Iterator[types.Content]:
    """The history as the model should see it: each interlude is the answer it gave, and the reply to that."""
    arguments: dict[str, Any] = {}
    for content in contents:
        first = content.parts[0] if content.parts else types.Part()
        call, response = first.function_call, first.function_response
        if call and is_interlude(call.name, call.id):
            arguments = call.args or {}
        elif response and is_interlude(response.name, response.id):
            said = arguments | (response.response or {})
            if said.get("answer") and said.get("status") != "released":
                yield spoken(said["answer"], "model")
            if said.get("message"):
                yield spoken(said["message"])
        else:
            yield content


def spoken(text: str, role: str = "user") -> types.Content:
    return types.Content(role=role, parts=[types.Part(text=text)])
