"""What a release offered is still offered. A release adds its own list, and no list is ever edited."""

from pathlib import Path

import pytest

from surface import REQUIRED, promises

LISTS = sorted(Path(__file__).parent.glob("*/surface.txt"))


@pytest.fixture(scope="module")
def offered():
    return set(promises())


@pytest.fixture(params=LISTS, ids=lambda path: path.parent.name)
def promised(request):
    return set(request.param.read_text().splitlines())


def test_nothing_is_taken_away(promised, offered):
    assert len(promised) > 500
    assert sorted(line for line in promised - offered if not line.endswith(REQUIRED)) == []


def test_nothing_more_is_demanded(promised, offered):
    demanded = [line for line in offered - promised if line.endswith(REQUIRED)]
    assert sorted(line for line in demanded if line.rpartition("(")[0].strip() in promised) == []
