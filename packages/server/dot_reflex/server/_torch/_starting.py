"""From the plain path to the fastest that was asked for. A step that fails, or disagrees, is undone with a warning."""

import gc
from collections.abc import Callable, Collection
from functools import partial
from logging import getLogger
from typing import Any

import torch

from ..._model._text import one_line
from ...client._prompt import DEFAULT_OPENING, SAMPLE_TRAJECTORY, Template
from .._speedups import BUILT_ON_PACK, DEFAULT_ON_CPU
from . import _attention, _merging
from ._engine import TorchEngine
from ._graphs import GraphedPasses
from ._loading import Source
from ._packed import PackedPasses
from ._padded import PaddedPasses, unwrapped
from ._passes import Passes
from ._self_check import SelfCheck

__all__ = ["Source", "start"]


def start(
    source: Source, template: Template, wanted: Collection[str] | None, batch_size: int
) -> tuple[TorchEngine, tuple[str, ...]]:
    """The engine, and the speed-ups that are in use."""
    if wanted is None:
        wanted = DEFAULT_ON_CPU if source.on_cpu else ()
    tokenizer = source.tokenizer()
    if not wanted:
        return TorchEngine(PaddedPasses(source.model()), tokenizer), ()
    sample = f'{template.fill(SAMPLE_TRAJECTORY)}{template.opening or DEFAULT_OPENING}verify", "'
    path = _Path(source, tokenizer(sample)["input_ids"], batch_size, merging="merge" in wanted)
    for name, step in {"merge": path.merge, "pack": path.pack, "compile": path.compile, "graphs": path.graphs}.items():
        if name in wanted and (problem := path.attempt(name, step)):
            getLogger("dot_reflex").warning("the model runs without the speed-up %s: %s", name, problem)
    return TorchEngine(path.passes, tokenizer), tuple(path.in_use)


class _Path:
    def __init__(self, source: Source, sample: list[int], batch_size: int, *, merging: bool) -> None:
        self._source, self._batch_size = source, batch_size
        self._load()
        if merging:
            _merging.keep_layout(self._model)
        self._check = SelfCheck(self._model, sample)
        self._undo: list[Callable[[], object]] = []
        self.in_use: list[str] = []

    def _load(self) -> None:
        self._model: Any = self._source.model()
        self.passes: Passes = PaddedPasses(self._model)

    def attempt(self, name: str, step: Callable[[], Passes]) -> str | None:
        """Returns what went wrong, if anything did."""
        if name in BUILT_ON_PACK and "pack" not in self.in_use:
            return "it needs pack"
        self._undo = []
        if problem := self._take(step):
            for undo in self._undo:
                undo()
        else:
            self.in_use.append(name)
        return problem

    def _take(self, step: Callable[[], Passes]) -> str | None:
        """On its own, so that a failed step's tensors are let go before it is undone."""
        try:
            passes = step()
            for rows in passes.sizes if isinstance(passes, GraphedPasses) else [2]:  # each size is a graph of its own
                self._check(passes, rows)
        except Exception as error:
            return one_line(str(error), 300) or type(error).__name__
        self.passes = passes
        return None

    def merge(self) -> Passes:
        _merging.require_room(self._model)
        self._undo.append(self._reload)
        self._model = _merging.merged(self._model, self._source.adapter)
        return PaddedPasses(self._model)

    def pack(self) -> Passes:
        model = unwrapped(self._model)
        plain = model.config._attn_implementation
        self._undo.append(lambda: model.set_attn_implementation(plain))
        model.set_attn_implementation(_attention.NAME)
        return PackedPasses(self._model)

    def compile(self) -> Passes:
        model = unwrapped(self._model)
        layers = [layer for layer in model.modules() if type(layer).__name__ in (model._no_split_modules or ())]
        if not layers:
            raise NotImplementedError("the model does not name its layers")
        for layer in layers:
            self._undo.append(partial(setattr, layer, "forward", layer.forward))
            layer.forward = torch.compile(layer.forward, dynamic=True)
        return PackedPasses(self._model)

    @torch.inference_mode()
    def graphs(self) -> Passes:
        return GraphedPasses(self._model, self._batch_size)

    def _reload(self) -> None:
        del self._model, self.passes  # two copies may not fit
        gc.collect()
        torch.cuda.empty_cache()
        self._load()
