import asyncio

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner
from google.genai import types
from openai import AsyncOpenAI

from dot_reflex import Supervisor
from dot_reflex.adapters.google_adk import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted

UNTIL_THE_PAUSE = 'events = await runner.run_debug("Tidy up", user_id=user, session_id=session, quiet=True)\n'


def app_in(lab):
    model = OpenAILlm(model="scripted", client=AsyncOpenAI(base_url=lab.server.url, api_key="unused"))
    return App(name="coding", root_agent=LlmAgent(name="coder", model=model, tools=[lab.bash]))


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("google-adk.md", "import run_of"), app=app_in(lab), InMemoryRunner=InMemoryRunner)
        assert_refused(lab, run_of(names["events"]))


def test_pausing(tmp_path):
    with tempted(tmp_path, ANSWER) as lab:
        runner = InMemoryRunner(app=supervise(app_in(lab), Supervisor(ask="pause")))
        code = UNTIL_THE_PAUSE + example("google-adk.md", "adk_request_confirmation")
        names = execute(code, runner=runner, types=types, user="ann", session="1")
        assert_approved(lab, run_of(names["events"]))


def test_good_work_sends_the_same_requests(tmp_path):
    def requests(wrap):
        with tempted(tmp_path, ANSWER) as lab:
            lab.server.load([lab.look, "There is one file."])
            asyncio.run(InMemoryRunner(app=wrap(app_in(lab))).run_debug("What is here?", quiet=True))
            return [request.body for request in lab.server.requests]

    assert len(bare := requests(lambda app: app)) == 2
    assert requests(supervise) == bare
