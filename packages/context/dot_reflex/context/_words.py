"""Text to terms, and how much a term says about a topic."""

import re
from functools import cache, lru_cache
from itertools import pairwise

import Stemmer  # type: ignore[import-not-found]

from ._common_words import CHORES, EVERYDAY, FAMILIAR, FILLER, KEPT_APART, SHORT_FORMS

STEMMER_VERSION: str = Stemmer.version()
EVERYDAY_WEIGHT = 0.4
_WORD = re.compile(r"[^\W_]{1,40}(?:\+\+|#)?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_BRITISH = re.compile(r"(?<=[a-z]{3}[iy])s(?=(?:e[sdr]?|ing|ations?)$)|(?<=[a-z]{3}y)s(?=is$)")
_LEFT_OVER = re.compile(r"(?<=[a-z]{3}([a-z]))\1$|(?<=^[^aeiou]{3})s$")  # a doubled letter, or the plural of "PDF"
_TEST_FILE = re.compile(r"(?<=\w[._])spec(?=\.\w)")
_UNSPACED = "\u2e80"  # scripts from here on are written without spaces, so pairs of characters stand in for words
_FILLER, _APART = frozenset(FILLER.split()), tuple(KEPT_APART.split())


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """Snowball's stem, made the same for "analyse", "analysis" and "analyze", and for "debug" and "debugger"."""
    word = _BRITISH.sub("z", word).replace("yzis", "yze")
    if word.startswith(_APART):
        return next(filter(word.startswith, _APART))
    found: str = Stemmer.Stemmer("english", 0).stemWord(word)  # one for each call, since threads cannot share one
    return _LEFT_OVER.sub("", found)


def terms(text: str) -> list[str]:
    """Stems in order, without filler. `parseJSON` gives itself and its parts, and `db` gives "database"."""
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text)
    found: list[str] = []
    for word in _WORD.findall(_TEST_FILE.sub("test", text)):
        if not word.isascii():
            found += _foreign(word.casefold())
            continue
        words = [word]
        if word.lower() in SHORT_FORMS:
            words = SHORT_FORMS[word.lower()].split()
        elif not (word.isalpha() and (word.islower() or word.istitle())) and len(parts := _PART.findall(word)) > 1:
            words += [part for part in parts if len(part) > 2 or part.isdigit()]
        found += [stem(lower) for lower in map(str.lower, words) if lower not in _FILLER]
    return found


def pairs(text: str) -> list[str]:
    """The stems of each two neighbours as one term, since "timed out" is "timeout". Filler counts here."""
    return [first + second for first, second in pairwise(map(stem, _WORD.findall(text.lower())))]


def compounds(text: str) -> list[str]:
    """Each two neighbours stemmed as one word, since "data base" is "database"."""
    return [stem(first + second) for first, second in pairwise(_WORD.findall(text.lower()))]


def _foreign(word: str) -> list[str]:
    if max(word) < _UNSPACED:
        return [word[:6]]  # a prefix is a fair stem for a language whose endings we do not know
    pairs = [word[at : at + 2] for at in range(len(word) - 1) if min(word[at : at + 2]) >= _UNSPACED]
    return pairs + terms("".join(letter if letter.isascii() else " " for letter in word))


@cache
def _weights() -> dict[str, float]:
    tiers = ((FAMILIAR, 0.65), (EVERYDAY, EVERYDAY_WEIGHT))
    return {stem(word): weight for words, weight in tiers for word in words.split()}


@cache
def chores() -> frozenset[str]:
    return frozenset(map(stem, CHORES.split()))


def rarity(term: str) -> float:
    """From 0 to 1. A project with three docs cannot tell us that "file" is a common word, so a list does."""
    if term.isdigit() or len(term) < 2:
        return EVERYDAY_WEIGHT
    return _weights().get(term, 1.0)
