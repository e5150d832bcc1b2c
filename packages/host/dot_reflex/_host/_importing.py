"""An object of the user's, named as `module:name`."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from .._model._errors import InputError
from .._model._text import quoted


def imported(target: str, noun: str, is_one: Callable[[object], bool]) -> Any:
    """`target` names the object, or a class or function that makes it."""
    module, _, name = target.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise InputError(f"a {noun} object is written module:name, not {quoted(target)}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # last, so that the folder's files shadow nothing
    try:
        found: Any = import_module(module)
        for part in name.split("."):
            found = getattr(found, part)
        return found() if isinstance(found, type) or (callable(found) and not is_one(found)) else found
    except Exception as error:
        raise InputError(f"cannot load the {noun} {target}: {type(error).__name__}: {error}") from error
