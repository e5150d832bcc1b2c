"""E-mail addresses and card numbers."""

import re
from collections.abc import Iterator

from ._spans import Span, compiled

_FILE_ENDINGS = "png jpg jpeg gif svg webp js mjs ts css json yaml yml txt html service socket timer patch tgz gz lock"
_NOT_DOMAINS = frozenset(_FILE_ENDINGS.split())
_DOMAIN = r"(?:[^\W_][\w-]{0,62}+\.(?=[^\W_])){1,8}+(?:[A-Za-z]{2,24}+|[^\W\d_]{2,24}+)"
# Written as one run, or in the groups that are printed on cards.
_CARD = (
    r"(?<![0-9A-Za-z])(?<!\d[.-])(?:[2-6]\d{12,18}|[2-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))"
    r"(?![0-9A-Za-z]|\.\d|-\d{5})"
)
_ISSUERS = (
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Mir
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}"  # American Express, Diners Club
    r"|(?:6011|64[4-9]\d|6[25]\d\d|35[2-8]\d)\d{12}(?:\d{3})?"  # Discover, UnionPay, JCB
)
CARD_OUTLINES = (b"0" * 13, b"0000-0000-0000-0000", b"0000-000000-0000")


def emails(text: str) -> Iterator[Span]:
    for sign in ("@", "%40"):
        if sign in text:
            for match in compiled(rf"{sign}(?<=[\w+-]{sign})({_DOMAIN})").finditer(text):
                at, end = match.span()
                before = text[max(at - 80, 0) : at]
                name = _local_part(before)
                if name and not _is_something_else(before[: -len(name)], name, match[1], text[end : end + 80]):
                    yield at - len(name), end, "email"


def _local_part(before: str) -> str:
    # Scripts that use no spaces run straight into an address, so it reaches back over one kind of script only.
    backwards = compiled(r"[A-Za-z0-9_\u00c0-\u052f.%+'-]+|\w+").match(before[::-1])
    name = backwards[0][::-1] if backwards else ""
    lead = before[: len(before) - len(name)]
    if lead.endswith("\\") and name.startswith(("n", "r", "t")):
        name = name[1:]
    return compiled(r"^(?:[bfru]?'|[.%+-])+").sub("", name)


def _is_something_else(lead: str, name: str, domain: str, after: str) -> bool:
    return bool(
        name == "git"
        or compiled(r"""://(?:[^\s/?"']*|[^\s/:]*:(?!\d+/)[^\s"]*)$""").search(
            lead
        )  # the user or the password of a URL
        or domain.rpartition(".")[2] in _NOT_DOMAINS
        or compiled(r"v?\d+\.\d|(?:self|np|torch)\.").match(domain)  # a version, or a product of matrices
        or compiled(r"\(|_|:(?:[/~]|[\w.-]+(?:/|\.git))").match(after)  # a call, or a remote path
    )


def cards(text: str, outline: bytes) -> Iterator[Span]:
    """`outline` is the text with each digit as 0 and each space or dash as -, where searching is far quicker."""
    for shape in CARD_OUTLINES:
        start = outline.find(shape)
        while start >= 0:
            match = compiled(_CARD).match(text, start) or _after_escape(text, start)
            if match and is_card(match[0].replace(" ", "").replace("-", "")):
                yield start, start + len(match[0]), "card"
            start = outline.find(shape, start + (len(shape) if shape.isdigit() else 5))


def _after_escape(text: str, start: int) -> re.Match[str] | None:
    return compiled(_CARD).match(text[start : start + 30]) if text[start - 2 : start] in ("\\n", "\\t") else None


def is_card(digits: str) -> bool:
    if not compiled(_ISSUERS).fullmatch(digits):
        return False
    doubled = sum(sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0
