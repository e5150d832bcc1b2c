"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code, tmp_path):
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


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
