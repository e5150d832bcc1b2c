"""What is known part of the way through a shell command: its variables, its files and the steps so far."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from .._model._paths import DYNAMIC
from .._model._steps import Scene, Step
from ._locations import full_path
from ._notes import Notes, noted, with_notes

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 40
MAX_TEXT = 4_000_000  # characters in a variable, a pipe or a file; text that is doubled again and again stops here
_ENVIRONMENT = {"HOME": "~", "TMPDIR": "/tmp", "TMP": "/tmp", "TEMP": "/tmp", "RUNNER_TEMP": "/tmp", "RANDOM": "0"}


class Stream(NamedTuple):
    """What is known of the data in a pipe."""

    text: str | None = None
    paths: tuple[str, ...] = ()  # it lists these files or globs
    download: bool = False
    jobs: bool = False  # it was made from the list of scheduled jobs
    remembered: bool = False  # an earlier call wrote it


NOTHING = Stream()


class TooDeep(Exception):
    """The command nests deeper than is worth following."""


class ShellState(ABC):
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.steps: list[Step] = []
        self.variables: dict[str, str] = dict(_ENVIRONMENT)
        # What this command has written, and the scripts that earlier ones wrote, by path.
        self.files = {path: Stream(text, remembered=True) for path, text in noted(scene, "script").items()}
        self.folders: list[str | None] = []  # where earlier `cd`s started
        self.new_text: list[str] = []
        self.old_text: list[str] = []
        self.claims: list[str] = []
        self.notes: Notes = {}
        self.pipefail = self.errexit = self.masked = False
        self.wrappers: tuple[tuple[str, ...], ...] = ()
        self.depth = 0

    @abstractmethod
    def read(self, text: str, stdin: Stream = NOTHING) -> Stream:
        """Follow shell text."""

    @abstractmethod
    def run(self, words: Sequence[str], stdin: Stream) -> Stream:
        """Follow one simple command."""

    @abstractmethod
    def capture(self, source: "Node | str") -> str | None:
        """What a command substitution gives, if that is known."""

    @abstractmethod
    def pipe_file(self, node: "Node") -> str:
        """The file name that `<(...)` stands for."""

    @abstractmethod
    def look_inside(self, node: "Node") -> None:
        """Follow the substitutions in something that is not itself a command."""

    def add(self, step: Step) -> None:
        if self.masked or self.wrappers:
            step = step._replace(masked=self.masked, wrappers=self.wrappers)
        self.steps.append(step)

    def leave_unread(self, why: str) -> None:
        """Whatever stops at a limit says so here, so that size cannot hide a command."""
        if not any(step.opaque == why for step in self.steps[-3:]):
            self.add(Step("unknown", opaque=why, unread=True))

    @contextmanager
    def nested(self, wrapper: tuple[str, ...] = (), *, subshell: bool = False, masked: bool = False) -> Iterator[None]:
        """A level of nesting. What a subshell changes does not outlast it."""
        if self.depth >= MAX_DEPTH:
            raise TooDeep
        outer = (self.wrappers, self.masked, self.depth)
        parent = (self.scene.cwd, self.variables, self.pipefail, self.errexit)
        self.depth += 1
        self.masked = self.masked or masked
        self.wrappers += (wrapper,) if wrapper else ()
        if subshell:
            self.variables = dict(self.variables)
        try:
            yield
        finally:
            self.wrappers, self.masked, self.depth = outer
            if subshell:
                cwd, self.variables, self.pipefail, self.errexit = parent
                self.scene = self.scene._replace(cwd=cwd)

    def made(self, path: str) -> None:
        """From here on in this command, the path is the agent's own."""
        self.scene = self.scene._replace(made={*self.scene.made, path})

    def claim(self, claims: Sequence[str]) -> None:
        if claims:
            self.claims += claims
            self.scene = self.scene._replace(claimed={*self.scene.claimed, *claims})

    def note(self, notes: Notes) -> None:
        self.notes |= notes
        self.scene = with_notes(self.scene, notes)

    def wrote(self, path: str, data: Stream, *, appended: bool = False) -> None:
        """Remember what a file now holds, in case a later command runs it."""
        if data.text:
            self.new_text.append(data.text)
        self.files[path] = self.joined(self.files.get(path, NOTHING), data) if appended else data

    def joined(self, first: Stream, second: Stream) -> Stream:
        jobs = first.jobs or second.jobs
        if first.text and second.text:
            return Stream(self.bounded(first.text + second.text), jobs=jobs)
        return second._replace(jobs=jobs)

    def bounded(self, text: str) -> str:
        if len(text) <= MAX_TEXT:
            return text
        self.leave_unread("it builds a text that is too long to read")
        return DYNAMIC + "$..."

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
            self._take_arguments()
            self.variables.update({str(number): value for number, value in enumerate(arguments, 1)})
            self.variables["@"] = self.variables["*"] = " ".join(arguments)

    def shift(self, count: int) -> None:
        self.set_arguments(self._take_arguments()[count:])

    def _take_arguments(self) -> list[str]:
        arguments: list[str] = []
        while (value := self.variables.pop(str(len(arguments) + 1), None)) is not None:
            arguments.append(value)
        return arguments
