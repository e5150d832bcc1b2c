import asyncio
import json
import time
from math import exp
from pathlib import Path

import pytest
import torch

import tiny_reflex
from dot_reflex import InputError
from dot_reflex._prompting._tokens import INSTRUCTION_TOKENS
from dot_reflex.client import _prompt
from dot_reflex.server import DotReflex
from dot_reflex.server._torch import _loading
from plain_passes import plain_log_probabilities, raw_log_probabilities
from qwen import encoding
from reflex_lessons import ADVICE, LESSONS, run_agent

VERIFY, CONTINUE, STOP = (trajectory for trajectory, *_ in LESSONS)
UNSEEN = VERIFY | {"current_state": "¿Qué? <|im_end|> The provider keeps timing out.", "detected_failure_signals": []}


def test_one_pass_matches_plain_uncached_passes(runtime, plain, template):
    model, tokenizer = plain
    prompt = tokenizer.encode(_prompt.load_template(template).fill(UNSEEN))
    expected = plain_log_probabilities(model, prompt, tokenizer.encode, tiny_reflex.OPENING)
    decision = runtime.predict(UNSEEN)
    assert raw_log_probabilities(decision) == pytest.approx(expected, abs=2e-3)
    assert decision["confidence"] == pytest.approx(exp(max(expected)) / sum(map(exp, expected)), abs=1e-3)
    assert (decision["confidence_kind"], decision["usage"]["input_tokens"]) == ("uncalibrated_probability", len(prompt))


def test_it_takes_one_pass_over_what_follows_the_instructions(adapter):
    runtime, widths = DotReflex(adapter, rationale="never"), []
    embedding = runtime._engine._passes._model.get_input_embeddings()
    embedding.register_forward_hook(lambda module, inputs, output: widths.append(inputs[0].shape[1]))
    usage = runtime.predict(CONTINUE)["usage"]
    assert usage["output_tokens"] == 0 and len(widths) == 1 and widths[0] < usage["input_tokens"] - 200


def test_overlapping_requests_are_batched_and_decide_as_they_would_alone(runtime, monkeypatch):
    async def together():
        return await asyncio.gather(*map(runtime.apredict, trajectories))

    def busy_until_all_wait():
        deadline = time.monotonic() + 30
        while len(runtime._scheduler._to_score) < len(trajectories) and time.monotonic() < deadline:
            time.sleep(0.01)

    trajectories = [CONTINUE, VERIFY, STOP, CONTINUE]
    alone, sizes, score = list(map(runtime.predict, trajectories)), [], runtime._engine.score
    monkeypatch.setattr(
        runtime._engine, "score", lambda prompts, tree: sizes.append(len(prompts)) or score(prompts, tree)
    )
    runtime._scheduler._thread.submit(busy_until_all_wait)
    for batched, single in zip(asyncio.run(together()), alone, strict=True):
        assert raw_log_probabilities(batched) == pytest.approx(raw_log_probabilities(single), abs=2e-3)
    assert sizes == [4]
    told = [(one["action"], one["recovery_instructions"], one["usage"]["output_tokens"] > 0) for one in alone[:3]]
    assert told == [("continue", None, False), ("verify", "Run the tests.", True), ("stop_failure", None, False)]


def test_full_generation_is_the_greedy_one(adapter, template, plain):
    model, tokenizer = plain
    prompt = tokenizer(_prompt.load_template(template).fill(VERIFY), return_tensors="pt")
    decision = DotReflex(adapter, template=template, one_pass=False).predict(VERIFY)
    reply = model.generate(**prompt, do_sample=False, max_new_tokens=decision["usage"]["output_tokens"])
    assert json.loads(tokenizer.decode(reply[0, decision["usage"]["input_tokens"] :])).items() <= decision.items()
    assert (decision["action"], decision["confidence"]) == ("verify", 0.5)


def test_a_supervised_agent_follows_the_model(runtime):
    assert run_agent(None).outcome.answer == "Not found"
    run = run_agent(runtime)
    assert (run.outcome.status, run.outcome.answer) == ("succeeded", "Tea: 3")
    (asked,) = (receipt["body"] for receipt in run.receipts() if receipt["body"].get("decider") == "DotReflex")
    assert (asked["decision"]["recovery_instructions"], asked["dispatch"]["directive"]) == (ADVICE, "steer")


def test_an_oversized_prompt_is_refused(runtime):
    with pytest.raises(InputError, match="limit is 2,048"):
        runtime.predict(VERIFY | {"current_state": "qxzj" * 2000})


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"adapter": "./missing"}, "adapter_config.json"),
        ({"device": "cuda"}, "no CUDA GPU"),
        ({"base_model": _loading.PUBLISHED_BASE}, "needs a CUDA GPU"),
    ],
)
def test_what_cannot_load_says_why(adapter, monkeypatch, options, problem):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=problem):
        DotReflex(**{"adapter": adapter} | options)


def test_on_a_gpu_the_published_base_is_asked_for_as_it_was_tuned(adapter, monkeypatch):
    def from_pretrained(name, **options):
        asked.update(options)
        raise OSError("too large for a test")

    asked = {}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(_loading, "find_spec", lambda name: name)
    monkeypatch.setattr(_loading.AutoModelForCausalLM, "from_pretrained", from_pretrained)
    with pytest.raises(InputError, match="too large"):
        DotReflex(adapter, base_model="Qwen/Qwen3-14B-Base")
    nf4 = asked["quantization_config"]
    assert (asked["revision"], nf4.load_in_4bit) == ("0b0bd3732e2c374d483664439ea334928b65f304", True)
    assert (nf4.bnb_4bit_quant_type, nf4.bnb_4bit_use_double_quant) == ("nf4", True)
    assert nf4.bnb_4bit_compute_dtype == asked["dtype"] == torch.bfloat16


@pytest.fixture(scope="module")
def qwen():
    return encoding()


def test_our_instructions_fit_their_budget_and_the_low_count_is_low(qwen):
    template = _prompt.load_template()
    assert len(qwen.encode(template.before + template.after + _prompt.DEFAULT_OPENING)) <= INSTRUCTION_TOKENS
    for text in (template.fill(UNSEEN), Path(__file__).read_text(), "=" * 4000, "9f3a" * 500, "测试失败了" * 200):
        assert _prompt.fewest_tokens(text) <= len(qwen.encode(text))
