from dot_reflex.adapters.crewai import supervise
from scripted_lab import Reviewed


def test_the_agents_own_model_reviews_its_answer(world):
    world.server.load(script := Reviewed())
    script.check(supervise(world.agent(), world.supervisor(**script.settings)).kickoff("Fix the total.").raw)


def test_a_review_stays_out_of_the_stream(world):
    world.server.load(script := Reviewed())
    stream = supervise(world.crew(stream=True), world.supervisor(**script.settings)).kickoff()
    streamed = "".join(chunk.content for chunk in stream)
    assert script.reviews and "tests pass" in streamed and "Reviewed." not in streamed
