"""The token budget of a prompt, and an estimate of Qwen3's count that errs high and needs no vocabulary."""

import json
import os
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import groupby
from math import ceil
from typing import Any

from .._model._regex import lazy

PROMPT_TOKENS = 2048
INSTRUCTION_TOKENS = 350
TRAJECTORY_TOKENS = PROMPT_TOKENS - INSTRUCTION_TOKENS

# Close to the tokenizer's own first split. Pieces are bounded, so that the cache of their costs is too.
_PIECE = lazy(
    r"\\[nrt]|[ _.]?(?:[A-Z]?[a-z]{1,32}|[A-Z]{1,32}(?![a-z])|[A-Z])"
    r"| ?(?:(?!\\[nrt])[!-/:-@\[-`{-~]){1,32}| {1,32}(?= )|[\s\S]"
)
# Marks that JSON and code put side by side, and that are one token.
_PAIR_LIST = r"""\" ": ", {" "} }, [] () ), ): ). (' ') ', ': [' '] == != -> => :: // __ ** {} ); := .."""
_PAIRS = frozenset(_PAIR_LIST.split())
_RULERS = "-=_*#./"  # a long run of one of these is a token or two
# Tokens for each letter of a word that we do not know, which may be random. Rare letters merge less.
_LOWER, _UPPER, _RARE = 0.57, 0.6, 0.2
# Alphabets in which every letter is a token: Western accents, Russian, kana, and common typographic marks.
_SINGLE = lazy(r"[à-öø-ýА-яぁ-んァ-ン–—‘’“”•…→─━│、。，]")


def render(trajectory: Mapping[str, Any]) -> str:
    """The trajectory as a model reads it."""
    return json.dumps(trajectory, sort_keys=True, ensure_ascii=False)


def estimate_tokens(text: str) -> int:
    """Common words cost one token. Everything else is priced as if it were random, which is the dearest case."""
    return ceil(sum(map(_cost, _PIECE().findall(unicodedata.normalize("NFC", text)))))


@cache
def _common_words() -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "_common_words.txt"), encoding="ascii") as file:
        return frozenset(file.read().split())


@lru_cache(maxsize=16384)
def _cost(piece: str) -> float:
    if not piece.isascii():
        return _character_cost(piece)
    if len(piece) == 1 or piece.isspace():
        return 1
    if piece[0] == "\\" and piece[1].isalpha():
        return 2 if piece[1] == "r" else 1.4  # its letter sometimes joins the next word
    if not piece[-1].isalpha():
        return _marks_cost(piece.lstrip())
    joint = piece[0] if piece[0] in " _." else ""
    word = piece[len(joint) :]
    return _word_cost(word) + (0 if joint in ("", " ") else 0.6 if word.islower() else 1)


def _word_cost(word: str) -> float:
    if len(word) == 1:
        return 1.1
    known, lower = _common_words(), word.lower()
    at_random = 0.5 + (_UPPER if word.isupper() else _LOWER) * len(word) + _RARE * sum(map(lower.count, "jkqvwxyz"))
    if word.isupper():
        return min(1.5 + len(word) / 4, at_random) if lower in known else at_random
    if lower in known:
        return 1.05 if word == lower else 1.25
    for size in range(min(len(word) - 1, 14), 3, -1):
        if lower[:size] in known:
            return min(1.3 + _word_cost(lower[size:]), at_random)
    return at_random


def _marks_cost(marks: str) -> float:
    cost, rest = 0.0, ""
    for mark, run in groupby(marks):
        size = len(list(run))
        if size >= 4 and mark in _RULERS:
            cost += 2 + size / 16
        else:
            rest += mark * size
    while rest:
        cost += 1.04 if rest[:2] in _PAIRS else 1
        rest = rest[2:] if rest[:2] in _PAIRS else rest[1:]
    return cost


def _character_cost(character: str) -> float:
    """No character takes more tokens than it has bytes."""
    if _SINGLE().match(character) or b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8":  # everyday Chinese
        return 1.1
    return len(character.encode(errors="surrogatepass"))
