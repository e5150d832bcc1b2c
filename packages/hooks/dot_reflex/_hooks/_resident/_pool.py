"""Handing each connection to a worker that has nothing else to do.

A worker is a process with one event at a time, so it can have that event's folder and locks, and be killed alone.
This process judges nothing and has no threads, which makes it safe to fork.
"""

import gc
import os
import select
import signal
import socket
import time
from contextlib import suppress

from ._sources import Sources
from ._worker import work

IDLE_SECONDS = 900
_UNUSED_SECONDS = 120  # a program that gives each hook another environment never comes back
_LOOK_SECONDS = 2
_MOST_WORKERS, _MOST_IDLE = 8, 2


class Pool:
    def __init__(self, listener: socket.socket, path: str, inode: int) -> None:
        self._listener, self._path, self._inode = listener, path, inode
        self._idle: list[socket.socket] = []  # the line to each worker, the warmest last
        self._busy: list[socket.socket] = []
        self._sources = Sources()

    def serve(self) -> None:
        """A worker finishes its event, and then ends on finding that its line is closed."""
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        gc.freeze()
        leaves_at = time.time() + min(_UNUSED_SECONDS, IDLE_SECONDS)
        try:
            while time.time() < leaves_at:
                ready = select.select([*self._busy, *self._idle, self._listener], [], [], _LOOK_SECONDS)[0]
                for line in [line for line in ready if line is not self._listener]:
                    self._hear(line)
                if not self._owns_the_socket():
                    break
                if self._listener in ready:
                    if self._sources.have_changed():  # an upgrade; the hook starts the new release
                        break
                    self._hand_over()
                    leaves_at = time.time() + IDLE_SECONDS
                while len(self._idle) > _MOST_IDLE:
                    self._idle.pop(0).close()
        finally:
            if self._owns_the_socket():
                os.remove(self._path)

    def _owns_the_socket(self) -> bool:
        try:
            return os.stat(self._path).st_ino == self._inode
        except OSError:
            return False

    def _hear(self, line: socket.socket) -> None:
        """A worker is free again, or has died."""
        (self._busy if line in self._busy else self._idle).remove(line)
        with suppress(OSError):
            if line.recv(1):
                return self._idle.append(line)
        return line.close()

    def _hand_over(self) -> None:
        """A hook that gets no worker judges its event itself."""
        with suppress(OSError), self._listener.accept()[0] as connection:
            if self._idle or len(self._busy) < _MOST_WORKERS:
                self._busy.append(self._idle.pop() if self._idle else self._new_worker(connection))
                socket.send_fds(self._busy[-1], [b"."], [connection.fileno()])

    def _new_worker(self, connection: socket.socket) -> socket.socket:
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            try:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # or it could not tell how git ended
                for inherited in (self._listener, connection, ours, *self._busy):
                    inherited.close()
                work(theirs)
            finally:
                os._exit(0)
        theirs.close()
        return ours
