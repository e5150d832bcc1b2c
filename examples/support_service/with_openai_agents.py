"""The support agent on the OpenAI Agents SDK. Its history and its pauses are kept in the shop's database."""

import shop
from agents import Agent, Runner, RunState, function_tool
from psycopg.types.json import Jsonb

from dot_reflex import Supervisor
from dot_reflex.adapters.openai_agents import supervise


class Chats:
    def __init__(self, supervisor: Supervisor) -> None:
        tools = [function_tool(shop.lookup_order), function_tool(shop.issue_refund)]
        agent = Agent(name="support", model=shop.MODEL, instructions=shop.INSTRUCTIONS, tools=tools)
        self.agent = supervise(agent, supervisor)

    async def say(self, chat: str, text: str) -> str | None:
        """The agent's reply, or None while it waits for a person."""
        history = [item for (items,) in shop.query("SELECT history FROM chats WHERE id = %s", chat) for item in items]
        return await self._run(chat, [*history, {"role": "user", "content": text}], history)

    async def go_on(self, chat: str) -> str | None:
        ((history, paused),) = shop.query("SELECT history, paused FROM chats WHERE id = %s", chat)
        return paused and await self._run(chat, await RunState.from_string(self.agent, paused), history)

    async def _run(self, chat: str, given: list | RunState, history: list) -> str | None:
        result = await Runner.run(self.agent, given)
        paused = result.to_state().to_string() if result.interruptions else None
        upsert = "INSERT INTO chats VALUES (%s, %s, %s) ON CONFLICT (id) DO UPDATE SET (history, paused) = (%s, %s)"
        values = Jsonb(history if paused else result.to_input_list()), paused
        shop.query(upsert, chat, *values, *values)
        return result.final_output
