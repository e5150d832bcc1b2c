"""Attaching to a framework, and saying plainly when it is missing or is not the one that an adapter was written for."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any

from .._model._errors import InputError, ReflexError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put around a framework's imports, so that a failure names the extra to install."""
    try:
        yield
    except ImportError as error:
        advice = f'pip install "dot-reflex[{extra}]"'
        raise ImportError(f"{error}. This part of dot-reflex needs: {advice}", name=error.name) from error


def warn(text: str) -> None:
    warnings.warn(f"dot-reflex: {text}", stacklevel=2)


def check_type(thing: object, kind: Any, rule: str) -> None:
    """`rule` says what is wanted, as in "supervise() takes an Agent"."""
    if not isinstance(thing, kind):
        raise InputError(f"{rule}, not {type(thing).__name__}")


def find(path: str) -> Any:
    """What "module" or "module:name" stands for, or None if this release has no such thing."""
    try:
        return resolve_name(path)
    except (ImportError, AttributeError):
        return None


def probe(owner: object, names: str, lost: str | None = None) -> bool:
    """Whether an object, a class or a path for `find` has these private names, which are parted by spaces.

    If one is gone, this warns of what is `lost`. Leave that out where calls could no longer be held, and it raises.
    """
    found = find(owner) if isinstance(owner, str) else owner
    missing = [name for name in names.split() if not _has(found, name)]
    if not missing:
        return True
    title = owner if isinstance(owner, str) else getattr(owner, "__name__", type(owner).__name__)
    fault = f"{title} has no {', '.join(missing)}"
    advice = "Upgrade dot-reflex, or install the framework version that its support table names."
    if lost is None:
        raise ReflexError(f"cannot supervise this release: {fault}. {advice}")
    warn(f"{fault} in this release, so {lost}. {advice}")
    return False


def _has(owner: object, name: str) -> bool:
    """A class also has what it declares for its instances, and what its constructor names."""
    if hasattr(owner, name):
        return True
    for kind in owner.__mro__ if isinstance(owner, type) else ():
        constructor = getattr(vars(kind).get("__init__"), "__code__", None)
        if name in getattr(kind, "__annotations__", ()) or (constructor and name in constructor.co_names):
            return True
    return False


@cache
def mixed(mixin: type, kind: type) -> Any:
    """A subclass with `mixin` ahead of `kind`, and under its name."""
    if issubclass(kind, mixin):
        return kind
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__doc__": kind.__doc__}
    return type(kind.__name__, (mixin, kind), names)


def unmixed(mixin: type, kind: type) -> Any:
    """The class that `mixin`, or a subclass of it, was put ahead of."""
    return kind.__bases__[-1] if len(kind.__bases__) == 2 and issubclass(kind.__bases__[0], mixin) else kind


class StandIn:
    """Takes the place of `inner`, and has its attributes. `forwards` names any that a base class would hide."""

    inner: Any

    def __init_subclass__(cls, forwards: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in forwards.split():
            setattr(cls, name, property(attrgetter(f"inner.{name}")))

    def __init__(self, inner: Any) -> None:
        self.inner = self.unwrapped(inner)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "inner"), name)  # which a copy does not have at first

    @staticmethod
    def unwrapped(thing: Any) -> Any:
        return thing.inner if isinstance(thing, StandIn) else thing
