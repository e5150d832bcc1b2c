"""The plain path: a padded batch under a dense mask, with transformers' own attention and cache."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache

from .._action_tree import Tokens, shared_length
from ._passes import Decoding


class _Pass(NamedTuple):
    logits: torch.Tensor  # [row, the prompt's last token and then each fork, vocabulary]
    cache: Any
    visible: torch.Tensor  # [row, position in the cache]: false on padding


def unwrapped(model: Any) -> Any:
    """The transformers model, whether or not PEFT still wraps it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


class PaddedPasses:
    """Keeps no reading, so a decision with words reads its prompt twice."""

    def __init__(self, model: Any) -> None:
        self._model = model
        weight = model.get_input_embeddings().weight
        self._device, self._dtype = weight.device, weight.dtype
        # transformers 5 is renaming this argument, and its models ignore names that they do not know.
        renamed = "cache" in inspect.signature(unwrapped(model).forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._instructions: list[int] = []
        self._layers: list[tuple[torch.Tensor, torch.Tensor]] = []

    def cache(self, instructions: list[int]) -> None:
        self._instructions, self._layers = [], []
        layers = self._prefill([instructions], []).cache.layers
        self._instructions, self._layers = instructions, [(layer.keys, layer.values) for layer in layers]

    def read(self, prompts: Sequence[list[int]], forks: list[Tokens]) -> tuple[torch.Tensor, list[None]]:
        return self._prefill(prompts, forks).logits, [None] * len(prompts)

    def decode(self, prompts: Sequence[list[int]], readings: Sequence[None]) -> Decoding:
        logits, cache, visible = self._prefill(prompts, [])
        going = yield logits[:, -1]
        while True:
            tokens = torch.tensor([[going.get(row, 0)] for row in range(len(prompts))], device=self._device)
            positions = visible.sum(-1, keepdim=True)
            visible = torch.cat([visible, visible.new_ones(len(prompts), 1)], -1)
            logits = self._forward(cache, input_ids=tokens, attention_mask=visible, position_ids=positions)
            going = yield logits[list(going), -1]

    def _forward(self, cache: Any, **inputs: Any) -> Any:
        return self._model(**inputs, **{self._cache_argument: cache}, use_cache=True).logits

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
