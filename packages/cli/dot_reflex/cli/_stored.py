"""What the commands that read the store share."""

from collections.abc import Collection
from datetime import datetime

from .._model._errors import InputError
from .._model._text import one_line, quoted


def resolve(prefix: str, names: Collection[str], noun: str, listing: str) -> str:
    """The one name that is `prefix` or starts with it. `listing` is the command that shows them all."""
    if prefix in names:
        return prefix
    found = sorted(name for name in names if prefix and name.startswith(prefix))
    if not found:
        raise InputError(f"there is no {noun} {quoted(prefix, 80)}; see `dot-reflex {listing}`")
    if len(found) > 1:
        examples = ", ".join(one_line(name, 80) for name in found[:3])
        raise InputError(f"{quoted(prefix, 80)} fits {len(found)} {noun}s, such as {examples}; give more of the id")
    return found[0]


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def visible(text: str) -> str:
    """The whole text, with what a terminal would obey or hide written as escapes. A person consents to this."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
