"""A call that the model never made. ADK's loop goes round again, or pauses, only on a function call."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from google.adk.agents import Context
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.base_tool import BaseTool
from google.genai import types

from ..._model._events import Approval
from ..._model._verdicts import Question
from ._turn import Lane

# No model is offered it. The plugin answers its calls, and ADK needs the tool only to resume one.
INTERLUDE = BaseTool(name="dot_reflex", description="A step taken by the supervisor.")
_ID_PREFIX = "reflex-"


def interlude(instead_of: LlmResponse | None = None, **arguments: str | None) -> LlmResponse:
    """`arguments` may be the `answer` that is held, the `tool` that gave it, and the `message` that sends it back."""
    given = {name: value for name, value in arguments.items() if value}
    call = types.FunctionCall(id=_ID_PREFIX + os.urandom(12).hex(), name=INTERLUDE.name, args=given)
    content = types.Content(role="model", parts=[types.Part(function_call=call)])
    return LlmResponse(content=content, usage_metadata=instead_of.usage_metadata if instead_of else None)


def is_interlude(name: str | None, id: str | None) -> bool:
    return name == INTERLUDE.name and (id or "").startswith(_ID_PREFIX)


def pause_on(question: Question, context: Context) -> dict[str, Any]:
    context.request_confirmation(hint=question.text, payload={"run": question.run, "question": question.id})
    context.actions.skip_summarization = True  # without it the model carries on
    return {"status": "This call waits for a person's approval, and has not run."}


async def play(lane: Lane, arguments: dict[str, Any], context: Context) -> dict[str, Any]:
    question, confirmation = lane.relay.waiting, context.tool_confirmation
    if question is None:
        return {"status": "noted"}
    if confirmation is None:
        return pause_on(question, context)
    verdict = await lane.relay.aobserve(Approval(question.id, confirmation.confirmed))
    if verdict.directive == "block":
        return {"message": verdict.message}
    if verdict.directive == "proceed" and (answer := arguments.get("answer")):
        tool = arguments.get("tool")
        part = types.Part.from_function_call(name=tool, args=json.loads(answer)) if tool else types.Part(text=answer)
        lane.released = types.Content(role="model", parts=[part])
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
