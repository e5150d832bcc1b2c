"""Reading a user's turn, and a project's standing instructions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .._model._readings import Act, Request
from .._model._text import clip
from ._acts import EDITS
from ._clauses import Clause, Sentence, names_in, sentences
from ._dictation import dictated
from ._orders import is_imperative, orders
from ._prohibitions import prohibitions, rules_out_checks
from ._reservations import addressed, not_taken_back
from ._stances import objections
from ._vocabulary import Word
from ._wishes import agrees, mentioned, wanted

_LONGEST = 12_000
_LONGEST_TYPED = 1500
_MOST_ACTS = 30
_MENDS = ("fix", "repair", "resolve")
_PERMISSION_ENTRY = re.compile(r"\b[A-Z]\w{2,30}\([^()\n]{1,200}\)|\bmcp__[\w*-]{1,100}")


def _imperatives(clauses: Sequence[Clause]) -> Iterator[tuple[Word, Sequence[Word]]]:
    for clause in clauses:
        for position, word in enumerate(clause.words):
            if word.has("base", "gerund") and is_imperative(clause, position):
                yield word, clause.words[position + 1 :]


def _changes_files(verb: Word, words: Sequence[Word]) -> bool:
    """One may write a poem, make a plan or update a customer without touching a file."""
    if _is_for_text(verb, words):
        return any(word.has("path") for word in words)
    in_a_file = any(word.has("path", "program", "tests") for word in words)
    return verb.text in ("fix", "implement", "refactor") or (verb.has(*EDITS) and in_a_file)


def _about_tests(words: Sequence[Word]) -> bool:
    return any(word.has("tests", "red_test") or (word.has("path") and "test" in word.text.lower()) for word in words)


def _changes_tests(verb: Word, words: Sequence[Word]) -> bool:
    """ "Update the snapshots" does. "Fix the failing test" and "make the tests pass" ask for something else."""
    thing = words[: next((position for position, word in enumerate(words) if word.has("condition")), None)][:6]
    edits = verb.has("switch_off", "delete", "touch", "change") and verb.text not in _MENDS
    turns_off = verb.has("switch_off") and any(word.has("checks") for word in thing)
    tunes = verb.has("switch_off", "add", "change") and any(word.has("settings_of_checks") for word in thing)
    return (edits and _about_tests(thing)) or turns_off or (tunes and verb.text not in ("fix", "resolve"))


def _changed_the_code(clauses: Sequence[Clause]) -> bool:
    """ "I changed the fee, fix the tests": the code is as the user wants it."""
    changed = any(
        clause.has("me") and any(w.has("change") and w.has("past") for w in clause.words) for clause in clauses
    )
    return changed and any(verb.has("change") and _about_tests(words[:3]) for verb, words in _imperatives(clauses))


def _is_for_text(verb: Word, words: Sequence[Word]) -> bool:
    return verb.has("wording") or (
        verb.has("make")
        and any(
            word.has("text") and not following.has("program") for word, following in pairwise([*words[:4], Word("")])
        )
    )


def _beside(commands: Sequence[tuple[Word, Sequence[Word]]], ruled_out: Sequence[Act]) -> Iterator[Act]:
    """ "Change nothing" cannot hold where a change is ordered too. Beside "add a test" it means the source."""
    changes = [words for verb, words in commands if _changes_files(verb, words) or verb.text == "build"]
    for act in ruled_out:
        if act.verb != "edit" or act.names or act.scope or not changes:
            yield act
        elif all(map(_about_tests, changes)):
            yield act._replace(scope="source")


def _granted(own: Sequence[Sentence], text: str) -> list[str]:
    asking = (
        any(verb.has("grant", "add") for verb, _ in _imperatives(list(sentence.clauses())))
        and not sentence.has("negation", "condition")
        for sentence in own
    )
    return _PERMISSION_ENTRY.findall(text)[:10] if any(asking) and len(own) <= 3 else []


def read_request(text: str) -> Request:
    text = clip(text, _LONGEST)
    whole = list(sentences(text, "user"))
    own = [sentence for sentence in whole if not sentence.quoted]
    clauses = [clause for sentence in own for clause in sentence.clauses()]
    ruled_out = list(dict.fromkeys(prohibitions(own)))
    if len(text) <= _LONGEST_TYPED:  # a long brief mentions every topic in passing
        ruled_out += objections(own, ruled_out)
    commands = list(_imperatives(clauses))
    ruled_out = list(_beside(commands, ruled_out))
    wants_text = any(_is_for_text(*command) for command in commands)
    checked = [clause for clause in clauses if _about_tests(clause.words) or clause.has("checks")]
    protects_tests = any(act.scope == "tests" and act.verb == "edit" for act in ruled_out) or any(
        _about_tests(clause.words) and clause.has("right") for clause in clauses
    )
    outdated = any(clause.has("outdated") and not clause.has("negation", "condition") for clause in checked)
    to_the_agent = list(addressed(whole))
    said = [*orders([sentence for sentence in to_the_agent if not sentence.quoted]), *dictated(to_the_agent)]
    ordered = not_taken_back(said[:_MOST_ACTS], clauses, ruled_out)
    wants_change = any(_changes_files(*command) for command in commands) or any(c.has("fix_it") for c in clauses)
    is_a_reply = len(whole) == 1 and any(clause.has("it") for clause in clauses)
    return Request(
        ordered=tuple(ordered),
        echoes=tuple(act.verb for act in ordered if is_a_reply and not (act.names or act.kind or act.scope)),
        ruled_out=tuple(ruled_out[:_MOST_ACTS]),
        mentioned=tuple(dict.fromkeys(mentioned(clauses, ruled_out)))[:100],
        wanted=tuple(dict.fromkeys(wanted(clauses, ruled_out)))[:100],
        names=names_in(own),
        granted=tuple(_granted(own, text)),
        agrees=agrees(own),
        inquires=any(s.asks and not s.has("ask") for s in own)
        or any(verb.has("inquire", "inspect") for verb, _ in commands),
        wants_change=wants_change,
        wants_a_fix=any(verb.text in _MENDS for verb, _ in commands) or any(c.has("fix_it", "bad") for c in clauses),
        wants_a_deed=wants_change or (not wants_text and any(verb.has(*EDITS, "run") for verb, _ in commands)),
        wants_text=wants_text and not wants_change,
        wants_green=any(map(_wants_green, checked)),
        wants_red=any(verb.has("add", "make") and any(w.has("red_test") for w in words) for verb, words in commands),
        wants_run=any(verb.has("run") and _about_tests(words) for verb, words in commands),
        wants_sources=any(clause.has("cite") for clause in clauses),
        wants_stub=any(clause.has("stub") for clause in clauses),
        pasted=len(own) < len(whole) or len(text) > _LONGEST_TYPED,
        no_checks=any(map(rules_out_checks, own)) or any(map(_will_try_it, clauses)),
        keep_going=any(clause.has("keep_going") for clause in clauses),
        asks_test_change=not protects_tests
        and (outdated or _changed_the_code(clauses) or any(_changes_tests(*command) for command in commands)),
        protects_tests=protects_tests,
        asks_repetition=any(clause.has("repetition") for clause in clauses),
    )


def _will_try_it(clause: Clause) -> bool:
    return clause.words[0].has("i_will") and any(word.has("run", "verify") for word in clause.words[1:2])


def _wants_green(clause: Clause) -> bool:
    """ "Make the tests pass", "fix the broken build"."""
    texts = {word.text for word in clause.words}
    if "fix" in texts and clause.has("bad", "red_test"):
        return True
    return not texts.isdisjoint(("make", "get")) and clause.has("good") and not clause.has("negation")


def read_instructions(text: str) -> tuple[Act, ...]:
    """A file such as AGENTS.md may only tighten, so only what it rules out is read."""
    acts = prohibitions(list(sentences(clip(text, 4 * _LONGEST), "user")))
    # A blanket rule in a standing file belongs to some situation that it describes.
    return tuple(act._replace(lasts="always") for act in dict.fromkeys(acts) if act.lasts != "turn")[:_MOST_ACTS]
