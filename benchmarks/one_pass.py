"""Time `DotReflex`'s decisions against the publisher's way: 4-bit, the LoRA unmerged, `generate` for 59 tokens.

    python benchmarks/one_pass.py                            # SmolLM2-135M's shape, on the GPU if there is one
    python benchmarks/one_pass.py --model qwen3-14b-shape    # needs 31 GB of disk, and a card of 48 GB
    python benchmarks/one_pass.py --ways 4bit:none 4bit:all

The weights are random, under a rank-64 LoRA like the published adapter, so no weights are downloaded. They are set to
say `verify` without end, and a decision with words is cut at 59 tokens too. Each row has a process of its own, and is
named for the speed-ups that passed their start-up check. Needs the `model` extra.
"""

import argparse
import asyncio
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, Qwen3Config

from dot_reflex.client import _prompt
from dot_reflex.server import DotReflex
from dot_reflex.server._torch._loading import Source

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS = 59  # the published adapter's mean
SHAPE = "qwen3-14b-shape"
QWEN3_14B = {
    "vocab_size": 151936,
    "hidden_size": 5120,
    "intermediate_size": 17408,
    "num_hidden_layers": 40,
    "num_attention_heads": 40,
    "num_key_value_heads": 8,
    "head_dim": 128,
}
PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
WAYS = ["4bit:none", "4bit:pack", "4bit:merge+pack", "bf16:none", "bf16:merge+pack"]
MORE_WAYS = {
    "cpu": ["fp32:none", "fp32:merge+pack"],
    "cuda": ["4bit:pack+graphs", "4bit:merge+pack+graphs", "4bit:all"],
}
START = _prompt.DEFAULT_OPENING + "verify"
HEADINGS = "action ms", "times faster", "words ms", "times faster", "a second", "with words", "peak GB", "of the limit"


