"""Whether the store can be written. Anyone may ask, so all who ask at once share one write."""

import asyncio
import logging
from collections.abc import Callable

from .._host._driving import in_thread


class StoreHealth:
    def __init__(self, check_writable: Callable[[], None]) -> None:
        self._check_writable = check_writable
        self._probe: asyncio.Future[bool] | None = None
        self._was_writable = True

    async def is_writable(self) -> bool:
        if self._probe is None or self._probe.done():
            self._probe = asyncio.wrap_future(in_thread(self._try))  # the loop's pool may be full of stuck writes
        return await asyncio.shield(self._probe)

    def _try(self) -> bool:
        try:
            self._check_writable()
        except Exception as error:
            if self._was_writable:
                logging.getLogger("dot_reflex").warning("%s", error)
            self._was_writable = False
        else:
            self._was_writable = True
        return self._was_writable
