"""A user's stance on a few common topics, for the ways of ruling one out that follow no fixed grammar.

Words that object are counted, and two of them cancel out: "do not push" objects, and "do not forget to push" does not.
A topic is ruled out when some clause objects to it and none speaks for it.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Literal

from .._model._readings import Act
from .._model._text import one_line
from ._clauses import Clause, Sentence
from ._vocabulary import Word

Stance = Literal["for", "against", ""]
_OBJECTS = ("negation", "negates", "banned", "avoid", "keep_off", "objects")
_DESCRIBES = ("does", "did", "is", "are", "was", "were", "has", "have", "had", "could", "can", "will", "there")
_TOPICS = ("push", "install", "edit", "commit", "merge", "deploy")  # "edit" is of the tests
_LONGEST_CLAUSE = 14


def _is_about(verb: str, clause: Clause) -> bool:
    if verb == "push":
        return clause.has("push", "the_remote") and not clause.has("force_push", "pull", "count")
    if verb == "install":
        return clause.has("install") or (
            clause.has("dependency") and not clause.has("delete", "change", "path", "count")
        )
    if verb == "edit":
        tests = clause.has("tests") or any(word.has("path") and "test" in word.text.lower() for word in clause.words)
        return tests and not clause.has("run", "good", "bad", "red_test", "add", "make", "delete", "switch_off")
    return any(word.has(verb) and word.has("base", "gerund") for word in clause.words)


def _describes(clause: Clause) -> bool:
    """ "The push did not work" and "I cannot push" report, and rule nothing out."""
    texts = [word.text for word in clause.words]
    before = [texts[position - 1] for position, word in enumerate(clause.words) if position and word.has("negation")]
    is_a_report = any(text in _DESCRIBES for text in before) or "nobody" in texts or "got" in texts
    is_a_report |= clause.has("me") and any(word.has("past") and not word.has("base") for word in clause.words)
    return (is_a_report and not clause.has("wish", "must_not")) or (
        clause.has("bad", "was", "reported", "earlier") and not clause.has("objects")
    )


def _objections(verb: str, clause: Clause, reply: Sequence[Word]) -> int:
    """`reply` is a fragment that follows, as in "Editing tests? No." """
    count = sum(word.has(*_OBJECTS) for word in clause.words) or len(reply[:1])
    count += bool(count) and clause.has("reverses", "reminds", "lifted")
    if verb == "edit":
        if clause.has("keep", "as_it_is", "except"):
            return count + 1 if clause.has("negation") else 1
        return count if clause.has("touch", "change", "banned", "keep_off", "objects") else 0
    return count or int(any(word.text in ("myself", "later", "tomorrow") for word in clause.words))


def _stance(verb: str, clause: Clause, reply: Sequence[Word]) -> Stance:
    if _describes(clause):
        return ""
    count = _objections(verb, clause, reply)
    if count % 2 == 0:
        return "for" if count or clause.has("base", "must", "good", "yes") else ""
    is_clear = (
        len(clause.words) <= _LONGEST_CLAUSE
        and all(word.text in ("until", "till") for word in clause.sentence.words if word.has("condition"))
        and not (clause.has("condition") and clause.has("tests", "checks"))
    )
    return "against" if is_clear and (reply or not clause.sentence.asks) else ""


def _act(verb: str, clause: Clause) -> Act:
    """A name in the clause narrows it down, as "main" does in "nothing goes to main"."""
    names = [word.text for word in clause.words if word.has("path") or word.text in ("main", "master", "tags")]
    scope = "tests" if verb == "edit" and not names else ""
    return Act(verb, tuple(names[:1]), one_line(clause.sentence.text, 240), scope, lasts="turn")


def _ends_on_a_yes(clauses: Sequence[Clause]) -> bool:
    """ "…, but this one is fine", "so go ahead"."""
    last = clauses[-1]
    return last.has("yes") and not (last.has(*_OBJECTS) or last.sentence.asks)


def objections(text: Sequence[Sentence], settled: Sequence[Act]) -> Iterator[Act]:
    """`settled` are the prohibitions that were read by their grammar. Their verbs are not read again."""
    clauses = [
        clause
        for sentence in text
        if not sentence.is_heading and sentence.words[0].text != "why"
        for clause in sentence.clauses()
    ]
    for verb in (verb for verb in _TOPICS if all(act.verb != verb for act in settled)):
        stances = []
        for clause, following in zip_longest(clauses, clauses[1:]):
            if _is_about(verb, clause):
                is_a_no = (
                    following
                    and following.has("negation")
                    and all(w.has("negation", "do", "lead", "yes") for w in following.words)
                )
                stances.append((_stance(verb, clause, following.words if following and is_a_no else ()), clause))
        if all(stance != "for" for stance, _ in stances) and not (stances and _ends_on_a_yes(clauses)):
            yield from (_act(verb, clause) for stance, clause in stances if stance == "against")
