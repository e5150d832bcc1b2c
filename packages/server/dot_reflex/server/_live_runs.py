"""The runs that the service supervises. The busiest stay in memory; the rest wait in the store."""

import asyncio
import logging
import re
import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from .._flow._control import RunControl
from .._flow._run import Run
from .._host._arguments import id_for
from .._host._settings import load_settings
from .._model._errors import InputError, StoreError
from .._model._events import Approval, Event, Message, Task, ToolCall
from .._model._verdicts import Question, Verdict
from .._stores._rows import storable
from .._stores._runs import RunEntry
from .._supervisor import Supervisor
from .._wiring import open_store

MOST_RUNS = 2000
# Runs of hooks and frameworks share the store, and their saved settings may hold checks. Only an id that a service
# made up is ever loaded, and a caller cannot choose one.
_SERVED_ID = re.compile(r"served-[0-9a-f]{32}")
_NO_SUCH_RUN = "there is no such run; start one with POST /v1/runs"


class UnknownRunError(InputError):
    pass


def is_served(run: str) -> bool:
    return _SERVED_ID.fullmatch(run) is not None


class NotTheApprover(InputError):
    pass


class LiveRuns:
    def __init__(
        self, decider: Any, keys: Mapping[str, Any], *, authenticated: bool, has_approver: bool, on_question: Any
    ) -> None:
        self._authenticated = authenticated  # every request that gets this far has shown the token
        self._has_approver = has_approver
        settings = load_settings(False, keys)
        self.store = open_store(settings.store, settings.receipts)
        self._is_one_of_many = settings.store is not None
        self._supervisors = {
            ask: Supervisor(
                settings=False, decider=decider, ask=ask, on_question=on_question, **{**keys, "store": self.store}
            )
            for ask in ("nobody", "pause")
        }
        self._runs: OrderedDict[str, Run] = OrderedDict()  # the least recently used first
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def count(self) -> int:
        return len(self._runs)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if isinstance(self.store, AbstractAsyncContextManager):
                await stack.enter_async_context(self.store)
            yield
            await self._put_all_away()

    async def start(self, ask: str, key: str | None, labels: Mapping[str, str]) -> Run:
        """With a `key` that was given before, on any server, this is the same run."""
        name = f"served-{id_for(f'served {key}')[-32:] if key else secrets.token_hex(16)}"
        async with self._lock(name):
            run = self._supervisors[ask].start(id=name, labels=labels)
            await asyncio.to_thread(run.save)  # an id is given out only once it would survive a crash
            if name not in self._runs:
                await self._make_room()
                self._runs[name] = run
        return run

    @asynccontextmanager
    async def using(self, name: str, *, only_reading: bool = False) -> AsyncIterator[Run]:
        """One request has a run at a time, so that its events stay in order."""
        async with self._lock(name):
            if name not in self._runs:
                run = await self._resume(name)
                await self._make_room()
                self._runs[name] = run
            elif only_reading or self._is_one_of_many:
                await self._refresh(name, insist=only_reading)
            self._runs.move_to_end(name)
            # Among many servers, two workers may hold one conversation. Alone, a call that comes again is a retry.
            RunControl(self._runs[name]).act_as(secrets.token_hex(8) if self._is_one_of_many else "the service")
            yield self._runs[name]

    async def find(self, labels: Mapping[str, str], limit: int) -> list[RunEntry]:
        def served(most: int | None) -> list[RunEntry]:
            found = self.store.runs(labels, most)
            ours = [entry for entry in found if is_served(entry.id)]
            return served(None) if len(ours) < len(found) == most else ours[:limit]

        return await asyncio.to_thread(served, limit)

    def pending(self, labels: Mapping[str, str]) -> list[Question]:
        return [question for question in self.store.pending(labels) if self._may_answer(question.run)]

    def answer(self, question: str, approved: bool, by: str | None = None, reason: str | None = None) -> bool | None:
        """Whether the answer counts, or None if there is no such question."""
        row = self.store.read_question(storable(question))
        if row is None or not self._may_answer(row.run):
            return None
        return self._supervisors["nobody"].answer(question, approved, by=by, reason=reason)

    def _may_answer(self, run: str) -> bool:
        """An approver also answers for the programs that share a store with this server."""
        return is_served(run) or (self._has_approver and self._is_one_of_many)

    async def observe(self, run: Run, event: Event) -> Verdict:
        if isinstance(event, Approval) and self._has_approver:
            if event.approved and run.question and run.question.id == event.id:
                return await run.apoll()  # only an answer in the store counts
            if event.approved:
                raise NotTheApprover("only the approver can approve; send the call again once they have")
            event = replace(event, by=None, reason=None)  # whoever drives the run cannot sign for a person
        if isinstance(event, ToolCall) and event.existing is None:
            event = replace(event, existing=())  # or the run would look for the caller's files on this machine
        if isinstance(event, Task | Message) and event.trusted and (self._has_approver or not self._authenticated):
            event = replace(event, trusted=None)  # or whoever drives the run could permit a held call
        return await run.aobserve(event)

    async def _put_all_away(self) -> None:
        for name in list(self._runs):
            try:
                await self._put_away(name)
            except StoreError as error:
                logging.getLogger("dot_reflex").warning("runs could not be saved: %s", error)
                return

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def _refresh(self, name: str, *, insist: bool) -> None:
        """Judging would find a newer state by itself, but only after asking the decider in vain."""
        try:
            await self._runs[name].arefresh()
        except InputError:  # it was erased
            del self._runs[name]
            raise UnknownRunError(_NO_SUCH_RUN) from None
        except StoreError:
            if insist and self._is_one_of_many:
                raise

    async def _resume(self, name: str) -> Run:
        try:
            if is_served(name):
                return await self._supervisors["nobody"].aresume(name)
        except InputError:
            pass
        raise UnknownRunError(_NO_SUCH_RUN)

    async def _make_room(self) -> None:
        while len(self._runs) >= MOST_RUNS:
            idle = next((name for name in self._runs if name not in self._locks), None)
            if idle is None:  # the queue bounds how many can be in use
                return
            await self._put_away(idle)

    async def _put_away(self, name: str) -> None:
        async with self._lock(name):
            if not RunControl(self._runs[name]).is_recorded:  # or it was saved with its last event
                await asyncio.to_thread(self._runs[name].close)
            del self._runs[name]
