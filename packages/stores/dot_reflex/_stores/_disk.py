"""Some space held back on the store's disk, for the day when it is full."""

import os
from contextlib import suppress

_LEAST_RESERVE = 2**17
_MOST_RESERVE = 5 * 2**20  # SQLite folds its log into the file at 4 MB, and needs that much again to do so
_SHARE_OF_FREE_SPACE = 1 / 4


def _reserve_of(path: str) -> str:
    return f"{path}-reserve"


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except FileNotFoundError:
        return 0


def keep_reserve(path: str) -> None:
    """Deleting rows takes space before it frees any. Hold some back, in step with the store's size."""
    if not hasattr(os, "statvfs"):
        return
    with suppress(OSError):
        held = _size(_reserve_of(path))
        wanted = min(_LEAST_RESERVE + _size(path) + _size(f"{path}-wal"), _MOST_RESERVE)
        if held >= wanted:
            return
        disk = os.statvfs(path)
        more = min(wanted - held, int(disk.f_bavail * disk.f_frsize * _SHARE_OF_FREE_SPACE))
        if more >= _LEAST_RESERVE // 2:
            with open(os.open(_reserve_of(path), os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "ab") as reserve:
                reserve.write(os.urandom(more))  # zeros would take no space on a disk that compresses


def release_reserve(path: str) -> None:
    with suppress(OSError):
        os.unlink(_reserve_of(path))
