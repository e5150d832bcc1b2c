from functools import partial

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

from dot_reflex.adapters.crewai import run_of, supervise
from manual import ANSWER, REFUSED, assert_approved, assert_refused, example, execute, tempted


def crew_in(lab):
    llm = LLM(model="openai/scripted", base_url=lab.server.url, api_key="unused", context_window_size=200_000)
    coder = Agent(role="Coder", goal="Help.", backstory="None.", llm=llm, tools=[tool("bash")(lab.bash)])
    return Crew(agents=[coder], tasks=[Task(description="Look at {bug}", expected_output="A note.", agent=coder)])


def test_supervising(tmp_path):
    with tempted(tmp_path, REFUSED) as lab:
        names = execute(example("crewai.md", "import run_of"), crew=crew_in(lab))
        assert_refused(lab, run_of(names["result"]))


def test_pausing(tmp_path):
    given = {"supervise": supervise, "run_of": run_of, "inputs": {"bug": "login"}}
    with tempted(tmp_path, ANSWER) as lab:
        names = execute(example("crewai.md", 'ask="pause"'), build_crew=partial(crew_in, lab), **given)
        assert_approved(lab, run_of(names["result"]))
