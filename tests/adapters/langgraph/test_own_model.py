from scripted_lab import Reviewed


def test_the_agents_own_model_reviews_its_answer(lab, form, how):
    script = Reviewed()
    result = lab.run(lab.supervised(form, **script.settings), script, how=how)
    script.check(result["messages"][-1].text)


def test_a_review_stays_out_of_the_stream(lab, form):
    script = Reviewed()
    chunks = lab.run(lab.supervised(form, **script.settings), script, how="stream", stream_mode="messages")
    shown = "".join(message.text for message, _ in chunks)
    assert script.reviews and "tests pass" in shown and "Reviewed." not in shown
