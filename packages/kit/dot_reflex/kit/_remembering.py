"""What an adapter remembers between calls: in bounded memory, and in the framework's saved state."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

from .._model._errors import InputError

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Recent(Generic[_Key, _Value]):
    """A table that forgets what was put in longest ago. Safe to use from several threads."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._items: OrderedDict[_Key, _Value] = OrderedDict()

    def get(self, key: _Key) -> _Value | None:
        return self._items.get(key)

    def pop(self, key: _Key) -> _Value | None:
        with self._lock:
            return self._items.pop(key, None)

    def put(self, key: _Key, value: _Value) -> None:
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)


class Links(Generic[_Value]):
    """A table by identity, for objects that can be neither hashed nor added to. An entry ends with its object."""

    def __init__(self) -> None:
        self._items: dict[int, tuple[weakref.ref[object], _Value]] = {}

    def get(self, thing: object) -> _Value | None:
        found = self._items.get(id(thing))
        return found[1] if found else None

    def put(self, thing: object, value: _Value) -> None:
        key = id(thing)
        with suppress(TypeError):  # a plain value, whose end cannot be seen
            self._items[key] = weakref.ref(thing, lambda _: self._items.pop(key, None)), value


def checked(saved: object, keys: Collection[str] = ()) -> Any:
    """Saved state, if it is a mapping of version 1 with these keys."""
    if not isinstance(saved, (dict, Mapping)) or saved.get("version") != 1 or not saved.keys() >= set(keys):
        raise InputError("this state is damaged, or was saved by a newer dot-reflex; upgrade to go on with it")
    return saved
