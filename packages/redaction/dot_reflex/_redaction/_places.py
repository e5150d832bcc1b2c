"""Secrets that are known by where they stand: in a URL, a header or a well-known command."""

from collections.abc import Iterator

from ._names import Sensitivity, is_secret_literal
from ._spans import Span, compiled

_ARGUMENT = r"""["']?((?<=")[^"\n]++|(?<=')[^'\n]++|[^\s"'\\-][^\s"'\\]*+)"""
_OPTIONS = r"(?:[^\n|;&]{0,200}? )?"
_SCHEME = r"(?:bearer|basic|token|bot|apikey)"
# A cue, and patterns for the text in lower case whose first group is the secret.
_PLACES: dict[str, list[tuple[Sensitivity, str]]] = {
    "://": [
        ("sure", r"""://[^\s/:"'<>]{0,256}+:([^\s/"'<>]+)@"""),
        ("likely", r"://([a-z0-9_-]{24,}+)@"),
        ("likely", r"(?:key(?<=[?&]key)|sig(?<=[?&]sig)|signature(?<=[?&-]signature))=([\w%+/=.-]{12,}+)"),
    ],
    "authorization": [
        ("sure", rf"""authorization["'\\\]]{{0,3}} ?[:=,] ?["'\\]{{0,2}}{_SCHEME} ([\w.~+/=:-]{{4,}}+)""")
    ],
    "bearer ": [("likely", r"bearer ([\w.~+/=-]{12,}+)")],
    "cookie: ": [("sure", r"""cookie: ([\w.-]{1,80}+=[^\n"'\\]++)""")],
    "curl ": [("sure", r"""curl [^\n|;]{0,300}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{0,80}+:([^\s"']++)""")],
    "mysql": [("sure", rf"mysql\w{{0,8}} {_OPTIONS}-p(?!\d{{4,5}}\b){_ARGUMENT}")],  # -P3306 is the port
    "sshpass ": [("sure", rf"sshpass -p ?{_ARGUMENT}")],
    "redis-cli ": [("sure", rf"redis-cli {_OPTIONS}-a {_ARGUMENT}")],
    "login ": [
        ("sure", rf"docker login {_OPTIONS}-p {_ARGUMENT}"),
        ("sure", r"machine \S{1,200}+\s++login \S{1,200}+\s++password (\S++)"),
    ],
    "identified by '": [("sure", r"identified by '([^'\n]++)")],
    " password '": [("sure", r"(?:with|encrypted|login) password '([^'\n]++)")],
}


def placed(text: str, lower: str) -> Iterator[Span]:
    for cue in _PLACES:
        if cue in lower:
            for level, pattern in _PLACES[cue]:
                for match in compiled(pattern).finditer(lower):
                    start, end = match.span(1)
                    if is_secret_literal(level, "", text[start:end]):
                        yield start, end, "secret"
