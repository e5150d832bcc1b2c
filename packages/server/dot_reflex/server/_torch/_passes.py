"""What the engine needs from a way of running the model."""

from collections.abc import Generator, Sequence
from typing import Any, Protocol

import torch

from .._action_tree import Tokens

# Yields logits [row, vocabulary]. It is sent the next token of each row that goes on, and then yields those rows'.
Decoding = Generator[torch.Tensor, dict[int, int], None]


class Passes(Protocol):
    def cache(self, instructions: list[int]) -> None:
        """Compute, once, what every prompt starts with."""

    def read(self, prompts: Sequence[list[int]], forks: list[Tokens]) -> tuple[torch.Tensor, Sequence[Any]]:
        """Logits [row, the prompt's last token and then each fork, vocabulary], and each row's reading or None."""

    def decode(self, prompts: Sequence[list[int]], readings: Sequence[Any]) -> Decoding:
        """Go on from each prompt, and from as much of its reading as it matches."""
