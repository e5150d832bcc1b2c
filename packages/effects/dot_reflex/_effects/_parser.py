"""Bash text to a syntax tree, working round what tree-sitter-bash cannot read."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from .._model._regex import lazy

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# The grammar is slow to recover from an error in a long text, and takes quadratic time over one long pipeline.
# So a text with more than this is parsed in pieces, once its here-documents and long strings are lifted out.
_PIECE_SIZE = 50_000
_PIECE_PIPES = 1000
_MOST_PIECES = 20
_LONG_STRING = 500
LIFTED_VARIABLE = "__lifted_"
HERE_STRING = "__text:"  # `< __text:word` stands for `<<< word`, which the grammar rejects after another redirection

_HEREDOC_OPENER = lazy(r"(?<!<)<<-?[ \t]{0,8}(['\"\\]?)([A-Za-z_][\w.-]{0,64})(?:(?<=\w)\1)?")
_TOKEN = lazy(
    r"""
      \\.                                       # an escaped character
    | (?<![^\s;&|(]) \#[^\n]*+                  # a comment
    | \$'(?:[^'\\]|\\.)*+'                      # a string with C's escapes
    | '(?P<single>[^']*+)'
    | "(?P<double>(?:[^"\\]|\\.)*+)"
    | (?P<operator>\n | ;(?!;) | && | \|\|?+)
    """,
    re.VERBOSE | re.DOTALL,
)


class Lifted(NamedTuple):
    """Text that a variable now stands for."""

    body: str
    expands: bool


class Parsed(NamedTuple):
    trees: "list[Node]"
    lifted: list[Lifted]
    unread: bool = False  # for its size, part of it is missing from the trees or may be misread


def parse(text: str) -> Parsed:
    if _fits(text) and not (tree := _tree(text)).has_error:
        return Parsed([tree], [])
    lifted: list[Lifted] = []
    text = _lift_heredocs(text, lifted, unclosed_too=_fits(text))
    if _fits(text):
        return Parsed([_tree(_plain_here_strings(text))], lifted)
    pieces = list(islice(_pieces(_lift_strings(text, lifted)), _MOST_PIECES + 1))
    trees = [_tree(_plain_here_strings(piece[: 2 * _PIECE_SIZE])) for piece in pieces[:_MOST_PIECES]]
    cut_short = len(pieces) > _MOST_PIECES or any(len(piece) > 2 * _PIECE_SIZE for piece in pieces)
    return Parsed(trees, lifted, cut_short or any(tree.has_error for tree in trees))


def _fits(text: str) -> bool:
    return len(text) <= _PIECE_SIZE and text.count("|") <= _PIECE_PIPES


def _plain_here_strings(text: str) -> str:
    return re.sub(r"(?<!<)<<< *", f"< {HERE_STRING}", text)


def _lift_strings(text: str, lifted: list[Lifted]) -> str:
    def lift(token: re.Match[str]) -> str:
        single, double = token["single"], token["double"]
        if len(token[0]) < _LONG_STRING or not (single or double):
            return token[0]
        lifted.append(Lifted(single, False) if single else Lifted(double.replace('\\"', '"'), True))
        return f'"${{{LIFTED_VARIABLE}{len(lifted) - 1}}}"'

    return _TOKEN().sub(lift, text)


def _pieces(text: str) -> Iterator[str]:
    """Cut between commands. A piece that ends inside a loop or a pipeline is a syntax error, and is salvaged."""
    start = pipes = 0
    for token in _TOKEN().finditer(text):
        if token["operator"] == "|":
            pipes += 1
        elif token["operator"]:
            pipes = 0
        if token["operator"] and (token.end() - start > _PIECE_SIZE or pipes > _PIECE_PIPES):
            yield text[start : token.end() if pipes else token.start()]
            start, pipes = token.end(), 0
    yield text[start:]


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


def _lift_heredocs(text: str, lifted: list[Lifted], *, unclosed_too: bool) -> str:
    """Turn each here-document into a here-string that names a variable. The grammar fails on `cat <<A; b`."""
    kept: list[str] = []
    lines = text.split("\n")
    last_seen = {line.strip(): number for number, line in enumerate(lines)}
    numbered = enumerate(lines)

    def lift(opener: re.Match[str]) -> str:
        body = []
        for _, line in numbered:
            if line.strip() == opener[2]:
                break
            body.append(line + "\n")
        lifted.append(Lifted("".join(body), expands=not opener[1]))
        return f"< {HERE_STRING}${LIFTED_VARIABLE}{len(lifted) - 1} "

    for number, line in numbered:
        opener = _HEREDOC_OPENER().search(line)
        if opener is None:
            kept.append(line)
            continue
        quoted = line.count("'", 0, opener.start()) % 2 or "((" in line[: opener.start()]
        # With no closing line it may be a shift inside a long string, and would swallow the commands after that.
        closed = unclosed_too or last_seen.get(opener[2], 0) > number
        kept.append(_HEREDOC_OPENER().sub(lift, line, count=4) if closed and not quoted else line)
    return "\n".join(kept)
