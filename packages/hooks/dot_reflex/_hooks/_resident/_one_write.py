"""A store that keeps an event's commits back, and makes them as one. So the hook can take over at any moment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from ..._model._ports import Checkout, Record
from ..._stores._sqlite import SqliteStore


class HandBack(BaseException):
    """The hook must do this in its own process. No handler of faults may catch it."""


def _hand_back(*arguments: object, **keywords: object) -> NoReturn:
    raise HandBack


class _HeldBack:
    def __init__(self, real: Checkout) -> None:
        self._records: list[Record] = []
        self._is_durable = False
        self._hold(real)

    def _hold(self, real: Checkout) -> None:
        self._real, self.version, self.state = real, real.version, real.state
        self.labels: Mapping[str, str] = real.labels

    def reread(self, *, wait: bool = False) -> Checkout:
        self._hold(self._real.reread(wait=wait))
        if not self.state:  # a session begins in the hook, which reads its settings
            raise HandBack
        return self

    def commit(self, records: Sequence[Record], state: str | None, durable: bool) -> bool:
        self._records += records
        self.state, self._is_durable = state or self.state, durable or self._is_durable
        return True

    commit_at_once = commit

    async def acommit(self, records: Sequence[Record], state: str | None, durable: bool) -> bool:
        return self.commit(records, state, durable)

    def lease(self) -> Callable[[], bool]:
        """It is taken before whatever must not be done twice: a check, a rollback, a question."""
        raise HandBack

    def release(self) -> None:
        pass

    def write(self) -> None:
        if not self._real.commit(self._records, self.state, self._is_durable):
            raise HandBack


class OneWriteStore(SqliteStore):
    """For one event of one saved run."""

    ask = use_answer = _hand_back

    def checkout(self, *arguments: Any, **keywords: Any) -> Any:
        self._held = _HeldBack(super().checkout(*arguments, **keywords))
        return self._held

    def write(self) -> None:
        self._held.write()
