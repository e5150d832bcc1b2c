"""Finding what must not be stored or sent. Each finder gives spans of the text, in time linear in its length."""

import re
from functools import cache
from itertools import pairwise

Span = tuple[int, int, str]  # start, end, and the kind that its placeholder shows

MASK = "\0"  # stands in for each character of a placeholder while text is searched


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Patterns are compiled when a cheap cue first calls for them, which most processes never see.

    In a pattern, QUOTE stands for a quotation mark, which may be escaped since the text may be JSON inside JSON.
    """
    return re.compile(pattern.replace("QUOTE", r"""(?:\\{0,3}["'])"""))


def looks_random(value: str) -> bool:
    """More like a generated credential than like a word or an identifier."""
    if not compiled("[A-Za-z]").search(value):
        return value.isdigit()
    if compiled(r"\d").search(value):
        return True
    if value.islower() or value.isupper():
        return len(value) >= 20 and value.isalpha()
    return len(value) >= 6 and sum(map(len, compiled("[A-Z]?[a-z]{3,}").findall(value))) < 0.7 * len(value) - 2


def is_generated(value: str) -> bool:
    """Stricter: it changes between capitals, small letters and digits more often than any name or version does."""
    if not compiled(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=!@#$%^&*-]{10,}").fullmatch(value):
        return False
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    return sum(first != second for first, second in pairwise(kinds)) >= 0.4 * len(value)
