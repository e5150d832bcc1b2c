import threading
from unittest.mock import Mock

import pytest

from dot_reflex._model._vocabulary import ACTIONS
from dot_reflex.server._action_tree import action_tree
from dot_reflex.server._scheduler import BATCH_TOKENS, WAITING_BATCHES, Scheduler, Written


class Engine:
    """Holds its first pass until told, so that work can pile up behind it."""

    def __init__(self):
        self.batches, self.entered, self.go = [], threading.Event(), threading.Event()

    def score(self, prompts, tree):
        self.entered.set()
        assert self.go.wait(20)
        self.batches.append([prompt[0] for prompt in prompts])
        if [-1] in prompts:
            raise MemoryError
        return [prompt[0] for prompt in prompts]

    def write(self, jobs):
        self.entered.set()
        while jobs[0].start == "endless":
            yield {}
        yield {index: Written(job.start, 1) for index, job in enumerate(jobs)}


@pytest.fixture
def held():
    engine = Engine()
    scheduler = Scheduler(engine, None, batch_size=3)
    scheduler.score([0])
    assert engine.entered.wait(20)
    return engine, scheduler


def test_waiting_requests_are_batched_and_cancelled_ones_dropped(held):
    engine, scheduler = held
    futures = {number: scheduler.score([number]) for number in range(1, 7)}
    futures.pop(2).cancel()
    engine.go.set()
    assert {number: future.result(20) for number, future in futures.items()} == {number: number for number in futures}
    assert engine.batches == [[0], [1, 3, 4], [5, 6]]


def test_a_batch_is_bounded_in_tokens(held):
    engine, scheduler = held
    futures = [scheduler.score([number] * (BATCH_TOKENS // 2)) for number in (1, 2, 3)]
    engine.go.set()
    futures[-1].result(20)
    assert engine.batches == [[0], [1, 2], [3]]


def test_the_oldest_prompt_is_batched_with_those_nearest_in_length(held):
    engine, scheduler = held
    futures = [scheduler.score([length] * length) for length in (900, 100, 1000, 120, 850, 90, 2000)]
    engine.go.set()
    futures[-1].result(20)
    assert engine.batches == [[0], [900, 850, 1000], [100, 90, 120], [2000]]


def test_only_so_many_readings_are_kept_while_they_wait_for_words(held):
    engine, scheduler = held
    readings = [Mock() for _ in range(WAITING_BATCHES * 3 + 2)]
    futures = [scheduler.write([1], "words", 160, reading) for reading in readings]
    engine.go.set()
    assert {future.result(20).text for future in futures} == {"words"}
    assert [reading.forget.called for reading in readings] == [False] * WAITING_BATCHES * 3 + [True] * 2


def test_a_failed_pass_fails_its_own_callers_only(held):
    engine, scheduler = held
    engine.go.set()
    assert isinstance(scheduler.score([-1]).exception(20), MemoryError)
    assert scheduler.score([5]).result(20) == 5


def test_scoring_overtakes_a_generation_which_ends_when_abandoned():
    engine = Engine()
    engine.go.set()
    scheduler = Scheduler(engine, None, batch_size=3)
    endless = scheduler.write([1], "endless", 160)
    try:
        assert engine.entered.wait(20)
        later = scheduler.write([1], "later", 160)
        assert scheduler.score([7]).result(20) == 7
    finally:
        endless.cancel()
    assert later.result(20).text == "later"


def test_the_tree_of_a_vocabulary_of_letters():
    tree = action_tree('{"', lambda text: list(text.encode()))
    assert bytes(tree.stem) == b'{"'
    assert [bytes(fork) for fork in tree.forks] == [b"r", b"re", b"s", b"st", b"sto", b"stop", b"stop_"]
    paths = b"c v ret rep ro b sw a stop_s stop_f".split()
    assert {action: bytes(path) for action, path in tree.paths.items()} == dict(zip(ACTIONS, paths, strict=True))
