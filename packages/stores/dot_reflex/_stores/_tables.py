"""What a store must be able to do. All else is built on these."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from .._model._settings import Receipts
from ._rows import QuestionRow, ReceiptRow, RunRow, Tombstone, Write


class Tables(ABC):
    """Each method is atomic, is safe to call from any thread, and sees every write that has returned."""

    settings = Receipts()  # for a write that brings none of its own

    @abstractmethod
    def read_run(self, run: str) -> RunRow | None: ...

    @abstractmethod
    def load_state(self, run: str) -> str | None:
        """The last `Write.state` that was not None."""

    @abstractmethod
    def read_receipts(self, run: str) -> Sequence[ReceiptRow]:
        """In the order of `seq`."""

    @abstractmethod
    def find_runs(self, labels: Mapping[str, str], limit: int | None = None) -> Sequence[RunRow]:
        """The runs that have all of these labels, the last written first."""

    @abstractmethod
    def write_run(self, write: Write) -> bool:
        """Replace the row, add the receipts and set the state. False, and no change, if the row is not `write.old`."""

    def writes_at_once(self) -> bool:
        """Whether `write_run_at_once` is worth a try."""
        return False

    def write_run_at_once(self, write: Write) -> bool:
        """As `write_run`, on an event loop's own thread. Also False, and no change, if it would have to wait."""
        return False

    def writes_on_this_loop(self) -> bool:
        """Whether `awrite_run` can be awaited on the running event loop. If not, `write_run` is called in a thread."""
        return False

    async def awrite_run(self, write: Write) -> bool:
        raise NotImplementedError

    @abstractmethod
    def drop_run(self, tombstone: Tombstone) -> bool:
        """Keep the tombstone, and remove any such run with its receipts, state and questions.

        False, and no change, if that run's `head` is not the tombstone's.
        """

    @abstractmethod
    def tombstones(self, run: str | None = None) -> list[Tombstone]:
        """Those of one run, or all, the latest first. Only the latest 1,000 need be kept."""

    @abstractmethod
    def read_question(self, id: str) -> QuestionRow | None: ...

    @abstractmethod
    def find_questions(self, *, unanswered: bool) -> Sequence[QuestionRow]:
        """All, or only those whose `approved` is None, the first asked first."""

    @abstractmethod
    def write_question(self, old: QuestionRow | None, new: QuestionRow) -> bool:
        """Durably. False, and no change, unless the stored row has `old`'s `approved` and `used`, or both are None."""
