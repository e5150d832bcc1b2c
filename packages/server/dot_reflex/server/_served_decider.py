"""Where requests wait their turn for the decider."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._jsonable import jsonable
from .._model._contracts import check_decision
from ._metrics import Metrics


class ServedDecider:
    """A decider that lets only so many calls reach the real one, and checks what comes back."""

    def __init__(self, decider: Any, concurrency: int, seconds: float) -> None:
        self.decider, self.seconds = decider, seconds
        self.metrics = Metrics()
        self._turns = asyncio.Semaphore(concurrency)
        # A call that is given up on keeps its thread, so the pool's size is what really bounds a sync decider.
        self._threads = ThreadPoolExecutor(concurrency, "dot-reflex-decider")

    async def apredict(self, trajectory: Mapping[str, Any]) -> dict[str, Any]:
        result = "no_answer"
        try:
            with self.metrics.decision_seconds.time():
                decision: dict[str, Any] = jsonable(check_decision(await self._ask(trajectory)))
            result = decision["action"] or "invalid"
            return decision
        finally:
            self.metrics.decisions.labels(result).inc()

    async def _ask(self, trajectory: Mapping[str, Any]) -> object:
        async with self._turns:
            if hasattr(self.decider, "apredict"):
                return await self.decider.apredict(trajectory)
            return await asyncio.wrap_future(self._threads.submit(self.decider.predict, trajectory))
