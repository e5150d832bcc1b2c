import logging
import shutil

import pytest


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real state folder."""
    home = tmp_path_factory.mktemp("state") / "dot-reflex"
    monkeypatch.setenv("DOT_REFLEX_HOME", str(home))
    yield home
    shutil.rmtree(home / "resident", ignore_errors=True)  # so that no resident process outlasts its test


@pytest.fixture(autouse=True)
def log_level():
    """A command that a test runs in this process may quieten the logger."""
    yield
    logging.getLogger("dot_reflex").setLevel(logging.NOTSET)
