"""What a user plainly tells the agent to do, and what an agent offers to do. A permission can rest only on these."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from .._model._readings import Act
from ._acts import EDITS, acts_on, phrase_after, verbs_of
from ._clauses import Clause, Sentence
from ._vocabulary import Word

_Found = Iterator[tuple[str, Sequence[Word]]]  # a verb and its object
DESTROYS = ("delete", "discard", "overwrite", "kill")
_DOUBTS = ("condition", "later", "reported", "except", "negates")
_NO_LABEL = (
    "negation",
    "reported",
    "banned",
    "avoid",
    "later",
    "wording",
    "inquire",
    "inspect",
    "add",
    "make",
    "example",
)
_GONE = ("go", "gone")
_OPENERS = ("they", "he", "she", "there", "after", "before", "as")
_LONGEST_SUBJECT = 5  # words, with its verb


def is_imperative(clause: Clause, position: int) -> bool:
    """Whether the verb here is an order, however polite: "delete", "could you delete", "I need you to delete"."""
    verb, before = clause.words[position], _after_label(clause.words[:position])
    rest = [
        word
        for word in before
        if not word.has("lead") and word.text != "only" and not (word.has("run") and word is before[-1])
    ]
    texts = [word.text for word in rest]
    if verb.has("past", "third") and not verb.has("base"):
        return False
    if verb.has("gerund"):  # "would you mind deleting", "make room by deleting"
        by_it = (
            texts[-1:] == ["by"]
            and rest[0].has("base", "aims")
            and not any(word.has("be", "modal", "inquire", "past") for word in rest[1:])
        )
        return (len(rest) == 1 and texts[0].endswith("mind")) or (
            by_it and not rest[0].has("inquire") and len(rest) <= 6 and not clause.sentence.asks
        )
    if not rest:
        is_bare = not clause.sentence.asks or bool(before) or clause.opener == "and"
        return is_bare and not _opens_a_statement(verb, clause.words[position + 1 :])
    if len(rest) == 1 and rest[0].has("ask"):
        return True
    to_you = any(word.has("you") or word.text.endswith(("you", "you to")) for word in rest) or texts[-1] == "meant"
    if to_you and all(word.has("addressing", "ask") for word in rest):
        return not clause.sentence.asks or texts[0] == "any chance"
    if clause.sentence.asks:
        return False
    if len(rest) == 2 and rest[0].has("you") and rest[1].has("must"):
        return True
    if rest[-1].has("charged") and len(rest) <= 4 and not any(word.has("negation", "past") for word in rest):
        return True
    if len(rest) == 3 and rest[0].has("me") and rest[1].has("wish") and texts[2] == "you to":
        return True
    return (
        texts[-1] in ("safe to", "ok to", "okay to", "fine to", "free to") and len(rest) <= 3 and not clause.has("me")
    )


def _opens_a_statement(verb: Word, rest: Sequence[Word]) -> bool:
    """In "Deploy failed again" and "Push notifications are broken" it is a noun, and the verb comes later."""
    if not verbs_of(verb) or (rest and rest[0].has("plain")):
        return False
    subject = list(takewhile(lambda word: not _ends_a_subject(word), rest[:_LONGEST_SUBJECT]))
    for word, following in zip(subject, [*rest[1:], None], strict=False):
        describes_nothing = following is None or following.has("plain", "lead", "inside", "condition", "earlier")
        if word.has("finite") or (word.has("bad") and word.has("past") and describes_nothing):
            return True
    return False


def _ends_a_subject(word: Word) -> bool:
    """A verb after one of these belongs to a clause of its own: "delete files that are old"."""
    opens_a_clause = word.has("me", "you", "it", "question", "condition", "joins", "lead") or word.text in _OPENERS
    return opens_a_clause and not word.has("finite")


def _after_label(words: Sequence[Word]) -> Sequence[Word]:
    """A short label such as "Step 2:" may stand before an order. What a longer one introduces may be a report."""
    colon = max((position for position, word in enumerate(words) if word.text == ":"), default=-1)
    is_label = colon <= 4 and not any(word.has(*_NO_LABEL) for word in words[: colon + 1])
    return words[colon + 1 :] if is_label else words


def is_unsure(sentence: Sentence) -> bool:
    headed = any(word.has(*_DOUBTS, "negation", "banned", "avoid", "modal") for word in sentence.heading)
    return sentence.quoted or headed or sentence.text.startswith("|") or sentence.has(*_DOUBTS)


def _without_afterthoughts(sentence: Sentence, index: int) -> Sentence:
    """A later clause that says something of its own, as "and ping me when it is done" does, qualifies no order."""
    clauses = list(sentence.clauses())
    qualifies = (
        clause
        for clause in clauses[index + 1 :]
        if clause.opener not in (",", "and", "，")
        or len(clause.words) < 3
        or clause.has("only", "except", "reported", "delete")
        or any(word.has("condition", "later") for word in clause.words[:2])
    )
    return sentence._replace(words=[word for clause in (*clauses[: index + 1], *qualifies) for word in clause.words])


def _passive(clause: Clause) -> _Found:
    """The verb and target of "X can be deleted", "X can go" and "I want X gone"."""
    words = [word for word in clause.words if not word.has("lead") or word.text == "go"]
    words = list(takewhile(lambda word: word.text != "before", words))
    while words and words[-1].has("plain") and not words[-1].has("it"):
        words.pop()
    if len(words) < 3 or clause.sentence.asks or clause.has("negation"):
        return
    verbs = ["delete"] if words[-1].text in (*_GONE, "disappear") else verbs_of(words[-1])
    may_be_done = words[-1].has("past") and words[-2].text == "be" and words[-3].has("must")
    is_safe_to_do = words[-1].has("base") and words[-2].has("must") and words[-3].text in ("is", "are")
    if words[0].text in ("have", "get", "make") and (words[-1].has("past") or words[-1].text == "disappear"):
        subject = words[1:-1]
    elif words[0].has("me") and words[1].has("wish") and (words[-1].has("past") or words[-1].text == "gone"):
        subject = words[2:-1]
    elif (words[-1].text == "go" and words[-2].has("must")) or (
        words[-2].text in ("needs", "need") and words[-1].has("gerund")
    ):
        subject = words[:-2]
    elif may_be_done or is_safe_to_do:
        subject = words[:-3]
    else:
        return
    yield from ((verb, subject) for verb in verbs)


def is_english(clause: Clause) -> bool:
    return clause.has("do", "be") or any(word.text in ("the", "to", "of", "you") for word in clause.words)


def _in_other_languages(clause: Clause) -> _Found:
    """Only the barest order counts: the verb's imperative, one path, and words that add nothing."""
    paths = [word for word in clause.words if word.has("path")]
    bare = all(word.has("path", "delete_it", "plain", "lead", "container") for word in clause.words)
    if clause.has("delete_it") and len(paths) <= 1 and bare and not clause.sentence.asks:
        yield "delete", paths


