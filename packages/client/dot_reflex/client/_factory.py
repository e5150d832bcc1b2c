"""The `[decider]` table of the settings, as a decider."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from .._host._factories import from_factory
from .._host._importing import imported
from .._model._errors import InputError
from .._model._text import quoted
from ._cascade import Cascade
from ._chat import ChatDecider
from ._openai import OpenAIDecider
from ._remote import RemoteDecider

TOKEN_VARIABLE = "DOT_REFLEX_TOKEN"

_HTTP = {"url": str, "token_env": str, "timeout": float, "retries": int, "connections": int}
_PROMPTED = {"template": str, "one_pass": bool, "rationale": str}
_LOCAL = {"adapter": str, "base_model": str, "base_revision": str, "device": str, "precision": str, "batch_size": int}
# The first of these keys that a table has says what kind of decider it is, and so which other keys it may have.
_KINDS: dict[str, dict[str, type]] = {
    "object": {"object": str},
    "own_model": {"own_model": bool},
    "adapter": _LOCAL | {"speedups": str} | _PROMPTED,
    "model": {"model": str, "api": str, "parameters": Mapping} | _HTTP | _PROMPTED,
    "url": _HTTP,
}
KEY_TYPES = {key: kind for keys in _KINDS.values() for key, kind in keys.items()} | {"cascade": bool}
_TYPE_NAMES = {str: "text", float: "a number", int: "a whole number", bool: "true or false", Mapping: "a table"}


def from_settings(table: Mapping[str, Any]) -> Any:
    for key, value in table.items():
        _check(key, value)
    options = dict(table)
    cascade = options.pop("cascade", "own_model" in options)
    kind = next((key for key in _KINDS if key in options), None)
    if kind is None:
        raise InputError("a decider needs one of url, adapter or object")
    if stray := [key for key in options if key not in _KINDS[kind]]:
        advice = f"does not go with {kind}" if kind != "url" else "needs a model beside the url"
        raise InputError(f"decider.{stray[0]} {advice}")
    decider = _BUILDERS[kind](options)
    return Cascade(decider) if cascade else decider


def _check(key: str, value: object) -> None:
    if key in ("token", "api_key", "key"):
        raise InputError(f"decider.{key}: keep the secret in an environment variable, and name that in token_env")
    if key not in KEY_TYPES:
        from difflib import get_close_matches

        nearest = get_close_matches(str(key), KEY_TYPES, n=1, cutoff=0)[0]
        raise InputError(f"a decider has no key {quoted(str(key), 60)}; the nearest is {nearest}")
    kind = KEY_TYPES[key]
    fits = isinstance(value, (int, float) if kind is float else kind) and isinstance(value, bool) == (kind is bool)
    if not fits or value == "":
        raise InputError(f"decider.{key} must be {_TYPE_NAMES[kind]}")


def _token(options: dict[str, Any]) -> str | None:
    if "token_env" not in options:
        return None
    if token := os.environ.get(options.pop("token_env")):
        return token
    # Not quoted: people paste the key itself here.
    raise InputError("the environment variable that decider.token_env names is not set")


def _remote(options: dict[str, Any]) -> RemoteDecider:
    token = _token(options) or os.environ.get(TOKEN_VARIABLE)
    return RemoteDecider(**options, token=token)


def _openai(options: dict[str, Any]) -> OpenAIDecider:
    if "url" not in options:
        raise InputError("decider.model needs the url of its server; for a model in this process, use adapter")
    token = _token(options)
    return OpenAIDecider(**options, token=token)


def _local(options: dict[str, Any]) -> Any:
    """The runtime is built on the client, which so finds it by its entry point."""
    return from_factory("adapter", **options)


def _own_model(options: dict[str, Any]) -> Any:
    from .. import Rules
    from ..kit._conversation import ask_own_model

    return ChatDecider(ask_own_model) if options["own_model"] else Rules()


def _imported(options: dict[str, Any]) -> Any:
    """`module:name` is a decider, or a class or function that makes one."""
    target = options["object"]
    found = imported(target, "decider", _is_decider)
    if not _is_decider(found):
        raise InputError(f"{target} is not a decider: it has neither predict nor apredict")
    return found


def _is_decider(found: object) -> bool:
    return hasattr(found, "predict") or hasattr(found, "apredict")


_BUILDERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "object": _imported,
    "own_model": _own_model,
    "adapter": _local,
    "model": _openai,
    "url": _remote,
}
