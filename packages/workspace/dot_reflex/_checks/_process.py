"""Running one shell command with a time limit, bounded output, and nothing left running afterwards."""

import os
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

_HEAD_BYTES = 256 * 1024
_TAIL_BYTES = 2 * 2**20
_GRACE_SECONDS = 1.0
# A watcher holds the pipe that arrives as stdin, and ends the group when it closes: even if this process is killed.
_LAUNCHER = """exec 3<&0 </dev/null
( (trap '' TERM; read line <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$0" -c "$1" 3<&-"""


class Finished(NamedTuple):
    output: str
    exit_code: int | None  # None after a timeout


class _Output:
    def __init__(self, pipe: int) -> None:
        self._pipe, self._kept, self._dropped, self._open = pipe, bytearray(), 0, True
        self._ready = select.poll()
        self._ready.register(pipe, select.POLLIN)

    def read(self, seconds: float) -> bool:
        if not self._open:
            time.sleep(min(seconds, 0.005))
            return False
        if not self._ready.poll(seconds * 1000):
            return False
        chunk = os.read(self._pipe, 2**16)
        self._kept += chunk
        self._open = bool(chunk)
        if len(self._kept) > _HEAD_BYTES + 2 * _TAIL_BYTES:
            self._dropped += len(self._kept) - _HEAD_BYTES - _TAIL_BYTES
            del self._kept[_HEAD_BYTES:-_TAIL_BYTES]
        return self._open

    def text(self) -> str:
        gap = b"\n[... %d bytes ...]\n" % self._dropped if self._dropped else b""
        return (self._kept[:_HEAD_BYTES] + gap + self._kept[_HEAD_BYTES:]).decode(errors="replace")


def run_command(command: str, cwd: str, seconds: float, variables: Mapping[str, str] | None = None) -> Finished:
    if os.name != "posix":
        return Finished("checks need Linux, macOS or WSL", 127)
    try:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCHER, shutil.which("bash") or "/bin/sh", command],
            cwd=cwd,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return Finished(f"the check could not start: {error}", 127)
    with process:
        assert process.stdout
        output = _Output(process.stdout.fileno())
        try:
            exit_code = _wait(process, output, seconds)
        finally:
            _end(process, output)
    return Finished(output.text(), exit_code)


def _wait(process: subprocess.Popen[bytes], output: _Output, seconds: float) -> int | None:
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        output.read(0.02)
    return process.returncode


def _end(process: subprocess.Popen[bytes], output: _Output) -> None:
    try:
        if process.returncode is None:
            _signal(process, signal.SIGTERM)
            _wait(process, output, _GRACE_SECONDS)
        deadline = time.monotonic() + 0.2  # a `tee` may still be passing on the last lines
        while output.read(0.05) and time.monotonic() < deadline:
            pass
    finally:
        _signal(process, signal.SIGKILL)
    for _ in range(32):  # what the pipe still holds; a process that left the group could write for ever
        if not output.read(0):
            break


def _signal(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
