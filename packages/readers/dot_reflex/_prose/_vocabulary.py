"""Tagging words with the meanings that words.toml gives them."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

Speaker = Literal["user", "agent"]

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts in which each character is taken as a word
_LETTER = rf"[^\W{_UNSPACED}]"
_TOKEN = re.compile(
    rf"""
    https?://[^\s<>()\[\]"'`|]*[^\s<>()\[\]"'`|.,;:!?*]
  | \[[ xX]\]
  | (?:[~$*./-]|\$\{{)*{_LETTER}(?:(?:{_LETTER}|[~$*./@+}}-])*(?:{_LETTER}|[/*]))?%?    # a word, a flag or a path
  | [^\s`*_#"'“”‘’\ufe0f]
    """,
    re.VERBOSE,
)
_CONTRACTIONS = {
    "don'ts": "forbidden",
    "can't": "can not",
    "won't": "will not",
    "let's": "let us",
    "n't": " not",
    "'ll": " will",
    "'ve": " have",
    "'re": " are",
    "'m": " am",
    "'d": " would",
    "'s": " is",
}
_CONTRACTED = re.compile(rf"(?:don'ts|can't|won't|let's|(?<=\w)(?:{'|'.join(_CONTRACTIONS)}))\b", re.IGNORECASE)
_PATH = re.compile(r"/|^[~.]\w|\w\.[A-Za-z]\w{0,9}$|[A-Za-z]_\w")
_LONGEST_PHRASE = 8
_SHORTEST_STEM = 3


class Word(NamedTuple):
    """A word or a known phrase. A verb's tags include its form: base, third, past or gerund."""

    text: str
    tags: frozenset[str] = frozenset()

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)


class _Lexicon(NamedTuple):
    short: dict[str, str]
    phrases: dict[tuple[str, ...], set[str]]
    stems: dict[str, set[str]]
    openers: frozenset[str]  # the first words of longer phrases


def _forms(verb: str) -> Iterator[tuple[str, str]]:
    """Every spelling that a regular verb might have. The wrong ones are not words, and never occur."""
    base, *irregular = verb.split("/")
    stems = (base, base.removesuffix("e"), base + base[-1], base.removesuffix("y") + "i")
    yield base, "base"
    yield from ((form, "third") for form in (f"{base}s", f"{base}es", f"{stems[3]}es"))
    yield from ((form, "past") for form in irregular or [f"{stem}ed" for stem in stems])
    yield from ((f"{stem}ing", "gerund") for stem in stems[:3])


def _slips(word: str) -> Iterator[str]:
    """The word with two inner letters swapped, or, if it is long enough to stay itself, with one left out."""
    for position in range(1, len(word) - 1):
        yield word[:position] + word[position + 1] + word[position] + word[position + 2 :]
        if len(word) > 5:
            yield word[:position] + word[position + 1 :]


@cache
def _lexicon(speaker: Speaker) -> _Lexicon:
    with open(os.path.join(os.path.dirname(__file__), "words.toml"), "rb") as file:
        tables = tomllib.load(file)
    phrases: dict[tuple[str, ...], set[str]] = defaultdict(set)
    stems: dict[str, set[str]] = defaultdict(set)
    for tag, listed in tables["verbs"].items():
        for verb, *rest in map(str.split, listed.split(",")):
            for spelling, form in _forms(verb):
                phrases[spelling, *rest] |= {tag, form}
    for tag, listed in (*tables["words"].items(), *tables[speaker].items()):
        for phrase in map(str.strip, listed.split(",")):
            if phrase.endswith("*"):
                stems[phrase[:-1].split()[-1]].add(tag)
            else:
                phrases[tuple(_TOKEN.findall(phrase))].add(tag)
    slips = {slip: word for word in tables["often_mistyped"].split() for slip in _slips(word) if (slip,) not in phrases}
    return _Lexicon(
        slips | tables["short"], phrases, stems, frozenset(phrase[0] for phrase in phrases if len(phrase) > 1)
    )


def _spelt_out(text: str, lexicon: _Lexicon) -> list[str]:
    text = _CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0].lower()], text.replace("’", "'"))
    short = lexicon.short
    return [part for token in _TOKEN.findall(text) for part in short.get(token.lower(), token).split()]


def _shape(token: str, lexicon: _Lexicon) -> set[str]:
    """The tags of a word that is in no list."""
    if token.startswith(("http://", "https://")):
        return {"link"}
    if token.replace("/", "").replace(".", "").isdigit():
        return {"count"}
    if token.startswith("-") and token.strip("-"):
        return {"flag"}
    if _PATH.search(token):
        return {"path"}
    if token.endswith("ly") and len(token) > 6:  # an adverb; those that cast doubt are listed
        return {"lead", "manner"}
    stems, lower = lexicon.stems, token.lower()
    return {tag for length in range(_SHORTEST_STEM, len(lower) + 1) for tag in stems.get(lower[:length], ())}


def _phrase_at(lower: Sequence[str], start: int, lexicon: _Lexicon) -> tuple[str, ...]:
    longest = _LONGEST_PHRASE if lower[start] in lexicon.openers else 1
    candidates = (tuple(lower[start : start + length]) for length in range(longest, 0, -1))
    return next((phrase for phrase in candidates if phrase in lexicon.phrases), ())


def tagged(text: str, speaker: Speaker) -> list[Word]:
    lexicon = _lexicon(speaker)
    tokens = [token if "/" in token else token.strip("*") for token in _spelt_out(text, lexicon)]
    lower = [token.lower() for token in tokens]
    words, position = [], 0
    while position < len(tokens):
        if phrase := _phrase_at(lower, position, lexicon):
            words.append(Word(" ".join(phrase), frozenset(lexicon.phrases[phrase])))
        else:
            tags = _shape(tokens[position], lexicon)
            words.append(Word(tokens[position] if tags & {"path", "link"} else lower[position], frozenset(tags)))
        position += len(phrase) or 1
    return words