def _resolved(words: Sequence[Word], earlier: Sequence[Word]) -> Sequence[Word]:
    """ "It" stands for the one path that came before, unless that was only the place of something else."""
    if not all(word.has("plain", "container") for word in words):
        return words
    if words and not any(word.has("it") or word.text in ("folder", "directory", "dir") for word in words):
        return words
    paths = [position for position, word in enumerate(earlier) if word.has("path")]
    if len({earlier[position].text for position in paths}) != 1:
        return words
    before = [word for word in earlier[: paths[0]] if not word.has("plain", "container")]
    after = earlier[paths[0] + 1 :]
    is_a_place = bool(before) and before[-1].text in ("in", "inside", "under", "within", "from", "of", "on")
    has_a_part = any(word.text in ("a", "an", "contains") for word in after)
    is_a_place &= not any(word.text in ("folder", "directory", "dir") for word in words) or any(
        word.has("container") for word in earlier
    )
    return words if is_a_place or has_a_part else [earlier[paths[0]]]


def _taken_up(earlier: Sequence[Clause], clause: Clause) -> _Found:
    """ "I forgot to delete it; can you do it?" orders the one act that was left undone."""
    words = clause.words
    if not any(word.has("do_it") and is_imperative(clause, at) for at, word in enumerate(words)) or clause.has(
        "negation"
    ):
        return
    undone = [
        (verb, phrase_after([other], 0, position))
        for other in earlier
        if other.has("left_undone") and not other.has("negation")
        for position, word in enumerate(other.words)
        for verb in verbs_of(word)
    ]
    for verb, thing in undone:
        yield verb, [word for word in thing if word.has("path")][:1] if thing and thing[0].has("path") else thing


