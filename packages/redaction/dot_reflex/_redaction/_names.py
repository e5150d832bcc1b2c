"""Which names hold secrets, and which strings under such a name are one."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ._spans import MASK, compiled, looks_random

# Under a "sure" name any literal is a secret. A "likely" name has other uses, so the value must look like one too.
# Under a name for "material", only a long encoded string is one.
Sensitivity = Literal["sure", "likely", "material"]

CUES = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie", "cvv", "cvc", "psk", "kubeconfig")
_VARIANTS = ("production", "prod", "staging", "dev", "confirmation", "confirm", "value", "old", "new")  # DB_PASS_PROD
_ENCODINGS = (
    "data",
    "pem",
    "der",
    "base64",
    "b64",
    "hex",
    "material",
    "contents",
    "content",
    "bytes",
    "json",
    "string",
)
# What may follow a cue in a name.
NAME_ENDING = (
    r"(?:words?|wd|(?<=pw)d|store|phrase|code|s|orization|_base(?!64))?+"
    rf"(?:[_-]?(?:{'|'.join(_VARIANTS + _ENCODINGS)}))?+[_\d]{{0,3}}+"
)
_KINDS_OF_KEY = "ssh tls ssl rsa ec aes hmac jwt gpg pgp deploy shared preshared host server ca service wallet priv"
_SURE_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "apikey", "secretkey", "privatekey")
_SURE_WORDS = ("cvv", "cvc", "psk", "requirepass", "masterauth", "storepass", "keypass", "authtoken", "rootpw")
# A name's last word, and the words before it that settle the matter.
_SURE_PAIRS = {
    "key": "api secret private access account signing encryption master license subscription auth app client admin",
    "token": "api auth access refresh bearer session secret private bot id oauth security github gitlab slack npm hf",
    "base": "key",
}
_LIKELY = ("auth", "authorization", "credential", "cookie", "pwd", "pw", "pass")
_NOT_SECRET = "page next prev continuation sync cancel pad eos bos unk sep cls mask start end stop public max is has"
_NAME_BACKWARDS = r"^(?:yek\.[a-z]+|[A-Za-z0-9_-]*)"  # "key" alone says nothing, and "tls.key" does
_KEYWORDS = (
    "none null nil undefined true false yes no on off str string bytes int bool boolean number any object text "
    "required optional missing invalid expired empty unset redacted ok passed failed error skipped await new not "
    "lambda function include omit same-origin bearer basic"
)
_NOT_A_VALUE = frozenset(_KEYWORDS.split())
# A reference to a secret, or the place for one.
_TEMPLATE = r"""(?x)
    \$[A-Za-z_]+$ | \$[A-Z_][A-Z_0-9]*\b | \$[{(\d]\D | %\w+%  # a shell's variable
  | \{\{ | \#?\{[\w.\[\]'"()]*\} | %[s(]                      # a field of a format
  | <[\w\ -]+> | [*.…•]+$                                     # a blank
"""


@lru_cache(maxsize=4096)
def sensitivity(name: str) -> Sensitivity | None:
    lower = name.lower()
    if not any(cue in lower for cue in CUES):
        return None
    encoding = next((each for each in _ENCODINGS if lower.endswith(each)), None)
    if encoding:
        bare = name[: -len(encoding)].rstrip("_-")
        is_key = bare.lower().endswith(("key", "keystore", "kubeconfig")) and "pub" not in lower
        return "material" if is_key or sensitivity(bare) else None
    words = ["", "", *(word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name))]
    before, last = words[-3:-1] if words[-1] in _VARIANTS else words[-2:]
    if last in ("keys", "passwords", "credentials"):
        last = last[:-1]
    if before in _NOT_SECRET.split() or (name.startswith("test_") and len(words) > 4):
        return None
    is_variable = bool(before) and name.isupper()
    if last.endswith(_SURE_ENDINGS) or last in _SURE_WORDS or before in _SURE_PAIRS.get(last, "").split():
        return "sure"
    if is_variable and last in ("token", "pass", "pwd", "pw"):
        return "sure"
    is_likely = last in _LIKELY or last.endswith(("token", "secrets")) or (is_variable and last == "key")
    if is_likely:
        return "likely"
    return "material" if last == "key" and before in _KINDS_OF_KEY.split() else None


class Name(NamedTuple):
    text: str
    level: Sensitivity
    start: int
    end: int


def name_ending_at(text: str, end: int) -> str:
    before = text[max(end - 64, 0) : end][::-1]
    name: str = compiled(_NAME_BACKWARDS).findall(before)[0][::-1]
    return name[1:] if before[len(name) :].startswith("\\") else name


def names_in(text: str, lower: str, cues: Iterable[str]) -> Iterator[Name]:
    for cue in cues:
        for match in compiled(rf"{cue}{NAME_ENDING}(?![\w-])").finditer(lower):
            name = name_ending_at(text, match.end())
            if level := sensitivity(name):
                yield Name(name, level, match.end() - len(name), match.end())


def is_secret_literal(level: Sensitivity, name: str, value: str) -> bool:
    """Whether a string under this name is a secret. Its first 200 characters decide."""
    value = value[:200].strip()
    if not value.strip(MASK) or value.lower() in _NOT_A_VALUE or compiled(_TEMPLATE).match(value):
        return False
    if level == "sure":
        return value.lower() != name.lower()
    if level == "material":
        return bool(compiled(r"[A-Za-z0-9+/_-]{20,}+=*").fullmatch(value)) and _is_encoded(value)
    return len(value) >= 8 and " " not in value and not value.startswith(("/", "http", "~")) and looks_random(value)


def _is_encoded(value: str) -> bool:
    """Not a path or an identifier, which are made of words."""
    in_words = sum(map(len, compiled(r"(?<![^/_-])[a-z]{3,}(?![^/_-])").findall(value)))
    return looks_random(value) and in_words < len(value) / 3
