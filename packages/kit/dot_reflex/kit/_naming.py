"""Saying which conversation a supervised agent is in, whatever its framework."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import NamedTuple

from .._host._arguments import check_key, check_labels
from ._flows import setting


class Named(NamedTuple):
    key: str | None = None
    labels: Mapping[str, str] = {}


_UNNAMED = Named()
NAMED: ContextVar[Named] = ContextVar("dot_reflex_named", default=_UNNAMED)


def conversation(key: str | None = None, *, labels: Mapping[str, str] | None = None) -> AbstractContextManager[None]:
    """Put around a call of a supervised agent. `key` finds its run on any replica, and a new run gets `labels`.

    An agent that one of its tools starts gets the labels, and a run of its own.
    """
    check_key(key)
    check_labels(labels)
    outer = NAMED.get()
    return setting(NAMED, Named(key or outer.key, {**outer.labels, **(labels or {})}))
