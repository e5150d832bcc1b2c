import json
from math import log

import pytest

from decider_servers import TRAJECTORY, decision, http, scripted
from dot_reflex import Completion, InputError, Supervisor, ToolCall, ToolResult
from dot_reflex.client import DeciderUnavailable, OpenAIDecider

NOT_FOUND = http(404, b"404 page not found")
OPENING = '{"action":"'
WORDS = '","rationale":"Nothing ran.","confidence":0.5,"recovery_instructions":"Run the tests."}\nRecord:'


def vllm(tokens):
    return {"top_logprobs": [{token: log(chance) for token, chance in tokens.items()}]}


def llama_cpp(tokens):
    return {
        "content": [{"top_logprobs": [{"token": token, "logprob": log(chance)} for token, chance in tokens.items()]}]
    }


def model(next_tokens, shape=vllm, words=WORDS, most=20):
    """A completions server whose next token depends on what follows the opening."""

    def reply(handler):
        if "prompt" not in handler.body:
            return NOT_FOUND
        _, opened, start = handler.body["prompt"].rpartition("Answer:" + OPENING)
        if handler.body.get("logprobs", 0) > most:
            return http(400, {"error": {"message": f"Cannot request more than {most} logprobs."}})
        if "logprobs" in handler.body:
            choice = {"text": "", "logprobs": shape(next_tokens[start])}
        else:
            choice = {"text": words if opened else OPENING + "verify"}
        return http(200, {"choices": [choice], "usage": {"prompt_tokens": 300, "completion_tokens": 1}})

    return reply


@pytest.mark.parametrize("shape", [vllm, llama_cpp])
def test_one_pass_follows_shared_starts_and_renormalises(shape):
    tokens = {
        "": {"stop": 0.5, "continue": 0.2, "ver": 0.1, "a": 0.1, "verified": 0.05, "re": 0.0002},
        "stop": {"_": 0.5, "_success": 0.5},
        "stop_": {"failure": 0.2, "successfully": 0.8},
    }
    with scripted(model(tokens, shape)) as server:
        decider = OpenAIDecider(server.url, "reflex")
        answer = decider.predict(TRAJECTORY)
        assert len(server.requests) == 4  # one of them to see the model's own opening
        assert decider.predict(TRAJECTORY)["probabilities"] == answer["probabilities"]
    assert [request["body"]["max_tokens"] for request in server.requests[1:]] == [1] * 6
    assert {request["path"] for request in server.requests} == {"/v1/completions"}
    expected = {"stop_successfully": 0.45, "stop_failure": 0.05, "continue": 0.2, "verify": 0.1, "replan": 0.0001}
    assert {name: answer["probabilities"][name] * 0.8002 for name in expected} == pytest.approx(expected)
    assert (answer["action"], answer["confidence"]) == ("stop_successfully", pytest.approx(0.45 / 0.8002))
    assert answer["confidence_kind"] == "uncalibrated_probability"


@pytest.mark.parametrize(
    ("action", "rationale", "words"),
    [
        ("verify", "needed", True),
        ("continue", "needed", False),
        ("continue", "always", True),
        ("verify", "never", False),
    ],
)
def test_words_are_generated_only_when_wanted(action, rationale, words):
    with scripted(model({"": {action: 0.9}})) as server:
        answer = OpenAIDecider(server.url, "reflex", rationale=rationale).predict(TRAJECTORY)
    assert (answer["action"], answer["confidence"]) == (action, 1)
    assert answer["recovery_instructions"] == ("Run the tests." if words else None)
    assert len(server.requests) == 2 + words


@pytest.mark.parametrize(("rationale", "words"), [("needed", False), ("always", True)])
def test_no_words_are_waited_for_where_the_monitors_have_evidence(rationale, words):
    with scripted(model({"": {"verify": 0.9}})) as server:
        decider = OpenAIDecider(server.url, "reflex", rationale=rationale)
        run = Supervisor(settings=False, decider=decider).start("Fix the login bug")
        run.observe(ToolCall("1", "write_file", {"path": "login.py", "content": "x = 1"}))
        run.observe(ToolResult("1", "saved"))
        verdict = run.observe(Completion("Fixed, and all tests pass."))
    (evidence, *_) = verdict.evidence.values()
    assert (verdict.action, verdict.rationale, "Run the tests." in verdict.message) == ("verify", evidence, words)
    assert (server.requests[-1]["body"]["max_tokens"] > 1) == words


def test_words_are_waited_for_where_only_the_model_sees_a_fault():
    with scripted(model({"": {"retry_differently": 0.9}})) as server:
        supervisor = Supervisor(
            settings=False, decider=OpenAIDecider(server.url, "reflex"), decision_points=["failure"]
        )
        run = supervisor.start("Get the price list")
        run.observe(ToolCall("1", "get_prices", {}))
        verdict = run.observe(ToolResult("1", "Not found", status="error"))
    assert verdict.rationale == "Nothing ran." and "Run the tests." in verdict.message


