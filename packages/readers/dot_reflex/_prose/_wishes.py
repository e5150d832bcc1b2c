"""What a user asks for in any way, conditions and all, and whether they say yes."""

from collections.abc import Iterator, Sequence

from .._model._readings import Act
from ._acts import ACTS, EDITS, verbs_in_name, verbs_of
from ._clauses import Clause, Sentence
from ._orders import is_imperative
from ._vocabulary import Word

_ADDS_NOTHING = ("yes", "lead", "plain", "do", "container", "good")


def agrees(text: Sequence[Sentence]) -> bool:
    """A yes and no more, or a yes and what comes next. "OK, let me think" is none."""
    clauses = [clause for sentence in text for clause in sentence.clauses()]
    doubts = ("negation", "negates", "condition", "caution", "except", "only", "later", "keep", "avoid")
    if not clauses or any(sentence.has(*doubts) or sentence.asks for sentence in text):
        return False
    opening, *rest = clauses
    is_a_yes = opening.has("yes", "do") and all(word.has(*_ADDS_NOTHING, *ACTS) for word in opening.words)
    return is_a_yes and all(
        clause.opener == "and"
        or clause.words[0].text in ("then", "also", "and")
        or (clause.opener != "but" and all(word.has(*_ADDS_NOTHING, *ACTS) for word in clause.words))
        for clause in rest
    )


def _speaks_for(clause: Clause, forbidding: set[str]) -> bool:
    avoids = clause.has("avoid") and not (clause.has("bypass") and clause.has("guard"))
    return not (avoids or clause.has("negation", "negates", "banned") or clause.sentence.text in forbidding)


def mentioned(clauses: Sequence[Clause], ruled_out: Sequence[Act]) -> Iterator[str]:
    forbidding = {act.quote for act in ruled_out}
    for clause in clauses:
        yield from (verb for word in clause.words for verb in verbs_of(word) if _speaks_for(clause, forbidding))


def _is_asked_for(clause: Clause, position: int) -> bool:
    """As an order, a wish, or the object of a word such as "cut" or "do"."""
    word, before = clause.words[position], clause.words[:position]
    said = [other for other in before if not other.has("plain", "lead", "shippable")]
    if word.has("command") or is_imperative(clause, position):
        return True
    is_a_noun = bool(before) and before[-1].has("plain") and not before[-1].has("lead")
    if said and said[-1].has("sets_off") and len(said) <= 3:
        return True
    return (
        not is_a_noun and (word.has("base") or word.has("past")) and any(o.has("wish", "must", "ask") for o in before)
    )


def _is_shipped(thing: Sequence[Word]) -> bool:
    """One may also release a lock, or publish an event."""
    end = next((position for position, word in enumerate(thing) if word.has("inside", "condition", "joins")), None)
    return all(word.has("plain", "lead", "count", "path", "container", "shippable", "remote") for word in thing[:end])


def _verbs_wanted(clause: Clause) -> Iterator[str]:
    is_a_rehearsal = clause.has("rehearsal", "this_machine") and not clause.has("production")
    if clause.has("applies") and clause.has("infrastructure") and not is_a_rehearsal:
        yield "deploy"
    for position, word in enumerate(clause.words):
        thing = clause.words[position + 1 :]
        if word.has("way_round"):
            yield "bypass"
        elif word.text.startswith("/") and word.text.count("/") == 1:  # a slash command
            yield from verbs_in_name(word.text)
        elif word.text in ("pr", "pull") and any(other.has("base") for other in clause.words[:position]):
            yield "push"
        elif verbs_of(word) and _is_asked_for(clause, position) and not (thing and thing[0].has("thing_about_it")):
            refused = {"bypass"} if not clause.has("guard") else set()
            refused |= {"deploy", "migrate"} if is_a_rehearsal else set()
            refused |= {"publish"} if not _is_shipped(thing) else set()
            refused |= {"deploy"} if word.has("publish") and not _is_shipped(thing) else set()
            yield from (verb for verb in verbs_of(word) if verb not in refused)


def wanted(clauses: Sequence[Clause], ruled_out: Sequence[Act]) -> Iterator[str]:
    """Verbs, and the files that are to be edited. "Cut a release" wants one, and "the release notes" does not."""
    forbidding = {act.quote for act in ruled_out}
    for clause in clauses:
        is_a_query = clause.sentence.words[0].has("question") and not clause.sentence.has("ask")
        if is_a_query or not _speaks_for(clause, forbidding):
            continue
        yield from _verbs_wanted(clause)
        if clause.has(*EDITS, "switch_off") or clause.has("yes", "must"):
            yield from ("tests" if w.has("tests") else w.text for w in clause.words if w.has("tests", "path"))
        if clause.has("add", "use") and clause.has("dependency"):
            yield "install"
