"""What each adapter can do. One TOML file each feeds the warnings, the suite and the docs."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from ... import InputError

_FOLDER = os.path.dirname(__file__)

# An adapter has every feature but those that it declares as limits.
FEATURES = {
    "block": "Block a call",
    "steer": "Steer",
    "send_back": "Send an answer back",
    "switch": "Switch model",
    "pause": "Pause on a call",
    "pause_elsewhere": "Pause on a result or answer",
    "halt": "Halt",
    "routing": "Docs routing",
    "tool_errors": "Sees tool exceptions",
    "model_errors": "Sees provider errors",
    "usage": "Counts tokens",
    "hold": "Holds a streamed answer",
    "chat": "One run for a chat",
    "callback": "Asks through a callback",
}


class Support(NamedTuple):
    title: str
    kind: Literal["loop", "framework", "cli"]
    page: str  # under docs/
    tested: str  # what the suite runs against
    limits: Mapping[str, str] = {}  # a feature, or one scenario's name -> why the framework cannot do it
    notes: Sequence[str] = ()  # limits that no scenario covers


def asked_for(settings: Any) -> set[str]:
    """The features that these settings rely on."""
    asked = {
        "switch": settings.models,
        "pause": settings.ask == "pause",
        "usage": settings.limits.tokens or settings.limits.cost,
        "routing": settings.context is not None,
    }
    return {feature for feature, is_asked in asked.items() if is_asked}


def declared_adapters() -> list[str]:
    return sorted(name.removesuffix(".toml") for name in os.listdir(_FOLDER) if name.endswith(".toml"))


@cache
def support_of(adapter: str) -> Support:
    import tomllib

    if adapter not in declared_adapters():
        raise InputError(f"no adapter is named {adapter!r}; there are: {', '.join(declared_adapters())}")
    with open(os.path.join(_FOLDER, f"{adapter}.toml"), "rb") as file:
        return Support(**tomllib.load(file))
