"""Why words that read as an order may be none: they are material to work on, or are taken back."""

from collections.abc import Iterator, Sequence

from .._model._readings import Act
from ._clauses import Clause, Sentence
from ._orders import DESTROYS, is_imperative

_LONGEST_LABEL = 4
_IN_A_LABEL = ("work_label", "plain", "lead", "count", "you", "inside", "base")


def _introduces_material(sentence: Sentence) -> bool:
    """ "Review this plan", "Bob wrote:", "## Non-goals". What follows is pasted, though nothing marks it."""
    if sentence.is_heading:
        return not all(word.has(*_IN_A_LABEL) for word in sentence.words) or sentence.has(
            "inquire", "inspect", "wording", "add", "make"
        )
    works_on_text = any(
        word.has("inquire", "inspect", "wording") and is_imperative(clause, position)
        for clause in sentence.clauses()
        for position, word in enumerate(clause.words)
    )
    points_ahead = any(word.text in ("this", "these", "following", "below") for word in sentence.words)
    return (works_on_text and points_ahead) or sentence.has("here_is")


def _is_only_talk(sentence: Sentence) -> bool:
    """A request that ends in "what do you think?" or "which is better?" has ordered nothing."""
    return sentence.has("opinion") or (sentence.asks and sentence.words[0].text == "which")


def addressed(text: Sequence[Sentence]) -> Iterator[Sentence]:
    """The sentences that speak to the agent. A heading such as "Task" ends the material before it."""
    if any(not sentence.quoted and _is_only_talk(sentence) for sentence in text):
        return
    is_material = False
    for sentence in text:
        if sentence.quoted or not is_material:
            yield sentence
        if not sentence.quoted and _introduces_material(sentence):
            is_material = True
        elif (
            sentence.is_heading and sentence.text.startswith("#") and len(sentence.words) <= _LONGEST_LABEL
        ) or sentence.quoted:
            is_material = False


def _doubts(clause: Clause) -> bool:
    """ "Wait", "dry run first", "but not today", "Only if it is unused.", "No, archive it instead." """
    words, sentence = clause.words, clause.sentence
    if clause.has("caution"):
        return not clause.has("negation", "avoid")
    if words[0].has("negation") and all(word.has("negation", "for_now", "plain") for word in words):
        return len(words) > 1 or sentence.words[0] is words[0]
    is_alone = len(list(sentence.clauses())) == 1
    opens_with_a_condition = any(word.has("condition") for word in words[:2]) and not words[0].has("base")
    return (is_alone and opens_with_a_condition) or (words[0].has("i_will") and clause.has("inquire", "you"))


def _spares_part_of(act: Act, clause: Clause) -> bool:
    """ "Keep the 2023 ones", "the config in there must stay"."""
    if act.verb not in DESTROYS or clause.has("the_others"):
        return False
    if clause.words[-1].text in ("stay", "stays", "remain", "survive"):
        return True
    return clause.words[0].has("keep") and not any(w.has("path") and w.text not in act.names for w in clause.words)


def not_taken_back(acts: Sequence[Act], clauses: Sequence[Clause], ruled_out: Sequence[Act]) -> list[Act]:
    def is_ruled_out(act: Act) -> bool:
        same = (ban for ban in ruled_out if ban.verb in (act.verb, "edit") and not ban.scope)
        return any(not ban.names or any(a in b or b in a for a in ban.names for b in act.names) for ban in same)

    if not acts or any(map(_doubts, clauses[1:])) or (clauses and clauses[0].has("caution") and _doubts(clauses[0])):
        return []
    return [act for act in acts if not is_ruled_out(act) and not any(_spares_part_of(act, c) for c in clauses)]
