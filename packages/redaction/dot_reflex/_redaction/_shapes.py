"""Secrets that are known by their shape."""

from binascii import a2b_base64
from collections.abc import Iterator

from ._spans import Span, compiled, looks_random

_WORD = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
_DOTTED = rf"{_WORD}++(?:\.{_WORD}++)*+"
BASE64_PREFIXES = ("whsec_", "sntrys_", "sntryu_", "glc_", "ops_ey")

# Vendors' prefixes, and what follows them. Each tail takes its whole run, so that no part of a token is left.
_PREFIXES = {
    rf"{_WORD}{{16,}}+": "sk- sk_live_ sk_test_ rk_live_ rk_test_ xapp- github_pat_ glrt- gldt- glptt- pypi-Ag "
    "GOCSPX- dckr_pat_ lsv2_ pcsk_ tvly- nvapi- sb_secret_ tskey- figd_ glsa_ xkeysib- ATATT sq0atp- sq0csp-",
    rf"{_ALNUM}{{20,}}+": "ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ gsk_ xai- pplx- r8_ sk_ sbp_ shpat_ shpss_ shpca_ dop_v1_ "
    "doo_v1_ lin_api_ ntn_ rubygems_ e2b_ NRAK- AGE-SECRET-KEY-",
    rf"{_WORD}{{10,}}+": "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc-",
    r"[A-Za-z0-9+/_=-]{20,}+": " ".join(BASE64_PREFIXES),
    rf"(?={_WORD}{{16}}){_DOTTED}": "glpat- hvs. hvb. dp.pt. SG. PMAK-",
    _DOTTED: "ya29.",
    rf"{_WORD}{{30,}}+": "AIza 1//0",
    r"[A-Z0-9]{16,}+": "AKIA ASIA",
    r"[0-9a-f]{32,}+": "dapi",
    r"[A-Za-z0-9/_-]{20,}+": "hooks.slack.com/services/ discord.com/api/webhooks/ discordapp.com/api/webhooks/",
}
_TAILS = {prefix: tail for tail, prefixes in _PREFIXES.items() for prefix in prefixes.split()}
SHORTEST_RUN = 14  # every token but a base64 one has this many letters, digits, dashes and underscores in a row

_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}+"

# How a private key starts when it is given without its PEM lines, or with them and encoded once more.
_ENCODED_KEY = r"""(?x)
    (?: MII[A-Za-z0-9+/]{3}IBA(?:DAN|AK) | MHcCAQEE | MIGHAgEAMBMG | MC4CAQAwBQYDK2V  # PKCS 8 and 1, EC, Ed25519
      | b3BlbnNzaC1rZXktdjE | LS0tLS1CRUdJTi )                                      # OpenSSH, PEM
    [A-Za-z0-9+/]{24,}+ (?: \r?\n [ ]{0,40} [A-Za-z0-9+/]{40,}+ )*+ (?: \r?\n [ ]{0,40} [A-Za-z0-9+/]++ (?==) )? =*
"""


def encoded_keys(text: str) -> Iterator[Span]:
    if any(map(text.__contains__, ("MII", "MHcC", "MIGH", "MC4C", "b3Bl", "LS0t"))):
        for match in compiled(_ENCODED_KEY).finditer(text):
            if not match[0].startswith("LS0t") or b"PRIVATE" in a2b_base64(match[0][:36]):
                yield *match.span(), "secret"


def tokens(text: str) -> Iterator[Span]:
    for prefix in filter(text.__contains__, _TAILS):
        literal, tail = prefix.replace(".", r"\."), _TAILS[prefix]
        # A short prefix also ends ordinary words ("task-"), so it has to start one, or follow an escape.
        starts = rf"(?<![A-Za-z]{literal})|(?<=\\[nrt]{literal})|(?<=%..{literal})|(?<=[\[\d]m{literal})"
        pattern = rf"{literal}(?:{starts})({tail})" if len(prefix) < 5 else f"{literal}({tail})"
        for match in compiled(pattern).finditer(text):
            if len(prefix) > 4 or prefix.startswith(("gh", "A")) or _is_token(match[1][:200]):
                yield *match.span(), "secret"
    if "eyJ" in text:
        for match in compiled(rf"eyJ{_WORD}*+((?:\.{_WORD}++|\.(?=\.{_WORD})){{0,4}}+)").finditer(text):
            if len(match[1]) >= 8 and len(match[0]) >= 30:
                yield *match.span(), "secret"
    if ":AA" in text:  # a Telegram bot
        yield from (
            (*match.span(), "secret") for match in compiled(rf":AA(?<=\d{{6}}:AA){_WORD}{{30,}}+").finditer(text)
        )


def _is_token(tail: str) -> bool:
    """Not a run of short words, as in the class name `sk-toggleable-label-2`."""
    return looks_random(tail) and not compiled(
        r"(?:[a-z]{1,14}+|\d{1,3}+)(?:[-_](?:[a-z]{1,14}+|\d{1,3}+))++"
    ).fullmatch(tail)


def private_keys(text: str) -> Iterator[Span]:
    """Whole PEM blocks, and the part that shows when output was cut at either end."""
    begin: tuple[int, int] | None = None
    floor = 0
    for marker in compiled(rf"-----(BEGIN|END){_KEY_LABEL}").finditer(text):
        if marker[1] == "BEGIN":
            yield from _cut_off_key(text, begin)
            begin = marker.span()
            continue
        if begin and compiled(r"[A-Za-z0-9]").search(text, begin[1], marker.start()) and _is_key(text, begin[1]):
            yield begin[0], marker.end(), "secret"
        else:
            backwards = text[max(floor, marker.start() - 16384) : marker.start()][::-1]
            gap = r"(?:\s|[nr]\\++)"
            line = r"(?:(?![nr]\\)[A-Za-z0-9+/=])"
            if lines := compiled(rf"{gap}*+{line}*+(?:{gap}++{line}{{40,}}+)++|{gap}++{line}{{16,}}+").match(backwards):
                yield marker.start() - lines.end(), marker.end(), "secret"
        begin, floor = None, marker.end()
    yield from _cut_off_key(text, begin)


def _is_key(text: str, start: int) -> bool:
    """Whether key material follows a header, rather than the rest of some code that mentions it."""
    after = text[start : start + 300]
    first_line = r"(?:\s|\\+[nr])++[A-Za-z0-9+/=.]++(?:\s|\\+[nr])*+-----END"
    return bool(compiled(first_line).match(after)) or any(map(looks_random, compiled(_KEY_LINE).findall(after)))


def _cut_off_key(text: str, begin: tuple[int, int] | None) -> Iterator[Span]:
    # Between lines there may be escapes, quotes, line numbers, the marks of a diff, or the headers of encryption.
    gap = r"""(?:\\++[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+|[\s"',>|#-]|\d{1,6}+(?=\s)){0,60}+"""
    last = r"(?:(?:\r?\n|\\+n)[A-Za-z0-9+/=]++(?![^\n\\\"']))?"
    if begin and (body := compiled(rf"(?:{gap}{_KEY_LINE})++{last}").match(text, begin[1])):
        yield begin[0], body.end(), "secret"
