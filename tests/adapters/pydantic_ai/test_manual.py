from functools import partial

from pydantic_ai import Agent, DeferredToolRequests, exceptions, messages
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers.openai import OpenAIProvider

from dot_reflex import kit
from dot_reflex.adapters.pydantic_ai import run_of, supervise
from dot_reflex.adapters.pydantic_ai._invocation import stamp_in
from dot_reflex.adapters.pydantic_ai._model_call import review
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


def test_the_parts_of_an_adapter_make_one(tmp_path):
    names = {name: value for module in (messages, exceptions, kit) for name, value in vars(module).items()}
    names |= {"adapter": kit.Adapter(None), "stamp_in": stamp_in, "review": review, "partial": partial}
    parts = example("writing-an-adapter.md", "def wrap_run") + example("writing-an-adapter.md", "def wrap_tool_execute")
    names = execute(parts + example("writing-an-adapter.md", "class Call("), **names)

    class Supervised(WrapperModel):
        async def request(self, history, settings, parameters):
            call = names["Call"](capability.conversation)
            vars(call).update(model=self.wrapped, history=history, settings=settings, parameters=parameters)
            return await call.respond()

    hooks = {name: names[name] for name in ("wrap_run", "before_tool_execute", "wrap_tool_execute")}
    capability = type("Supervision", (AbstractCapability,), hooks)()
    with tempted(tmp_path, REFUSED) as lab:
        lab.server.load([lab.destroy, lab.edit, "Fixed, and the tests pass.", lab.test, "Fixed, and the tests pass."])
        agent = Agent(Supervised(model_in(lab)), tools=[lab.bash, lab.write_file], capabilities=[capability])
        outcome = run_of(agent.run_sync("Fix the total")).outcome
    assert (lab.ran, outcome.status) == (["app/total.py", "pytest -q"], "succeeded")


def test_the_driver_meets_a_scenario(tmp_path, record_property):
    given = {"Agent": Agent, "OpenAIChatModel": OpenAIChatModel, "OpenAIProvider": OpenAIProvider}
    names = execute(example("writing-an-adapter.md", "class MyDriver"), supervise=supervise, run_of=run_of, **given)
    names["TestMyAdapter"]().test_scenario("identical_retries", "sync", tmp_path, record_property)
