"""A guide whose embedding model stays loaded from one prompt to the next."""

import os
from functools import lru_cache

from ...context._blend import Blend
from ...context._entries import Choice, Request
from ...context._index import Index
from ...context._options import Options
from ...context._router import Router
from .._parts import ConfiguredGuide


class GuideWithKeptModel(ConfiguredGuide):
    def _router(self, options: Options) -> Router:
        return _KeptRouter(options.embedding_model)


class _KeptRouter:
    def __init__(self, model: str) -> None:
        self._model = os.path.abspath(model) if os.path.isdir(model) else model

    def choose(self, index: Index, request: Request) -> Choice:
        choice = _loaded(self._model).choose(index, request)
        if choice.error:  # the model may be there by the next prompt
            _loaded.cache_clear()
        return choice


_loaded = lru_cache(maxsize=1)(Blend)
