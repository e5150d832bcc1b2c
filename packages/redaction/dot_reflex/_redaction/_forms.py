"""What a browser or desktop tool types into a password field, and its echo."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ._names import is_secret_literal
from ._spans import Span, compiled

TYPED_KEYS = frozenset({"text", "value", "keys", "input", "input_text", "inputText", "textToType"})
_TARGET_KEY = (
    r"(?i)element|selector|locator|xpath|css|label|field|target|placeholder|^(?:name|id|ref|(?:input_?)?type)$"
)
_HANDLE_KEYS = ("ref", "uid", "index", "element_id", "bid", "target")
_PASSWORD = r"""(?x: pass(?:word|wd|wort|code|phrase) | (?<![a-z])(?:pass|pwd|pin|otp|cvv|cvc|secret)(?![a-z])
    | (?:api|secret|access)[\ _-]?(?:key|token) | security[\ _-]?code
    | mot\ de\ passe | contraseña | senha | wachtwoord | пароль | 密码 | パスワード | 비밀번호 )"""
_NOT_THE_FIELD = r"(?i)forgot|hint|search|\blink\b|button|checkbox|error|message"
_STRING = r"""(?P<quote>QUOTE|`)(?P<typed>(?:(?!(?P=quote))[^\n\\]|\\[^"\n]){1,256}+)(?P=quote)"""
_WORD = r"""QUOTE?(?P<typed>[^\s"'\\]{1,256}+)QUOTE?"""
_LINE = r"""QUOTE?(?P<typed>[^\n"\\]{1,256}+)"""
# Each starts at the word "password".
_AFTER_THE_FIELD = (
    rf"[^\n;.]{{0,80}}?[)\]]\s{{0,40}}\.(?:fill|type|press_?sequentially|send_?keys|set_?value|type_?text)\(\s?{_STRING}",
    rf"(?:QUOTE?\]|[\w-]{{0,20}})QUOTE,\s?(?:QUOTE(?:text|value)QUOTE:\s?|with:\s){_STRING}",
    rf"(?:QUOTE?\]|[\w-]{{0,20}}|QUOTE?\s(?:field|box|input))QUOTE?\swith(?::\s{_LINE})",
    rf"QUOTE?\s(?:field|box|input)\swith\s{_STRING}",
    rf"[\w *:]{{0,20}}QUOTE(?:\s\[[\w=]{{1,20}}\]){{1,4}}:\s{_LINE}",  # in an accessibility snapshot
)
_BEFORE_THE_FIELD = (
    rf"(?:fill|type)\sQUOTE[^\n\"]{{0,80}}?{_PASSWORD}[^\n\"]{{0,40}}QUOTE\s{_STRING}",
    rf"(?:fill|type|set_?value|type_?text|fill_?field)\(\s?QUOTE[^\n,]{{0,80}}?{_PASSWORD}[^\n,]{{0,40}},\s?{_STRING}",
    rf"(?:typed?|enter(?:ed)?|input)\s{_WORD}\sin(?:to)?\s(?:the\s)?[\w\"'#]{{0,12}}\s?{_PASSWORD}QUOTE?\s?(?:field|box|input)",
)
# How the tools list a page's elements: Playwright, Chrome's DevTools, and browser-use.
_ELEMENT = (
    r"""(?x) \[ref=(?P<ref>\w{1,12})\] | uid=(?P<uid>\w{1,12})\ (?=\w) | \[(?P<index>\d{1,6})\]\*?\ ?(?=<|textbox)"""
)
_SHORTEST_ECHO = 4
_MOST_ECHOES = 16
_EVERYDAY = ("password", "admin", "test", "user", "root", "guest", "demo", "secret", "pass", "postgres", "changeme")


def _typed(text: str, lower: str) -> Iterator[Span]:
    if "passw" not in lower and "pwd" not in lower:
        return
    for word in compiled("passw(?:or)?d|pwd").finditer(lower):
        for pattern in _AFTER_THE_FIELD:
            if found := compiled(f"(?i){pattern}").match(text, word.end(), word.end() + 400):
                yield *found.span("typed"), "secret"
                break
    for pattern in _BEFORE_THE_FIELD:
        for found in compiled(f"(?i){pattern}").finditer(text):
            yield *found.span("typed"), "secret"


def entered(text: str, lower: str) -> Iterator[Span]:
    """In a script, or in a tool's report of what it did."""
    for start, end, kind in _typed(text, lower):
        value = text[start:end]
        if is_secret_literal("sure", "password", value) and value not in ("it", "this", "text", "something", "them"):
            yield start, end, kind


class Forms:
    """Remembers, in this process only, the last page's password fields and what was typed into them."""

    def __init__(self) -> None:
        self._handles: Collection[str] = ()
        self._echoes: list[str] = []

    def read_page(self, text: str) -> None:
        if "[ref=" not in text and "uid=" not in text and "]<" not in text and "] textbox" not in text:
            return
        handles = set()
        for line in text.replace("\\n", "\n").splitlines():
            element = compiled(_ELEMENT).search(line[:500])
            if element and ("textbox" in line or "<input" in line) and _is_password_field(line[:500]):
                handles.add(element[element.lastindex or 0])
        self._handles = handles

    def typed_into_a_password_field(self, arguments: Mapping[str, Any]) -> list[str]:
        """The keys of `arguments` that hold such text."""
        if not self._aims_at_a_password(arguments):
            return []
        keys = [key for key in TYPED_KEYS.intersection(arguments) if _could_be_typed(arguments[key])]
        for key in keys:
            self._remember(str(arguments[key]).strip())
        return keys

    def _aims_at_a_password(self, arguments: Mapping[str, Any]) -> bool:
        if any(str(arguments.get(key)) in self._handles for key in _HANDLE_KEYS if self._handles):
            return True
        targets = (value for key, value in arguments.items() if key not in TYPED_KEYS and _is_target(key))
        return any(isinstance(value, str | dict) and _is_password_field(str(value)[:500]) for value in targets)

    def _remember(self, value: str) -> None:
        if len(value) >= _SHORTEST_ECHO and value.lower() not in _EVERYDAY and value not in self._echoes:
            self._echoes = [*self._echoes, value][-_MOST_ECHOES:]

    def echoes(self, text: str) -> Iterator[Span]:
        for value in self._echoes:
            start = text.find(value)
            while start >= 0:
                end = start + len(value)
                is_whole = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
                if is_whole or len(value) >= 8:
                    yield start, end, "secret"
                start = text.find(value, end)


def _is_target(key: str) -> bool:
    return bool(compiled(_TARGET_KEY).search(key[:60]))


def _is_password_field(description: str) -> bool:
    lower = compiled("(?<=[a-z])(?=[A-Z])").sub("-", description).lower()
    return bool(compiled(_PASSWORD).search(lower)) and not compiled(_NOT_THE_FIELD).search(lower)


def _could_be_typed(value: object) -> bool:
    if type(value) is int:
        return True
    return isinstance(value, str) and len(value) <= 256 and "\n" not in value.strip()
