"""`DotReflex`: a LoRA adapter and its base model, loaded in this process, as a decider."""

import asyncio
import os
import time
from collections.abc import Mapping
from concurrent.futures import Future
from importlib import import_module
from typing import Any, Literal

from .._flow._drivers import Flow, Work
from .._host._driving import adrive, drive
from .._model._contracts import check_trajectory
from .._model._errors import InputError, ReflexError
from ..client import _prompt, _replies
from ._action_tree import action_tree
from ._scheduler import Engine, Job, Scheduler
from ._speedups import read_speedups

_PRECISIONS = ("4bit", "bf16", "fp32")


def _wait_for(future: Future[Any]) -> Work:
    return Work(future.result, lambda: asyncio.wrap_future(future), slow=True)


class DotReflex:
    """Loads once, and may be called from any number of threads and tasks; calls that overlap are batched.

    `adapter` is a folder or a Hugging Face id. `precision` defaults to 4-bit on CUDA and to fp32 on the CPU.
    `speedups` is "all", "none" or names joined by "+". The attribute lists those that passed their start-up check.
    """

    def __init__(
        self,
        adapter: str | os.PathLike[str] = _prompt.PUBLISHED_ADAPTER,
        *,
        template: str | os.PathLike[str] | None = None,
        one_pass: bool = True,
        rationale: _prompt.Rationale = "needed",
        base_model: str | None = None,
        base_revision: str | None = None,
        device: str | None = None,
        precision: Literal["4bit", "bf16", "fp32"] | None = None,
        batch_size: int = 8,
        speedups: str | None = None,
    ) -> None:
        _prompt.check_rationale(rationale)
        if precision not in (None, *_PRECISIONS):
            raise InputError(f"precision must be one of {', '.join(_PRECISIONS)}")
        if batch_size < 1:
            raise InputError("batch_size must be at least 1")
        wanted = None if speedups is None else read_speedups(speedups)
        adapter = os.path.expanduser(adapter)
        self._one_pass, self._rationale = one_pass, rationale
        self._template = _prompt.load_template(template, model=adapter)
        try:
            starting = import_module(f"{__package__}._torch._starting")
        except ImportError as error:
            raise ReflexError(f'the model runtime needs {error.name}: install the "model" extra') from error
        self._engine: Engine
        self.speedups: tuple[str, ...]
        source = starting.Source(adapter, base_model, base_revision, device, precision)
        self._engine, self.speedups = starting.start(source, self._template, wanted, batch_size)
        self.identity = {"adapter": adapter, "base_model": source.base, "base_revision": source.revision}
        self._engine.cache(self._engine.encode(self._template.start, whole=True))
        self._opening = self._template.opening or (self._learn_opening() if one_pass else "")
        tree = action_tree(self._opening or _prompt.DEFAULT_OPENING, self._engine.encode)
        self._scheduler = Scheduler(self._engine, tree, batch_size)

    def predict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        """Return a decision, valid or not. Raises `InputError` for a bad or oversized trajectory."""
        return drive(self._decide(*self._encode(trajectory)))

    async def apredict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        return await adrive(self._decide(*await asyncio.to_thread(self._encode, trajectory)))

    def _encode(self, trajectory: Mapping[str, Any]) -> tuple[dict[str, Any], list[int]]:
        checked = check_trajectory(trajectory)
        text = self._template.fill(checked)
        _prompt.reject_oversized(_prompt.fewest_tokens(text))  # spares the tokenizer megabytes
        prompt = self._engine.encode(text, whole=True)
        _prompt.reject_oversized(len(prompt))
        return checked, prompt

    def _decide(self, trajectory: dict[str, Any], prompt: list[int]) -> Flow[dict[str, Any]]:
        started, written = time.perf_counter(), None
        if self._one_pass:
            probabilities, reading = yield _wait_for(self._scheduler.score(prompt))
            decision = _replies.from_probabilities(probabilities)
            if _prompt.needs_words(decision, self._rationale, trajectory):
                opening = self._opening + decision["action"]
                written = yield _wait_for(self._scheduler.write(prompt, opening, _prompt.REPLY_TOKENS, reading))
                decision = _replies.with_words(decision, written.text)
        else:
            written = yield _wait_for(self._scheduler.write(prompt, self._opening, _prompt.REPLY_TOKENS))
            decision = _replies.parse_reply(written.text, cut_off=written.tokens >= _prompt.REPLY_TOKENS)
        usage = {"input_tokens": len(prompt), "output_tokens": written.tokens if written else 0}
        return decision | {"usage": usage, "latency_ms": round((time.perf_counter() - started) * 1000, 3)}

    def _learn_opening(self) -> str:
        sample = self._engine.encode(self._template.fill(_prompt.SAMPLE_TRAJECTORY), whole=True)
        *_, ended = self._engine.write([Job(sample, "", _prompt.OPENING_TOKENS, Future())])
        return _prompt.opening_of(ended[0].text)