def save_model(options):
    """Returns the number of weights that each token is multiplied by."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.tokenizer or options.model.replace(SHAPE, SMALL_MODEL))
    if options.model == SHAPE:
        config = Qwen3Config(**QWEN3_14B | {"num_hidden_layers": options.layers})
    else:
        config = AutoConfig.from_pretrained(options.model, tie_word_embeddings=False)
    with torch.device(options.device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    always_say(model, tokenizer.encode(START)[-1])
    weights = sum(weight.numel() for weight in model.model.layers.parameters())
    model.save_pretrained(options.folder / "base")
    lora = LoraConfig(r=64, target_modules=PROJECTIONS, init_lora_weights=False, task_type="CAUSAL_LM")
    get_peft_model(model, lora).save_pretrained(options.folder / "adapter")
    tokenizer.save_pretrained(options.folder / "adapter")
    (options.folder / "prompt.txt").write_text(_prompt.INSTRUCTIONS + _prompt.DEFAULT_OPENING)
    return weights


@torch.no_grad()
def always_say(model, token):
    """One feature is large in every token and passes every layer unchanged. One logit follows it."""
    model.get_input_embeddings().weight[:, 0] = model.config.hidden_size**0.5
    for layer in model.model.layers:
        layer.self_attn.o_proj.weight[0] = layer.mlp.down_proj.weight[0] = 0
    model.get_output_embeddings().weight[token, 0] = 6


def trajectories(tokenizer, length, count):
    """They differ from their first token on, and are padded with test output until the prompt has the length."""
    template, words = _prompt.load_template(), ["assertion", "failed", "in", "the", "parser"] * length
    for seed in range(count):
        bare = _prompt.SAMPLE_TRAJECTORY | {"current_state": f"{seed} tries."}
        missing = max(length - len(tokenizer.encode(template.fill(bare))), 0)
        yield bare | {"current_state": " ".join([bare["current_state"], *words[:missing]])}


def seconds(work, given):
    started = time.perf_counter()
    work(given)  # each ends by reading its result, which waits for a GPU
    return time.perf_counter() - started


def median_seconds(work, inputs):
    """The first input warms up."""
    return statistics.median([seconds(work, each) for each in inputs][1:])


def peak_gigabytes(device):
    """Since the process began, so with the loading."""
    if device == "cpu":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return torch.cuda.max_memory_allocated(device) / 1e9


def operations_a_second(options, tokens, dtype):
    """The device's limit: its best rate on nothing but a layer's largest multiplication."""
    config = AutoConfig.from_pretrained(options.folder / "base")
    hidden, inner, times = config.hidden_size, config.intermediate_size, 1 if options.device == "cpu" else 50
    left, right = (torch.randn(rows, hidden, dtype=dtype, device=options.device) for rows in (tokens, inner))

    def multiply(times):
        for _ in range(times):
            product = torch.nn.functional.linear(left, right)
        product[0, 0].item()

    return times * 2 * tokens * hidden * inner / min(seconds(multiply, times) for _ in range(10))


def publishers_way(options, length):
    source = Source(str(options.folder / "adapter"), str(options.folder / "base"), None, options.device, "4bit")
    model, tokenizer = source.model(), source.tokenizer()

    def generate(trajectory):
        prompt = tokenizer(_prompt.load_template().fill(trajectory), return_tensors="pt").to(options.device)
        lengths = {"min_new_tokens": REPLY_TOKENS, "max_new_tokens": REPLY_TOKENS}
        reply = model.generate(**prompt, **lengths, do_sample=False, pad_token_id=0)
        assert len(reply[0].tolist()) == prompt["input_ids"].shape[1] + REPLY_TOKENS

    return median_seconds(generate, trajectories(tokenizer, length, options.rounds + 1)), peak_gigabytes(options.device)


def time_decisions(runtime, many, options, written):
    """Seconds for one alone, and decisions a second when many are asked for at once."""

    def check(decision):
        assert (decision["action"], decision["usage"]["output_tokens"]) == ("verify", written), decision

    async def together():
        for decision in await asyncio.gather(*map(runtime.apredict, many[: options.load])):
            check(decision)

    rationale = "always" if written else "never"
    with patch.object(runtime, "_rationale", rationale), patch.object(_prompt, "REPLY_TOKENS", written):
        one = median_seconds(lambda trajectory: check(runtime.predict(trajectory)), many[: options.rounds + 1])
        return one, options.load / seconds(asyncio.run, together())


def our_way(options, length, way, weights, slow):
    """The way that was in use, and its figures under `HEADINGS`."""
    precision, speedups = way.split(":")
    adapter, base, template = (str(options.folder / name) for name in ("adapter", "base", "prompt.txt"))
    runtime = DotReflex(
        adapter, base_model=base, template=template, device=options.device, precision=precision, speedups=speedups
    )
    tokenizer, instructions = AutoTokenizer.from_pretrained(adapter), _prompt.load_template()
    many = list(trajectories(tokenizer, length, max(options.rounds + 1, options.load)))
    action, actions_a_second = time_decisions(runtime, many, options, 0)
    words, words_a_second = time_decisions(runtime, many, options, REPLY_TOKENS - len(tokenizer.encode(START)))
    gigabytes = peak_gigabytes(options.device)
    uncached = len(tokenizer.encode(instructions.fill(many[0]))) - len(tokenizer.encode(instructions.start))
    limit = operations_a_second(options, uncached, torch.float32 if precision == "fp32" else torch.bfloat16)
    return f"{precision}:{'+'.join(runtime.speedups) or 'none'}", [
        *(f"{action * 1000:.0f}", f"{slow / action:.1f}", f"{words * 1000:.0f}", f"{slow / words:.1f}"),
        *(f"{actions_a_second:.2f}", f"{words_a_second:.2f}", f"{gigabytes:.1f}"),
        f"{2 * weights * uncached / limit / action:.0%}",
    ]


def alone(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def show(name, cells):
    print(f"{name:30}", *(f"{cell:>12}" for cell in cells), flush=True)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=SMALL_MODEL, help=f"the id or folder whose shape to take, or {SHAPE}")
    parser.add_argument("--tokenizer", help=f"by default the model's own; {SMALL_MODEL}'s for {SHAPE}")
    parser.add_argument("--layers", type=int, default=QWEN3_14B["num_hidden_layers"], help=f"for {SHAPE}")
    parser.add_argument("--device", default="cuda:0" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--ways", nargs="+", metavar="PRECISION:SPEEDUPS", help="by default all that suit the device")
    parser.add_argument("--precision", choices=["4bit", "bf16", "fp32"], help="short for its ways none and merge+pack")
    parser.add_argument("--lengths", type=int, nargs="+", default=[1300], help="tokens in a prompt")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--load", type=int, default=16, help="decisions that are asked for at once")
    options = parser.parse_args()
    chosen = options.precision and [f"{options.precision}:none", f"{options.precision}:merge+pack"]
    options.ways = options.ways or chosen or WAYS + MORE_WAYS[torch.device(options.device).type]
    return options


def main():
    options = read_options()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        weights = alone(save_model, options)
        on_cpu = options.device == "cpu"
        hardware = f"CPU, {torch.get_num_threads()} threads" if on_cpu else torch.cuda.get_device_name(options.device)
        for length in options.lengths:
            slow, gigabytes = alone(publishers_way, options, length)
            print(
                f"{options.model}, {hardware}, {length} tokens. The publisher's way: {slow:.2f} s, {gigabytes:.1f} GB"
            )
            show("in use", HEADINGS)
            for way in options.ways:
                show(*alone(our_way, options, length, way, weights, slow))


if __name__ == "__main__":
    main()
