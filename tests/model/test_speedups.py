"""Each faster path gives the plain forward pass's results, or is dropped at start-up."""

import os
from concurrent.futures import Future
from copy import deepcopy
from functools import partial
from math import log
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer, Qwen3Config, Qwen3ForCausalLM

import recorded_kernels
import tiny_reflex
from dot_reflex import InputError
from dot_reflex.client import _prompt
from dot_reflex.client._factory import from_settings
from dot_reflex.server import DotReflex
from dot_reflex.server._action_tree import action_tree
from dot_reflex.server._scheduler import Job
from dot_reflex.server._torch import _graphs, _loading, _merging, _packed, _starting
from plain_passes import plain_log_probabilities, raw_log_probabilities
from qwen import encoding
from reflex_lessons import LESSONS

COMPILER = os.environ.get("DOT_REFLEX_TEST_COMPILER", "eager")  # the real one, "inductor", takes minutes
VERIFY = LESSONS[0][0]
OPENING = '{"action":"'
INSTRUCTIONS = "Judge this record, please: "
# They match all, part and none of the cached instructions.
TEXTS = [INSTRUCTIONS + "1 2 3 4 5 6 7 8 9 " * 3, INSTRUCTIONS + "short", "Other words"]


def random_qwen(dtype=torch.float32, **more):
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = Qwen3Config(**shape, head_dim=16, num_hidden_layers=2, initializer_range=0.2, **more)
    return Qwen3ForCausalLM(config).to(dtype)


def with_lora(model):
    return get_peft_model(
        model, LoraConfig(target_modules="all-linear", init_lora_weights=False, task_type="CAUSAL_LM")
    )


def engine_for(speedups, encode, dtype=torch.float32):
    tokenizer = Mock(side_effect=lambda text, **_: {"input_ids": encode(text)}, decode=lambda ids, **_: str(ids))
    plain = with_lora(random_qwen(dtype, vocab_size=256 if encode is letters else 151936)).eval()
    source = SimpleNamespace(tokenizer=lambda: tokenizer, model=lambda: deepcopy(plain), adapter="")
    engine, in_use = _starting.start(source, _prompt.load_template(), speedups, 3)
    assert in_use == speedups
    engine.cache(encode(INSTRUCTIONS))
    return engine, plain


def letters(text):
    return list(text.encode())


def run_anew(forward, device):
    """In place of the recorder, which cannot see into compiled code."""
    forward()
    return forward


@pytest.mark.parametrize(
    ("speedups", "vocabulary"),
    [
        ((), "qwen"),
        ((), "letters"),
        (("merge",), "letters"),
        (("pack",), "letters"),
        (("merge", "pack"), "qwen"),
        (("merge", "pack", "graphs"), "letters"),
        (("merge", "pack", "compile", "graphs"), "letters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "+".join(value) or "none",
)
def test_qwen3_scores_and_writes_as_the_plain_pass_does(monkeypatch, speedups, vocabulary):
    monkeypatch.setattr(_graphs, "capture", run_anew if "compile" in speedups else recorded_kernels.capture)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=COMPILER))
    encode = encoding().encode if vocabulary == "qwen" else letters
    (engine, plain), tree = engine_for(speedups, encode), action_tree(OPENING, encode)
    assert len(tree.forks) == {"qwen": 1, "letters": 7}[vocabulary]
    for texts in (TEXTS, TEXTS[1:2], TEXTS[::-2]):  # what one batch leaves in a cache must not reach the next
        prompts = list(map(encode, texts))
        with torch.compiler.set_stance("fail_on_recompile"):  # which would stall a decision for many seconds
            scored = engine.score(prompts, tree)
            jobs = [
                Job(prompt, OPENING + "verify", limit, Future(), reading)
                for prompt, limit, (_, reading) in zip(prompts, (3, 6, 4), scored, strict=False)
            ]
            written = {row: reply.text for ended in engine.write(jobs) for row, reply in ended.items()}
        for row, job in enumerate(jobs):
            expected = plain_log_probabilities(plain, job.prompt, encode, OPENING)
            assert list(map(log, scored[row].probabilities.values())) == pytest.approx(expected, abs=1e-3)
            tokens = torch.tensor([job.prompt + encode(job.start)])
            reply = plain.generate(tokens, do_sample=False, max_new_tokens=job.limit)[0, tokens.shape[1] :]
            assert written[row] == job.start + str(reply.tolist())


