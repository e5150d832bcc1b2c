"""Commands that AGENTS.md and CLAUDE.md tell an agent to run."""

import posixpath
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from ._model import Candidate
from ._project import Project
from ._scripts import commands
from ._tasks import has_no_task_file

FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_SHELLS = ("", "sh", "bash", "shell", "console", "zsh", "text")
_RULES_OUT = re.compile(r"\b(?:never|not|don.t|avoid|instead of|rather than|no longer|deprecated)\b", re.IGNORECASE)
_DEMANDS = re.compile(r"\b(?:without|until|before|unless|forget|skip)\b")  # as in "never finish without"
_INTRODUCES = re.compile(r"\brun|(?:test|lint|check|type)\w*\W*:\W*$", re.IGNORECASE)  # before a bare name
# An example of how to run one test, or a pattern for the reader to fill in.
_AN_EXAMPLE = re.compile(
    r"<[^>]*>|\[\w.*\]|\{\w|\$\w|path/to|::|\.\.\.$(?<!/\.\.\.)| (?:-k|-t|-run|--grep|--tests|-Dtest)\b"
    r"| \S*(?:test_\w+\.py|[._](?:test|spec)\.\w+)\b"
)


def in_instructions(project: Project, folder: str) -> Iterator[Candidate]:
    for name in FILES:
        path = posixpath.normpath(f"{folder}/{name}")
        for script in _code(project.text(path)):
            for command in commands(script, folder):
                if command.gates and command.folder and not has_no_task_file(project, command.text, command.folder):
                    yield Candidate(command.text, command.folder, path, "prose")


def _code(markdown: str) -> Iterator[str]:
    """Each line of a block stands alone, as a reader would paste it, except after a `cd` of its own."""
    lead = heading = ""
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)
    for previous, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "inline":
            lead = token.content
            heading = lead if previous and previous.type == "heading_open" else heading
            if not _RULES_OUT.search(heading):
                yield from _spans(lead)
        elif token.type in ("fence", "code_block") and token.info.strip().lower() in _SHELLS:
            introduction = _sentences(lead)[-1] if lead.endswith(":") else ""
            if not _RULES_OUT.search(f"{heading} {introduction}"):
                yield "\n".join(_lines(token.content))


def _lines(block: str) -> Iterator[str]:
    for line in block.replace("\\\n", " ").split("\n"):
        command, _, remark = line.removeprefix("$ ").partition(" #")
        if not (_RULES_OUT.search(remark) or _AN_EXAMPLE.search(command) or command.lstrip().startswith("#")):
            yield f"({command})" if "&&" in command else command


def _sentences(paragraph: str) -> list[str]:
    return re.split(r"(?<=[.;!])\s+(?=[^`]*(?:`[^`]*`[^`]*)*$)", paragraph[:4000])


def _spans(paragraph: str) -> Iterator[str]:
    for sentence in _sentences(paragraph):
        is_ruled_out = False
        parts = sentence.split("`")
        for before, span in zip(parts[::2], parts[1::2], strict=False):
            if _RULES_OUT.search(before):
                is_ruled_out = not _DEMANDS.search(before)
            is_a_mention = " " not in span and not _INTRODUCES.search(before)
            if not (is_ruled_out or is_a_mention or _AN_EXAMPLE.search(span)):
                yield span