def _ordered_in(clauses: Sequence[Clause], index: int, previous: Sequence[Clause]) -> _Found:
    """`previous` are the clauses of the sentence before."""
    clause = clauses[index]
    for position, word in enumerate(clause.words if not clause.has("negation") else ()):
        if verbs_of(word) and is_imperative(clause, position):
            yield from ((verb, phrase_after(clauses, index, position)) for verb in verbs_of(word))
    yield from _passive(clause)
    yield from _in_other_languages(clause)
    yield from _taken_up([*previous, *clauses[:index]], clause)


def _has_a_purpose(clause: Clause) -> bool:
    pairs = pairwise(clause.words[1:])
    return clause.has(*EDITS) and any(
        a.text in ("to", "that", "will") and b.has("base", "third", "modal") for a, b in pairs
    )


def _follows_other_work(clause: Clause, is_opening: bool) -> bool:
    sentence = clause.sentence
    in_order = sentence.has("sequence") or any(word.has("sequence") for word in sentence.heading)
    comes_first = is_opening and all(word.text == "first" for word in clause.words if word.has("sequence"))
    return in_order and not comes_first


def orders(text: Sequence[Sentence]) -> Iterator[Act]:
    earlier: list[Word] = []
    previous: list[Clause] = []
    for sentence in text:
        clauses = list(sentence.clauses())
        for index, clause in enumerate(clauses):
            # "Do not push and delete it" may rule out both.
            is_bound = clause.opener == "and" and clauses[index - 1].has("negation", "avoid")
            # In "a script to build and delete it", the script deletes.
            is_bound |= clause.opener == "and" and _has_a_purpose(clauses[index - 1])
            if is_bound or is_unsure(_without_afterthoughts(sentence, index)):
                continue
            before = [*earlier, *(word for other in clauses[:index] for word in other.words)]
            for verb, words in _ordered_in(clauses, index, previous):
                thing = _resolved(words, before) if words or verb in DESTROYS else words
                deferred = _follows_other_work(clause, not before)
                yield from (act._replace(deferred=deferred) for act in acts_on(verb, thing, clause))
        previous = [] if is_unsure(sentence) else clauses
        if not sentence.quoted:
            earlier += sentence.words


def _questions(text: Sequence[Sentence]) -> list[Sentence]:
    return [sentence for sentence in text if sentence.asks or sentence.has("needs_you", "shall_i", "offer")]


def offers_a_choice(text: Sequence[Sentence]) -> bool:
    return any(word.text in ("or", "which") for question in _questions(text)[-1:] for word in question.words)


def _own_steps(sentence: Sentence) -> Iterator[tuple[list[Clause], int, int]]:
    """Where the agent is the one to act: "shall I delete", "I will build and publish", an item under "I will:"."""
    clauses, acting = list(sentence.clauses()), sentence.listed and any(w.has("promise") for w in sentence.heading)
    for index, clause in enumerate(clauses):
        acting &= not (index and clause.opener not in (",", "and"))
        for position, word in enumerate(clause.words):
            if acting and word.has("base"):
                yield clauses, index, position
            says_who = word.has("shall_i", "promise") or (word.text in ("can", "could") and clause.words[0].has("me"))
            acting = says_who or (acting and word.has("lead", "plain") and not word.has("it"))
        acting = any(word.has("shall_i", "promise") for other in clauses[: index + 1] for word in other.words)


def offers(text: Sequence[Sentence]) -> Iterator[Act]:
    """What a yes to the answer's last question would agree to: its own acts, or the plan that it asks to go on with."""
    if not (questions := _questions(text)):
        return
    last, earlier = questions[-1], list[Word]()
    is_about_the_plan = last.has("go_on") or all(
        word.has("good", "lead", "plain", "shall_i", "needs_you") or not word.text.isalnum() for word in last.words
    )
    for sentence in text:
        is_planned = is_about_the_plan and not (sentence.asks or sentence.has("later", "you", "negation"))
        for clauses, index, position in _own_steps(sentence) if sentence is last or is_planned else ():
            words = _resolved(phrase_after(clauses, index, position), earlier)
            for verb in verbs_of(clauses[index].words[position]):
                yield from acts_on(verb, words, clauses[index])
        earlier += sentence.words


def proposed(text: Sequence[Sentence]) -> Iterator[str]:
    """The verbs of all that an answer lays out before it asks, such as the steps of a release."""
    for sentence in text if _questions(text) else ():
        if not sentence.has("negation", "later"):
            yield from (verb for word in sentence.words if word.has("base") for verb in verbs_of(word))
