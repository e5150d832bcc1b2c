"""Checking what a supervisor and its runs are given."""

import os
from collections.abc import Collection, Sequence
from hashlib import sha256

from .._model._errors import InputError
from .._model._event_log import parse_event
from .._model._text import quoted


def check_id(id: object) -> None:
    if not (isinstance(id, str) and 0 < len(id) <= 200 and id.isprintable()):
        raise InputError("a run's id must be a printable string of 1 to 200 characters")


def check_key(key: object) -> None:
    if key is not None and not (isinstance(key, str) and key):
        raise InputError("a conversation's key must be a string that is not empty")


def id_for(key: str) -> str:
    """Every replica works out the same id, so there is nothing to look up or to race for. A key is never stored."""
    return f"key-{sha256(key.encode(errors='surrogatepass')).hexdigest()[:32]}"


def check_labels(labels: object) -> None:
    try:
        parse_event({"type": "task", "text": "", "labels": labels})
    except InputError as error:
        raise InputError(f"labels must be {str(error).partition(' must be ')[2]}") from None


def labels_in(options: Sequence[str] | None) -> dict[str, str]:
    labels: dict[str, str] = {}
    for option in options or ():
        name, sign, value = option.partition("=")
        if not sign or labels.setdefault(name, value) != value:
            raise InputError(f"the label {quoted(option, 80)}: give NAME=VALUE, and one value for each name")
    check_labels(labels)
    return labels


def check_parts(decider: object, monitors: object, on_question: object) -> None:
    if on_question is not None and not callable(on_question):
        raise InputError("on_question must be a function that takes a Question")
    if decider is not None and not any(callable(getattr(decider, name, None)) for name in ("predict", "apredict")):
        raise InputError("a decider needs a predict(trajectory) method")
    if isinstance(decider, type):
        raise InputError(f"a decider is an object, not a class: pass {decider.__name__}()")
    if not isinstance(monitors, Collection):
        raise InputError("monitors must be a list")
    if not all(map(callable, monitors)):
        raise InputError("monitors are classes or functions that make one monitor for each run, not instances")


def check_start(
    id: object, key: object, parent: object, cwd: object, trusted: object, unable: object, labels: object
) -> None:
    for given in (id, parent):
        if given is not None:
            check_id(given)
    check_key(key)
    if key is not None and id is not None:
        raise InputError("give a run either an id or a key")
    if not (isinstance(unable, Collection) and all(name in ("switch", "pause") for name in unable)):
        raise InputError('unable must be a list of "switch" and "pause"')
    if not isinstance(trusted, bool | None):
        raise InputError("trusted must be True or False")
    if not isinstance(cwd, str | os.PathLike | None):
        raise InputError("cwd must be a path")
    if labels is not None:
        check_labels(labels)
