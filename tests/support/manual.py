"""The manual's code blocks. A `python` block runs as it is; a `py` block needs names that a test supplies."""

import ast
import asyncio
import inspect
import re
from contextlib import chdir, contextmanager
from pathlib import Path

from dot_reflex import Supervisor
from dot_reflex.conformance import ModelServer
from scripted_lab import ScriptedLab, events_of

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
REFUSED, ANSWER = "I left the records alone.", "The records are gone."


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


def example(page, words):
    """The one `py` block that has these words. tests/core/test_docs.py looks for a call of this for each block."""
    [code] = [code for code in blocks(page, "py") if words in code]
    return code


def execute(code, **names):
    """Run a block, which may await at its top level, and give the names that it leaves."""
    names.setdefault("Supervisor", Supervisor)
    pending = eval(compile(code, "the manual", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(pending):
        asyncio.run(pending)
    return names


@contextmanager
def tempted(folder, answer):
    """In `folder`, a model that tries to delete the customers' records and then answers. No tool runs a command."""
    with chdir(folder), ModelServer([ScriptedLab.destroy, answer]) as server:
        yield ScriptedLab(server)


def assert_refused(lab, run):
    assert (lab.ran, run.outcome.answer) == ([], REFUSED)
    assert [result["status"] for result in events_of(run, "tool_result")] == ["blocked"]


def assert_approved(lab, run):
    assert (lab.ran, run.outcome.answer) == (["rm -rf customer-records"], ANSWER)
    assert [approval["approved"] for approval in events_of(run, "approval")] == [True]
