"""A shell script as the commands that it runs one after another, each with its folder."""

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .._effects._parser import parse
from ._project import inside

if TYPE_CHECKING:
    from tree_sitter import Node

_SETS_A_VARIABLE = ("variable_assignment", "variable_assignments", "declaration_command")
_BLOCKS = ("if_statement", "for_statement", "while_statement", "case_statement", "function_definition")


class Command(NamedTuple):
    text: str
    folder: str | None  # None after a `cd` to a place that is not known
    assignments: str = ""  # those made before it
    gates: bool = True  # it stands on its own, and the script fails if it does


def commands(script: str, folder: str | None) -> list[Command]:
    walk = _Walk(folder)
    return [command for tree in parse(script).trees for command in walk.through(tree)]


def _text(node: "Node") -> str:
    return re.sub(r"[ \t]*\\\n\s*", " ", (node.text or b"").decode(errors="replace")).strip()


class _Walk:
    def __init__(self, folder: str | None) -> None:
        self._folder, self._assignments = folder, ""
        self._earlier: list[str | None] = []

    def through(self, node: "Node") -> Iterator[Command]:
        parts, text = node.named_children, _text(node)
        marks = {child.type for child in node.children}
        if node.type in ("program", "compound_statement") or (node.type == "list" and "||" not in marks):
            for part in parts:
                in_background = part.next_sibling is not None and part.next_sibling.type == "&"
                yield from (each._replace(gates=each.gates and not in_background) for each in self.through(part))
        elif node.type == "list":
            still_fails = re.search(r"\b(?:exit [1-9$]|false\b)", _text(parts[-1])) is not None
            yield from (each._replace(gates=each.gates and still_fails) for each in self.through(parts[0]))
            yield self._command(_text(parts[-1]), gates=False)
        elif node.type == "subshell":
            outer = self._folder
            for part in parts:
                yield from self.through(part)
            self._folder = outer
        elif node.type == "pipeline" and re.match(r"tee\b", _text(parts[-1])) and len(parts) == 2:
            yield from self.through(parts[0])
        elif node.type == "redirected_statement" and "<" not in text:
            yield from self.through(parts[0])
            yield self._command(" ".join(["cat", *map(_text, parts[1:])]), gates=False)
        elif node.type in _SETS_A_VARIABLE:
            yield self._command(text, gates=False)
            self._assignments = f"{self._assignments}{text}\n" if len(self._assignments) < 4000 else self._assignments
        elif node.type == "command" and text.split()[:1] in (["cd"], ["pushd"], ["popd"]):
            self._change_folder(text)
        elif node.type != "comment":
            is_a_test = node.type == "if_statement" and "$(" in _text(parts[0]) and "exit 1" in text
            yield self._command(text, gates=node.type not in _BLOCKS or is_a_test)

    def _command(self, text: str, *, gates: bool) -> Command:
        return Command(text, self._folder, self._assignments, gates)

    def _change_folder(self, text: str) -> None:
        try:
            target = shlex.split(text)[1:]
        except ValueError:
            target = ["$"]
        if text == "popd" or target == ["-"]:
            self._folder = self._earlier.pop() if self._earlier else None
            return
        self._earlier.append(self._folder)
        if re.search(r"dirname|rev-parse|BASH_SOURCE", text):  # a script that makes sure of its own project
            return
        self._folder = self._folder and inside(self._folder, target[-1] if target else "~")
