"""The support agent on LangGraph, with its own Postgres checkpointer."""

import asyncio

import shop
from langchain.agents import create_agent
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg_pool import ConnectionPool

from dot_reflex import Supervisor
from dot_reflex.adapters.langgraph import supervise


class Chats:
    def __init__(self, supervisor: Supervisor) -> None:
        saver = PostgresSaver(ConnectionPool(shop.DATABASE_URL, kwargs={"autocommit": True}, open=True))
        saver.setup()
        tools = [shop.lookup_order, shop.issue_refund]
        agent = create_agent(f"openai:{shop.MODEL}", tools, system_prompt=shop.INSTRUCTIONS, checkpointer=saver)
        self.agent = supervise(agent, supervisor)

    async def say(self, chat: str, text: str) -> str | None:
        """The agent's reply, or None while it waits for a person."""
        return await self._run(chat, {"messages": text})

    async def go_on(self, chat: str) -> str | None:
        return await self._run(chat, None)

    async def _run(self, chat: str, given: dict | None) -> str | None:
        result = await asyncio.to_thread(self.agent.invoke, given, {"configurable": {"thread_id": chat}})
        return None if result.get("__interrupt__") else result["messages"][-1].text
