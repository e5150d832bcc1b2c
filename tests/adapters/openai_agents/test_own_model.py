import pytest

from dot_reflex import Supervisor
from dot_reflex.adapters.openai_agents import supervise
from scripted_lab import Reviewed


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_the_agents_own_model_reviews_its_answer(lab, api):
    script = Reviewed()
    agent = supervise(lab.agent(model=lab.model(api=api)), Supervisor(**script.settings))
    script.check(lab.run(agent, script=script).final_output)


def test_a_review_stays_out_of_the_stream(lab):
    script = Reviewed()
    lab.run(supervise(lab.agent(), Supervisor(**script.settings)), script=script, stream=True)
    assert script.reviews and "tests pass" in lab.streamed and "Reviewed." not in lab.streamed