VOCABULARY = ["continue", "stop", "_success", "_failure", "verify"]
# Twenty tokens are likelier than `verify`.
CHANCES = {"": {"continue": 0.6, "stop": 0.1, "verify": 0.001} | {f"#{n}": 0.01 for n in range(20)}}
CHANCES["stop"] = {"_success": 0.75, "_failure": 0.25}


def like_vllm(chosen_tokens="scored", tokenize=None):
    """After the source of vLLM 0.36."""

    def reply(handler):
        body = handler.body
        if handler.server.requests[-1]["path"].endswith("/tokenize"):
            return tokenize or http(200, {"tokens": [n for n, text in enumerate(VOCABULARY) if text in body["prompt"]]})
        if "logprobs" not in body:
            return completion(OPENING + "verify")
        chances = CHANCES[body["prompt"].rpartition(OPENING)[2]]
        tokens = sorted(chances, key=chances.get)[-body["logprobs"] :]
        if "logprob_token_ids" in body and chosen_tokens == "refused":
            return http(400, {"error": {"message": "logprobs must equal len(logprob_token_ids)"}})
        if "logprob_token_ids" in body and chosen_tokens == "scored":
            tokens = [tokens[-1], *(VOCABULARY[number] for number in body["logprob_token_ids"])]
        choice = {"text": "", "logprobs": vllm({token: chances.get(token, 1e-12) for token in tokens})}
        return http(200, {"choices": [choice], "system_fingerprint": "vllm-0.36.0-1a2b3c4d"})

    return reply


@pytest.mark.parametrize("root", ["", "/proxy"])
def test_vllm_scores_the_actions_own_tokens_however_unlikely(caplog, root):
    with scripted(like_vllm()) as server:
        decider = OpenAIDecider(f"{server.url}{root}/v1", "reflex")
        answers = [decider.predict(TRAJECTORY) for _ in range(2)]
    expected = {"continue": 0.6, "stop_successfully": 0.075, "stop_failure": 0.025, "verify": 0.001}
    for answer in answers:
        assert {name: answer["probabilities"][name] * 0.701 for name in expected} == pytest.approx(expected)
    assert [request["path"] for request in server.requests].count(f"{root}/tokenize") == 1 and not caplog.records


@pytest.mark.parametrize(
    ("server_is", "warning"),
    [
        ({"chosen_tokens": "ignored"}, None),
        ({"chosen_tokens": "refused"}, "refused our logprob_token_ids"),
        ({"tokenize": NOT_FOUND}, "/tokenize answered 404"),
        ({"tokenize": http(503, b"down")}, "/tokenize answered 503"),
        ({"tokenize": http(200, {"tokens": ["a"]})}, "/tokenize answered 200"),
    ],
)
def test_an_older_vllm_or_one_behind_a_proxy_gives_its_top_twenty(caplog, server_is, warning):
    with scripted(like_vllm(**server_is)) as server:
        decider = OpenAIDecider(server.url, "reflex", retries=0)
        answers = [decider.predict(TRAJECTORY) for _ in range(2)]
    for answer in answers:
        assert (answer["confidence"], answer["probabilities"]["verify"]) == (pytest.approx(0.6 / 0.7), 0)
    assert server.requests[-1]["body"]["logprobs"] == 20
    assert [warning in record.message for record in caplog.records] == [True] * bool(warning)


@pytest.mark.parametrize("words", ["!!!", WORDS.replace('"confidence"', '"action":"continue","confidence"')])
def test_bad_words_never_change_the_action(words):
    with scripted(model({"": {"verify": 0.9}}, words=words)) as server:
        answer = OpenAIDecider(server.url, "reflex").predict(TRAJECTORY)
    assert (answer["action"], answer["recovery_instructions"]) == ("verify", None)


def test_a_model_that_names_no_action_is_invalid():
    with scripted(model({"": {"banana": 0.99, "continue": 0.001}})) as server:
        assert OpenAIDecider(server.url, "reflex").predict(TRAJECTORY)["parse_valid"] is False


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (http(200, {"choices": []}), "other than a completion"),
        (http(200, {"choices": [{"logprobs": {"top_logprobs": [{"continue": 1e308}]}}]}), "other than a completion"),
        (http(200, b"nonsense"), "other than a completion"),
        (http(404, {"error": {"message": "no such model"}}), "no such model"),
    ],
)
def test_a_server_that_cannot_do_it_says_why(reply, problem):
    with scripted(reply) as server, pytest.raises(DeciderUnavailable, match=problem):
        OpenAIDecider(server.url, "reflex").predict(TRAJECTORY)


