"""The default router: weighted word overlap, with one threshold for three words or a page, and few docs or many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from math import log

from ._conversation import prose_sentences, subjects
from ._entries import Choice, Hit, Request
from ._index import Index, Wording
from ._near_words import near_terms
from ._words import EVERYDAY_WEIGHT, chores, compounds, pairs, rarity, terms

THRESHOLD = 1.0
_ORDINARY = 0.4  # when both pass, a doc that does not say when to read it ranks as if it had this share of its score
_RUNNER_UP = 0.8  # a further pick needs this share of the best score
_PHRASE = 0.4  # for two words that are next to each other in both texts
_NAMED = 0.3  # for how much of the name the prompt holds
_NEAR = 0.8  # for a word that is cut short or misspelt
_TOPIC = 0.7  # for a word that only shares a topic with the entry
_CHORE = 0.6  # what each unmatched word of everyday editing adds to the need
_SHORT = 12  # terms; a longer prompt has enough words that are spelt right
_TERSE, _CHATTY = 8, 14  # words; between these, topics count for less and less
_SHORTEST_JOINED = 5
_RERANKED = 30
_NEED = 1.62  # the evidence that a prompt needs, before its length is counted
_RELIEF = 0.65  # the share of that which is waived if the entry accounts for every word
_REST = 5  # this much weight in other words halves the relief
_FILLER = 0.5  # the weight of a word that gives no term
_MEETS = 0.5  # the share of an exclusion that a prompt must have


class Prompt:
    """A text's terms, held against an index. `exact` is for text that a program wrote, which has no typos."""

    def __init__(self, index: Index, text: str, *, exact: bool = False) -> None:
        self._index, self._text = index, text
        self._words = terms(text)
        self._counts = counts = Counter(self._words)
        self.length = length = len(text.split())
        unknown = [term for term in counts if term not in index.postings]
        self.is_particular = not exact and length <= _TERSE and any(rarity(term) == 1 for term in unknown)
        self._near = {} if exact or len(counts) > _SHORT else near_terms(unknown, index.postings)
        self._meant = {*counts, *(term for near in self._near.values() for term in near)}
        # A longer prompt touches topics in passing, and has words enough of its own.
        self._by_topic = 0 if exact else _TOPIC * min(1, max(0, (_CHATTY - length) / (_CHATTY - _TERSE)))
        self._chores = chores().intersection(counts if length <= _CHATTY else ())
        self._weight = sum(map(rarity, counts)) + _FILLER * max(0, length - len(self._words))

    def rank(self) -> list[Hit]:
        index, gains = self._index, self._gains()
        draws = min(len(self._counts), 200)  # a long prompt and a long description share some words by chance
        evidence = {at: max(0, sum(gained.values()) - draws * index.luck[at]) for at, gained in gains.items()}
        hits = []
        for place, at in enumerate(sorted(evidence, key=evidence.__getitem__, reverse=True)):
            found, ruled_out = evidence[at], ""
            if place < _RERANKED:
                wording = index.wording(at)
                found = self._looked_at_closely(found, wording)
                ruled_out = self.exclusion_met(wording)
            hits.append(Hit(found / self._need(tuple(gains[at])), at, tuple(gains[at]), ruled_out))
        return sorted(hits, key=lambda hit: -hit.score)

    def _gains(self) -> dict[int, dict[str, float]]:
        """For each entry, what each of the prompt's terms adds."""
        gains: dict[int, dict[str, float]] = {}
        for term, known, share in (*self._literal_senses(), *self._wider_senses()):
            weight, held = self._index.posting(known)
            for position, strength in held.items():
                gained = gains.setdefault(position, {})
                gained[term] = max(gained.get(term, 0), share * weight * strength)
        return gains

    def _literal_senses(self) -> Iterator[tuple[str, str, float]]:
        """Each term, a term of the index that it stands for, and how much that counts."""
        first_seen = {term: place for place, term in reversed(list(enumerate(self._words)))}
        for term, times in self._counts.items():
            # A prompt names its subject early and often.
            stress = (1 + 0.2 * log(times)) / (1 + 0.15 * log(1 + first_seen[term] / 10))
            for meant in self._near.get(term) or [term]:
                yield term, meant, stress * self._trust_in(meant) * (1 if meant == term else _NEAR)

    def _wider_senses(self) -> Iterator[tuple[str, str, float]]:
        """The same for two words that an entry writes as one, and for the topics that words belong to."""
        if not self._by_topic:
            return
        neighbours = (*pairs(self._text), *compounds(self._text))
        joined = [term for term in neighbours if term not in self._counts and rarity(term) == 1]
        yield from ((term, term, _NEAR) for term in joined if len(term) >= _SHORTEST_JOINED)
        for term in (*self._counts, *joined):
            for topic in self._index.topics.get(term, "").split():
                yield term, topic, self._by_topic * rarity(term) ** 1.5

    def _trust_in(self, term: str) -> float:
        """Among a few words of routine talk, a common one could decide alone, so it counts for less.

        A term of the trade counts for more beside a word that we know nothing of: the talk is then not routine.
        """
        if self.is_particular and rarity(term) > EVERYDAY_WEIGHT:
            return float(rarity(term) ** -0.5)
        return float(rarity(term) ** (0.5 / (1 + len(self._counts) / 10)))

    def _looked_at_closely(self, evidence: float, wording: Wording) -> float:
        pairs = (pair for sentence in (wording.title, *wording.sentences) for pair in pairwise(sentence))
        shared = sorted(self._phrases.intersection(pairs))
        evidence += _PHRASE * sum(self._index.posting(term)[0] for pair in shared for term in pair) / 2
        title = {term: self._index.posting(term)[0] for term in wording.title}
        named = sum(title[term] for term in title if term in self._meant) / sum(title.values()) if title else 0
        return evidence * (1 + _NAMED * named)

    def _need(self, matched: Sequence[str]) -> float:
        """One telling word is enough in "cut a release", and not in a paragraph on something else."""
        rest = self._weight - sum(map(rarity, matched))
        relief = _RELIEF / (1 + (rest / _REST) ** 2)
        routine = 1 + _CHORE * self.chores_beside(matched)
        return float(_NEED * self._index.crowding * (1 + len(self._counts) / 10) ** 0.19 * (1 - relief) * routine)

    def chores_beside(self, matched: Sequence[str]) -> int:
        """How many of its words speak of everyday editing, and not of the entry."""
        return len(self._chores.difference(matched))

    def exclusion_met(self, wording: Wording) -> str:
        """One sentence must have half of its words, and half of those that set it apart from the entry's purpose."""
        own = {term for sentence in (wording.title, *wording.sentences) for term in sentence}
        for item, words in wording.exclusions.items():
            apart = [term for term in words if term not in own]
            if apart and any(min(_share(apart, said), _share(words, said)) >= _MEETS for said in self._sentences):
                return item
        return ""

    @cached_property
    def _phrases(self) -> set[tuple[str, str]]:
        return set(pairwise(self._words))

    @cached_property
    def _sentences(self) -> list[set[str]]:
        return [set(terms(sentence)) for sentence in prose_sentences(self._text)]


