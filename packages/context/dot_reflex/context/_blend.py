"""The router that adds meaning to the lexical score, with local embeddings."""

import os
import re
from math import log, log1p

from .._model._text import one_line
from ._conversation import prose_sentences, subjects
from ._entries import Choice, Entry, Hit, Request
from ._index import Index
from ._lexical import THRESHOLD, Lexical, Prompt, conclude
from ._purpose import purpose
from ._routine import ROUTINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._embeddings import Embedder

_MEANING = 4.5  # the weight of a cosine beside the lexical score
_RUNNER_UP = 0.25  # a further pick may trail the best by this much
_ORDINARY = 0.8  # what a doc that does not say when to read it gives up, if another kind of entry applies
_NEAREST, _OVER_ROUTINE = 3, 1.4  # an entry's cosine must be this many times that of the nearest routine messages
_MARGIN = 0.02  # and this much more
_PER_LENGTH, _PER_CROWDING, _PER_CHORE = 0.1, 0.15, 0.15  # these raise that margin
_PER_SCORE, _IF_PARTICULAR = 0.08, 0.06  # and these lower it
_MOST_PARTS, _EXAMINED = 8, 30


class Blend:
    def __init__(self, model: str) -> None:
        self._model, self._lexical = model, Lexical()
        self._embedder: Embedder | None = None
        self._fault: str | None = None

    def choose(self, index: Index, request: Request) -> Choice:
        if (embedder := self._load()) is None:
            return self._lexical.choose(index, request)._replace(error=self._fault)
        for text in subjects(request):
            ranked, close = _rank(embedder, index, text)
            if close:
                break
        return conclude(index, close[: request.limit], request, "embeddings")._replace(ranked=ranked)

    def _load(self) -> "Embedder | None":
        if self._embedder is None and self._fault is None:  # a failed download is not tried again for every message
            try:
                from ._embeddings import loaded

                self._embedder = loaded(os.path.abspath(self._model) if os.path.isdir(self._model) else self._model)
            except ImportError as error:
                self._fault = f"embeddings need {error.name}: install dot-reflex[embeddings]"
            except Exception as error:  # the hub, the tokenizer and the runtime each have their own kinds
                self._fault = f"the embedding model did not load: {one_line(str(error))}"
        return self._embedder


def _rank(embedder: "Embedder", index: Index, text: str) -> tuple[list[Hit], list[Hit]]:
    """The best entries, and those of them to pick.

    Words or meaning alone may show that something applies; together they say best which entry it is.
    """
    entries, prompt = list(index), Prompt(index, text)
    routine, *cosines = embedder.similarities(
        _prompt_wordings(text), [[(message,) for message in ROUTINE], *map(_entry_texts, entries)]
    )
    meanings = [(whole + max(parts, default=whole)) / 2 for whole, *parts in cosines]
    shared = {hit.position: hit for hit in prompt.rank()}
    words = [shared.get(at) or Hit(0, at) for at in range(len(entries))]
    fits = [log1p(hit.score) + _MEANING * meaning for hit, meaning in zip(words, meanings, strict=True)]
    best = sorted(words, key=lambda hit: -fits[hit.position])[:_EXAMINED]
    best = [hit._replace(ruled_out=prompt.exclusion_met(index.wording(hit.position))) for hit in best]

    cosine_needed = _cosine_needed(prompt, index, routine)
    evidence = {
        hit.position: _evidence(prompt, hit, meanings[hit.position] - cosine_needed)
        for hit in best
        if not hit.ruled_out
    }
    evident = [at for at, found in evidence.items() if found >= THRESHOLD]
    if not all(entries[at].ordinary for at in evident):
        fits = [fit - _ORDINARY * entry.ordinary for fit, entry in zip(fits, entries, strict=True)]
    # Scores are shifted so that the leader's is the best evidence, which is what the threshold applies to.
    shift = max(evidence.values(), default=0) - max((fits[at] for at in evidence), default=0)
    ranked = sorted((hit._replace(score=fits[hit.position] + shift) for hit in best), key=lambda hit: -hit.score)
    if not evident:
        return ranked, []
    leader, *others = (hit for hit in ranked if not hit.ruled_out)
    return ranked, [
        leader,
        *(hit for hit in others if hit.position in evident and hit.score >= leader.score - _RUNNER_UP),
    ]


def _cosine_needed(prompt: Prompt, index: Index, routine: list[float]) -> float:
    """More, the nearer a prompt is to routine talk, and the more words and entries there are to meet by chance."""
    return (
        _OVER_ROUTINE * sum(sorted(routine)[-_NEAREST:]) / _NEAREST
        + _MARGIN
        + _PER_LENGTH * log(min(max(prompt.length, 4), 16) / 4)
        + _PER_CROWDING * (index.crowding - 1)
        - _IF_PARTICULAR * prompt.is_particular
    )


def _evidence(prompt: Prompt, hit: Hit, spare_cosine: float) -> float:
    """By words or by meaning, whichever is the stronger."""
    words_needed = 0.8 + 0.7 / (1 + (prompt.length / 12) ** 2)  # the model reads a few words well, and a page badly
    spare_cosine += _PER_SCORE * hit.score - _PER_CHORE * prompt.chores_beside(hit.words)
    return max(hit.score / words_needed, THRESHOLD + _MEANING * spare_cosine)


def _prompt_wordings(text: str) -> list[str]:
    """The prose, twice, and its two ends: a long prompt has its request first or last."""
    sentences = prose_sentences(text)
    prose = " ".join(sentences)
    return [prose] if len(sentences) < 3 else [prose, prose, f"{sentences[0]} {sentences[-1]}"]


def _entry_texts(entry: Entry) -> list[tuple[str, ...]]:
    """The whole, leaning on its opening sentence, and then each part: a short prompt is about only one of them."""
    title = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", entry.title)
    sentences = [*filter(None, [entry.heading]), *purpose(entry)]
    parts = [part for sentence in sentences for part in sentence.split("; ")][:_MOST_PARTS]
    whole = (f"{title}: {' '.join(sentences)}", f"{title}: {' '.join(sentences[:1])}")
    return [whole, *((part,) for part in parts)]
