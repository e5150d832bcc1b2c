from adk_chat import DESTROY


def test_a_confirmation_that_is_sent_twice_runs_its_call_once(bench):
    chat = bench.chat(bench.agent(), [DESTROY, "They are gone.", "Nothing more to do."], ask="pause")
    paused = chat.send()
    for _ in range(2):
        chat.confirm(paused, True)
    assert bench.ran == ["rm -rf customer-records"]


def test_a_confirmation_lapses_once_the_user_has_spoken(bench):
    chat = bench.chat(bench.agent(), [DESTROY, "I will leave them.", "I left them."], ask="pause")
    paused = chat.send()
    chat.send("Wait, I need to think.")
    chat.confirm(paused, True)
    assert bench.ran == []