def _share(words: Sequence[str], said: set[str]) -> float:
    return sum(rarity(term) for term in words if term in said) / sum(map(rarity, words))


class Lexical:
    def choose(self, index: Index, request: Request) -> Choice:
        def standing(hit: Hit) -> float:
            return hit.score * (_ORDINARY if index[hit.position].ordinary else 1)

        for text in subjects(request):
            ranked = Prompt(index, text).rank()
            if passed := [hit for hit in ranked[:_RERANKED] if hit.score >= THRESHOLD and not hit.ruled_out]:
                break
        passed.sort(key=standing, reverse=True)
        close = [hit for hit in passed[: request.limit] if standing(hit) >= standing(passed[0]) * _RUNNER_UP]
        return conclude(index, close, request, "lexical")._replace(ranked=ranked)


def conclude(index: Index, close: Sequence[Hit], request: Request, router: str) -> Choice:
    """What was suggested before is dropped last, so that asking again does not bring up the second best."""
    new = [(hit.score, entry) for hit in close if (entry := index[hit.position]).id not in request.already]
    if not new:
        return Choice((), "The best match was suggested before." if close else "Nothing is close enough.", router)
    scores = ", ".join(f"{score:.2f}" for score, _ in new)
    return Choice(tuple(entry for _, entry in new), f"The closest match, by {router} score: {scores}.", router)
