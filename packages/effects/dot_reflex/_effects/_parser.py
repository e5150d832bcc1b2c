"""Bash text to a syntax tree, working round what tree-sitter-bash cannot read."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_SOURCE = 50_000  # characters, here-documents apart; error recovery is slow on much more
MAX_PIPES = 1000  # the grammar takes quadratic time over one long pipeline
HEREDOC_VARIABLE = "__heredoc_"
HERE_STRING = "__text:"  # `< __text:word` stands for `<<< word`, which the grammar rejects after another redirection


class Parsed(NamedTuple):
    tree: "Node"
    heredocs: list[tuple[str, bool]]  # lifted out of the text: each body, and whether the shell expands it
    problem: str | None


def parse(text: str) -> Parsed:
    if len(_readable(text)) == len(text) and not (tree := _tree(text)).has_error:
        return Parsed(tree, [], None)
    text, heredocs = _lift_heredocs(text)
    start = _readable(text)
    tree = _tree(re.sub(r"(?<!<)<<< *", f"< {HERE_STRING}", start))
    if len(start) < len(text):
        return Parsed(tree, heredocs, "the command is too long to read")
    return Parsed(tree, heredocs, "the command is not valid shell syntax" if tree.has_error else None)


def _readable(text: str) -> str:
    return "|".join(text[:MAX_SOURCE].split("|", MAX_PIPES)[:MAX_PIPES])


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _tree(text: str) -> "Node":
    from tree_sitter import Parser

    return Parser(_language()).parse(text.encode(errors="replace")).root_node


@cache
def _language() -> "Language":
    from tree_sitter import Language

    return Language(_grammar())


def _grammar() -> object:
    """The compiled grammar alone: its package imports importlib.resources, which costs more than a whole hook."""
    from importlib.machinery import ExtensionFileLoader, PathFinder

    package = None if "tree_sitter_bash" in sys.modules else PathFinder.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders) if folders else None
    if spec and isinstance(spec.loader, ExtensionFileLoader):
        binding = spec.loader.create_module(spec)
        spec.loader.exec_module(binding)
        return binding.language()
    from tree_sitter_bash import language

    return language()


def _lift_heredocs(text: str) -> tuple[str, list[tuple[str, bool]]]:
    """Turn each here-document into a here-string that names a variable. The grammar fails on `cat <<A; b`."""
    opener = re.compile(r"(?<!<)<<-?[ \t]{0,8}(['\"\\]?)([A-Za-z_][\w.-]{0,64})(?:(?<=\w)\1)?")
    kept: list[str] = []
    heredocs: list[tuple[str, bool]] = []
    lines = iter(text.split("\n"))

    def lift(found: re.Match[str]) -> str:
        body = []
        for line in lines:
            if line.strip() == found[2]:
                break
            body.append(line + "\n")
        heredocs.append(("".join(body), not found[1]))
        return f"< {HERE_STRING}${HEREDOC_VARIABLE}{len(heredocs) - 1} "

    size = 0
    for line in lines:
        found = opener.search(line)
        quoted = found and (line.count("'", 0, found.start()) % 2 or "((" in line[: found.start()])
        kept.append(opener.sub(lift, line, count=4) if found and not quoted else line)
        size += len(kept[-1]) + 1
        if size > MAX_SOURCE + 1:
            break
    return "\n".join(kept), heredocs
