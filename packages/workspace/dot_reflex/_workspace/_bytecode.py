"""Python accepts cached bytecode if the source's size and whole second match, so a quick edit can go unseen."""

import os
from contextlib import suppress


def drop_stale_bytecode(folder: str, only: str | None = None) -> None:
    """Remove the folder's cached bytecode that is older than its source and would still be accepted."""
    cache = os.path.join(folder, "__pycache__")
    if os.path.islink(cache) or not os.path.isdir(cache):
        return
    with suppress(OSError):
        for entry in list(os.scandir(cache)):
            name = entry.name.partition(".")[0] + ".py"
            if not entry.name.endswith(".pyc") or only not in (None, name) or not entry.is_file(follow_symlinks=False):
                continue
            with suppress(OSError):
                source = os.stat(os.path.join(folder, name))
                if source.st_mtime_ns >= entry.stat().st_mtime_ns and _recorded_second(entry) == int(source.st_mtime):
                    os.unlink(entry.path)


def _recorded_second(entry: os.DirEntry[str]) -> int:
    with open(entry.path, "rb") as file:
        return int.from_bytes(file.read(12)[8:], "little")
