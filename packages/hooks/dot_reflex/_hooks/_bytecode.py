"""Compiling takes longer than five hooks, so bytecode is wanted whatever the agent's environment says."""

import os
import sys


def keep_bytecode() -> None:
    sys.dont_write_bytecode = not _has_room()


def _has_room() -> bool:
    """Python leaves a file that it could only half write, and then fails to import it."""
    if sys.platform == "win32":
        return True
    import resource

    disk = os.statvfs(os.path.dirname(__file__))
    return (
        disk.f_bavail * disk.f_frsize > 2**24 and resource.getrlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY
    )
