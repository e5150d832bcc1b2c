"""One thread owns the model. It batches whatever is waiting, and scoring never queues behind a long generation."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .._model._vocabulary import Action
from ._action_tree import ActionTree

BATCH_TOKENS = 8192  # with padding; bounds the memory of one pass
WAITING_BATCHES = 2  # whose readings are kept while they wait for words; each takes 160 KB a token in Qwen3-14B


class Written(NamedTuple):
    text: str
    tokens: int


class Reading(Protocol):
    """The model's cache of one prompt, kept so that words can go on from it."""

    def forget(self) -> None: ...


class Scored(NamedTuple):
    probabilities: dict[Action, float]
    reading: Reading | None


@dataclass(frozen=True, eq=False)
class Job:
    prompt: list[int]
    start: str  # the text that the reply is made to start with
    limit: int
    future: Future[Any]
    reading: Reading | None = None


class Engine(Protocol):
    def encode(self, text: str, *, whole: bool = False) -> list[int]: ...
    def cache(self, instructions: list[int]) -> None: ...
    def score(self, prompts: Sequence[list[int]], tree: ActionTree) -> list[Scored]: ...
    def write(self, jobs: Sequence[Job]) -> Iterator[dict[int, Written]]:
        """Yield after every token, with the replies that have just ended, by their job's index."""


class Scheduler:
    def __init__(self, engine: Engine, tree: ActionTree, batch_size: int) -> None:
        self._engine, self._tree, self._batch_size = engine, tree, batch_size
        self._to_score: list[Job] = []
        self._to_write: list[Job] = []
        self._queueing = threading.Lock()
        self._writing: Iterator[None] | None = None
        self._thread = ThreadPoolExecutor(1, "dot-reflex-model")

    def score(self, prompt: list[int]) -> Future[Scored]:
        return self._add(self._to_score, Job(prompt, "", 0, Future()))

    def write(self, prompt: list[int], start: str, limit: int, reading: Reading | None = None) -> Future[Written]:
        if reading and len(self._to_write) >= WAITING_BATCHES * self._batch_size:
            reading.forget()
        return self._add(self._to_write, Job(prompt, start, limit, Future(), reading))

    def _add(self, queue: list[Job], job: Job) -> Future[Any]:
        with self._queueing:
            queue.append(job)
        self._thread.submit(self._drain)
        return job.future

    def _drain(self) -> None:
        while self._to_score or self._to_write or self._writing:
            started = time.monotonic()
            if jobs := self._take(self._to_score):
                self._score(jobs)
            # Generation gets as long as scoring just had, and at least one token, so that neither starves.
            until = 2 * time.monotonic() - started
            while self._write_one_token() and time.monotonic() < until:
                pass

    def _take(self, queue: list[Job]) -> list[Job]:
        """The oldest job, so that none starves, and those nearest to it in length, so that little is padding."""
        jobs: list[Job] = []
        with self._queueing:
            queue[:] = [job for job in queue if not job.future.cancelled()]
            for job in sorted(queue, key=lambda job: abs(len(job.prompt) - len(queue[0].prompt)))[: self._batch_size]:
                if jobs and max(len(taken.prompt) for taken in (*jobs, job)) * (len(jobs) + 1) > BATCH_TOKENS:
                    break
                jobs.append(job)
                queue.remove(job)
        return jobs

    def _score(self, jobs: list[Job]) -> None:
        try:
            for job, result in zip(jobs, self._engine.score([job.prompt for job in jobs], self._tree), strict=True):
                _settle(job, result)
        except Exception as error:
            for job in jobs:
                _settle(job, error)

    def _write_one_token(self) -> bool:
        if self._writing is None:
            if not (jobs := self._take(self._to_write)):
                return False
            self._writing = self._write(jobs)
        try:
            next(self._writing)
        except StopIteration:
            self._writing = None
        return True

    def _write(self, jobs: list[Job]) -> Iterator[None]:
        try:
            for ended in self._engine.write(jobs):
                for index, written in ended.items():
                    _settle(jobs[index], written)
                if all(job.future.done() for job in jobs):
                    return
                yield
        except Exception as error:
            for job in jobs:
                _settle(job, error)


def _settle(job: Job, result: object) -> None:
    with suppress(InvalidStateError):  # its caller gave up, or it has its answer
        if isinstance(result, Exception):
            job.future.set_exception(result)
        else:
            job.future.set_result(result)
