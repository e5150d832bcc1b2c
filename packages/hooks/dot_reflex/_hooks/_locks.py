"""One hook at a time for each session. The locks are bytes of one empty file, and die with their process."""

import os
import sys
import time
from zlib import crc32

from .._host._folders import private_folder, state_folder
from .._model._errors import StoreError

_PATIENCE_WITH_CHECKS = 1.0


def hooks_folder() -> str:
    return os.path.join(state_folder(), "hooks")


class SessionLock:
    """A `slow` holder may run checks for minutes, and says so in a second byte, so that others do not wait for it."""

    def __init__(self, run: str, seconds: float, *, slow: bool) -> None:
        self._place = crc32(run.encode()) % 2**29 * 2
        self._seconds, self._slow = seconds, slow

    def __enter__(self) -> None:
        private_folder(hooks_folder())
        self._file = os.open(os.path.join(hooks_folder(), "locks"), os.O_CREAT | os.O_RDWR, 0o600)
        try:
            self._wait()
        except BaseException:
            os.close(self._file)
            raise

    def __exit__(self, *error: object) -> None:
        os.close(self._file)

    def _wait(self) -> None:
        started = time.monotonic()
        while not _change(self._file, self._place, take=True):
            waited = time.monotonic() - started
            if waited > self._seconds or (waited > _PATIENCE_WITH_CHECKS and not self._slow and self._holder_is_slow()):
                raise StoreError("another hook of this session is still at work")
            time.sleep(0.004)
        if self._slow:
            _change(self._file, self._place + 1, take=True)

    def _holder_is_slow(self) -> bool:
        for _ in range(3):  # another waiter may be making the same test
            if _change(self._file, self._place + 1, take=True):
                return not _change(self._file, self._place + 1, take=False)
            time.sleep(0.01)
        return True


def _change(file: int, place: int, *, take: bool) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(file, place, os.SEEK_SET)
            msvcrt.locking(file, msvcrt.LK_NBLCK if take else msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN, 1, place)
    except (BlockingIOError, PermissionError):
        return False
    return True
