"""Failing early and plainly when a framework is missing, or is not the one that an adapter was written for."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..._model._errors import ReflexError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put around a framework's imports, so that a failure names the extra to install."""
    try:
        yield
    except ImportError as error:
        advice = f'pip install "dot-reflex[{extra}]"'
        raise ImportError(f"{error}. This part of dot-reflex needs: {advice}", name=error.name) from error


def require_attributes(thing: object, *names: str) -> None:
    """Call from `supervise()` with each private attribute that the adapter relies on."""
    if missing := [name for name in names if not hasattr(thing, name)]:
        kind = thing if isinstance(thing, type) else type(thing)
        raise ReflexError(
            f"cannot supervise this {kind.__name__}: it has no {', '.join(missing)}. "
            "Upgrade dot-reflex, or install the framework version that its support table names."
        )
