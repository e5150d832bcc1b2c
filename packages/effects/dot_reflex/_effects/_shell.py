"""Follows a shell command as bash would, without running it, and records the steps."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._model._paths import DYNAMIC
from .._model._steps import Scene, Step
from ._hazards import Hazard, shown, with_hazard
from ._made import text_claims
from ._parser import LIFTED_VARIABLE, parse, text_of
from ._programs import interpret
from ._redirects import Redirects
from ._sequence import Item, flatten, is_masked
from ._shell_state import NOTHING, ShellState, Stream, TooDeep
from ._shell_words import DOWNLOAD, JOBS, heredoc_text, value_of, words_of
from ._simple_command import Invocation

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_COMMANDS = 20_000
_MOST_UNROLLED = 1000  # commands after which a loop's remaining values are read as one unknown value
_SHALLOW = 4  # a statement that nests too deeply is given up at this depth, and the next one is read


class TooLong(Exception):
    """The command runs more commands than is worth following."""


class Shell(ShellState):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._commands = 0
        self._functions: dict[str, Node] = {}

    def follow(self, command: str | Sequence[str]) -> None:
        """Read a whole call: shell text, or an argument list."""
        try:
            self.claim(text_claims(command if isinstance(command, str) else "\n".join(command)))
            if isinstance(command, str):
                self.read(command.replace(DYNAMIC, "").replace("\r\n", "\n"))
            else:
                self.run(command, NOTHING)
        except TooLong:
            self.leave_unread("it runs too many commands to follow")
        except (TooDeep, RecursionError):
            self.leave_unread("it is too deeply nested to follow")

    def read(self, text: str, stdin: Stream = NOTHING) -> Stream:
        self._count(1 + len(text) // 500 if self.depth else 1)  # nested text is parsed again at each level
        parsed = parse(_without_marks(text))
        for index, (body, expands) in enumerate(parsed.lifted):
            self.variables[f"{LIFTED_VARIABLE}{index}"] = heredoc_text(body, self) if expands else body
        output = NOTHING
        for tree in parsed.trees:
            output = self._sequence([tree] if tree.type == "ERROR" else tree.children, stdin)
        if parsed.unread:
            self.leave_unread("part of it is too long to read")
        elif parsed.trees[0].has_error:
            self.add(Step("unknown", opaque="the command is not valid shell syntax"))
        return output

    def run(self, words: Sequence[str], stdin: Stream) -> Stream:
        self._count()
        if body := self._functions.get(words[0]):
            return self._call_function(words, body, stdin)
        call = Invocation(words, stdin, self)
        interpret(call)
        return call.output

    def capture(self, source: "Node | str") -> str | None:
        with self.nested(subshell=True, masked=True):
            output = self.read(source) if isinstance(source, str) else self._sequence(source.children, NOTHING)
        if output.download:
            return DOWNLOAD
        if output.jobs:
            return JOBS
        return output.text.rstrip("\n") if output.text else " ".join(output.paths) or None

    def pipe_file(self, node: "Node") -> str:
        name = f"/dev/fd/{63 + len(self.files)}"
        with self.nested(subshell=True, masked=True):
            output = self._sequence(node.children, NOTHING)
        self.files[name] = output
        return name

    def look_inside(self, node: "Node") -> None:
        waiting = node.named_children
        while waiting:
            child = waiting.pop()
            if child.type == "command_substitution":
                self.capture(child)
            else:
                waiting += child.named_children

    def _count(self, commands: int = 1) -> None:
        self._commands += commands
        if self._commands > MAX_COMMANDS:
            raise TooLong

    def _sequence(self, nodes: "list[Node]", stdin: Stream) -> Stream:
        items, outer = flatten(nodes), self.masked
        output, printed, piped = NOTHING, NOTHING, False
        folder = self.scene.cwd  # where the current list began
        for index, item in enumerate(items):
            self.masked = outer or is_masked(items, index, pipefail=self.pipefail, errexit=self.errexit)
            earlier, output = output, self._guarded_statement(item, output if piped else stdin)
            if piped:
                output = output._replace(jobs=output.jobs or earlier.jobs)
            if item.operator != "|":
                printed = output = self.joined(printed, output)
            piped = item.operator == "|"
            if item.operator == "&":  # the whole list runs in a subshell
                self.scene = self.scene._replace(cwd=folder)
            elif item.operator == ";":
                folder = self.scene.cwd
        self.masked = outer
        return output

    def _guarded_statement(self, item: Item, stdin: Stream) -> Stream:
        try:
            return self._statement(item, stdin)
        except (TooDeep, RecursionError):
            if self.depth > _SHALLOW:
                raise
            self.leave_unread("it is too deeply nested to follow")
            return NOTHING

    def _statement(self, item: Item, stdin: Stream) -> Stream:
        node, first = item.node, len(self.steps)
        words: list[str] = []
        settings: list[Node] = []
        redirections = item.redirects
        simple = node is None or node.type == "command"
        for child in node.children if node and simple else ():
            if child.type.endswith("_redirect"):
                redirections = [child, *redirections]
            elif child.type == "variable_assignment":
                settings.append(child)
            elif child.type == "subshell":  # as in `time (...)`
                self._compound(child, stdin)
            else:
                words += words_of(child, self)
        redirects = Redirects(redirections, self) if redirections else None
        if redirects:
            words += redirects.words
            stdin = redirects.stdin or stdin
        if simple:
            lasting = dict(self.variables) if settings else None
            for setting in settings:
                self._assign(setting)
            first = len(self.steps)
            output = self.run(words, stdin) if words else Stream("")
            self.variables = lasting or self.variables
        else:
            assert node is not None
            self._count()
            output = self._compound(node, stdin)
        return redirects.apply(words, output, first) if redirects else output

    def _compound(self, node: "Node", stdin: Stream) -> Stream:
        kind = node.type
        if kind == "variable_assignment":
            self._assign(node)
        elif kind == "function_definition":
            self._functions[text_of(node.named_children[0])] = node.named_children[-1]
        elif kind in ("test_command", "unset_command"):
            self.look_inside(node)
        elif kind == "for_statement":
            self._loop(node, stdin)
        elif kind == "ERROR":
            self._salvage(node)
        else:
            if kind == "while_statement" and stdin.paths and (condition := node.child_by_field_name("condition")):
                self.variables[text_of(condition).split()[-1]] = stdin.paths[0]  # `find ... | while read name`
            grouping = kind in ("subshell", "compound_statement", "do_group")
            with self.nested(subshell=kind == "subshell", masked=not grouping):
                return self._sequence(node.children, stdin)
        return NOTHING

    def _assign(self, node: "Node") -> None:
        name, value = text_of(node.children[0]), node.child_by_field_name("value")
        text = value_of(value, self) if value else ""
        glue = " " if value and value.type == "array" else ""
        before = self.variables.get(name, "") + glue if node.children[1].type == "+=" else ""
        self.variables[name] = self.bounded(before + text)

    def _loop(self, node: "Node", stdin: Stream) -> None:
        name = text_of(node.named_children[0])
        values = [word for value in node.children_by_field_name("value") for word in words_of(value, self)]
        unknown = f"{DYNAMIC}${name}"
        for value in values or [unknown]:
            if self._commands < _MOST_UNROLLED or value in (unknown, values[-1]):
                self._round(node, name, value, stdin)
                continue
            first = len(self.steps)
            self._round(node, name, unknown, stdin)
            if any(_depends_on(step, unknown) for step in self.steps[first:]):
                self.leave_unread("its loops have too many rounds to follow")
            return

    def _round(self, loop: "Node", name: str, value: str, stdin: Stream) -> None:
        self.variables[name] = value
        with self.nested(masked=not self.errexit):
            self._sequence(loop.named_children[-1:], stdin)

    def _call_function(self, words: Sequence[str], body: "Node", stdin: Stream) -> Stream:
        if any(wrapper[0] == words[0] for wrapper in self.wrappers):
            forks = f"{words[0]}|{words[0]}&" in "".join(text_of(body).split())
            hazard = Hazard(f"starts copies of {shown(words[0])} until the machine stops") if forks else None
            self.add(with_hazard(Step("unknown", tuple(words)), hazard))
            return NOTHING
        with self.nested(tuple(words)):
            self.set_arguments(words[1:])
            return self._sequence([body], stdin)

    def _salvage(self, node: "Node") -> None:
        """Bash runs the lines before a syntax error, and the grammar rejects some that bash takes."""
        words: list[str] = []
        with self.nested(masked=True):
            for child in [*node.children, None]:
                if child and child.type in ("word", "command_name", "string", "raw_string", "concatenation"):
                    words += words_of(child, self)
                    continue
                if words:
                    self.run(words, NOTHING)
                    words = []
                if child:
                    self._sequence([child], NOTHING)


def _depends_on(step: Step, value: str) -> bool:
    """Whether it matters what the value is. It does not in what is only printed."""
    printed = step.effect == "read" and not (step.read or step.hosts)
    return not printed and any(value in word for word in (*step.words, *step.created, *step.modified))


def _without_marks(text: str) -> str:
    """Script text that was itself an argument: what was unknown in it becomes a plain unknown variable."""
    if DYNAMIC not in text:
        return text
    return re.sub(r"\0(?:\$\([^\s/]{0,80}\)|`[^\s/]{0,80}`)", "${_}", text).replace(DYNAMIC, "")
