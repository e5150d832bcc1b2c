"""One simple command, as the code that knows its program sees it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model._paths import normal_path
from .._model._steps import Step
from .._model._vocabulary import Effect
from ._losses import overwrite_hazard, removal_loss

if TYPE_CHECKING:
    from ._shell import Shell


class Stream(NamedTuple):
    """What is known of the data in a pipe."""

    text: str | None = None
    paths: tuple[str, ...] = ()  # it lists these files or globs
    download: bool = False


class Options:
    """Arguments split into flags and operands. `valued` names the flags that take a value."""

    __slots__ = ("flags", "operands")

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        """With `stop`, everything from the first operand on is an operand, as with sudo."""
        self.flags: dict[str, list[str]] = {}
        self.operands: list[str] = []
        takes_value, rest = valued.split(), iter(args)
        for arg in rest:
            if arg == "--":
                self.operands += rest
            elif arg == "-" or not arg.startswith("-"):
                self.operands.append(arg)
                if stop:
                    self.operands += rest
            elif arg.startswith("--") or arg in takes_value:
                name, equals, value = arg.partition("=")
                self._add(name, next(rest, "") if name in takes_value and not equals else value)
            else:
                for position, letter in enumerate(arg[1:32], 2):
                    if "-" + letter in takes_value:
                        self._add("-" + letter, arg[position:] or next(rest, ""))
                        break
                    self._add("-" + letter, "")

    def _add(self, name: str, value: str) -> None:
        self.flags.setdefault(name, []).append(value)

    def has(self, flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags.split())

    def values(self, flags: str) -> list[str]:
        return [value for flag in flags.split() for value in self.flags.get(flag, ())]

    def value(self, flags: str) -> str | None:
        return next(reversed(self.values(flags)), None)


class Invocation:
    __slots__ = ("args", "name", "output", "shell", "stdin", "words")

    def __init__(self, words: Sequence[str], stdin: Stream, shell: "Shell") -> None:
        self.words = tuple(words)
        self.name = words[0].rpartition("/")[2].removesuffix(".exe")
        self.args = self.words[1:]
        self.stdin = stdin
        self.shell = shell
        self.output = Stream()

    def path(self, path: str) -> str:
        return normal_path(path, self.shell.scene)

    def paths(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.path(path) for path in paths if path and path != "-" and len(path) < 4096)

    def emit(self, effect: Effect, **fields: Any) -> None:
        """Record what the command does. Any hazard makes it destructive."""
        self.shell.add(Step("destructive" if fields.get("hazard") else effect, self.words, **fields))

    def remove(self, paths: Iterable[str], *, recursive: bool, verb: str = "deletes", **fields: Any) -> None:
        removed = self.paths(paths)
        hazard, opaque = removal_loss(removed, self.shell.scene, recursive=recursive, verb=verb)
        self.emit("edit", removed=removed, hazard=hazard, opaque=opaque, **fields)

    def write(self, paths: Iterable[str], *, emptied: bool = False, **fields: Any) -> None:
        created = self.paths(paths)
        hazards = (overwrite_hazard(path, self.shell.scene, emptied=emptied) for path in created)
        hazard = fields.pop("hazard", None) or next(filter(None, hazards), None)
        self.emit("edit", created=created, hazard=hazard, **fields)

    def run(self, words: Sequence[str], stdin: Stream | None = None) -> None:
        """Run the command that this one wraps."""
        if not words:
            self.emit("read")
            return
        with self.shell.nested(self.words):
            self.output = self.shell.run(words, self.stdin if stdin is None else stdin)

    def run_script(self, text: str, arguments: Sequence[str] = (), *, own_shell: bool = True) -> None:
        with self.shell.nested(self.words, subshell=own_shell):
            self.shell.set_arguments(arguments)
            self.output = self.shell.read(text, self.stdin if self.stdin.text != text else Stream())
