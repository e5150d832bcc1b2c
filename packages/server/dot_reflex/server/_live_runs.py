"""The runs that the service supervises. The busiest stay in memory; the rest wait in the store."""

import asyncio
import logging
import re
import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from .._flow._control import RunControl
from .._flow._run import Run
from .._model._errors import InputError, StoreError
from .._model._events import Event, Message, Task, ToolCall
from .._model._verdicts import Verdict
from .._supervisor import Supervisor
from .._wiring import open_store

MOST_RUNS = 2000
# Runs of hooks and frameworks share the store, and their saved settings may hold checks. Only an id that a service
# made up is ever loaded, and a caller cannot choose one.
_SERVED_ID = re.compile(r"served-[0-9a-f]{32}")


class UnknownRunError(InputError):
    pass


class LiveRuns:
    def __init__(self, decider: Any, keys: Mapping[str, Any], *, authenticated: bool) -> None:
        self._authenticated = authenticated  # every request that gets this far has shown the token
        self._supervisors = {
            ask: Supervisor(settings=False, decider=decider, ask=ask, **keys) for ask in ("nobody", "pause")
        }
        self._runs: OrderedDict[str, Run] = OrderedDict()  # the least recently used first
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def count(self) -> int:
        return len(self._runs)

    def check_writable(self) -> None:
        open_store().check_writable()

    async def start(self, ask: str) -> Run:
        await self._make_room()
        run = self._supervisors[ask].start(id=f"served-{secrets.token_hex(16)}")
        RunControl(run).save_with_every_event()
        await asyncio.to_thread(run.save)  # an id is given out only once it would survive a crash
        self._runs[run.id] = run
        return run

    @asynccontextmanager
    async def using(self, name: str) -> AsyncIterator[Run]:
        """One request has a run at a time, so that its events stay in order."""
        async with self._lock(name):
            if name not in self._runs:
                run = await self._resume(name)
                await self._make_room()
                self._runs[name] = run
            self._runs.move_to_end(name)
            yield self._runs[name]

    async def observe(self, run: Run, event: Event) -> Verdict:
        if isinstance(event, ToolCall) and event.existing is None:
            event = replace(event, existing=())  # or the run would look for the caller's files on this machine
        if isinstance(event, Task | Message) and event.trusted and not self._authenticated:
            event = replace(event, trusted=None)  # or any program on this machine could permit a held call
        return await run.aobserve(event)

    async def close(self) -> None:
        for name in list(self._runs):
            try:
                await self._put_away(name)
            except StoreError as error:
                logging.getLogger("dot_reflex").warning("runs could not be saved: %s", error)
                return

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def _resume(self, name: str) -> Run:
        try:
            if _SERVED_ID.fullmatch(name):
                return await self._supervisors["nobody"].aresume(name)
        except InputError:
            pass
        raise UnknownRunError("there is no such run; start one with POST /v1/runs")

    async def _make_room(self) -> None:
        while len(self._runs) >= MOST_RUNS:
            idle = next((name for name in self._runs if name not in self._locks), None)
            if idle is None:  # the queue bounds how many can be in use
                return
            await self._put_away(idle)

    async def _put_away(self, name: str) -> None:
        async with self._lock(name):
            await asyncio.to_thread(self._runs[name].close)
            del self._runs[name]
