"""A support service whose rules, in reflex.toml, hold over any number of replicas. It needs OPENAI_API_KEY.

    pip install ".[postgres,server,openai-agents]"  # or langgraph, with langgraph-checkpoint-postgres
    cd examples/support_service
    export DATABASE_URL=postgresql://... APPROVER_TOKEN=... FRAMEWORK=openai_agents  # or langgraph
    uvicorn service:app --port 8001  # it makes the tables; then start more, on other ports

It does not log customers in: put your own authentication in front of /chats.
"""

import asyncio
import os
from hmac import compare_digest
from importlib import import_module
from pathlib import Path
from typing import Annotated

import shop
from fastapi import Body, Depends, FastAPI, Header, HTTPException

from dot_reflex import Question, Supervisor
from dot_reflex.kit import conversation

APPROVER = f"Bearer {os.environ['APPROVER_TOKEN']}".encode()


def tell_the_approvers(question: Question) -> None:
    print(f"Waiting for approval: {question.id}", flush=True)  # post `question.text` to your channel here


shop.create_tables()
supervisor = Supervisor(
    settings=Path(__file__).with_name("reflex.toml"), store=shop.DATABASE_URL, on_question=tell_the_approvers
)
chats = import_module(f"with_{os.environ.get('FRAMEWORK', 'openai_agents')}").Chats(supervisor)
app = FastAPI()


def approver(authorization: Annotated[str, Header()] = "") -> None:
    if not compare_digest(authorization.encode(), APPROVER):
        raise HTTPException(401)


@app.post("/chats/{chat}")
async def say(chat: str, text: Annotated[str, Body(embed=True)]) -> dict[str, str | None]:
    with conversation(chat, labels={"chat": chat}):
        return {"reply": await chats.say(chat, text)}


@app.get("/questions", dependencies=[Depends(approver)])
def questions() -> list[Question]:
    return supervisor.pending()


@app.post("/questions/{id}", dependencies=[Depends(approver)])
async def answer(
    id: str, approved: Annotated[bool, Body()], by: Annotated[str, Body()], reason: Annotated[str | None, Body()] = None
) -> dict[str, str | None]:
    """Only the first answer counts, so only one replica goes on with the chat."""
    question = next((each for each in await asyncio.to_thread(supervisor.pending) if each.id == id), None)
    if not (question and await asyncio.to_thread(supervisor.answer, id, approved, by=by, reason=reason)):
        raise HTTPException(409, "That question is no longer open.")
    chat = (await supervisor.aresume(question.run)).labels["chat"]
    with conversation(chat, labels={"chat": chat}):
        return {"reply": await chats.go_on(chat)}
