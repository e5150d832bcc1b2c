"""A run's lease. It is short, and renewed while its holder lives, so that a killed one delays others little."""

import threading
import time
from contextlib import suppress
from typing import Self

from ._rows import RunRow, Write, new_stamp
from ._tables import Tables

SECONDS = 10.0
_RENEWALS = 4  # in that time


class Lease:
    def __init__(self, tables: Tables, run: str) -> None:
        self._tables, self._run = tables, run
        self.holder = new_stamp()
        self._ended = threading.Event()
        self._is_cleared = False

    def on(self, row: RunRow) -> RunRow:
        return row._replace(stamp=new_stamp(), holder=self.holder, leased_until=time.time() + SECONDS)

    def kept_alive(self) -> Self:
        threading.Thread(target=self._keep, daemon=True, name="dot-reflex lease").start()
        return self

    def end(self, *, is_cleared: bool) -> None:
        """`is_cleared` says that a commit has taken it off the run's row."""
        self._is_cleared = is_cleared
        self._ended.set()

    def _keep(self) -> None:
        while not self._ended.wait(SECONDS / _RENEWALS):
            self._rewrite(keeping=True)
        if not self._is_cleared:
            self._rewrite(keeping=False)

    def _rewrite(self, *, keeping: bool) -> None:
        with suppress(Exception):  # it then runs out, and the run's version still keeps its holder from doing harm
            while (row := self._tables.read_run(self._run)) and row.holder == self.holder:
                new = self.on(row) if keeping else row._replace(stamp=new_stamp(), holder="", leased_until=0.0)
                if self._tables.write_run(Write(row, new)):
                    return