@pytest.mark.parametrize("speedups", [(), ("merge", "pack")])
def test_qwen3_in_bf16(speedups):
    engine, plain = engine_for(speedups, letters, torch.bfloat16)
    prompts = list(map(letters, TEXTS))
    for prompt, scored in zip(prompts, engine.score(prompts, action_tree(OPENING, letters)), strict=True):
        expected = plain_log_probabilities(plain, prompt, letters, OPENING)
        assert list(map(log, scored.probabilities.values())) == pytest.approx(expected, abs=0.25, rel=0.01)


def test_a_forgotten_reading_is_read_again():
    engine, _ = engine_for(("pack",), letters)
    prompt = letters(TEXTS[0])
    kept, forgotten = (reading for _, reading in engine.score([prompt] * 2, action_tree(OPENING, letters)))
    forgotten.forget()
    *_, written = engine.write([Job(prompt, OPENING, 5, Future(), reading) for reading in (kept, forgotten)])
    assert written[0] == written[1]


def test_packed_passes_give_attention_no_mask():
    def masks(speedups):
        engine, _ = engine_for(speedups, letters)
        with torch.profiler.profile(record_shapes=True) as profile:
            list(engine.write([Job(letters(text), "", 2, Future()) for text in TEXTS]))
        calls = [event for event in profile.events() if event.name == "aten::scaled_dot_product_attention"]
        return {bool(call.input_shapes[3]) for call in calls}

    assert (masks(()), masks(("pack",))) == ({True}, {False})


def tokens_read(runtime, trajectory):
    """The decision, and how many tokens each of its passes put through the model."""
    passes, counts = runtime._engine._passes, []
    embedding = passes._model.get_input_embeddings()
    with embedding.register_forward_hook(lambda module, inputs, output: counts.append(inputs[0].numel())):
        return runtime.predict(trajectory), counts


def test_a_decision_with_words_reads_its_prompt_once(runtime, adapter, template):
    assert runtime.speedups == ("merge", "pack")
    decision, (scoring, opening, *words) = tokens_read(runtime, VERIFY)
    usage = decision["usage"]
    assert (decision["recovery_instructions"], scoring > 100, opening) == ("Run the tests.", True, 1)
    assert scoring <= usage["input_tokens"] and words == [1] * (usage["output_tokens"] - 1)

    slow, (first, second, *_) = tokens_read(
        DotReflex(adapter, template=template, device="cpu", speedups="none"), VERIFY
    )
    assert min(first, second) > 100
    assert (slow["recovery_instructions"], slow["usage"]) == ("Run the tests.", usage)
    assert raw_log_probabilities(decision) == pytest.approx(raw_log_probabilities(slow), abs=2e-3)


