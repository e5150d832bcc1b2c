"""Splitting text into clauses, and telling the writer's own words from those that they quote."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ._vocabulary import Speaker, Word, tagged

_LONGEST_SENTENCE = 1000
_MOST_NAMES = 30
_PASTED = re.compile(
    r"""
    ^[ \t]*(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)
  | <(?P<tag>[A-Za-z][\w-]{2,40})(?:[ ][^<>\n]{0,200})?>.*?</(?P=tag)>
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_QUOTED_LINE = re.compile(r"\s*[>$]|(?: {4}|\t)\s*(?![-*•]|\d+[.)])\S")
_QUOTATION = re.compile(r"""["“«„「]([^"“”«»「」\n]{1,600})["”»“」]|(?<![\w`])['‘]([^'‘’\n]{1,600})['’](?!\w)""")
_ITEM = re.compile(r"\s*(?:[-*•+]|\d{1,3}[.)]|[A-Ea-e]\))\s+")
_TABLE_RULE = re.compile(r"[\s|:]*-{3}[\s|:-]*")
_SENTENCE_END = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][*`)])|(?<=[.!?]\*\*))(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_PAUSES = frozenset(",;—–-()，；、→")
_ENDINGS = frozenset(".!?。！？¿¡…|")
_BEGINS_A_CLAUSE = ("negation", "me", "you", "do", "base", "past", "lead", "avoid", "keep", "count", "consult")


def _any_has(words: Sequence[Word], tags: tuple[str, ...]) -> bool:
    """Most of reading is this question, and a generator would take twice as long."""
    for word in words:  # noqa: SIM110
        if not word.tags.isdisjoint(tags):
            return True
    return False


class Clause(NamedTuple):
    words: Sequence[Word]
    sentence: "Sentence"
    opener: str  # the comma or conjunction before it

    def has(self, *tags: str) -> bool:
        return _any_has(self.words, tags)


class Sentence(NamedTuple):
    text: str
    words: Sequence[Word]
    heading: Sequence[Word]  # of the list that it is in
    quoted: bool  # or pasted
    listed: bool  # an item of a list, or a row of a table
    is_heading: bool

    def has(self, *tags: str) -> bool:
        return _any_has(self.words, tags)

    @property
    def asks(self) -> bool:
        return self.text.rstrip(" *_)").endswith(("?", "？"))

    def clauses(self) -> Iterator[Clause]:
        words: list[Word] = []
        opener = ""
        for word, following in zip(self.words, [*self.words[1:], Word("")], strict=False):
            joins_clauses = word.text == "and" and following.has(*_BEGINS_A_CLAUSE)
            if word.text in _PAUSES or word.has("splits") or joins_clauses:
                if words:
                    yield Clause(words, self, opener)
                words, opener = [], word.text
            elif word.text not in _ENDINGS:
                words.append(word)
        if words:
            yield Clause(words, self, opener)


def names_in(text: Sequence[Sentence]) -> tuple[str, ...]:
    """The words that may name a record or a person. Those with a digit come first, since only so many are kept."""
    words = (word for sentence in text for word in sentence.words if not word.tags or word.has("count", "path"))
    names = dict.fromkeys(word.text.lower() for word in words if word.text[-1:].isalnum() and len(word.text) <= 80)
    return tuple(sorted(names, key=str.isalpha)[:_MOST_NAMES])


def quotations(text: str) -> list[str]:
    """What stands between quotation marks, outside code."""
    return [double for double, _ in _QUOTATION.findall(re.sub(r"`[^`\n]*`", "", _PASTED.sub("", text))) if double]


def _without_quotation(found: re.Match[str]) -> str:
    """A quoted name stays. Quoted words are someone else's, and leave a word that means nothing."""
    inner = found[1] or found[2]
    return "quotation" if " " in inner.strip() else inner


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is quoted."""
    position = 0
    for block in (*_PASTED.finditer(text), None):
        lines = text[position : block.start() if block else None].splitlines()
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            if "|" not in following or not _TABLE_RULE.fullmatch(following):  # a table's header says nothing
                yield line, _QUOTED_LINE.match(line) is not None
        if block:
            yield from ((line, True) for line in block[0].splitlines())
            position = block.end()


def sentences(text: str, speaker: Speaker) -> Iterator[Sentence]:
    heading: Sequence[Word] = ()
    for line, quoted in _lines(text):
        if not line.strip():
            continue
        item = _ITEM.match(line)
        listed = item is not None or line.lstrip().startswith("|")
        if not (listed or quoted or line[0].isspace()):
            heading = ()
        body = _QUOTATION.sub(_without_quotation, line[item.end() if item else 0 :])
        is_heading = not (listed or quoted) and (line.startswith("#") or line.rstrip(" *").endswith(":"))
        words: Sequence[Word] = ()
        for part in _SENTENCE_END.split(body):
            if words := tagged(part[:_LONGEST_SENTENCE], speaker):
                yield Sentence(part.strip(), words, heading, quoted, listed, is_heading)
        if is_heading or (line.startswith("**") and not (listed or quoted)):
            heading = words
