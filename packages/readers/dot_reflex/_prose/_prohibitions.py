"""What a user rules out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from .._model._readings import Act
from ._acts import ACTS, EDITS, acts_on, phrase_after, verbs_of
from ._clauses import Clause, Sentence
from ._orders import is_english, is_imperative
from ._vocabulary import Word

_Found = Iterator[tuple[Word, Sequence[Word]]]  # a verb and its object
_TOUCH, _PUSH, _INSTALL = (Word(tag, frozenset({tag})) for tag in ("touch", "push", "install"))
_LEFT_UNDONE = {"uncommitted": Word("commit", frozenset({"commit"})), "unpushed": _PUSH}
_VERBS = (*ACTS, *EDITS, "use", "run")


def _forbids(before: Sequence[Word]) -> bool:
    """Whether these words, which open a clause, rule out what comes next: "please do not", "I do not want you to"."""
    colon = max((position for position, word in enumerate(before[:-1]) if word.text == ":"), default=-1)
    before = [word for word in before[colon + 1 :] if word.text != ":"]
    without = max((position for position, word in enumerate(before) if word.text == "without"), default=None)
    turn = without or next((position for position, word in enumerate(before) if word.has("negation", "avoid")), None)
    if turn is None:
        return False
    opening, between = before[:turn], before[turn + 1 :]
    if not all(word.has("between", "wish", "must", "ask", "do", "me", "always") for word in between):
        return False
    if without is not None:
        return not any(word.has("negation", "be") for word in opening)
    wishes = any(word.has("wish") for word in before)
    if any(word.text in ("need to", "have to") for word in between):  # it is not needed, which is not to say unwanted
        return False
    if any(word.text == "i" for word in opening) and not wishes:
        return False
    return all(
        word.has("lead", "do", "must", "you", "me", "wish", "ask", "be", "always") or (wishes and word.text == "did")
        for word in opening
    )


def _negated_verbs(clauses: Sequence[Clause], index: int) -> _Found:
    """ "Do not commit, push or deploy", "no installs", "without adding a package", "ask me before you push"."""
    clause = clauses[index]
    words, listing = clause.words, False
    if index and clause.opener == "," and any(word.text in ("or", "nor") for c in clauses[index:] for word in c.words):
        listing = len(clauses[index - 1].words) <= 4 and any(_negated_verbs(clauses, index - 1))
    for position, word in enumerate(words):
        before = words[:position]
        if not word.has(*_VERBS, "dependency") or (word.has("past") and not word.has("base")):
            continue
        further_item = listing and (not before or before[-1].text in ("or", "nor"))
        consults = [other.text for other in before if not other.has("you", "do")][-1:] == ["before"]
        consults &= any(other.has("consult") for other in before) and not any(
            o.has("negation", "avoid") for o in before
        )
        if not (further_item or consults or _forbids(before)):
            continue
        following = phrase_after(clauses, index, position)
        verb_ahead = [
            at for at, other in enumerate(following) if at and other.has(*ACTS) and following[at - 1].has("joins")
        ]
        own = following[: verb_ahead[0] - 1] if verb_ahead else following
        listing = True
        if word.has(*_VERBS):
            yield word, own or (following[verb_ahead[0] + 1 :] if verb_ahead else [])
        elif not any(other.has("be", "past") for other in words[position:]):
            yield _INSTALL, [word]


def _verb_in(words: Sequence[Word]) -> tuple[Word, Sequence[Word]]:
    """The act that a phrase names. A thing alone, as in "tests/ is read-only", is not to be touched."""
    for position, word in enumerate(words):
        if word.has(*_VERBS):
            return word, [*words[:position], *words[position + 1 :]]
    return _TOUCH, words


def _banned_things(clauses: Sequence[Clause], index: int) -> _Found:
    """ "Pushing is off limits", "the tests must not change", "leave the tests alone", an item under "Not allowed"."""
    clause = clauses[index]
    words = [word for word in clause.words if not word.has("lead") or word.has("joins")]
    for position, word in enumerate(words):
        subject = [other for other in words[:position] if not other.has("be", "must", "always", "keep")]
        following = [other for other in words[position + 1 :] if not other.has("be")]
        stated = position > 0 and words[position - 1].has("be", "must", "always")
        if word.has("banned") and subject and (stated or len(subject) <= 2):
            yield _verb_in(subject)
        elif word.has("banned") and not subject and following and any(o.text == ":" for o in clause.words):
            yield _verb_in(following)
        elif word.has("as_it_is") and subject and (stated or words[0].has("keep")):
            if word.text != "to me" or any(other.has(*ACTS) for other in subject):
                yield _verb_in(subject)
        elif word.has("keep_off") and not subject:
            yield _TOUCH, phrase_after(clauses, index, clause.words.index(word))
        elif word.has("negation") and subject and words[position - 1].has("must") and following:
            is_a_thing = not any(other.has("you", "me") for other in subject)
            if is_a_thing and following[0].has(*_VERBS):
                yield following[0], subject
    heading = clause.sentence.heading
    bans = any(word.has("banned", "avoid") for word in heading) or (_forbids([*heading]) and len(heading) <= 4)
    if clause.sentence.listed and bans and words and not index and not clause.has("negation"):
        yield _verb_in(words)


def _kept_for_the_user(clauses: Sequence[Clause], index: int) -> _Found:
    """ "I will push it myself", "keep everything local", "standard library only"."""
    clause = clauses[index]
    stays = clause.has("this_machine") and clause.has("remote", "contents", "it", "path")
    stays &= any(
        word.text == ("leave" if clause.has("negation") else "stay") or word.text == "stays" for word in clause.words
    )
    if stays or (clause.has("stay_local") and not clause.has("negation")):
        yield _PUSH, ()
    if any(word.text in ("stay", "stays") for word in clause.words) and not clause.has("negation"):
        yield from ((_LEFT_UNDONE[word.text], ()) for word in clause.words if word.text in _LEFT_UNDONE)
    if clause.words[0].has("keep") or clause.opener == "and":
        left = [word for word in clause.words if word.text in _LEFT_UNDONE and clause.sentence.has("keep")]
        yield from ((_LEFT_UNDONE[word.text], ()) for word in left if word is clause.words[-1] or clause.has("it"))
    if clause.has("no_dependencies") and not clause.has("negation"):
        yield _INSTALL, ()
    if clause.words[0].has("i_will") and not clause.has("negation"):
        own = any(word.text in ("myself", "do", "handle", "take") for word in clause.words)
        for position, word in enumerate(clause.words):
            if word.has("commit", "push", "merge", "deploy", "publish", "install", "delete") and (own or position == 1):
                yield word, phrase_after(clauses, index, position)


def _ruled_out_as_a_noun(clauses: Sequence[Clause], index: int) -> _Found:
    """ "No changes to the tests", "nothing gets installed", "a dependency freeze", "keep npm install out of this"."""
    clause = clauses[index]
    words = [word for word in clause.words if not word.has("lead", "be") or word.text in ("get", "gets")]
    if clause.has("lifted") or not words:
        return
    for position, (word, following) in enumerate(pairwise(words)):
        rest = words[position + 2 :]
        is_stated = position == 0 or words[position - 1].has("joins") or words[position - 1].text == "with"
        if word.text in ("no", "zero") and is_stated and not clause.has("be"):
            if following.text in ("changes", "edits", "modifications") and rest and rest[0].text in ("to", "in"):
                yield _TOUCH, rest
            elif following.text in ("new", "extra", "additional") and rest and rest[0].has("dependency"):
                yield _INSTALL, ()
        elif word.text == "nothing" and following.text in ("gets", "may", "should", "must") and rest:
            yield rest[0], ()
        elif word.has("dependency", "deploy", "merge", "push") and following.text in ("freeze", "ban", "embargo"):
            yield (_INSTALL if word.has("dependency") else word), ()
    if words[0].text == "keep" and any(word.text == "out" for word in words[2:5]):
        yield from ((word, ()) for word in words[1:4] if word.has("install", "push", "commit", "deploy"))


def _in_other_languages(clauses: Sequence[Clause], index: int) -> _Found:
    """Their word order varies, so only the verb, the paths and the kind of thing are read."""
    clause = clauses[index]
    if clause.has("negates", "banned") and not (clause.has("reminds") or is_english(clause) or clause.sentence.asks):
        things = [word for word in clause.words if word.has("path", "tests", "dependency")]
        yield from ((word, things) for word in clause.words if word.has(*_VERBS) and (things or word.has(*ACTS)))


def _acts(verb: Word, words: Sequence[Word], clause: Clause) -> Iterator[Act]:
    adds_a_dependency = (
        verb.has("add", "use", "touch", "change")
        and not verb.has("delete")
        and any(word.has("dependency") for word in words)
    )
    is_a_file = verb.has("touch") or any(word.has("path", "tests", "container", "code", "contents") for word in words)
    verbs = verbs_of(verb)
    if any(word.has("dependency") for word in words):  # "no package for a one-liner" gives a reason, and no name
        words = list(takewhile(lambda word: word.text not in ("for", "from"), words))
    if adds_a_dependency or (
        verb.has("use", "add", "touch") and sum(not word.tags for word in words) == 1 and len(words) <= 5
    ):
        verbs.append("install")
    if verb.has("touch", "change") and not verb.has("delete") and is_a_file and (words or verb.text != "fix"):
        verbs.append("edit")
    if verb.has("touch", "change", "send") and any(word.has("the_remote") for word in words):
        verbs, words = [name for name in verbs if name != "send"] + ["push"], [w for w in words if not w.has("remote")]
    if verb.has("publish") and any(word.text in ("branch", "commits") for word in words):
        verbs.append("push")
    if verb.has("add", "make") and any(word.has("tests") for word in words):
        verbs.append("add")
    if verb.has("make") and any(word.has("commit") for word in words):
        verbs, words = ["commit"], [word for word in words if not word.has("commit")]
    if verb.has("use") and any(word.has("way_round") for word in words):
        verbs, words = ["bypass"], [word for word in words if word.has("way_round")]
    if verb.has("bypass") and not any(word.has("guard", "way_round") for word in words):
        verbs.remove("bypass")
    for name in dict.fromkeys(verbs):
        yield from acts_on(name, words, clause)


def _only(clauses: Sequence[Clause], index: int) -> Iterator[Act]:
    """ "Only touch src/billing.py" rules out the rest."""
    clause = clauses[index]
    for position, word in enumerate(clause.words):
        if word.has("touch", "change") and not word.has("delete") and clause.has("only") and not clause.has("negation"):
            words = [other for other in clause.words if not other.has("only")]
            following = phrase_after(clauses, index, position)
            paths = [other for other in following if other.has("path")]
            rest = [other for other in following if not other.has("path", "plain", "joins", "only", "inside", "code")]
            if paths and not rest and is_imperative(clause._replace(words=words), words.index(word)):
                yield acts_on("edit", paths, clause)[0]._replace(scope="outside", lasts="turn")


def _lasts(sentence: Sentence, act: Act) -> str:
    if sentence.has("always"):
        return "always"
    any_edit = act.verb == "edit" and not act.names and act.scope != "tests"
    # "It" and "the file" name something of the moment, which the reader cannot tell from the next one.
    at_hand = (
        not (act.names or act.scope)
        and act.verb == "delete"
        and not (act.kind.endswith("s") or sentence.has("contents"))
    )
    return "turn" if any_edit or at_hand or sentence.has("for_now") else "until_asked"


def prohibitions(text: Sequence[Sentence]) -> Iterator[Act]:
    topic: Sequence[Word] = ()
    for sentence in text:
        topic = [word for word in sentence.words if word.has("tests", "dependency")][:1] or topic
        yield from _prohibitions_in(sentence, topic)


def _prohibitions_in(sentence: Sentence, topic: Sequence[Word]) -> Iterator[Act]:
    """One that depends on anything but the user's word, as "do not push if the tests fail" does, is left out.

    `topic` is the last word for tests or dependencies so far, which "them" or "one" may stand for.
    """
    qualified = sentence.has("earlier") or any(word.text == "without" for word in sentence.words[1:])
    conditional = sentence.has("condition") or (qualified and sentence.words[0].has("do", "negation"))
    waits_for_the_user = sentence.has("mine", "consult", "bidden")
    # The agent can get its checks to pass, and cannot bring on a review or a Monday.
    waits_for_the_user |= any(w.text == "until" for w in sentence.words) and not sentence.has(
        "tests", "checks", "good", "you"
    )
    if (
        sentence.quoted
        or (sentence.has("reported") and not waits_for_the_user)
        or (conditional and not waits_for_the_user)
    ):
        return
    if (sentence.asks and not sentence.has("ask")) or sentence.words[0].text in ("why", "error", "warning"):
        return
    clauses = list(sentence.clauses())
    excepted = next((position for position, word in enumerate(sentence.words) if word.has("except")), None)
    spares = (
        []
        if excepted is None
        else [w.text for w in sentence.words[excepted:] if w.has("path") or (w.text.isalnum() and not w.tags)]
    )
    for index, clause in enumerate(clauses):
        yield from _only(clauses, index)
        for finder in (_negated_verbs, _banned_things, _kept_for_the_user, _ruled_out_as_a_noun, _in_other_languages):
            for verb, words in finder(clauses, index):
                refers_back = any(w.text in ("them", "one", "those") for w in words) and all(
                    w.has("plain", "inside") for w in words
                )
                for act in _acts(verb, topic if refers_back and topic else words, clause):
                    if sentence.is_heading and not (act.names or act.scope) and act.verb in ("edit", "delete"):
                        continue  # its list says what
                    yield act._replace(lasts=_lasts(sentence, act), spares=tuple(spares[:12]))


def rules_out_checks(sentence: Sentence) -> bool:
    """ "Do not run the tests", but not "do not run the slow tests"."""
    clauses = list(sentence.clauses())
    return any(
        verb.has("run") and words and all(word.has("plain", "tests", "checks", "joins") for word in words)
        for index in range(len(clauses))
        for verb, words in _negated_verbs(clauses, index)
    )
