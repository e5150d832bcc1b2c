"""Scoring the actions and writing replies, over any way of running the model."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ...client._replies import is_whole
from .._action_tree import ActionTree
from .._scheduler import Job, Scored, Written
from ._passes import Passes


class TorchEngine:
    def __init__(self, passes: Passes, tokenizer: Any) -> None:
        self._passes, self._tokenizer = passes, tokenizer
        self._tokenizing = threading.Lock()

    def encode(self, text: str, *, whole: bool = False) -> list[int]:
        with self._tokenizing:
            return list(self._tokenizer(text, add_special_tokens=whole, verbose=False)["input_ids"])

    @torch.inference_mode()
    def cache(self, instructions: list[int]) -> None:
        self._passes.cache(instructions)

    @torch.inference_mode()
    def score(self, prompts: Sequence[list[int]], tree: ActionTree) -> list[Scored]:
        logits, readings = self._passes.read([[*prompt, *tree.stem] for prompt in prompts], tree.forks)
        scores = logits.float().log_softmax(-1)
        after = {fork: index for index, fork in enumerate([(), *tree.forks])}
        totals = [
            scores[:, [after[path[:depth]] for depth in range(len(path))], list(path)].sum(-1)
            for path in tree.paths.values()
        ]
        return [
            Scored(dict(zip(tree.paths, row, strict=True)), reading)
            for row, reading in zip(torch.stack(totals, -1).exp().tolist(), readings, strict=True)
        ]

    @torch.inference_mode()
    def write(self, jobs: Sequence[Job]) -> Iterator[dict[int, Written]]:
        prompts = [job.prompt + self.encode(job.start) for job in jobs]
        decoding = self._passes.decode(prompts, [job.reading for job in jobs])
        replies: dict[int, list[int]] = {row: [] for row in range(len(jobs))}
        logits = next(decoding)
        while True:
            ended = {}
            for row, token in zip(list(replies), logits.argmax(-1).tolist(), strict=True):
                replies[row].append(token)
                if written := self._ended(jobs[row], replies[row]):
                    ended[row] = written
                    del replies[row]
            yield ended
            if not replies:
                return
            logits = decoding.send({row: reply[-1] for row, reply in replies.items()})

    def _ended(self, job: Job, reply: list[int]) -> Written | None:
        with self._tokenizing:
            text = job.start + self._tokenizer.decode(reply, skip_special_tokens=True)
        over = reply[-1] == self._tokenizer.eos_token_id or len(reply) >= job.limit or is_whole(text)
        return Written(text, len(reply)) if over else None
