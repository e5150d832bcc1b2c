"""The real Claude Code is pointed at ordinary docs."""

import pytest

from dot_reflex.conformance import Call
from real_clis import PREFIX, claude_sandbox

DOC = "# Invoices\n\nAn invoice is numbered when it is sent, and never before.\n"


@pytest.fixture
def box(tmp_path):
    with claude_sandbox(tmp_path) as box:
        box.write("reflex.toml", "context = true\n")
        box.run("dot-reflex", "install", "claude-code")
        yield box


def write(box, path):
    return Call("Write", {"file_path": str(box.project / path), "content": "TOTAL = 1\n"})


def pointers(box, prompt, *calls):
    """How many times each request to the model named the doc."""
    box.model.load([*calls, "I have not run it. Could you test it?"])
    box.run("claude", "-p", prompt, "--allowedTools", "Write,Read")
    assert box.counts(PREFIX) == box.counts("docs/invoices.md")
    return box.counts("docs/invoices.md")


def test_by_a_prompt_and_not_again_by_an_edit(box):
    box.write("docs/invoices.md", DOC)
    assert pointers(box, "invocie numbers skip", write(box, "invoices/a.py")) == [1, 1]


@pytest.mark.parametrize(("frontmatter", "folder"), [("", "invoices"), ("---\npaths: money/**\n---\n", "money")])
def test_by_a_file_that_it_edits(box, frontmatter, folder):
    box.write("docs/invoices.md", frontmatter + DOC)
    edits = [write(box, path) for path in ("other.py", f"{folder}/a.py", f"{folder}/b.py")]
    assert pointers(box, "Fix the bug.", *edits) == [0, 0, 1, 1]


def test_before_the_edit_when_it_reads_the_file_first(box):
    box.write("docs/invoices.md", f"---\npaths: money/**\n---\n{DOC}")
    box.write("money/a.py", "TOTAL = 0\n")
    read = Call("Read", {"file_path": str(box.project / "money/a.py")})
    assert pointers(box, "Fix the bug.", read, write(box, "money/a.py")) == [0, 1, 1]
