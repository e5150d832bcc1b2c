"""The two cheap questions that decide whether a cached catalog still holds."""

import os
import time
from contextlib import suppress

UNSETTLED = -1  # equal to no real stamp
MARKDOWN = (".md", ".mdx", ".mdc")
_MOST_NAMES = 50_000


def stamp(path: str) -> int:
    """A number that changes when the file or folder does; 0 if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_ctime_ns + status.st_size + status.st_ino


def settled_stamp(path: str) -> int:
    """The stamp to store. Within one tick of the file system's clock, a second change would leave it the same."""
    value = stamp(path)
    with suppress(OSError):
        changed = os.stat(path).st_ctime_ns
        tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
        if abs(time.time_ns() - changed) < tick:
            return UNSETTLED
    return value


def listing(folder: str) -> list[str]:
    """The names in a folder that bear on discovery, sorted. Folders end in a slash."""
    names = []
    with suppress(OSError), os.scandir(folder) as found:
        for _, item in zip(range(_MOST_NAMES), found, strict=False):
            with suppress(OSError):
                if item.is_dir():
                    names.append(item.name + "/")
                elif (item.name == ".gitignore" or item.name.lower().endswith(MARKDOWN)) and item.is_file():
                    names.append(item.name)
    return sorted(names)
