"""Time a one-pass decision against generating a 59-token reply, on the same model and prompts.

    python benchmarks/one_pass.py                                  # SmolLM2-135M, on the GPU if there is one
    python benchmarks/one_pass.py --model qwen3-14b-shape          # random weights; nothing large is downloaded
    python benchmarks/one_pass.py --model Qwen/Qwen3-14B-Base --precision 4bit

Both sides carry a rank-64 LoRA on the attention and MLP projections, like the published adapter. The baseline is
transformers' greedy `generate`, as its publisher's runtime calls it. Needs the `model` extra.
"""

import argparse
import statistics
import time

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config

from dot_reflex.client._prompt import DEFAULT_OPENING, SAMPLE_TRAJECTORY, load_template
from dot_reflex.client._replies import from_probabilities
from dot_reflex.server._action_tree import action_tree
from dot_reflex.server._scheduler import Scheduler
from dot_reflex.server._torch._engine import TorchEngine
from dot_reflex.server._torch._loading import model_options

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


def load(options):
    if options.model == SHAPE:
        if options.precision == "4bit":
            raise SystemExit("4bit needs stored weights; random ones are bf16 or fp32")
        settings = model_options(options.device, options.precision or "bf16")
        config = Qwen3Config(**QWEN3_14B | {"num_hidden_layers": options.layers})
        with torch.device(settings["device_map"].replace("auto", "cuda")):
            model = AutoModelForCausalLM.from_config(config, dtype=settings["dtype"])
    else:
        model = AutoModelForCausalLM.from_pretrained(options.model, **model_options(options.device, options.precision))
    tokenizer = AutoTokenizer.from_pretrained(options.tokenizer or options.model.replace(SHAPE, SMALL_MODEL))
    return get_peft_model(model, LoraConfig(r=64, target_modules=PROJECTIONS, task_type="CAUSAL_LM")).eval(), tokenizer


def prompt_of(length, seed, template, engine):
    """Tokens of a real prompt whose trajectory differs with the seed, padded with test output to the length."""
    words = []
    while True:
        state = f"Attempt {seed}. " + " ".join(words)
        prompt = engine.encode(template.fill(SAMPLE_TRAJECTORY | {"current_state": state}), whole=True)
        if len(prompt) >= length:
            return prompt
        words += ["assertion", "failed", "in", "the", "parser"][: 5 if length - len(prompt) > 10 else 1]


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)  # each ends by reading its result, which waits for a GPU
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=SMALL_MODEL, help=f"a model's id or folder, or {SHAPE}")
    parser.add_argument("--tokenizer", help=f"by default the model's own; {SMALL_MODEL}'s for {SHAPE}")
    parser.add_argument("--layers", type=int, default=QWEN3_14B["num_hidden_layers"], help=f"for {SHAPE}")
    parser.add_argument("--device")
    parser.add_argument("--precision", choices=["4bit", "bf16", "fp32"])
    parser.add_argument("--lengths", type=int, nargs="+", default=[500, 2000])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    model, tokenizer = load(options)
    template, engine, cold = load_template(), TorchEngine(model, tokenizer), TorchEngine(model, tokenizer)
    instructions = engine.encode(template.start, whole=True)
    engine.cache(instructions)
    tree = action_tree(DEFAULT_OPENING, engine.encode)

    def one_pass_on(scheduler):
        return lambda prompt: from_probabilities(scheduler.score(prompt).result())

    def generate(prompt, count=REPLY_TOKENS):
        tokens = torch.tensor([prompt], device=model.device)
        settings = {"do_sample": False, "min_new_tokens": count, "max_new_tokens": count, "pad_token_id": 0}
        reply = model.generate(input_ids=tokens, attention_mask=torch.ones_like(tokens), **settings)
        assert len(reply[0].tolist()) == len(prompt) + count

    ways = [generate, one_pass_on(Scheduler(engine, tree, 1)), one_pass_on(Scheduler(cold, tree, 1))]
    hardware = (
        torch.cuda.get_device_name() if model.device.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"
    )
    print(f"{options.model}, {model.dtype}, {hardware}; {len(instructions)} cached tokens; {options.rounds} rounds")
    print("tokens  generate ms  one pass ms  times faster (range)  without the cache")
    generate(instructions, 2)
    for way in ways[1:]:
        way(instructions)
    for length in options.lengths:
        prompts = [prompt_of(length, seed, template, engine) for seed in range(options.rounds)]
        rounds = [[seconds(way, prompt) for way in ways] for prompt in prompts]  # interleaved, so that drift cancels
        slow, fast, uncached = (statistics.median(column) for column in zip(*rounds, strict=True))
        ratios = sorted(row[0] / row[1] for row in rounds)
        gain = f"{slow / fast:.1f} ({ratios[0]:.1f}-{ratios[-1]:.1f})"
        print(f"{len(prompts[0]):6}  {slow * 1000:11.0f}  {fast * 1000:11.0f}  {gain:>20}  {slow / uncached:17.1f}")


if __name__ == "__main__":
    main()
