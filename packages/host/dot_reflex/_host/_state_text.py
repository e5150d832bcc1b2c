"""A run's state as JSON text. A shared run is saved with every event, so this is a good part of an event's cost."""

import json
from itertools import count
from typing import Any

_SAVES_BEFORE_THE_FAST_WAY = 50  # it is three times as fast, and its import takes as long as some hundred saves
_saves = count()


def _plain(value: Any) -> Any:
    return dict(value) if hasattr(value, "keys") else str(value)


_encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode


def state_text(state: object, is_all_ours: bool) -> str:
    """A user's monitor may save any object, and the fast way would use up one that is an iterator."""
    if is_all_ours and next(_saves) >= _SAVES_BEFORE_THE_FAST_WAY:
        from pydantic_core import to_json

        try:
            return to_json(state, fallback=_plain).decode()
        except ValueError:  # a lone surrogate, or deep nesting
            pass
    return _encode(state)
