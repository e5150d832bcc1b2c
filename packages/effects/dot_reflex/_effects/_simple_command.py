"""One simple command, as the code that knows its program sees it."""

from collections.abc import Iterable, Sequence
from typing import Any

from .._model._paths import DYNAMIC, normal_path
from .._model._steps import Step
from .._model._vocabulary import Effect
from ._bypasses import bypasses
from ._hazards import Hazard, combined, with_hazard
from ._losses import move_notes, removal_loss
from ._notes import with_notes
from ._origins import gone_notes
from ._overwrites import overwrite_hazard
from ._shell_state import ShellState, Stream
from ._shell_words import DOWNLOAD


class Invocation:
    __slots__ = ("args", "name", "output", "shell", "stdin", "words")

    def __init__(self, words: Sequence[str], stdin: Stream, shell: ShellState) -> None:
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

    def emit(self, effect: Effect, hazard: Hazard | None = None, **fields: Any) -> None:
        """Record what the command does."""
        step = Step(effect, self.words, **fields)
        if effect != "read" and bypasses(self.name, self.args, self.shell.variables):
            step = step._replace(verbs=(*step.verbs, "bypass"))
        self.shell.add(with_hazard(step, hazard))

    def remove(self, paths: Iterable[str], *, recursive: bool, **fields: Any) -> None:
        removed = self.paths(paths)
        scene = self.shell.scene
        if recursive:
            scene = with_notes(scene, gone_notes(self.shell.steps[-50:]))
        hazard, opaque = removal_loss(removed, scene, recursive=recursive)
        verbs = ("delete",) if removed else ()
        self.emit("edit", hazard, removed=removed, opaque=opaque, verbs=verbs, targets=removed, **fields)

    def write(
        self, paths: Iterable[str], *, emptied: bool = False, hazard: Hazard | None = None, **fields: Any
    ) -> None:
        created = self.paths(paths)
        hazards = (overwrite_hazard(path, self.shell.scene, emptied=emptied) for path in created)
        if emptied:
            fields |= {"verbs": ("overwrite",), "targets": created}
        self.emit("edit", combined([hazard, *hazards]), created=created, **fields)

    def packed(self, sources: Iterable[str], place: str) -> None:
        """The sources are gone, and this archive or folder holds them."""
        for source in sources:
            for key, note in move_notes(source, place, self.shell.scene).items():
                self.shell.note({key: note and [note[0], True]})

    def run_download(self, **fields: Any) -> None:
        """It runs what an earlier command fetched. A user who wants that names the site."""
        hosts = next((step.hosts for step in reversed(self.shell.steps) if step.hosts), ())
        self.emit("unknown", Hazard("runs code from the network, unread", "install", hosts, not hosts), **fields)

    def run(self, words: Sequence[str], stdin: Stream | None = None) -> None:
        """Run the command that this one wraps."""
        if not words:
            self.emit("read")
            return
        with self.shell.nested(self.words):
            self.output = self.shell.run(words, self.stdin if stdin is None else stdin)

    def run_input(self, source: Stream, arguments: Sequence[str] = ()) -> None:
        """Run what a pipe, a here-document or an argument holds as a shell script."""
        if source.download or (source.text or "").lstrip().startswith(DOWNLOAD):
            self.run_download(script="-")
        elif source.text is None or (source.text.startswith(DYNAMIC) and len(source.text.split()) == 1):
            self.emit("unknown", script="-", opaque="it runs a script whose text is known only when it runs")
        else:
            self.run_script(source.text, arguments)

    def run_script(self, text: str, arguments: Sequence[str] = (), *, own_shell: bool = True) -> None:
        with self.shell.nested(self.words, subshell=own_shell):
            self.shell.set_arguments(arguments)
            self.output = self.shell.read(text, self.stdin if self.stdin.text != text else Stream())
