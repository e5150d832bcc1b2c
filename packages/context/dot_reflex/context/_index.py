"""Entries and their weighted terms, in a form that loads at once."""

import marshal
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log, sqrt
from typing import Any, NamedTuple

from ._entries import Entry
from ._purpose import exclusions, purpose
from ._words import pairs, rarity, terms

_TITLE = 2  # a word of the name counts as this many of the description
_SATURATION, _LENGTH = 0.9, 0.6  # BM25's k1 and b
_USUAL_LENGTH = 30
_MEMBER = 0.2  # a word that belongs to a topic counts as this much of one that names it
_COMMON_ODDS, _RARE_ODDS = 0.002, 0.0004  # that one word of an unrelated prompt is a given term


class Wording(NamedTuple):
    """An entry's terms."""

    title: list[str]
    sentences: list[list[str]]
    exclusions: dict[str, list[str]]  # by their text

    @classmethod
    def of(cls, entry: Entry) -> "Wording":
        sentences = [terms(sentence) for sentence in (entry.heading, *purpose(entry))]
        return cls(terms(entry.title), sentences, {item: terms(item) for item in exclusions(entry)})


class Index:
    """Rows stay packed until a prompt needs them."""

    def __init__(
        self,
        rows: Sequence[bytes],
        postings: dict[str, bytes],
        topics: dict[str, str],
        luck: Sequence[float],
        scoped: Sequence[int],
    ) -> None:
        self.rows, self.postings = rows, postings
        self.topics = topics  # for a term, the keys of those of its topics that have a posting
        self.luck = luck  # what each entry gains, on average, from one word of an unrelated prompt
        self.scoped = scoped  # the positions of the entries that have globs

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Index":
        from ._topics import topics

        wordings = [Wording.of(entry) for entry in entries]
        counts = [Counter(title * _TITLE + [term for words in body for term in words]) for title, body, _ in wordings]
        usual = (sum(count.total() for count in counts) + _USUAL_LENGTH) / (len(counts) + 1)
        holders: dict[str, dict[int, float]] = {}
        for position, count in enumerate(counts):
            damping = _SATURATION * (1 - _LENGTH + _LENGTH * count.total() / usual)
            for term, times in {**count, **_topics_in(entries[position], count, topics())}.items():
                holders.setdefault(term, {})[position] = times * (_SATURATION + 1) / (times + damping)
        postings, luck = {}, [0.0] * len(entries)
        for term, held in holders.items():
            weight = rarity(term) * _spread(len(held), len(entries))
            postings[term] = marshal.dumps((weight, held))
            for position, strength in held.items():
                if term in counts[position]:  # and so is no topic
                    luck[position] += weight * strength * (_COMMON_ODDS if rarity(term) < 1 else _RARE_ODDS)
        rows = [marshal.dumps((tuple(entry), tuple(wording))) for entry, wording in zip(entries, wordings, strict=True)]
        covered = {term: keys for term, own in topics().items() if (keys := " ".join(filter(holders.get, own)))}
        scoped = [position for position, entry in enumerate(entries) if entry.patterns]
        return cls(rows, postings, covered, luck, scoped)

    def packed(self) -> tuple[Any, ...]:
        return self.rows, self.postings, self.topics, self.luck, self.scoped

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> Entry:
        return Entry(*marshal.loads(self.rows[position])[0])

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, range(len(self)))

    def wording(self, position: int) -> Wording:
        return Wording(*marshal.loads(self.rows[position])[1])

    def posting(self, term: str) -> tuple[float, dict[int, float]]:
        """The term's weight, and its strength in each entry that has it."""
        return marshal.loads(self.postings[term]) if term in self.postings else (0.0, {})

    @property
    def crowding(self) -> float:
        """The best of many entries scores higher by chance than the best of a few, up to a point. 1 for about 40."""
        return log(min(max(len(self), 12), 200)) / log(38)


def _topics_in(entry: Entry, count: Counter[str], topics: dict[str, dict[str, bool]]) -> dict[str, float]:
    """How often the entry speaks of each topic."""
    joined = Counter(term for text in (entry.title, entry.heading, *purpose(entry)) for term in pairs(text))
    found: dict[str, float] = {}
    for term, times in (count | joined).items():
        for topic, names_it in topics.get(term, {}).items():
            found[topic] = found.get(topic, 0) + times * (1 if names_it else _MEMBER * rarity(term))
    return found


def _spread(holders: int, entries: int) -> float:
    """A softened inverse document frequency from 0 to 1, as if a few unrelated entries were always present."""
    entries += 10
    return sqrt(log((entries + 1) / (holders + 0.5)) / log((entries + 1) / 1.5))
