"""The disk under the store: what kind it is, and some space held back for the day when it is full."""

import os
import re
from contextlib import suppress

MOUNTS = "/proc/self/mounts"
_OVER_A_NETWORK = (
    "nfs nfs4 cifs smb3 smbfs afs ceph lustre gpfs beegfs panfs glusterfs davfs "
    "fuse.sshfs fuse.glusterfs fuse.ceph-fuse fuse.juicefs fuse.rclone fuse.s3fs fuse.gcsfuse"
)
_LEAST_RESERVE = 2**17
_MOST_RESERVE = 5 * 2**20  # SQLite folds its log into the file at 4 MB, and needs that much again to do so
_SHARE_OF_FREE_SPACE = 1 / 4


def network_file_system(path: str) -> str | None:
    """The type of the file system that holds `path`, if it is on another machine. Only Linux tells."""
    real, found, longest = os.path.realpath(path) + "/", None, 0
    with suppress(OSError), open(MOUNTS, "rb") as mounts:
        for line in mounts:
            _, escaped, kind, *_ = os.fsdecode(line).split(" ")
            point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), escaped) if "\\" in escaped else escaped
            if real.startswith(point.rstrip("/") + "/") and len(point) >= longest:  # a later mount hides an earlier
                found, longest = kind, len(point)
    return found if found in _OVER_A_NETWORK.split() else None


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
