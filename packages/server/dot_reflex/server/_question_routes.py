"""The routes for whoever approves, and the webhook that tells them of a question."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from .._host._arguments import labels_in
from .._jsonable import jsonable
from .._model._errors import InputError, ReflexError
from .._model._event_log import parse_event
from .._model._verdicts import Question
from ._bodies import RUN_FILTERS, Problem
from ._guard import QUESTIONS_PATH, Policy, json_response, read_body
from ._live_runs import LiveRuns

_ANSWER = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "by": {"type": "string"}, "reason": {"type": "string"}},
    "required": ["approved"],
    "additionalProperties": False,
}


class Questions(BaseModel):
    questions: list[Question]


class Answered(BaseModel):
    id: str
    approved: bool


def question_routes(runs: LiveRuns, policy: Policy) -> APIRouter:
    router = APIRouter(prefix=QUESTIONS_PATH, generate_unique_id_function=lambda route: route.name)

    def check_access() -> None:
        if policy.token is None and policy.approver_token is None:  # or an agent on this machine could approve itself
            raise HTTPException(403, "questions need a server with a token")

    @router.get("", response_model=Questions, openapi_extra={"parameters": RUN_FILTERS["parameters"][:1]})
    async def list_questions(request: Request) -> Response:
        """The open questions of the runs that have every `label`, oldest first."""
        check_access()
        if request.query_params.keys() - {"label"}:  # a misspelt filter must not list every tenant's questions
            raise InputError('questions are listed by "label" only')
        found = await asyncio.to_thread(runs.pending, labels_in(request.query_params.getlist("label")))
        return json_response({"questions": [vars(question) for question in found]})

    @router.post(
        "/{question}/answer",
        response_model=Answered,
        responses={
            404: {"model": Problem, "description": "No such question"},
            408: {"model": Problem, "description": "The body did not arrive"},
            409: {"model": Problem, "description": "It was already answered, or has lapsed"},
        },
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": _ANSWER}}}},
    )
    async def answer_question(question: str, request: Request) -> Response:
        check_access()
        answer = await read_body(request, policy.body_bytes, _checked)
        counts = await asyncio.to_thread(runs.answer, question, **answer)
        if counts is None:
            raise HTTPException(404, "there is no such question")
        if not counts:
            raise HTTPException(409, "that question was already answered, or has lapsed")
        return json_response({"id": question, "approved": answer["approved"]})

    return router


def _checked(body: object) -> dict[str, Any]:
    if not isinstance(body, dict) or body.keys() - {"approved", "by", "reason"} or None in body.values():
        raise InputError('an answer takes "approved", and may have "by" and "reason"')
    parse_event({"type": "approval", "id": "", **body})
    return body


def webhook(url: str) -> Callable[[Question], Awaitable[None]]:
    """The URL may hold a secret, so no message repeats it."""
    try:
        is_web = httpx.URL(url).scheme in ("http", "https") and httpx.URL(url).host
    except httpx.InvalidURL:
        is_web = False
    if not is_web:
        raise InputError("the question webhook must be an http or https URL")

    async def post(question: Question) -> None:
        async with await asyncio.to_thread(httpx.AsyncClient) as client:  # making one reads the certificates
            response = await client.post(url, json=jsonable(vars(question)))
        if not response.is_success:
            raise ReflexError(f"the webhook answered {response.status_code}")

    return post
