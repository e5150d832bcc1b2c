"""The words that a hurried typist may have meant."""

from collections.abc import Collection, Sequence

from ._words import rarity

_SHORTEST_START, _SHORTEST_TYPO = 4, 5


def near_terms(typed: Sequence[str], known: Collection[str]) -> dict[str, list[str]]:
    """For each term, the known ones that it is cut from, holds or misspells. A common word is meant as typed."""
    odd = [term for term in typed if len(term) >= _SHORTEST_START and term.isalpha() and rarity(term) == 1]
    openings = tuple({term[0] for term in odd})
    candidates = [other for other in known if other.startswith(openings)] if odd else []
    return {
        term: [other for other in candidates if other[0] == term[0] and _is_near(term, other)]
        + [part for part in _parts(term) if part in known and rarity(part) == 1]
        for term in odd
    }


def _parts(term: str) -> list[str]:
    """The ends of a word that may be two run together."""
    return [part for size in range(_SHORTEST_TYPO, len(term)) for part in (term[:size], term[-size:])]


def _is_near(term: str, other: str) -> bool:
    return other.startswith(term) or (min(len(term), len(other)) >= _SHORTEST_TYPO and _one_slip_apart(term, other))


def _one_slip_apart(one: str, other: str) -> bool:
    """A letter left out, or two swapped. In a short word, a changed letter too often gives another real word."""
    short, long = sorted((one, other), key=len)
    if len(long) - len(short) > 1:
        return False
    at = next((at for at, (left, right) in enumerate(zip(short, long, strict=False)) if left != right), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return swapped or (len(short) > 6 and short[at + 1 :] == long[at + 1 :])
