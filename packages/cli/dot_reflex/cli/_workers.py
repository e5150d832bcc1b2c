"""Several serving processes on one socket. One that dies is replaced, and none outlives this one."""

import logging
import multiprocessing
import signal
import socket
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

from .._model._errors import ReflexError

if TYPE_CHECKING:
    import uvicorn

_SPAWNING = multiprocessing.get_context("spawn")  # a fork would not do for a model on a GPU


def run_workers(
    count: int, make: "Callable[[], uvicorn.Server]", listener: socket.socket, announce: Callable[[], None]
) -> None:
    """`make` is called in each worker, so it must be picklable."""
    workers: list[BaseProcess] = []

    def add(number: int) -> None:
        readers = []
        for _ in range(number):
            reader, writer = _SPAWNING.Pipe(duplex=False)
            workers.append(worker := _SPAWNING.Process(target=_work, args=(make, listener, writer)))
            worker.start()
            writer.close()
            readers.append(reader)
        for reader in readers:
            try:
                problem = reader.recv()
            except EOFError:
                problem = "a worker ended before it could serve"
            if problem:
                raise ReflexError(problem)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        add(count)
        announce()
        while ended := wait([worker.sentinel for worker in workers]):
            for worker in [worker for worker in workers if worker.sentinel in ended]:
                worker.join()
                workers.remove(worker)
                logging.getLogger("dot_reflex").warning("worker %s ended with %s", worker.pid, worker.exitcode)
            add(count - len(workers))
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _work(make: "Callable[[], uvicorn.Server]", listener: socket.socket, report: Connection) -> None:
    logging.basicConfig(format="dot-reflex: %(message)s")
    try:
        server = make()
    except (ReflexError, OSError) as error:
        return report.send(str(error))

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            server.should_exit = True

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    report.send(None)
    return server.run([listener])
