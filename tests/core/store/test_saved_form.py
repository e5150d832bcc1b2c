"""The short cuts that make saving cheap lose nothing."""

import json
from itertools import count
from types import MappingProxyType

import pytest

from dot_reflex import Message, Supervisor
from dot_reflex._evidence._sources import Sources
from dot_reflex._host import _state_text
from dot_reflex._policy._functions import Function
from dot_reflex.stores import MemoryStore


@pytest.mark.parametrize(
    "value",
    [float("inf"), 10**40, 0.1 + 0.2, "é\0\u2028😀", "\ud800", (1, [None]), MappingProxyType({"a": 1}), Function(len)],
    ids=ascii,
)
def test_a_process_that_has_saved_often_saves_the_same(monkeypatch, value):
    def saved_after(saves):
        monkeypatch.setattr(_state_text, "_saves", count(saves))
        return json.loads(_state_text.state_text({"value": value}, True))

    assert saved_after(0) == saved_after(10**6)


def test_saving_does_not_use_up_a_users_iterator(monkeypatch):
    monkeypatch.setattr(_state_text, "_saves", count(10**6))
    numbers = iter(range(3))

    class Counting:
        def observe(self, event):
            return None

        def dump(self):
            return {"numbers": numbers}

    Supervisor(settings=False, store=MemoryStore(), monitors=[Counting]).start("Go.").save()
    assert list(numbers) == [0, 1, 2]


@pytest.mark.parametrize("messages", [1, 400])
def test_every_quotation_that_was_seen_survives_a_save(messages):
    texts, sources = [f"the ledger{n} of the harbour{n} was lost{n} at sea" for n in range(messages)], Sources()
    for text in texts:
        saved, sources = json.dumps(sources.dump()), Sources()
        sources.load(json.loads(saved))
        sources.on_event(Message("user", text))
    assert len(json.dumps(sources.dump())) < (300 if messages == 1 else 23_000)
    assert not any(map(sources.lacks_quotation, texts))
    assert sources.lacks_quotation("nobody ever wrote these words down anywhere")
