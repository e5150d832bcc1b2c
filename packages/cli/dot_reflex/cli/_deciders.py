"""`--decider SPEC`: the `[decider]` table written on one line."""

import json
import logging
import re
import warnings
from typing import Any

from .._model._errors import InputError
from .._model._text import one_line, quoted
from ..client._factory import KEY_TYPES, from_settings

SPEC_HELP = (
    "rules | URL | completions:MODEL@URL | chat:MODEL@URL | adapter:FOLDER_OR_ID | module:object. "
    "Put rules+ in front for a cascade, and ,key=value after for any key of the decider table."
)
_FORMS = (
    r"(?P<url>https?://.*)",
    r"(?P<api>completions|chat):(?P<model>.+?)@(?P<url>https?://.*)",
    r"adapter:(?P<adapter>.+)",
    r"(?!completions:|chat:)(?P<object>[^\W\d][\w.]*:[^\W\d][\w.]*)",
)


def from_spec(spec: str) -> Any:
    if spec == "rules":
        from .._rules_decider import Rules

        return Rules()
    with warnings.catch_warnings():
        warnings.showwarning = _show_plainly
        return from_settings(as_table(spec))


def _show_plainly(message: Warning | str, *_: Any, **__: Any) -> None:
    logging.getLogger("dot_reflex").warning("%s", one_line(str(message), 600))


def as_table(spec: str) -> dict[str, Any]:
    head, *options = re.split(r",(?=[\w.-]+=)", spec.removeprefix("rules+"))
    found = next(filter(None, (re.fullmatch(form, head) for form in _FORMS)), None)
    if found is None:
        raise InputError(f"{quoted(head, 80)} is not a decider. Use {SPEC_HELP}")
    table: dict[str, Any] = found.groupdict()
    if spec.startswith("rules+"):
        table["cascade"] = True
    for option in options:
        key, _, text = option.partition("=")
        table[key] = text if KEY_TYPES.get(key) is str else _value(text)
    return table


def _value(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
