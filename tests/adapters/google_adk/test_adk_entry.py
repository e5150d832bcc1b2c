"""What `supervise` takes, and what it says when it cannot do the job."""

import os
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import pytest
from google.adk.agents import LiveRequestQueue
from google.adk.apps import App
from google.adk.code_executors import BaseCodeExecutor
from google.adk.events import Event
from google.adk.models import BaseLlm, LlmResponse
from google.adk.models.base_llm_connection import BaseLlmConnection
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types

from adk_chat import DESTROY, LOOK, Chat, texts
from dot_reflex import InputError, Supervisor
from dot_reflex.adapters.google_adk import run_of, supervise
from dot_reflex.conformance import Call
from scripted_lab import events_of

pytestmark = pytest.mark.filterwarnings(r"ignore:\[EXPERIMENTAL\]")
RUNNERS = {
    "app": lambda agent, wrap: InMemoryRunner(app=wrap(App(name="shop", root_agent=agent))),
    "runner": lambda agent, wrap: wrap(InMemoryRunner(agent)),
    "agent": lambda agent, wrap: InMemoryRunner(wrap(agent)),
    "all three": lambda agent, wrap: wrap(InMemoryRunner(app=wrap(App(name="shop", root_agent=wrap(agent))))),
}


@pytest.mark.parametrize("runner", RUNNERS.values(), ids=RUNNERS)
def test_one_line_supervises_once_and_leaves_the_original(bench, runner):
    agent, originals = bench.agent(), []

    def wrap(thing):
        originals.append(thing)
        return supervise(supervise(thing))

    bench.server.load([DESTROY, "I left it.", LOOK, "One file.", DESTROY, "Gone."])
    chat = Chat(bench, runner(agent, wrap))
    first, second = chat.send(), chat.send("What is there?")
    assert (bench.ran, run_of(first[0]).id) == (["ls"], run_of(chat.session()).id)
    assert len(events_of(run_of(second), "tool_call")) == 2
    given = iter(originals)
    Chat(bench, runner(agent, lambda thing: next(given) if len(originals) == 1 else thing)).send(session="2")
    assert bench.ran == ["ls", "rm -rf customer-records"]


def test_a_chat_that_a_new_runner_takes_up_at_a_sub_agent_is_the_same_run(bench, tmp_path):
    def chat():
        agent = supervise(bench.agent(sub_agents=[bench.agent("helper")]))
        sessions = SqliteSessionService(str(tmp_path / "sessions.db"))
        return Chat(bench, Runner(app_name="shop", agent=agent, session_service=sessions))

    bench.server.load([Call("transfer_to_agent", {"agent_name": "helper"}), "Hello.", DESTROY, "I left it."])
    assert run_of(chat().send()).id == run_of(chat().send("Tidy up.")).id
    assert bench.ran == []


def test_bad_input_is_one_clear_error(bench):
    with pytest.raises(InputError, match="App, Runner or agent, not str"):
        supervise("worker")
    with pytest.raises(InputError, match="BaseLlm, not object"):
        supervise(bench.agent(), Supervisor(settings=False, models=[object()]))
    for result in (Event(author="worker"), [], "text", None):
        with pytest.raises(InputError, match="holds no event"):
            run_of(result)


@pytest.mark.parametrize("outer", ["app", "runner"])
def test_an_app_with_no_settings_takes_those_of_its_root_agent(bench, outer):
    bench.server.load([LOOK, "I may not look."])
    agent = supervise(bench.agent(), Supervisor(deny={"commands": ["ls"]}))
    events = Chat(bench, RUNNERS[outer](agent, supervise)).send()
    assert (bench.ran, len(events_of(run_of(events), "tool_call"))) == ([], 1)


def test_an_agent_whose_settings_give_way_to_the_apps_says_so(bench):
    agent = supervise(bench.agent(), Supervisor(deny={"commands": ["ls"]}))
    with pytest.warns(UserWarning, match="settings of worker are not used"):
        bench.chat(agent, ["Four."]).send()


def test_a_code_executor_is_warned_of(bench):
    class Executor(BaseCodeExecutor):
        def execute_code(self, invocation_context, code_execution_input):
            raise AssertionError("no code was given")

    with pytest.warns(UserWarning, match="code executor of worker is not supervised"):
        events = bench.chat(bench.agent(code_executor=Executor()), ["Four."]).send()
    assert (texts(events), run_of(events).outcome.status) == (["Four."], "succeeded")


def test_a_live_session_warns_and_still_gates_calls(bench):
    class Connection(BaseLlmConnection):
        async def nothing(self, *args, **kwargs):
            pass

        send_history = send_content = send_realtime = close = nothing

        async def receive(self):
            call = types.Part.from_function_call(name=DESTROY.tool, args=DESTROY.arguments)
            yield LlmResponse(content=types.Content(role="model", parts=[call]))

    class Live(BaseLlm):
        def generate_content_async(self, llm_request, stream=False):
            raise AssertionError("a live session only connects")

        @asynccontextmanager
        async def connect(self, llm_request):
            yield Connection()

    chat = bench.chat(bench.agent(model=Live(model="live")), [])

    async def first_response():
        events = chat.runner.run_live(user_id="u", session_id="1", live_request_queue=LiveRequestQueue())
        async with aclosing(events):
            async for event in events:
                if responses := event.get_function_responses():
                    return responses[0].response
        return None

    with pytest.warns(UserWarning, match="only tool calls"):
        assert chat.wait(first_response())["error"].startswith("[dot-reflex]")
    assert bench.ran == []


def test_the_example(bench, tmp_path, state_home):
    bench.server.load([Call("bash", {"command": "echo forty-two"}), "It says forty-two."])
    example = Path(__file__).parents[3] / "examples" / "google_adk_agent.py"
    environment = {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "DOT_REFLEX_HOME": str(state_home),
        "OPENAI_API_KEY": "unused",
        "OPENAI_BASE_URL": bench.server.url,
        "NO_GCE_CHECK": "true",
        "OTEL_SDK_DISABLED": "true",
    }
    command = [sys.executable, example, "What does it say?"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["It says forty-two.", "succeeded"], done.stderr
    assert "exit_code" in bench.server.requests[-1].text
