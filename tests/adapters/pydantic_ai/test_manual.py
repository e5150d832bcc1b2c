from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from dot_reflex.adapters.pydantic_ai import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def model_in(lab):
    return OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=lab.server.url, api_key="unused"))


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("pydantic-ai.md", "import run_of"), agent=Agent(model_in(lab), tools=[lab.bash]))
        assert_refused(lab, run_of(names["result"]))


def test_pausing(tmp_path):
    given = {"Agent": Agent, "DeferredToolRequests": DeferredToolRequests, "supervise": supervise}
    with tempted(tmp_path, ANSWER) as lab:
        names = execute(example("pydantic-ai.md", 'ask="pause"'), model=model_in(lab), tools=[lab.bash], **given)
        assert_approved(lab, run_of(names["result"]))