def test_full_generation_is_greedy_and_long_enough():
    with scripted(http(200, {"choices": [{"text": json.dumps(decision("replan"))}]})) as server:
        assert OpenAIDecider(server.url + "/v1", "reflex", one_pass=False).predict(TRAJECTORY)["action"] == "replan"
    (request,) = server.requests
    assert (request["body"]["temperature"], request["body"]["max_tokens"]) == (0, 160)


def test_chat():
    content = f"<think>Hm {{}}</think>\n```json\n{json.dumps(decision('ask_human'))}\n```"
    replies = [http(200, {"choices": [{"message": {"content": text}}]}) for text in (content, None)]
    with scripted(*replies) as server:
        decider = OpenAIDecider(server.url + "/api/v1/", "big", api="chat", parameters={"temperature": 0})
        assert [decider.predict(TRAJECTORY)["action"] for _ in replies] == ["ask_human", None]
    path, _, body = server.requests[0].values()
    assert (path, body["model"], body["temperature"]) == ("/api/v1/chat/completions", "big", 0)
    assert "Fix the login bug" in body["messages"][0]["content"]


def test_an_oversized_prompt_is_refused_not_sent():
    with scripted(http(500, {})) as server, pytest.raises(InputError, match="2,048"):
        OpenAIDecider(server.url, "reflex").predict(TRAJECTORY | {"current_state": "1" * 3000})
    assert server.requests == []


def completion(text, **more):
    return http(200, {"choices": [{"text": text, **more}]})


def test_one_pass_makes_do_with_five_log_probabilities(caplog):
    with scripted(model({"": {"continue": 0.9}}, most=5)) as server:
        decider = OpenAIDecider(server.url, "reflex")
        answers = [decider.predict(TRAJECTORY) for _ in range(2)]
    assert [(answer["action"], answer["mode"]) for answer in answers] == [("continue", "one_pass")] * 2
    assert [request["body"].get("logprobs") for request in server.requests] == [None, 20, 5, 5]
    assert len(caplog.records) == 1 and "logprobs" in caplog.text


@pytest.mark.parametrize(
    "to_logprobs",
    [completion("{"), completion("{", logprobs=llama_cpp({"{": 0.9, "```": 0.1})), http(400, b"no logprobs here")],
    ids=["ignored", "the reply starts anew", "refused"],
)
@pytest.mark.parametrize("options", [{}, {"api": "completions", "one_pass": True}])
def test_a_server_without_usable_log_probabilities_generates_and_says_so(caplog, to_logprobs, options):
    def reply(handler):
        return to_logprobs if "logprobs" in handler.body else completion(json.dumps(decision("replan")))

    with scripted(reply) as server:
        decider = OpenAIDecider(server.url, "reflex", **options)
        answers, asked = [decider.predict(TRAJECTORY)], len(server.requests)
        answers.append(decider.predict(TRAJECTORY))
    assert [(answer["action"], answer["mode"]) for answer in answers] == [("replan", "generation")] * 2
    assert len(server.requests) == asked + 1
    assert len(caplog.records) == 1 and "uses generation mode" in caplog.text


def test_a_mode_that_has_worked_is_kept_when_one_decision_is_invalid():
    tokens = {"": {"continue": 0.9}}
    with scripted(model(tokens)) as server:
        decider = OpenAIDecider(server.url, "reflex")
        decider.predict(TRAJECTORY)
        tokens[""] = {"banana": 0.9}
        answer = decider.predict(TRAJECTORY)
    assert (answer["parse_valid"], answer["mode"], len(server.requests)) == (False, "one_pass", 3)


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_templates_opening_works_whether_or_not_the_model_goes_on_from_it(tmp_path, goes_on):
    (tmp_path / "prompt.txt").write_text("{trajectory}\nAnswer:" + OPENING)
    with scripted(completion(("" if goes_on else OPENING) + "verify" + WORDS)) as server:
        answer = OpenAIDecider(server.url, "reflex", template=tmp_path / "prompt.txt").predict(TRAJECTORY)
    assert (answer["action"], answer["mode"]) == ("verify", "generation")


@pytest.mark.parametrize(("text", "action"), [(OPENING + 'verify","rat', None), (OPENING + "verify" + WORDS, "verify")])
def test_a_generation_that_is_cut_off_says_so_unless_its_decision_is_whole(text, action):
    with scripted(completion(text, finish_reason="length")) as server:
        answer = OpenAIDecider(server.url, "reflex", one_pass=False).predict(TRAJECTORY)
    assert (answer["action"], "cut off" in answer.get("parse_error", "")) == (action, action is None)
