"""The manual's examples run, and its links lead somewhere."""

import ast
import os
import re
import subprocess
import sys

import pytest

import manual
from dot_reflex import Supervisor
from manual import ROOT, blocks, example

PAGES = list(manual.PAGES.values())
A_STORE_OF_MY_OWN = """
from dot_reflex.stores import SqliteStore

MyStore = lambda database: SqliteStore(path=database)
empty_database = pytest.fixture(lambda tmp_path: str(tmp_path / "runs.sqlite3"), name="empty_database")
"""


def every(language):
    numbered = ((page, *each) for page in manual.PAGES for each in enumerate(blocks(page, language)))
    return [pytest.param(code, id=f"{page}-{number}") for page, number, code in numbered]


@pytest.mark.parametrize("code", every("python"))
def test_example_runs(code, tmp_path):
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


def test_each_example_that_needs_a_framework_is_run_by_some_suite():
    sources = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    calls = re.findall(r"""\bexample(\("[\w.-]+\.md", (?:"[^"]+"|'[^']+')\))""", sources)
    run = {example(*ast.literal_eval(arguments)) for arguments in calls}
    assert [block.id for block in every("py") if block.values[0] not in run] == []


def test_the_example_of_a_store_of_your_own(tmp_path):
    (tmp_path / "test_mine.py").write_text(example("deployment.md", "StoreSuite") + A_STORE_OF_MY_OWN)
    command = [sys.executable, "-m", "pytest", "-q", "-k", "older_row"]
    assert "1 passed" in subprocess.check_output(command, cwd=tmp_path, text=True)


@pytest.mark.parametrize("text", every("toml"))
def test_settings_example_loads(text, tmp_path):
    (tmp_path / "reflex.toml").write_text(text)
    assert Supervisor(settings=tmp_path / "reflex.toml").settings.source == str(tmp_path / "reflex.toml")


def anchors(page):
    titles = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_signal_is_documented():
    from dot_reflex._deciding._rules import FIRST_RESPONSE

    page = (ROOT / "docs/signals.md").read_text()
    assert [signal for signal in FIRST_RESPONSE if f"`{signal}`" not in page] == []


def test_the_demo_in_a_plain_loop(tmp_path):
    environment = os.environ | {"COLUMNS": "120"}
    command = [sys.executable, "-m", "dot_reflex.cli", "demo"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    steps = re.findall(r"=> ([a-z ]+):", output)
    assert steps == ["steered", "blocked", "sent back", "accepted"]
    assert "Only the worker model is scripted" in output
    assert "Outcome: succeeded. The user's uncommitted notes are intact." in output
