"""Values that are given to a sensitive name: in JSON, YAML, XML, code, a variable, a flag or a query."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ._names import NAME_ENDING, Sensitivity, is_secret_literal, name_ending_at, sensitivity
from ._spans import Span, compiled, looks_random

_LOOK = 200  # judging a bounded look first keeps a long line of rejected values linear
_SEPARATOR = r"""(?x:
    QUOTE? (?:,|\n|\\n) \s{0,40}+ QUOTE? value QUOTE? :[ ]?  # name: X, value: Y
  | QUOTE? \]? [ \t]{0,40}+ (?: :[ ]?str[ ]?= | := | => | \?= | =(?![=~]) | :(?!:) ) [ \t]{0,40}+
  | > | [ ]is:?[ ] | [ ] )"""
_QUOTED = {
    '"': r'(?:[^"\\\n]|\\.)*+',
    "'": r"(?:[^'\\\n]|\\.)*+",
    '\\"': r'(?:[^"\\\n]|\\\\\\"|\\(?!"))*+',
}
# It ends where the next shell command starts, so that a person who approves the line still sees that command.
_BARE = r"""(?!&&|\|\||[;|&][a-z]+ )(?:[^\s"'`\\]|\\(?![nrt"']))"""
_CLOSERS = ",;)}].:"
_EXPRESSION = r"""(?x)
    [A-Za-z_][\w.]*+ (?: [(\[] | :: | -> | \?\. | <[A-Z] )  # a call, an index or a path
  | [A-Za-z_]{1,20}\d? (?: \.[A-Za-z_]\w{0,30} )++ !?$     # an attribute
  | [(\[{<|&*-]
"""


class _Name(NamedTuple):
    text: str
    level: Sensitivity
    lead: str  # the character before it
    separator: str


def assigned(text: str, lower: str, cues: Iterable[str]) -> Iterator[Span]:
    for cue in cues:
        done = 0
        for match in compiled(rf"{cue}{NAME_ENDING}({_SEPARATOR})").finditer(lower):
            name = _name_before(text, match) if match.start() >= done else None
            if name and (span := _value(text, match.end(), name)):
                done = span[1]
                yield *span, "secret"


def _name_before(text: str, match: re.Match[str]) -> _Name | None:
    separator = match[1]
    name = name_ending_at(text, match.start(1))
    start = match.start(1) - len(name)
    lead = text[start - 1 : start]
    if lead == "{" and text.endswith("${", 0, start) and separator.startswith(":"):  # a default, not an assignment
        return None
    if separator == " " and (not name.startswith("--") or name.startswith("--no-")):
        return None
    if "=" not in separator and (lead == "/" or name in ("PASS", "Pass")):  # a file in a message, or a test's result
        return None
    level = sensitivity(name)
    return _Name(name, level, lead, separator) if level else None


def _value(text: str, start: int, name: _Name) -> tuple[int, int] | None:
    if name.separator == ">":
        element = compiled(r"[^<\n]*+(?=</)").match(text, start) if name.lead == "<" else None
        return element.span() if element and is_secret_literal(name.level, name.text, element[0]) else None
    if opening := compiled(r"""[bruLN@]?(\\"|"|')""").match(text, start):
        start, pattern = opening.end(), _QUOTED[opening[1]]
        # In `input("Password: ")` the quote closes a string.
        closes = opening[1] not in name.separator and not text[start : start + 1].strip(" \r\n,;)]}")
        if closes or not is_secret_literal(name.level, name.text, _run(pattern, text, start, _LOOK)):
            return None
        return start, start + len(_run(pattern, text, start, len(text)))
    # In a query, a connection string or a list, what stands before the name also ends the value.
    stop = {"?": "(?![&#])", "&": "(?![&#])", ";": "(?!;)", ",": "(?!,)"}.get(name.lead, "")
    pattern = f"(?:{stop}{_BARE})*+"
    value = _run(pattern, text, start, _LOOK).rstrip(_CLOSERS)
    after = text[start + len(value) : start + len(value) + 40]
    if is_secret_literal(name.level, name.text, value) and _is_literal(name, value, after):
        return start, start + len(_run(pattern, text, start, len(text)).rstrip(_CLOSERS))
    return None


def _run(pattern: str, text: str, start: int, limit: int) -> str:
    match = compiled(pattern).match(text, start, start + limit)
    return match[0] if match else ""


def _is_literal(name: _Name, value: str, after: str) -> bool:
    """Without quotes, a value may as well be code, a path or prose."""
    if len(value) < 3 or compiled(r"[~.]?/[a-z.]+(?:/|$)").match(value):
        return False
    in_code = after.startswith((",", ")", "]", ":"))
    is_variable = name.text.isupper() and name.separator == "="
    if compiled(_EXPRESSION).match(value):
        is_open = in_code or value.endswith(("(", "[")) or compiled(r"[<{]|(?:os|self|process|settings)\.").match(value)
        return is_variable and not is_open
    if not compiled(r"[A-Za-z_-]+\d?\??").fullmatch(value) or looks_random(value):
        return is_variable or not (value.isidentifier() and "_" in value and sensitivity(value[:64]))
    if name.text.startswith("--"):  # but not `--password PASSWORD` or `--password to log in` in a help text
        return name.separator == "=" or not (value.isupper() or compiled(r" [a-z]+ [a-z]+\b").match(after))
    if name.separator == "=":
        return not in_code and (is_variable or not sensitivity(value[:64]))
    ends_line = not after.strip() or after.startswith(("\n", "\r", "\\n"))
    return ends_line and " is" not in name.separator and len(value) >= 6 and value.islower() and "_" not in value
