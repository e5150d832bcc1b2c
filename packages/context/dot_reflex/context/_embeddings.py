"""Sentence vectors from a small ONNX model. Needs the `embeddings` extra."""

# mypy: disable-error-code="import-not-found, import-untyped"

import hashlib
import json
import marshal
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ._files import cache_file, read_cache, write_cache

_FORMAT = 1
_TOKENS, _BATCH = 256, 16
_MOST_VECTORS = 60_000

Vectors: TypeAlias = NDArray[np.float32]


def _unit(vectors: NDArray[Any]) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)


def _fetch(model: str, name: str) -> str:
    if os.path.isdir(folder := os.path.expanduser(model)):
        return os.path.join(folder, name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)  # once it is here, no prompt waits on the network
    return cached if isinstance(cached, str) else str(hf_hub_download(model, name))


def _load_tokenizer(file: str) -> Any:
    """Padding and truncation are done here, because tokenizers 1.0 changed how they are set, and added `compile`."""
    with open(file, encoding="utf-8") as stream:
        tokenizer = Tokenizer.from_str(json.dumps(json.load(stream) | {"padding": None, "truncation": None}))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class Embedder:
    def __init__(self, model: str) -> None:
        weights = _fetch(model, "onnx/model.onnx")
        self._tokenizer = _load_tokenizer(_fetch(model, "tokenizer.json"))
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        self._key = f"{_FORMAT} {weights} {os.stat(weights).st_mtime_ns}"
        self._known: dict[bytes, bytes] = {}

    def similarities(self, prompt: Sequence[str], entries: Sequence[Sequence[Sequence[str]]]) -> list[list[float]]:
        """The prompt's cosine with each text of each entry. A text comes as wordings, whose vectors are averaged."""
        own = {text: self._embed([text])[0] for text in set(prompt)}
        query = _unit(np.sum([own[text] for text in prompt], axis=0))
        texts = [text for entry in entries for text in entry]
        vectors = self._remembered([wording for text in texts for wording in text])
        starts = np.cumsum([0, *map(len, texts[:-1])])
        cosines = iter((_unit(np.add.reduceat(vectors, starts)) @ query).tolist())
        return [[next(cosines) for _ in entry] for entry in entries]

    def _embed(self, texts: Sequence[str]) -> Vectors:
        encoded = [list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids) for text in texts]
        ids = np.zeros((len(texts), min(_TOKENS, max(map(len, encoded)))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(encoded):
            kept = tokens[:-1][: _TOKENS - 1] + tokens[-1:]  # the last is the end marker
            ids[row, : len(kept)], mask[row, : len(kept)] = kept, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {item.name: inputs[item.name] for item in self._session.get_inputs()})[0]
        return _unit((states * mask[:, :, None]).sum(axis=1))

    def _remembered(self, texts: Sequence[str]) -> Vectors:
        """Vectors are kept on disk by their text, so only a new or changed entry is embedded."""
        digests = [hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts]
        known, file = self._known, cache_file("vectors", self._key)
        if not all(digest in known for digest in digests):
            content = read_cache(file, self._key)
            known = (marshal.loads(content) if content else {}) | known
            if len(known) > _MOST_VECTORS:
                known = {digest: known[digest] for digest in digests if digest in known}
            missing = [(text, digest) for text, digest in zip(texts, digests, strict=True) if digest not in known]
            missing.sort(key=lambda pair: len(pair[0]))  # batches of like lengths need little padding
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                for (_, digest), vector in zip(batch, self._embed([text for text, _ in batch]), strict=True):
                    known[digest] = vector.astype("<f2").tobytes()
                # Saved along the way, so a hook that is cut off by its time limit has still made progress.
                if start + _BATCH >= len(missing) or start % (_BATCH * 8) == _BATCH * 7:
                    write_cache(file, self._key, marshal.dumps(known))
            self._known = known
        packed = np.frombuffer(b"".join(known[digest] for digest in digests), dtype="<f2")
        return packed.reshape(len(texts), -1).astype(np.float32)


@lru_cache(maxsize=2)
def loaded(model: str) -> Embedder:
    """One for the whole process, since the resident process builds a guide for each prompt."""
    return Embedder(model)
