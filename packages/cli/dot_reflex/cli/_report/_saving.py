"""Writing the report where only its owner can read it, and never over somebody's work."""

import os
import sys
import tempfile

from ..._model._errors import InputError

_START = b"<!doctype html>"
_TITLE = b"<title>dot-reflex report"


def check_target(path: str) -> None:
    """`report -o *.jsonl` is one slip away, so only an earlier report is replaced."""
    if path == "-":
        return
    if os.path.isdir(path):
        raise InputError(f"{path}: is a folder; name the file to write")
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise InputError(f"{path}: its folder does not exist")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(1000)
        if head and not (head.startswith(_START) and _TITLE in head):
            raise InputError(f"{path}: exists and is not a report; remove it or choose another name")


def save(page: str, path: str) -> None:
    data = page.encode(errors="replace")
    if path == "-":
        sys.stdout.buffer.write(data)
    elif os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:  # a pipe or a device, which must not be replaced
            stream.write(data)
    else:
        _replace(os.path.realpath(path), data)


def _replace(path: str, data: bytes) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".report-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
