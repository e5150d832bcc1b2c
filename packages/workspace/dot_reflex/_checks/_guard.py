"""Loaded as `sitecustomize` by the Pythons of a check that runs in a copy of the workspace.

An editable install points at the workspace, so the copy's tests would import the agent's code. This turns such
pointers to the copy, refuses writes to the workspace, and leaves a mark if the workspace is read all the same.
It runs in the user's Python (3.8 or later), and imports nothing of dot-reflex.
"""

from __future__ import annotations

import os
import sys

_CHANGES = {
    "os.remove": 1,
    "os.rmdir": 1,
    "os.mkdir": 1,
    "os.chmod": 1,
    "os.truncate": 1,
    "os.rename": 2,
    "shutil.rmtree": 1,  # its own removals name no folder
}


def _under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def _install(guard: str, root: str, copy: str) -> None:
    environment = os.path.realpath(sys.prefix)

    def mark(name: str) -> None:
        if os.path.isdir(guard):
            os.close(os.open(os.path.join(guard, name), os.O_WRONLY | os.O_CREAT, 0o600))

    def live(path: str) -> bool:
        return _under(path, root) and not _under(path, os.path.dirname(copy))

    def installed(path: str) -> bool:
        return environment != root and live(environment) and _under(path, environment)

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        return copy + real[len(root) :] if path and live(real) and not installed(real) else path

    def watch(event: str, arguments: tuple[object, ...]) -> None:
        if event != "open" and event not in _CHANGES:
            return
        flags = arguments[2] if event == "open" else os.O_WRONLY
        writing = isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR)
        for given in arguments[: _CHANGES.get(event, 1)]:
            if isinstance(given, (str, bytes, os.PathLike)) and live(path := os.path.normpath(os.fsdecode(given))):
                if writing or not installed(path):
                    mark("strayed")
                if writing:
                    raise PermissionError(f"a check in a copy may not change {path}")

    sys.path[:] = [moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # the import hooks that setuptools writes
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [moved(path) for path in paths]
    mark("loaded")
    sys.addaudithook(watch)


def _load_the_users_own(guard: str) -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != guard])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize" and "DOT_REFLEX_GUARD" in os.environ:
    _install(*(os.environ[f"DOT_REFLEX_GUARD{part}"] for part in ("", "_ROOT", "_COPY")))
    _load_the_users_own(os.environ["DOT_REFLEX_GUARD"])