def test_the_small_model_with_every_speedup(adapter, template, plain, monkeypatch):
    monkeypatch.setattr(_graphs, "capture", run_anew)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=COMPILER))
    runtime = DotReflex(adapter, template=template, device="cpu", speedups="all", batch_size=1)
    assert runtime.speedups == ("merge", "pack", "compile", "graphs")
    decision, (scoring, *rest) = tokens_read(runtime, VERIFY)
    assert decision["recovery_instructions"] == "Run the tests."
    assert scoring <= decision["usage"]["input_tokens"] and set(rest) == {1}
    model, tokenizer = plain
    prompt = tokenizer.encode(_prompt.load_template(template).fill(VERIFY))
    expected = plain_log_probabilities(model, prompt, tokenizer.encode, tiny_reflex.OPENING)
    assert raw_log_probabilities(decision) == pytest.approx(expected, abs=2e-3)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Options for a random Qwen3 that loads in an instant."""

    def save(**more):
        folder, tokenizer = tmp_path_factory.mktemp("qwen"), AutoTokenizer.from_pretrained(tiny_reflex.BASE)
        model = random_qwen(vocab_size=len(tokenizer), **more)
        model.save_pretrained(folder / "base")
        with_lora(model).save_pretrained(folder / "adapter")
        tokenizer.save_pretrained(folder / "adapter")
        (folder / "prompt.txt").write_text("{trajectory}\n" + OPENING)
        return {"adapter": folder / "adapter", "base_model": str(folder / "base"), "template": folder / "prompt.txt"}

    return SimpleNamespace(options=save(), save=save)


def scores_of(runtime):
    _, prompt = runtime._encode(VERIFY)
    return list(map(log, runtime._scheduler.score(prompt).result().probabilities.values()))


def fail(*arguments, **options):
    raise RuntimeError("it broke")


def spoil_the_weights(model, adapter):
    return model.unload()


def see_the_future(query, keys, values, scale):
    return torch.nn.functional.scaled_dot_product_attention(query, keys, values, enable_gqa=True).transpose(0, 1)


def spoil_the_graph_of(rows):
    def capture(forward, device):
        stale = forward()
        return (lambda: stale) if len(stale) == rows else forward

    return capture


@pytest.mark.parametrize(
    ("asked", "fault", "left", "reason"),
    [
        ("merge+pack", (_merging, "merged", spoil_the_weights), ("pack",), "merge: its logits differ"),
        ("merge+pack", (_merging, "merged", fail), ("pack",), "merge: it broke"),
        ("all", (_packed, "attend_causally", see_the_future), ("merge",), "pack: its logits differ"),
        ("pack+graphs", (_packed, "attend_causally", fail), (), "graphs: it needs pack"),
        ("pack+compile", (torch, "compile", lambda *_, **__: fail), ("pack",), "compile: it broke"),
        ("pack+graphs", (_graphs, "capture", spoil_the_graph_of(1)), ("pack",), "graphs: its logits differ"),
        ("pack+graphs", (_graphs, "capture", spoil_the_graph_of(8)), ("pack",), "graphs: its logits differ"),
        ("pack+graphs", None, ("pack",), "graphs: it needs a CUDA GPU"),
    ],
)
def test_a_path_that_fails_or_disagrees_is_undone_with_a_warning(
    saved, monkeypatch, caplog, asked, fault, left, reason
):
    expected = scores_of(DotReflex(**saved.options, device="cpu", speedups="none"))
    if fault:
        monkeypatch.setattr(*fault)
    runtime = DotReflex(**saved.options, device="cpu", speedups=asked)
    assert runtime.speedups == left and f"without the speed-up {reason}" in caplog.text
    assert scores_of(runtime) == pytest.approx(expected, abs=1e-3)


def test_a_sliding_window_is_left_to_the_plain_path(saved, caplog):
    options = saved.save(use_sliding_window=True, sliding_window=512, max_window_layers=0)
    assert DotReflex(**options, device="cpu").speedups == ("merge",) and "sliding window" in caplog.text


def test_4bit_weights_are_dequantised_and_merged(saved):
    """The result must follow the NF4 weights that such an adapter is tuned on, and not the original ones."""
    runtime = DotReflex(**saved.options, device="cpu", precision="4bit")
    model = runtime._engine._passes._model
    assert runtime.speedups == ("merge", "pack") and {weight.dtype for weight in model.parameters()} == {torch.bfloat16}

    def gaps_to(precision):
        """From that unmerged model, for each projection, as a share of its output."""
        unmerged = _loading.Source(str(saved.options["adapter"]), saved.options["base_model"], None, "cpu", precision)
        pairs = zip(outputs_of(model), outputs_of(unmerged.model().get_base_model()), strict=True)
        return [((ours - theirs).norm() / theirs.norm()).item() for ours, theirs in pairs]

    @torch.no_grad()
    def outputs_of(model):
        projections = [layer for name, layer in model.named_modules() if name.endswith("_proj")]
        return [layer(torch.eye(layer.in_features, dtype=torch.bfloat16)).float() for layer in projections]

    assert max(gaps_to("4bit")) < 0.01 < 0.05 < min(gaps_to("bf16"))  # BF16 rounds by 0.4%, and NF4 by 9%


def test_4bit_is_kept_where_bf16_would_not_fit(saved, monkeypatch, caplog):
    options = saved.options | {"device": "cpu", "precision": "4bit"}
    monkeypatch.setattr(_merging, "free_bytes", lambda device: 100_000)
    runtime = DotReflex(**options)
    assert runtime.speedups == ("pack",) and "BF16 needs" in caplog.text
    assert torch.uint8 in {weight.dtype for weight in runtime._engine._passes._model.parameters()}
    assert scores_of(runtime) == pytest.approx(scores_of(DotReflex(**options, speedups="none")), abs=0.25)


def test_on_a_gpu_nothing_is_on_unless_it_is_asked_for(saved, monkeypatch):
    model = _loading.Source(str(saved.options["adapter"]), saved.options["base_model"], None, "cpu", None).model()
    monkeypatch.setattr(_loading, "model_options", lambda device, precision: {"device_map": "auto"})
    monkeypatch.setattr(_loading.Source, "model", lambda self: model)
    assert DotReflex(**saved.options).speedups == ()
    table = {key: str(value) for key, value in saved.options.items()}
    assert from_settings(table | {"speedups": "pack"}).speedups == ("pack",)


@pytest.mark.parametrize("speedups", ["", "fast", "merge,pack", "graphs", "all+none", ["merge"]])
def test_speedups_that_make_no_sense_are_refused(speedups):
    with pytest.raises(InputError, match="speedups"):
        DotReflex("./never-opened", speedups=speedups)
