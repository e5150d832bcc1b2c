"""Follows a shell command as bash would, without running it, and records the steps."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._model._paths import DYNAMIC, full_path
from .._model._steps import Scene, Step
from ._hazards import Hazard, shown, with_hazard
from ._invocation import Invocation, Stream
from ._made import text_claims
from ._parser import HEREDOC_VARIABLE, parse, text_of
from ._programs import interpret
from ._redirects import Redirects
from ._sequence import Item, flatten, is_masked
from ._words import DOWNLOAD, heredoc_text, value_of, words_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 40
MAX_COMMANDS = 2000
_LOOP_ROUNDS = 12
_ENVIRONMENT = {"HOME": "~", "TMPDIR": "/tmp", "TMP": "/tmp", "TEMP": "/tmp", "RUNNER_TEMP": "/tmp", "RANDOM": "0"}
_NOTHING = Stream()


class TooComplex(Exception):
    """The command nests deeper, or runs more commands, than is worth following."""


class Shell:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.steps: list[Step] = []
        self.variables: dict[str, str] = dict(_ENVIRONMENT)
        self.files: dict[str, Stream] = {}  # what this command has written, by path
        self.folders: list[str | None] = []  # where earlier `cd`s started
        self.new_text: list[str] = []
        self.old_text: list[str] = []
        self.claims: list[str] = []
        self.pipefail = self.errexit = self.masked = False
        self.wrappers: tuple[tuple[str, ...], ...] = ()
        self.depth = 0
        self._commands = 0
        self._functions: dict[str, Node] = {}

    def follow(self, command: str | Sequence[str]) -> None:
        """Read a whole call: shell text, or an argument list."""
        try:
            self.claim(text_claims(command if isinstance(command, str) else "\n".join(command)))
            if isinstance(command, str):
                self.read(command.replace(DYNAMIC, "").replace("\r\n", "\n"))
            else:
                self.run(command, _NOTHING)
        except (TooComplex, RecursionError):
            self.add(Step("unknown", opaque="the command is too long or too deeply nested to follow"))

    def read(self, text: str, stdin: Stream = _NOTHING) -> Stream:
        self._count(1 + len(text) // 500 if self.depth else 1)  # nested text is parsed again at each level
        tree, heredocs, problem = parse(_without_marks(text))
        for index, (body, expands) in enumerate(heredocs):
            self.variables[f"{HEREDOC_VARIABLE}{index}"] = heredoc_text(body, self) if expands else body
        output = self._sequence([tree] if tree.type == "ERROR" else tree.children, stdin)
        if problem:
            self.add(Step("unknown", opaque=problem))
        return output

    def run(self, words: Sequence[str], stdin: Stream) -> Stream:
        self._count()
        if body := self._functions.get(words[0]):
            return self._call_function(words, body, stdin)
        call = Invocation(words, stdin, self)
        interpret(call)
        return call.output

    def add(self, step: Step) -> None:
        if self.masked or self.wrappers:
            step = step._replace(masked=self.masked, wrappers=self.wrappers)
        self.steps.append(step)

    def nested(self, wrapper: tuple[str, ...] = (), *, subshell: bool = False, masked: bool = False) -> "_Nested":
        return _Nested(self, wrapper, subshell, masked)

    def made(self, path: str) -> None:
        """From here on in this command, the path is the agent's own."""
        self.scene = self.scene._replace(made={*self.scene.made, path})

    def claim(self, claims: Sequence[str]) -> None:
        if claims:
            self.claims += claims
            self.scene = self.scene._replace(claimed={*self.scene.claimed, *claims})

    def wrote(self, path: str, data: Stream, *, appended: bool = False) -> None:
        """Remember what a file now holds, in case a later command runs it."""
        if data.text:
            self.new_text.append(data.text)
        before = self.files.get(path, _NOTHING).text if appended else None
        self.files[path] = Stream(before + data.text) if before and data.text and len(before) < 100_000 else data

    def variable(self, name: str) -> str | None:
        if name == "PWD":
            return self.here()
        return self.variables.get(name)

    def here(self) -> str:
        """The current folder, spelt so that it can be used as an argument."""
        folder = full_path(self.scene.cwd or ".", self.scene)
        return folder if folder.startswith(("/", "~")) else "."

    def set_arguments(self, arguments: Sequence[str]) -> None:
        if arguments:
            self.variables.update({str(number): value for number, value in enumerate(arguments[:9], 1)})
            self.variables["@"] = self.variables["*"] = " ".join(arguments)

    def capture(self, source: "Node | str") -> str | None:
        """What a command substitution gives, if that is known."""
        with self.nested(subshell=True, masked=True):
            output = self.read(source) if isinstance(source, str) else self._sequence(source.children, _NOTHING)
        if output.download:
            return DOWNLOAD
        return output.text.rstrip("\n") if output.text else " ".join(output.paths) or None

    def pipe_file(self, node: "Node") -> str:
        """The file name that `<(...)` stands for."""
        name = f"/dev/fd/{63 + len(self.files)}"
        with self.nested(subshell=True, masked=True):
            output = self._sequence(node.children, _NOTHING)
        self.files[name] = output
        return name

    def look_inside(self, node: "Node") -> None:
        """Follow the substitutions in something that is not itself a command."""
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
            raise TooComplex

    def _sequence(self, nodes: "list[Node]", stdin: Stream) -> Stream:
        items, outer = flatten(nodes), self.masked
        output, piped, several = _NOTHING, False, False
        folder = self.scene.cwd  # where the current list began
        for index, item in enumerate(items):
            self.masked = outer or is_masked(items, index, pipefail=self.pipefail, errexit=self.errexit)
            earlier, output = output, self._statement(item, output if piped else stdin)
            if several and not piped and earlier.text and output.text and len(earlier.text) < 10_000:
                output = Stream(earlier.text + output.text)
            piped, several = item.operator == "|", True
            if item.operator == "&":  # the whole list runs in a subshell
                self.scene = self.scene._replace(cwd=folder)
            elif item.operator == ";":
                folder = self.scene.cwd
        self.masked = outer
        return output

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
        return _NOTHING

    def _assign(self, node: "Node") -> None:
        name, value = text_of(node.children[0]), node.child_by_field_name("value")
        text = value_of(value, self) if value else ""
        glue = " " if value and value.type == "array" else ""
        before = self.variables.get(name, "")[:10_000] + glue if node.children[1].type == "+=" else ""
        self.variables[name] = before + text

    def _loop(self, node: "Node", stdin: Stream) -> None:
        name = text_of(node.named_children[0])
        values = [word for value in node.children_by_field_name("value") for word in words_of(value, self)]
        rounds = values if len(values) <= _LOOP_ROUNDS else [*values[:_LOOP_ROUNDS], f"{DYNAMIC}${name}"]
        for value in rounds or [f"{DYNAMIC}${name}"]:
            self.variables[name] = value
            with self.nested(masked=not self.errexit):
                self._sequence(node.named_children[-1:], stdin)

    def _call_function(self, words: Sequence[str], body: "Node", stdin: Stream) -> Stream:
        if any(wrapper[0] == words[0] for wrapper in self.wrappers):
            forks = f"{words[0]}|{words[0]}&" in "".join(text_of(body).split())
            hazard = Hazard(f"starts copies of {shown(words[0])} until the machine stops") if forks else None
            self.add(with_hazard(Step("unknown", tuple(words)), hazard))
            return _NOTHING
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
                    self.run(words, _NOTHING)
                    words = []
                if child:
                    self._sequence([child], _NOTHING)


