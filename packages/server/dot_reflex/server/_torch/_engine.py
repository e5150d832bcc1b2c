"""Batched forward passes over a causal language model, with the fixed instructions computed once."""

import inspect
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache

from ..._model._vocabulary import Action
from ...client._replies import is_whole
from .._action_tree import ActionTree, Tokens, shared_length
from .._scheduler import Job, Written


class _Pass(NamedTuple):
    logits: torch.Tensor  # [row, the prompt's last token and then each fork, vocabulary]
    cache: Any
    visible: torch.Tensor  # [row, position in the cache]: false on padding


class TorchEngine:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model.eval(), tokenizer
        weight = model.get_input_embeddings().weight
        self._device, self._dtype = weight.device, weight.dtype
        # transformers 5 is renaming this argument, and its models ignore names that they do not know.
        renamed = "cache" in inspect.signature(model.get_base_model().forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._tokenizing = threading.Lock()
        self._instructions: list[int] = []
        self._layers: list[tuple[torch.Tensor, torch.Tensor]] = []

    def encode(self, text: str, *, whole: bool = False) -> list[int]:
        with self._tokenizing:
            return list(self._tokenizer(text, add_special_tokens=whole, verbose=False)["input_ids"])

    @torch.inference_mode()
    def cache(self, instructions: list[int]) -> None:
        layers = self._prefill([instructions], []).cache.layers
        self._instructions, self._layers = instructions, [(layer.keys, layer.values) for layer in layers]

    @torch.inference_mode()
    def score(self, prompts: Sequence[list[int]], tree: ActionTree) -> list[dict[Action, float]]:
        logits = self._prefill([[*prompt, *tree.stem] for prompt in prompts], tree.forks).logits
        scores = logits.float().log_softmax(-1)
        after = {fork: index for index, fork in enumerate([(), *tree.forks])}
        totals = [
            scores[:, [after[path[:depth]] for depth in range(len(path))], list(path)].sum(-1)
            for path in tree.paths.values()
        ]
        return [dict(zip(tree.paths, row, strict=True)) for row in torch.stack(totals, -1).exp().tolist()]

    @torch.inference_mode()
    def write(self, jobs: Sequence[Job]) -> Iterator[dict[int, Written]]:
        prompts = [job.prompt + self.encode(job.start) for job in jobs]
        logits, cache, visible = self._prefill(prompts, [])
        replies: dict[int, list[int]] = {row: [] for row in range(len(jobs))}
        while True:
            chosen = logits[:, -1].argmax(-1, keepdim=True)
            ended = {}
            for row, (token,) in enumerate(chosen.tolist()):
                if row in replies:
                    replies[row].append(token)
                    if written := self._ended(jobs[row], replies[row]):
                        ended[row] = written
                        del replies[row]
            yield ended
            if not replies:
                return
            positions = visible.sum(-1, keepdim=True)
            visible = torch.cat([visible, visible.new_ones(len(jobs), 1)], -1)
            logits = self._forward(cache, input_ids=chosen, attention_mask=visible, position_ids=positions)

    def _forward(self, cache: Any, **inputs: Any) -> Any:
        return self._model(**inputs, **{self._cache_argument: cache}, use_cache=True).logits

    def _ended(self, job: Job, reply: list[int]) -> Written | None:
        with self._tokenizing:
            text = job.start + self._tokenizer.decode(reply, skip_special_tokens=True)
        over = reply[-1] == self._tokenizer.eos_token_id or len(reply) >= job.limit or is_whole(text)
        return Written(text, len(reply)) if over else None

    def _prefill(self, prompts: Sequence[list[int]], forks: list[Tokens]) -> _Pass:
        """Run each prompt's uncached part, then the forks, each of which sees the prompt and its own ancestors.

        A row is laid out as: cached instructions | padding | the rest of the prompt | forks.
        """
        cached = len(self._instructions)
        # A token can span the end of the instructions, so each row uses only as much of the cache as it matches.
        reused = [shared_length(self._instructions, prompt[:-1]) for prompt in prompts]
        width = max(len(prompt) - count for prompt, count in zip(prompts, reused, strict=True))
        tokens, positions, visible = [], [], []
        for prompt, count in zip(prompts, reused, strict=True):
            padding = width - len(prompt) + count
            tokens.append([0] * padding + prompt[count:] + [fork[-1] for fork in forks])
            depths = [len(prompt) - 1 + len(fork) for fork in forks]
            positions.append([0] * padding + list(range(count, len(prompt))) + depths)
            visible.append([True] * count + [False] * (cached - count + padding) + [True] * (len(tokens[-1]) - padding))
        cache = DynamicCache()
        for index, pair in enumerate(self._layers):
            keys, values = (tensor.expand(len(prompts), -1, -1, -1) for tensor in pair)
            cache.update(keys, values, index)
        seen = torch.tensor(visible, device=self._device)
        logits = self._forward(
            cache,
            input_ids=torch.tensor(tokens, device=self._device),
            position_ids=torch.tensor(positions, device=self._device),
            attention_mask=self._mask(seen, cached, forks),
            logits_to_keep=len(forks) + 1,
        )
        return _Pass(logits, cache, seen)

    def _mask(self, visible: torch.Tensor, cached: int, forks: list[Tokens]) -> torch.Tensor:
        total = visible.shape[1]
        allowed = visible.new_ones(total - cached, total).tril(cached)
        if forks:
            lineage = [[fork[: len(other)] == other for other in forks] for fork in forks]
            allowed[-len(forks) :, -len(forks) :] = visible.new_tensor(lineage)
        allowed = allowed & visible[:, None, None, :]
        allowed.diagonal(cached, -2, -1).fill_(True)  # padding that saw nothing would give NaN
        bias = torch.zeros(allowed.shape, dtype=self._dtype, device=self._device)
        return bias.masked_fill_(~allowed, torch.finfo(self._dtype).min)
