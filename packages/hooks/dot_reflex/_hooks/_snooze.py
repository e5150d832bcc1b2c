"""The time until which the user wants no steering."""

import json
import os
import time

from .._host._folders import write_privately
from ._complaining import complain
from ._locks import hooks_folder

_VERSION = 1


def _path() -> str:
    return os.path.join(hooks_folder(), "snooze.json")


def snoozed_until() -> float | None:
    try:
        with open(_path(), "rb") as file:
            saved = json.loads(file.read(4096))
        if saved["version"] == _VERSION:
            return float(saved["until"]) if saved["until"] > time.time() else None
        complain(f"{_path()} was written by a newer dot-reflex, and is ignored; upgrade, or snooze again")
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        complain(f"{_path()} cannot be read, and is ignored; `dot-reflex snooze --off` clears it")
    return None


def snooze_until(until: float) -> None:
    write_privately(_path(), json.dumps({"version": _VERSION, "until": until}).encode())
