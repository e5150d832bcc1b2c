"""The router's own files, all outside the project."""

import os
from binascii import crc32
from contextlib import suppress

from .._host._folders import state_folder

_UNUSED_SECONDS = 30 * 86400


def state_file(name: str) -> str:
    return os.path.join(state_folder(), "context", name)


def cache_file(name: str, key: str) -> str:
    return state_file(os.path.join("cache", f"{name}-{crc32(os.fsencode(key)):08x}"))


def make_private(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)


def replace(file: str, content: bytes) -> None:
    """Readers see the old content or the new, never a part. Only the owner can read it."""
    make_private(os.path.dirname(file))
    draft = f"{file}.{os.urandom(6).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(content)
        os.replace(draft, file)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def read_cache(file: str, key: str) -> bytes | None:
    """None if it is missing, damaged or was written for another key."""
    try:
        with open(file, "rb") as stream:
            check, content = stream.read(4), stream.read()
    except OSError:
        return None
    label = os.fsencode(key) + b"\0"
    return content[len(label) :] if content.startswith(label) and check == crc32(content).to_bytes(4) else None


def write_cache(file: str, key: str, content: bytes) -> None:
    """A cache that cannot be written only costs time. Those not written for a month are dropped."""
    content = os.fsencode(key) + b"\0" + content
    with suppress(OSError):
        replace(file, crc32(content).to_bytes(4) + content)
        oldest = os.stat(file).st_mtime - _UNUSED_SECONDS
        with os.scandir(os.path.dirname(file)) as others:
            for other in others:
                if other.stat().st_mtime < oldest:
                    os.unlink(other.path)
