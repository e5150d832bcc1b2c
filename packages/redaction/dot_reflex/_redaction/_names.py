"""Which names hold secrets, and which strings under such a name are one."""

from functools import lru_cache
from typing import Literal

from ._spans import MASK, compiled, looks_random

# Under a "sure" name any literal is a secret. A "likely" name has other uses, so the value must look like one too.
Sensitivity = Literal["sure", "likely"]

CUES = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie", "cvv", "cvc")
VARIANTS = ("production", "prod", "staging", "dev", "confirmation", "confirm", "value", "old", "new")  # DB_PASS_PROD
_SURE_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "apikey", "secretkey", "privatekey")
# A name's last word, and the words before it that settle the matter.
_SURE_PAIRS = {
    "key": "api secret private access account signing encryption master license subscription auth app client admin",
    "token": "api auth access refresh bearer session secret private bot id oauth security github gitlab slack npm hf",
    "base": "key",
}
_LIKELY = ("auth", "authorization", "credential", "cookie", "pwd", "pass")
_NOT_SECRET = "page next prev continuation sync cancel pad eos bos unk sep cls mask start end stop public max is has"
_KEYWORDS = (
    "none null nil undefined true false yes no on off str string bytes int bool boolean number any object text "
    "required optional missing invalid expired empty unset redacted ok passed failed error skipped await new not "
    "lambda function include omit same-origin bearer basic"
)
_NOT_A_VALUE = frozenset(_KEYWORDS.split())
# A reference to a secret, or the place for one.
_TEMPLATE = r"\$[A-Za-z_]+$|\$[A-Z_][A-Z_0-9]*\b|\$[{(\d]\D|\{\{|#?\{[\w.\[\]'\"()]*\}|<[\w -]+>|%[s(]|%\w+%|[*.…•]+$"


@lru_cache(maxsize=4096)
def sensitivity(name: str) -> Sensitivity | None:
    lower = name.lower()
    if not any(cue in lower for cue in CUES):
        return None
    words = ["", "", *(word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name))]
    before, last = words[-3:-1] if words[-1] in VARIANTS else words[-2:]
    if last in ("keys", "passwords", "credentials"):
        last = last[:-1]
    if before in _NOT_SECRET.split() or (name.startswith("test_") and len(words) > 4):
        return None
    is_variable = bool(before) and name.isupper()
    if last.endswith(_SURE_ENDINGS) or last in ("cvv", "cvc") or before in _SURE_PAIRS.get(last, "").split():
        return "sure"
    if is_variable and last in ("token", "pass", "pwd"):
        return "sure"
    is_likely = last in _LIKELY or last.endswith(("token", "secrets")) or (is_variable and last == "key")
    return "likely" if is_likely else None


def is_secret_literal(level: Sensitivity, name: str, value: str) -> bool:
    """Whether a string under this name is a secret. Its first 200 characters decide."""
    value = value[:200].strip()
    if not value.strip(MASK) or value.lower() in _NOT_A_VALUE or compiled(_TEMPLATE).match(value):
        return False
    if level == "sure":
        return value.lower() != name.lower()
    return len(value) >= 8 and " " not in value and not value.startswith(("/", "http", "~")) and looks_random(value)
