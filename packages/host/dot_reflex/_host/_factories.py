"""Making an object from a package that the caller must not import, by its entry point in pyproject.toml."""

from typing import Any

from .._model._errors import InputError


def from_factory(name: str, /, *arguments: object, **keywords: object) -> Any:
    from importlib.metadata import entry_points

    for factory in entry_points(group="dot_reflex.factories", name=name):
        return factory.load()(*arguments, **keywords)
    raise InputError(f"the {name} setting needs dot-reflex to be installed, not only on the import path")
