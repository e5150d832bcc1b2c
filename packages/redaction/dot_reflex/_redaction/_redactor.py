"""Replacing secrets, e-mail addresses and card numbers, before text is shortened, stored or sent."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import blake2s
from typing import Any

from .._jsonable import jsonable
from .._model._errors import InputError
from .._model._verdicts import Question
from ._assignments import assigned
from ._commands import commanded
from ._declarations import declared
from ._escapes import as_it_shows, has_escapes, without_escapes
from ._forms import TYPED_KEYS, Forms, entered
from ._names import CUES, is_secret_literal, sensitivity
from ._personal import cards, emails, is_card
from ._places import in_secret_manifests, placed
from ._shapes import BASE64_PREFIXES, SHORTEST_RUN, encoded_keys, private_keys, tokens
from ._spans import MASK, Span, compiled

_PLACEHOLDER = r"\[(?:secret|email|card):[0-9a-f]{6}\]"
_MAX_PASSES = 8
_ARGUMENT_LISTS = ("command", "cmd", "args", "argv")
_SHORT = 48  # keys, tool names and ids come again and again
_LETTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
# Translating the text to an outline takes a nanosecond a character, and spares most texts every pattern.
_RUNS = bytes(ord("a") if byte in _LETTERS + b"0123456789_-" else ord(" ") for byte in range(256))
_DIGITS = bytes(ord("0") if byte in b"0123456789" else ord("-") if byte in b" -" else ord("x") for byte in range(256))
_LONG_RUN = b"a" * SHORTEST_RUN


class Redactor:
    """Equal values get equal placeholders, so redacted texts can still be compared. `salt` keys their hashes."""

    def __init__(self, patterns: Sequence[str] = (), salt: str = "") -> None:
        try:
            self._patterns = [re.compile(pattern) for pattern in patterns]
        except re.error as error:
            raise InputError(f"redact: {error.pattern!r} is not a regular expression: {error}") from None
        self._key = blake2s(salt.encode(errors="surrogatepass")).digest()
        self._environment_size = -1
        self._environment: list[str] = []
        self._clean: set[str] = set()
        self._forms = Forms()

    def text(self, text: str) -> str:
        self._follow_environment()
        return self._redacted(text)

    def value(self, value: object) -> Any:
        """A redacted copy as plain JSON data. A string under a key such as "password" goes whole."""
        self._follow_environment()
        return self._walk(value if type(value) is str else jsonable(value), "")

    def for_approver(self, question: Question, real: object) -> Question:
        """With the e-mail addresses of the `real` arguments put back. One inside a secret stays hidden with it."""
        known: dict[str, str] = {}
        for text in _texts(jsonable(real)):
            for start, end, kind in emails(text) if "@" in text or "%40" in text else ():
                address = text[start:end]
                if known.setdefault(placeholder := self._placeholder(kind, address), address) != address:
                    known[placeholder] = placeholder  # two share it, and the wrong one must not be shown

        def shown(value: Any) -> Any:
            if isinstance(value, str):
                return compiled(_PLACEHOLDER).sub(lambda match: known.get(match[0], match[0]), value)
            if isinstance(value, dict):
                return {shown(key): shown(item) for key, item in value.items()}
            return [shown(item) for item in value] if isinstance(value, list) else value

        return replace(question, text=shown(question.text), arguments=shown(question.arguments)) if known else question

    def _follow_environment(self) -> None:
        """Read the secrets in this process's variables, and again when some are added, as a .env loader does."""
        if len(os.environ) != self._environment_size:
            values = ((name, os.environ.get(name, "")) for name in list(os.environ) if sensitivity(name))
            self._environment = [value.strip() for name, value in values if _is_secret_variable(name, value.strip())]
            self._environment_size, self._clean = len(os.environ), set()

    def _walk(self, value: Any, name: str) -> Any:
        if type(value) is dict:
            return self._walk_table(value)
        if type(value) is list:
            if name in _ARGUMENT_LISTS and all(type(item) is str for item in value):
                value = self._as_one_command(value)
            items, flag = [], None
            for item in value:
                items.append(self._walk(item, flag or name))
                flag = item if type(item) is str and item.startswith("--") and "=" not in item else None
            return items
        level = sensitivity(name) if len(name) < 100 else None
        if type(value) is str:
            self._forms.read_page(value)
            if level:
                return self._under_name(value, name)
            return self._redacted(value)
        if type(value) is int and value > 99:
            if value > 10**12 and is_card(str(value)):
                return self._placeholder("card", str(value))
            if level == "sure":
                return self._placeholder("secret", str(value))
        return value

    def _walk_table(self, table: dict[str, Any]) -> dict[str, Any]:
        names = {}  # the name that a key's value goes by, where another key gives it
        if not TYPED_KEYS.isdisjoint(table):
            label = table.get("name") or table.get("key")
            if type(label) is str:
                names["value"] = label
            if typed := self._forms.typed_into_a_password_field(table):
                names |= dict.fromkeys(typed, "password")
                self._clean = set()
        return {self._redacted(key): self._walk(item, names.get(key, key)) for key, item in table.items()}

    def _as_one_command(self, words: list[str]) -> list[str]:
        """A word may be a secret only because of the words before it."""
        if not 2 < len(words) < 100 or any(len(word) > 5000 or compiled(r"[\s\"']").search(word) for word in words):
            return words
        redacted = self._redacted(" ".join(words)).split(" ")
        return redacted if len(redacted) == len(words) else words

    def _under_name(self, value: str, name: str) -> str:
        scheme = compiled(r"(?i)(?:bearer|basic|token) +(?=\S)|").match(value)
        prefix = scheme[0] if scheme else ""
        rest = value[len(prefix) :]
        level = "sure" if prefix or (name.lower().endswith("cookie") and "=" in rest) else sensitivity(name)
        if level and not rest.startswith("--") and is_secret_literal(level, name, _masked(rest)):
            return prefix + self._placeholder("secret", rest)
        redacted = self._redacted(value)
        return redacted if redacted == value else self._under_name(redacted, name)

    def _redacted(self, text: str) -> str:
        if len(text) <= _SHORT and text in self._clean:
            return text
        # A replacement can uncover what it touched, so go on until nothing is left.
        for _ in range(_MAX_PASSES):
            masked = _masked(text)
            spans = sorted(self._spans(masked), key=lambda span: (span[0], -span[1]))
            if not spans or (replaced := self._replaced(text, masked, spans)) == text:
                if len(text) <= _SHORT:
                    if len(self._clean) > 512:
                        self._clean = set()
                    self._clean.add(text)
                break
            text = replaced
        return text

    def _spans(self, text: str) -> Iterator[Span]:
        if has_escapes(text):
            yield from tokens(text)  # without its colour, a token may run into the word before it
            yield from as_it_shows(text, self._plain_spans)
        else:
            yield from self._plain_spans(text)

    def _plain_spans(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from ((*match.span(), "secret") for match in pattern.finditer(text) if match[0])
        for secret in self._environment:
            start = text.find(secret)
            while start >= 0:
                yield start, start + len(secret), "secret"
                start = text.find(secret, start + len(secret))
        narrow = text.encode("ascii", "replace")  # one byte a character, so that positions carry over
        lower = narrow.lower().decode()
        if cues := [*filter(lower.__contains__, CUES)]:
            yield from assigned(text, lower, cues)
            yield from declared(text, lower, cues)
        yield from placed(text, lower)
        yield from commanded(text)
        if cues:
            yield from entered(text, lower)
        yield from self._forms.echoes(text)
        yield from in_secret_manifests(text)
        if _LONG_RUN in narrow.translate(_RUNS) or any(map(text.__contains__, BASE64_PREFIXES)):
            yield from tokens(text)
            yield from encoded_keys(text)
        if "PRIVATE KEY" in text:
            yield from private_keys(text)
        if b"0000" in (outline := narrow.translate(_DIGITS)):
            yield from cards(text, outline)
        if "@" in text or "%40" in text:
            yield from emails(text)

    def _replaced(self, text: str, masked: str, spans: list[Span]) -> str:
        merged: list[Span] = []
        for start, end, kind in spans:
            # What is already a placeholder stays one.
            part = masked[start:end]
            start, end = end - len(part.lstrip(MASK)), start + len(part.rstrip(MASK))
            if start >= end:
                continue
            if not merged or start >= merged[-1][1]:
                merged.append((start, end, kind))
            else:
                merged[-1] = (min(start, merged[-1][0]), max(end, merged[-1][1]), merged[-1][2])
        pieces: list[str] = []
        done = 0
        for start, end, kind in merged:
            pieces += text[done:start], self._placeholder(kind, without_escapes(text[start:end]))
            done = end
        return "".join(pieces) + text[done:]

    def _placeholder(self, kind: str, value: str) -> str:
        if kind == "card":
            value = value.replace(" ", "").replace("-", "")
        return f"[{kind}:{blake2s(value.encode(errors='surrogatepass'), key=self._key, digest_size=3).hexdigest()}]"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _masked(text: str) -> str:
    if "[" in text and ("[secret:" in text or "[email:" in text or "[card:" in text):
        return compiled(_PLACEHOLDER).sub(lambda match: MASK * len(match[0]), text)
    return text


def _is_secret_variable(name: str, value: str) -> bool:
    """Such a value is replaced wherever it shows, so a path or an everyday word ("postgres") must not count."""
    if len(value) < 8 or (len(value) < 12 and value.isalpha()) or (os.path.isabs(value) and os.path.exists(value)):
        return False
    return is_secret_literal(sensitivity(name) or "likely", name, value)
