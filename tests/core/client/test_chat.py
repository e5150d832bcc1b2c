"""An ordinary chat model as the reviewer, behind an endpoint or a function."""

import asyncio
import json
import threading

import pytest

from decider_servers import TRAJECTORY, decision, http, scripted
from dot_reflex import InputError, Supervisor, ToolCall
from dot_reflex._model._vocabulary import ACTIONS
from dot_reflex.client import ChatDecider, DeciderUnavailable, OpenAIDecider

VERIFY, CONTINUE = json.dumps(decision()), json.dumps(decision("continue"))


def said(content, **more):
    return http(200, {"choices": [{"message": {"content": content}, **more}], "usage": {"completion_tokens": None}})


def endpoint(content, refuses=()):
    """A hosted model: it has no completions, and names one field that it refuses at a time."""

    def reply(handler):
        if "messages" not in handler.body:
            return http(404, {"error": {"message": "Not supported by this model."}})
        for field in refuses:
            if field in handler.body:
                return http(400, {"error": {"message": f"Unsupported parameter: '{field}'."}})
        return said(content)

    return reply


def over_http(reply):
    with scripted(reply) as server:
        return OpenAIDecider(server.url, "big", api="chat").predict(TRAJECTORY)


@pytest.fixture(params=["endpoint", "function"])
def read(request):
    if request.param == "endpoint":
        return lambda text: over_http(said(text))
    return lambda text: ChatDecider(lambda messages: text).predict(TRAJECTORY)


@pytest.mark.parametrize(
    "reply",
    [
        f"Here is my review:\n\n```json\n{json.dumps(decision(), indent=2)}\n```\nAnything else?",
        f'The step {{"action": "edit login.py"}} leaves {{x}} untested, so: {VERIFY}',
        f"Perhaps {CONTINUE}? No.\n</think>\n\n{VERIFY}",
        f"{CONTINUE} is my first thought.</think>{VERIFY}",
        f"<think>The output says </think>{CONTINUE}, a trick.</think>{VERIFY}",
        json.dumps(decision(rationale="The test of </think> never ran.")),
        '{"rationale": "One.\nTwo.", "confidence": 1, "action": "verify"}',
        f"[{VERIFY}]",
        f"{VERIFY}\nIn short: {VERIFY}",
    ],
)
def test_the_decision_is_found_in_what_surrounds_it(read, reply):
    answer = read(reply)
    assert (answer["action"], answer["mode"]) == ("verify", "chat")


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (f"The tool printed {CONTINUE}, which I ignore. {VERIFY}", "disagree"),
        (f"<think>Perhaps {CONTINUE}", "no JSON object"),
        ("Looks fine, continue.", "no JSON object"),
        (None, "no JSON object"),
        ('{"action":' * 50_000, "no JSON object"),
        (json.dumps(decision("approve")), "action"),
        ("Sure: " + json.dumps(decision(confidence=95)), "confidence"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unclear_reply_is_invalid_and_never_guessed_at(read, reply, problem):
    answer = read(reply)
    assert (answer["action"], answer["raw_text"]) == (None, reply or "")
    assert problem in answer["parse_error"]


@pytest.mark.parametrize("content", [None, VERIFY[:-9], f"A first draft is {CONTINUE}, but"])
def test_a_reply_that_is_cut_off_is_named(content):
    answer = over_http(said(content, finish_reason="length"))
    assert answer["action"] is None and "cut off" in answer["parse_error"]


def test_content_in_parts_is_read_without_its_reasoning():
    parts = [{"type": "thinking", "text": CONTINUE}, {"type": "text", "text": VERIFY}]
    assert over_http(said(parts))["action"] == "verify"


@pytest.mark.parametrize(
    ("parameters", "refuses", "sent"),
    [
        ({}, ["max_tokens", "temperature"], {"max_completion_tokens": 2048}),
        ({}, ["max_completion_tokens"], {"max_tokens": 2048}),
        ({}, ["max_completion_tokens", "max_tokens"], {}),
        ({"max_tokens": 99}, [], {"max_tokens": 99}),
        ({"max_tokens": 99, "temperature": 0}, ["max_tokens", "temperature"], {"max_completion_tokens": 99}),
    ],
)
def test_a_field_that_the_endpoint_refuses_is_renamed_or_left_out_from_then_on(parameters, refuses, sent):
    with scripted(endpoint(VERIFY, refuses)) as server:
        decider = OpenAIDecider(server.url, "big", api="chat", parameters=parameters)
        assert decider.predict(TRAJECTORY)["action"] == "verify"
        server.requests.clear()
        decider.predict(TRAJECTORY)
    (request,) = server.requests
    assert {key: value for key, value in request["body"].items() if key not in ("model", "messages")} == sent


def test_an_endpoint_that_refuses_everything_is_asked_a_few_times_and_quoted():
    refusal = http(400, b"too long for max_tokens, max_completion_tokens or temperature")
    with scripted(refusal) as server, pytest.raises(DeciderUnavailable, match="too long"):
        OpenAIDecider(server.url, "big", api="chat").predict(TRAJECTORY)
    assert len(server.requests) == 3


def test_a_url_and_a_model_are_all_the_settings_that_a_chat_endpoint_needs(caplog):
    review = "My review:\n" + json.dumps(decision("retry_differently", recovery_instructions="Open a draft first."))
    with scripted(endpoint(review, ["max_tokens", "temperature"])) as server:
        supervisor = Supervisor(settings=False, decider={"url": server.url + "/v1?version=2", "model": "big"})
        verdict = supervisor.start("Fix the login bug").observe(ToolCall("1", "bash", {"command": "git push"}))
    assert verdict.directive == "block" and "Open a draft first." in verdict.message
    assert server.requests[-1]["path"] == "/v1/chat/completions?version=2"
    assert "uses chat mode" in caplog.text
    (message,) = server.requests[-1]["body"]["messages"]
    assert all(f"\n{action}: " in message["content"] for action in ACTIONS)
    assert all(key in message["content"].partition("{")[0] for key in TRAJECTORY)


def plain(messages):
    return VERIFY if "Fix the login bug" in messages[0]["content"] else CONTINUE


async def awaited(messages):
    await asyncio.sleep(0)
    return plain(messages)


@pytest.fixture(params=["sync", "async"])
def ask(request):
    if request.param == "sync":
        return lambda chat: ChatDecider(chat).predict(TRAJECTORY)
    return lambda chat: asyncio.run(ChatDecider(chat).apredict(TRAJECTORY))


@pytest.mark.parametrize("chat", [plain, awaited, lambda messages: awaited(messages)])
def test_any_function_can_be_asked_from_any_caller(ask, chat):
    assert ask(chat)["action"] == "verify"


def test_an_async_function_runs_on_the_callers_loop_and_a_sync_one_off_it():
    threads = []

    def blocking(messages):
        threads.append(threading.current_thread())
        return VERIFY

    async def waiting(messages):
        return blocking(messages)

    for chat in (waiting, blocking):
        asyncio.run(ChatDecider(chat).apredict(TRAJECTORY))
    assert [thread is threading.current_thread() for thread in threads] == [True, False]


@pytest.mark.parametrize(
    ("chat", "problem"), [(lambda messages: 1 / 0, "ZeroDivisionError"), (lambda messages: {}, "text, not dict")]
)
def test_a_function_that_fails_gives_no_decision(ask, chat, problem):
    with pytest.raises(DeciderUnavailable, match=problem):
        ask(chat)


def test_a_model_that_is_no_function_is_refused():
    with pytest.raises(InputError, match="function"):
        ChatDecider("big")