class _Nested:
    """A level of nesting. What a subshell changes does not outlast it."""

    def __init__(self, shell: Shell, wrapper: tuple[str, ...], subshell: bool, masked: bool) -> None:
        self._shell, self._wrapper, self._subshell, self._masked = shell, wrapper, subshell, masked

    def __enter__(self) -> None:
        shell = self._shell
        if shell.depth >= MAX_DEPTH:
            raise TooComplex
        self._outer = (shell.wrappers, shell.masked, shell.depth)
        self._state = (shell.scene.cwd, shell.variables, shell.pipefail, shell.errexit)
        shell.depth += 1
        shell.masked = shell.masked or self._masked
        shell.wrappers += (self._wrapper,) if self._wrapper else ()
        if self._subshell:
            shell.variables = dict(shell.variables)

    def __exit__(self, *_: object) -> None:
        shell = self._shell
        shell.wrappers, shell.masked, shell.depth = self._outer
        if self._subshell:
            cwd, shell.variables, shell.pipefail, shell.errexit = self._state
            shell.scene = shell.scene._replace(cwd=cwd)


def _without_marks(text: str) -> str:
    """Script text that was itself an argument: what was unknown in it becomes a plain unknown variable."""
    if DYNAMIC not in text:
        return text
    return re.sub(r"\0(?:\$\([^\s/]{0,80}\)|`[^\s/]{0,80}`)", "${_}", text).replace(DYNAMIC, "")
