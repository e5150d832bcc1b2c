"""Secrets that are known by where they stand: in a URL, a header, a statement or a well-known format."""

from collections.abc import Iterator

from ._names import Sensitivity, is_secret_literal
from ._spans import Span, compiled

_ARGUMENT = r"""["']?((?<=")[^"\n]++|(?<=')[^'\n]++|[^\s"'\\-][^\s"'\\]*+)"""
_OPTIONS = r"(?:[^\n|;&]{0,200}? )?"
_SCHEME = r"(?:bearer|basic|token|bot|apikey)"
# A password that nobody escaped. After a colon there may also be a port and a path, with an @ further on.
_ODD_URL_PASSWORD = r"""(?x)
    :// (?<!file://) (?!git@) [^\s/:"'<>\[?\#]{0,80}+ :
    (?! \d{2,5}+ (?![\w!%*+^~]) | [$%{<:] )
    ( (?: (?!://|'[,;)\]]) [^\s"\\] ){1,256} ) @ (?!sha256:) (?=[\w\[$\{])
"""
# A cue, and patterns for the text in lower case whose first group is the secret.
_PLACES: dict[str, list[tuple[Sensitivity, str]]] = {
    "://": [
        ("sure", r"""://[^\s/:"'<>]{0,256}+:([^\s/"'<>]+)@(?!sha256:)"""),
        ("sure", _ODD_URL_PASSWORD),
        ("sure", r"://(?<!http://)(?<!https://)(?<!ws://)(?<!wss://)\w{0,80}+:(\d++/[\w+/]{4,256}+)@"),  # not a port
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
    "mariadb": [("sure", rf"mariadb[\w-]{{0,8}} {_OPTIONS}-p(?!\d{{4,5}}\b){_ARGUMENT}")],
    "mysqladmin ": [("sure", rf"mysqladmin {_OPTIONS}password {_ARGUMENT}")],
    "smbclient ": [("sure", rf"smbclient {_OPTIONS}-u ?[\w./\\-]{{1,80}}+%{_ARGUMENT}")],
    "login ": [("sure", r"machine \S{1,200}+\s++login \S{1,200}+\s++password (\S++)")],
    " pass:": [("sure", r"""-pass\w{0,4} pass:([^\s"';&|]++)""")],  # OpenSSL
    "@tcp(": [("sure", r"""(?<![\w.-])[\w.-]{1,64}+:([^\s"']{1,128})@tcp\(""")],  # Go's MySQL driver
    "sqlplus ": [("sure", r"""sqlplus (?:-\w+ ){0,3}\w{1,64}+/([^\s"'@]++)""")],
    ":thin:": [("sure", r""":thin:\w{1,64}+/([^\s"'@]++)@""")],
    "dockerconfigjson": [("material", r"""dockerconfigjsonQUOTE?: QUOTE?([\w+/=]++)""")],
    "kty": [
        ("material", r"""QUOTE(?:d|p|q|dp|dq|qi|k)QUOTE: ?QUOTE([\w-]++)""")
    ],  # the private parts of a JSON Web Key
    "identified by '": [("sure", r"identified by '([^'\n]++)")],
    " password '": [("sure", r"(?:with|encrypted|login|(?:user|role) \S{1,64}+) password '([^'\n]++)")],
}


def placed(text: str, lower: str) -> Iterator[Span]:
    for cue in filter(lower.__contains__, _PLACES):
        for level, pattern in _PLACES[cue]:
            for match in compiled(pattern).finditer(lower):
                start, end = match.span(1)
                if is_secret_literal(level, "", text[start:end]):
                    yield start, end, "secret"


def in_secret_manifests(text: str) -> Iterator[Span]:
    """All the data of a Kubernetes Secret, whatever the names."""
    start = 0
    for document in text.split("\n---") if "kind: Secret" in text else ():
        if compiled(r"kind: Secret\b").search(document):
            for block in compiled(r"\n( {0,8})(?:data|stringData):((?:\r?\n\1 ++[^\n]*+)++)").finditer(document):
                for value in compiled(r"""\n +[\w.-]++: ["']?([^\s"'|>][^\r\n"']*+)""").finditer(block[2]):
                    if is_secret_literal("sure", "", value[1]):
                        offset = start + block.start(2)
                        yield offset + value.start(1), offset + value.end(1), "secret"
        start += len(document) + len("\n---")
