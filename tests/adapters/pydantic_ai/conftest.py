import asyncio

import pytest
from openai import AsyncOpenAI
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from dot_reflex import Supervisor
from dot_reflex.adapters.pydantic_ai import supervise
from dot_reflex.conformance import ModelServer
from dot_reflex.conformance._drivers._openai_http import loopback_http
from scripted_lab import ScriptedLab


class Lab(ScriptedLab):
    """The real framework on the scripted model."""

    def __init__(self, server, loop):
        super().__init__(server)
        self.wait = loop.run_until_complete
        self.client = AsyncOpenAI(base_url=server.url, api_key="unused", max_retries=0, http_client=loopback_http())

    def model(self, name="primary"):
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=self.client))

    def agent(self, **options):
        defaults = {"tools": [self.bash, self.write_file], "output_type": [str, DeferredToolRequests]}
        return Agent(**{"model": self.model()} | defaults | options)

    def supervised(self, options=None, **settings):
        return supervise(self.agent(**options or {}), Supervisor(settings=False, **settings))

    def run(self, agent, script=None, prompt="Do the work.", **options):
        if script is not None:
            self.server.load(script)
        return self.wait(agent.run(prompt, **options))

    def answer(self, agent, paused, approval, script=None, prompt=None, history=None):
        answers = DeferredToolResults(approvals={call.tool_call_id: approval for call in paused.output.approvals})
        history = history or paused.all_messages()
        return self.run(agent, script, prompt, message_history=history, deferred_tool_results=answers)


@pytest.fixture
def lab():
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)  # `run_sync` uses it
    with ModelServer() as server:
        lab = Lab(server, loop)
        yield lab
        lab.wait(lab.client.close())
        lab.wait(loop.shutdown_asyncgens())
    asyncio.set_event_loop(None)
    loop.close()
