"""Which paths are on another machine."""

import os
import re
from contextlib import suppress

MOUNTS = "/proc/self/mounts"
_OVER_A_NETWORK = (
    "nfs nfs4 cifs smb3 smbfs afs ceph lustre gpfs beegfs panfs glusterfs davfs "
    "fuse.sshfs fuse.glusterfs fuse.ceph-fuse fuse.juicefs fuse.rclone fuse.s3fs fuse.gcsfuse"
)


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
