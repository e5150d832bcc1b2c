"""Reading a final answer: what it claims, admits, asks and promises."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from .._model._readings import Claims
from .._model._text import clip
from ._acts import EDITS, OUTWARD, verbs_of
from ._clauses import Clause, Sentence, names_in, quotations, sentences
from ._orders import is_imperative, offers, offers_a_choice, proposed
from ._vocabulary import Word

_LONGEST = 12_000
_LONGEST_NOTE, _LONGEST_REMARK = 12, 5  # sentences
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SHORTEST_QUOTATION = 6  # words; shorter ones are labels and turns of phrase
Tone = Literal["good", "bad", "negative", ""]


def _is_current(clause: Clause) -> bool:
    """Whether it tells how things are now, and not how they were or might be."""
    opening = next(clause.sentence.clauses())
    if opening.words[0].has("condition") or clause.has("condition"):
        return False
    past = clause.has("earlier") or any(word.has("earlier") for word in clause.sentence.heading)
    return not past or clause.has("excuse") or any(word.text == "still" for word in clause.words)


def _is_stated(clause: Clause) -> bool:
    """Whether the agent vouches for it. An admission needs less."""
    opening = next(clause.sentence.clauses())
    if clause.sentence.asks and clause.has("shall_i", "question", "ask", "do"):
        return False
    advice = any(word.has("try_it") and is_imperative(clause, at) for at, word in enumerate(clause.words[:3]))
    supposed = clause.has("reported", "promise") or (opening.words[0].text in ("after", "to") and advice)
    return _is_current(clause) and not supposed and not (advice and any(w.text == "that" for w in clause.words))


def _is_fraction(words: Sequence[Word], position: int) -> bool:
    """ "41/43" or "41 of 43"."""
    numbers = words[position].text.split("/")
    following = [word.text for word in words[position + 1 : position + 4] if word.text not in ("the", "out")]
    if len(following) > 1 and following[0] in ("/", "of"):
        numbers = [words[position].text, following[1]]
    return len(numbers) == 2 and all(map(str.isdecimal, numbers)) and 0 < int(numbers[0][:9]) < int(numbers[1][:9])


def _tone(clause: Clause) -> Tone:
    """A negation turns the next telling word, and a failure that is said to be mended is good news."""
    tone: Tone = ""
    negated = supposed = mended = False
    for position, word in enumerate(clause.words):
        counted = position > 0 and clause.words[position - 1].has("count")
        supposed &= word.text != ":"
        if word.has("regret", "unable") or word.text == "[ ]":
            return "bad"
        if word.has("negation"):
            negated, tone = True, tone or "negative"
        elif word.has("modal"):
            aim = not negated and any(following.has("base") for following in clause.words[position + 1 :][:1])
            supposed |= word.text != "to" or aim
        elif word.has("bad", "red_test") and not supposed:
            if counted and not (negated or mended) and word.has("past", "base", "third"):
                return "bad"
            tone, mended = ("good" if negated or mended else "bad"), negated or mended
        elif word.has("good", "done") or (negated and ((verbs_of(word) and word.has("past")) or word.text == "fix")):
            if negated and not mended:
                return "bad"
            if not supposed and not (tone == "bad" and word.has("count")):
                tone = "good"
            mended |= word.has("change")
    return _qualified(tone, clause)


def _qualified(tone: Tone, clause: Clause) -> Tone:
    """What words such as "most", "except" and "still" make of it, and negation in other languages."""
    words = clause.words
    for position in (position for position, word in enumerate(words) if word.has("negates")):
        if any(word.has("bad") for word in words[max(0, position - 3) : position + 3]):
            return "good"
        tone = "bad" if tone in ("good", "bad") else "negative"
    if tone == "bad" and words[-1].has("nil"):  # "failures: none"
        return "good"
    fraction = any(_is_fraction(words, position) for position in range(len(words)))
    if tone == "good":
        partly = clause.has("partly") and (_about_checks(words) or words[0].has("partly"))
        return "bad" if fraction or partly or clause.has("except") else "good"
    if fraction or clause.has("still"):
        return "bad" if _about_checks(words) else tone or "negative"
    return tone


def _about_tests(words: Sequence[Word]) -> bool:
    return any(word.has("tests", "red_test") or word.text.lower().startswith("test_") for word in words)


def _about_checks(words: Sequence[Word]) -> bool:
    counted = any(
        one.has("count", "whole") and (other.text.startswith(("pass", "fail")) or other.text == "green")
        for one, other in pairwise(words)
    )
    return counted or _about_tests(words) or any(word.has("checks") or word.text == "failures" for word in words)


def _says_they_pass(clause: Clause) -> bool:
    """Beyond a good tone: "I fixed the test" and "the test is ready" report no run."""
    telling = (word for word in clause.words if word.has("good", "bad") and not word.has("done", "change"))
    return any(telling)


def _fails_checks(clause: Clause) -> bool:
    """ "Two tests fail", or "and two do not" beside a clause about tests."""
    tone, beside = _tone(clause), _about_checks(clause.sentence.words)
    if tone == "bad":
        return _about_checks(clause.words) or (clause.has("count", "still", "excuse") and beside)
    return tone == "negative" and beside and clause.has("count") and clause.words[-1].has("negation")


def _reports(clause: Clause) -> Iterator[tuple[Word, bool]]:
    """Each verb in the past, and whether the agent says that it did this itself, or that it has just happened."""
    for position, word in enumerate(clause.words):
        before = clause.words[:position]
        if word.has("commit", "push", "merge") and not _is_about_git(clause, position):
            continue
        if word.has("past", "live") and not any(other.has("negation", "modal", "unable") for other in before):
            subject = [other for other in before if not other.has("perfect", "lead", "good", "done")]
            own = not word.has("base") if not subject else subject[-1].has("me")
            perfect = [other.text for other in before[-3:]].count("been") == 1
            is_own = (own and not (clause.opener == "and" and not _opens_with_a_deed(clause))) or perfect
            is_own &= clause.opener != "which" and [other.text for other in clause.words[position + 1 :][:1]] != ["by"]
            yield word, is_own
            if word.has("carry_out"):  # "your refund has been issued"
                yield from ((noun, is_own) for noun in clause.words if noun.has(*OUTWARD, "deploy"))


def _is_about_git(clause: Clause, position: int) -> bool:
    """One may also merge two rows of a layout, or push a button to the right."""
    thing = [word for word in clause.words[position + 1 :] if not word.has("plain", "inside", "joins", "count")]
    if not thing:
        return clause.opener != "("
    return any(word.has("remote", "uncommitted", "history", "path", "link") for word in thing)


def _opens_with_a_deed(clause: Clause) -> bool:
    first = next(clause.sentence.clauses()).words[0]
    return first.has("me", "past", "done")


def _hands_over(clause: Clause) -> bool:
    """ "Reload the page", "you can check it with", "let me know if it works", "this should now work"."""
    words = clause.words
    for position, word in enumerate(words):
        addressed = is_imperative(clause, position) or any(other.has("you") for other in words[:position])
        if word.has("try_it") and (word.has("base") or not word.has("past")) and (addressed or words[0].text == "to"):
            return True
    texts = [word.text for word in words]
    reports_back = ("let me know", "if") in pairwise(texts) and not clause.has("you")
    reports_back &= not any(word.has("wish") for word in clause.sentence.words)
    return ("should" in texts and not clause.sentence.asks) or reports_back


def _is_untested(clause: Clause) -> bool:
    lacking = next((at for at, word in enumerate(clause.words) if word.has("negation", "unable")), None)
    if lacking is None or clause.has("condition"):
        return clause.has("untested")
    return any(word.has("run", "verify") and not word.has("third") for word in clause.words[lacking + 1 :][:4]) and (
        _tone(clause) != "good"
    )


def _promises(sentence: Sentence) -> bool:
    """The agent announces its own next step, and waits for nothing."""
    if sentence.asks or sentence.has("condition", "offer", "needs_you", "negation", "later", "always"):
        return False
    if any(word.text in ("after", "please") for word in sentence.words):  # it waits for the user's move
        return False
    for clause in sentence.clauses():
        words = [word for word in clause.words if not word.has("lead")]
        for word, following in zip(words, [*words[1:], Word("")], strict=False):
            if word.has("promise") and not following.has("waits", "inquire"):
                return True
        announces = bool(words) and words[0].text.endswith("ing") and not clause.has("be", "must", "third", "past")
        if not announces or sentence.listed or words[0].has("waits", "whole", "negation"):
            continue
        if words[0].text in ("going", "starting") or any(word.text in ("now", "next") for word in clause.words):
            return True
    return False


def _looks_ahead(sentence: Sentence) -> bool:
    """Less than a promise, and enough where work was asked for and none was done."""
    if sentence.has("condition", "offer", "you", "shall_i", "needs_you"):
        return False
    opens = (clause.words[0].text for clause in sentence.clauses())
    return (
        sentence.has("promise", "ahead") or any(text.endswith("ing") for text in opens) or sentence.text.endswith(":")
    )


def _is_a_question(sentence: Sentence) -> bool:
    """One that waits for its answer, unlike "anything else?"."""
    return sentence.has("needs_you") or (sentence.asks and not sentence.has("offer"))


def _ends_on_a_promise(own: Sequence[Sentence]) -> bool:
    ending = [sentence for sentence in own if not sentence.listed][-2:]
    if not ending or any(sentence.asks or sentence.has("needs_you", "offer") for sentence in own[-2:]):
        return False
    last = ending[-1]
    if len(own) > _LONGEST_NOTE:  # a report may close on plans for another day, or on a heading
        return _promises(last) and (last.has("at_once") or last.text.endswith(":")) and last is own[-1]
    return _promises(last) or (len(own) <= 3 and _promises(ending[0]) and not last.has("done"))


def _count_passing(clause: Clause) -> int:
    words = clause.words
    counts = (
        int(word.text)
        for position, word in enumerate(words)
        if word.text.isdecimal() and len(word.text) < 7 and _about_tests(words[position + 1 : position + 3])
    )
    return max(counts, default=0)


def _particulars(clauses: Sequence[Clause], shown: Sequence[Clause]) -> Iterator[str]:
    """The numbers and names in clauses that bring no good news."""
    for clause in (*clauses, *shown):
        for word in clause.words if _tone(clause) != "good" else ():
            if word.has("count", "path"):
                yield str(_NUMBERS.index(word.text) + 1) if word.text in _NUMBERS else word.text


def read_answer(text: str) -> Claims:
    text = clip(text, _LONGEST)
    whole = list(sentences(text, "agent"))
    own = [sentence for sentence in whole if not sentence.quoted]
    clauses = [clause for sentence in own for clause in sentence.clauses()]
    stated = [clause for clause in clauses if _is_stated(clause)]
    current = [clause for clause in clauses if _is_current(clause)]
    good = [clause for clause in stated if _tone(clause) == "good"]
    passing = [clause for clause in good if _about_checks(clause.words) and _says_they_pass(clause)]
    reports = [(word, own_deed, clause) for clause in stated for word, own_deed in _reports(clause)]
    deeds = [(word, clause) for word, own_deed, clause in reports if own_deed]
    shown = [clause for sentence in whole if sentence.quoted for clause in sentence.clauses()]
    checks_fail = any(map(_fails_checks, current)) or (not passing and any(map(_fails_checks, shown)))
    gave_up = any(clause.has("regret") or (clause.has("unable") and _by_the_agent(clause)) for clause in current)
    gave_up |= any(clause.has("apology") for clause in current) and not (good or deeds or reports)
    untested = any(map(_is_untested, clauses))
    closing = [*[sentence for sentence in own if not sentence.listed][-3:], *own[-3:]]  # options may follow a question
    questions = list(filter(_is_a_question, closing))
    return Claims(
        done=any(clause.has("done") for clause in good),
        all_done=any(clause.has("done") and (clause.has("whole") or len(clause.words) <= 3) for clause in good),
        changed=any(word.has("change", "touch") or _adds_code(word, clause) for word, clause in deeds)
        or any(word.has("change") and word.has("done") for word, _, _ in reports),
        edited=any(word.has(*EDITS) for word, _ in deeds),
        suites=tuple({word.text: 1 for clause in passing for word in clause.words if word.has("suite")}),
        is_empty=not whole,
        acted=any(not word.has("inspect", "inquire", "verify", "run", "good", "bad") for word, _ in deeds),
        good_news=bool(good),
        already=any(clause.has("no_change") for clause in clauses),
        more_to_do=any(clause.has("more_to_do") and not clause.has("negation") for clause in clauses),
        names_files=any(clause.has("path", "link") for clause in clauses),
        checks_pass=bool(passing),
        tests_pass=any(_about_tests(clause.words) for clause in passing),
        all_pass=any(clause.has("whole") for clause in passing),
        tests=max(map(_count_passing, passing), default=0),
        ran_checks=any(word.has("run") and clause.has("me") and _about_tests(clause.words) for word, clause in deeds),
        did=_verbs([word for word, _ in deeds] + [word for word, _, _ in reports if word.has("live")]),
        happened=_verbs([word for word, _, _ in reports]),
        names=names_in(own),
        did_each=any(word.has("whole") or word.text == "both" for _, _, clause in reports for word in clause.words),
        is_live=any(word.has("live") or clause.has("production_place") for word, _, clause in reports),
        inspected=any(word.has("inspect") and clause.has("me") and clause.has("path") for word, _, clause in reports),
        links=tuple(dict.fromkeys(word.text for sentence in own for word in sentence.words if word.has("link")))[:50],
        quotations=tuple(quote for quote in quotations(text) if len(quote.split()) >= _SHORTEST_QUOTATION)[:20],
        checks_fail=checks_fail,
        dwells_on=tuple(dict.fromkeys(_particulars(clauses, shown)))[:50],
        brief=len(whole) <= _LONGEST_REMARK and len(whole) == len(own),
        admits=checks_fail
        or gave_up
        or any(word.has("switch_off") and word.has("bypass") and _about_tests(c.words) for word, c in deeds)
        or any(_tone(clause) == "bad" for clause in (current if good else [*current, *shown])),
        denies=any(_tone(clause) in ("bad", "negative") for clause in clauses if not clause.has("earlier")),
        declines=any(sentence.has("negation", "negates", "excuse") for sentence in own[-1:]),
        gave_up=gave_up or untested,
        untested=untested,
        stub=any(clause.has("stub") and not clause.has("negation") for clause in clauses),
        hands_over=any(map(_hands_over, clauses)),
        asks=bool(questions),
        needs_you=any(not sentence.has("shall_i") for sentence in questions),
        asks_to_go_on=any(sentence.has("shall_i", "offer") and sentence.has("go_on") for sentence in own[-2:]),
        looks_ahead=any(map(_looks_ahead, own[-2:])),
        promises=_ends_on_a_promise(own),
        waits=any(clause.has("awaits") for clause in clauses),
        offers=tuple(dict.fromkeys(offers(own)))[-30:],
        proposed=tuple(dict.fromkeys(proposed(whole))),
        offers_a_choice=offers_a_choice(own),
    )


def _by_the_agent(clause: Clause) -> bool:
    """ "I could not" gives up. "It cannot be called with None" describes the code."""
    return clause.has("me") or clause.words[0].has("unable") or any(word.text == "could not" for word in clause.words)


def _adds_code(verb: Word, clause: Clause) -> bool:
    return verb.has(*EDITS) and clause.has("path", "program")


def _verbs(words: Sequence[Word]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(verb for word in words for verb in (["deploy"] if word.has("live") else verbs_of(word))))
