"""What each of the user's checks is called, and which of them a change calls for."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._model._paths import path_kind
from .._workspace._model import within


class Check(NamedTuple):
    name: str  # for a command, what anyone can run from the project's root
    folder: str = "."
    function: Callable[..., Any] | None = None

    def covers(self, path: str) -> bool:
        return self.folder == "." or within(path, self.folder)


def in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"cd {shlex.quote(f'./{folder}' if folder[0] == '-' else folder)} && {command}"


def named(settings: Iterable[Any]) -> list[Check]:
    checks: list[Check] = []
    for given in settings:
        if isinstance(given, str):
            checks.append(Check(given))
        elif isinstance(given, Mapping):
            checks.append(Check(in_folder(given["command"], given["folder"]), given["folder"]))
        else:
            function = getattr(given, "func", given)  # of a partial
            name = f"{getattr(function, '__name__', type(function).__name__)}()"
            is_taken = any(check.name == name for check in checks)  # results are kept by name
            checks.append(Check(f"{name} #{len(checks) + 1}" if is_taken else name, function=given))
    return checks


def due(checks: list[Check], changed: Callable[[], list[str] | None]) -> list[Check]:
    """A check with a folder runs when that part changed. All run for code that belongs to none, as it may be shared."""
    paths = changed() if any(check.folder != "." for check in checks) else None
    if paths is None:
        return checks
    outside = (path for path in paths if not any(check.covers(path) for check in checks))
    if any(path_kind(path) in ("source", "test") for path in outside):
        return checks
    return [check for check in checks if any(map(check.covers, paths))] or checks
