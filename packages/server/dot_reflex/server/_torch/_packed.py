"""Prompts laid end to end, with no padding and no mask. Each has a cache of its own, which its words go on from."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import torch

from .._action_tree import Tokens, shared_length
from ._attention import ROOM, attend_causally, attending
from ._passes import Decoding


class Reading:
    """One prompt's keys and values. They are allocated once, with room for a reply, and written in place."""

    def __init__(self, tokens: list[int], source: "Reading | None" = None) -> None:
        self.tokens = tokens
        self.layers: list[tuple[torch.Tensor, torch.Tensor]] = []  # each [head, position, feature]
        # A token can span the end of the instructions, so a prompt copies only as much of them as it matches.
        self.copied = shared_length(source.tokens, tokens[:-1]) if source else 0
        self._source = source.layers if source else []

    def forget(self) -> None:
        self.tokens, self.layers = [], []

    def put(self, layer: int, start: int, key: torch.Tensor, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns all keys and values up to the new ones."""
        if layer == len(self.layers):
            keys, values = (new.new_empty(new.shape[0], len(self.tokens) + ROOM, new.shape[2]) for new in (key, value))
            if self.copied:
                keys[:, : self.copied], values[:, : self.copied] = (
                    old[:, : self.copied] for old in self._source[layer]
                )
            self.layers.append((keys, values))
        (keys, values), end = self.layers[layer], start + key.shape[1]
        keys[:, start:end], values[:, start:end] = key, value
        return keys[:, :end], values[:, :end]


class Span(NamedTuple):
    """Tokens that go into a reading from a position on. A later span in the same pass may overwrite them."""

    reading: Reading
    start: int
    tokens: Sequence[int]


Step = Callable[[dict[int, int]], torch.Tensor]  # from the next token of each row that goes on, to those rows' logits


class PackedPasses:
    """The model's attention must be ours."""

    def __init__(self, model: Any) -> None:
        self._model, self._device = model, model.get_input_embeddings().weight.device
        self._instructions: Reading | None = None

    def cache(self, instructions: list[int]) -> None:
        reading = Reading(instructions)
        self._last_logits([Span(reading, 0, instructions)])
        self._instructions = reading

    def read(self, prompts: Sequence[list[int]], forks: list[Tokens]) -> tuple[torch.Tensor, list[Reading]]:
        """Each line of forks follows the prompt in turn, in the same positions. Qwen's vocabulary has just one."""
        lines = [fork for fork in forks if not any(other[:-1] == fork for other in forks)] or [()]
        starts = list(accumulate(map(len, lines), initial=0))
        # How far each fork's last token lies after the prompt's last.
        after = {line[:depth]: starts[n] + depth for n, line in enumerate(lines) for depth in range(1, len(line) + 1)}
        readings = [Reading(prompt, self._instructions) for prompt in prompts]
        spans, wanted, packed = [], [], 0
        for reading in readings:
            rest = reading.tokens[reading.copied :]
            spans.append(Span(reading, reading.copied, [*rest, *lines[0]]))
            spans += [Span(reading, len(reading.tokens), line) for line in lines[1:]]
            last = packed + len(rest) - 1
            wanted += [last, *(last + after[fork] for fork in forks)]
            packed += len(rest) + starts[-1]
        return torch.unflatten(self._logits(spans, wanted), 0, (len(prompts), -1)), readings

    def decode(self, prompts: Sequence[list[int]], readings: Sequence[Reading | None]) -> Decoding:
        spans = list(map(self._unread, prompts, readings))
        going = yield self._last_logits(spans)
        step = self._stepping([span.reading for span in spans], list(map(len, prompts)))
        while True:
            going = yield step(going)

    def _unread(self, prompt: list[int], reading: Reading | None) -> Span:
        if reading and reading.layers:
            start = shared_length(reading.tokens, prompt[:-1])
        else:
            reading = Reading(prompt, self._instructions)
            start = reading.copied
        return Span(reading, start, prompt[start:])

    def _stepping(self, readings: list[Reading], lengths: list[int]) -> Step:
        def step(going: dict[int, int]) -> torch.Tensor:
            spans = [Span(readings[row], lengths[row], [token]) for row, token in going.items()]
            for row in going:
                lengths[row] += 1
            return self._last_logits(spans)

        return step

    def _last_logits(self, spans: list[Span]) -> torch.Tensor:
        return self._logits(spans, [end - 1 for end in accumulate(len(span.tokens) for span in spans)])

    def _logits(self, spans: list[Span], wanted: list[int]) -> torch.Tensor:
        tokens = [token for span in spans for token in span.tokens]
        positions = [span.start + offset for span in spans for offset in range(len(span.tokens))]
        with attending(partial(_attend, spans)):
            return self._forward(*(torch.tensor(each, device=self._device) for each in (tokens, positions, wanted)))

    def _forward(self, tokens: torch.Tensor, positions: torch.Tensor, wanted: torch.Tensor | int = 0) -> torch.Tensor:
        output = self._model(
            input_ids=tokens[None], position_ids=positions[None], logits_to_keep=wanted, use_cache=False
        )
        logits: torch.Tensor = output.logits[0]
        return logits


def _attend(
    spans: list[Span], layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float | None
) -> torch.Tensor:
    sizes = [len(span.tokens) for span in spans]
    queries, keys, values = (torch.split(each, sizes, 1) for each in (query, key, value))
    parts = zip(spans, queries, keys, values, strict=True)
    return torch.cat([attend_causally(q, *span.reading.put(layer, span.start, k, v), scale) for span, q, k, v in parts])
