"""The `[context]` table."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._model._errors import InputError
from .._model._text import quoted

ROUTERS = ("lexical", "embeddings", "model")


class Options(NamedTuple):
    router: str = "lexical"
    limit: int = 3
    ordinary_docs: bool = True
    user_skills: bool = True
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    # For the model router. What is None comes from the user's configuration file.
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    api: str | None = None
    seconds: float = 10


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "router": ('"lexical", "embeddings" or "model"', lambda value: value in ROUTERS),
    "limit": ("a whole number from 1 to 10", lambda value: type(value) is int and 1 <= value <= 10),
    "ordinary_docs": ("true or false", lambda value: type(value) is bool),
    "user_skills": ("true or false", lambda value: type(value) is bool),
    "embedding_model": ("a model's name or folder", _is_text),
    "base_url": ("an http or https URL", lambda value: _is_text(value) and value.startswith(("http://", "https://"))),
    "model": ("a model's name", _is_text),
    "api_key_env": ("the name of a variable, not the key", lambda value: _is_text(value) and value.isidentifier()),
    "api": ('"responses" or "chat"', lambda value: value in ("responses", "chat")),
    "seconds": ("a number above 0 and up to 600", lambda value: type(value) in (int, float) and 0 < value <= 600),
}
_MODEL_KEYS = ("base_url", "model", "api_key_env", "api", "seconds")


def check_value(key: str, value: object, shown_as: str) -> None:
    wanted, fits = _KEYS[key]
    if not fits(value):
        raise InputError(f"{shown_as} must be {wanted}")


def read_options(table: Mapping[str, Any]) -> Options:
    if not isinstance(table, Mapping):
        raise InputError("context must be true or a table")
    for key, value in table.items():
        if key not in _KEYS:
            from difflib import get_close_matches

            nearest = get_close_matches(str(key), _KEYS, 1, 0)[0]
            raise InputError(f"context has no key {quoted(str(key))}; did you mean {nearest}?")
        check_value(key, value, f"context.{key}")
        if key in _MODEL_KEYS and table.get("router") != "model":
            raise InputError(f'context.{key} needs context.router = "model"')
    return Options(**table)
