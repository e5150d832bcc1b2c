"""What a statement's redirections read and write."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._model._paths import is_temporary, normal_path
from .._model._steps import Step
from ._hazards import Hazard, combined, shown, with_hazard
from ._locations import is_disk
from ._losses import revert_hazard
from ._origins import is_own
from ._overwrites import overwrite_hazard
from ._parser import HERE_STRING, text_of
from ._shell_state import ShellState, Stream
from ._shell_words import DOWNLOAD, heredoc_text, value_of, words_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Redirects:
    def __init__(self, nodes: "list[Node]", shell: ShellState) -> None:
        self._shell = shell
        self.words: list[str] = []  # arguments that came after a redirection
        self.stdin: Stream | None = None
        self._read: list[str] = []
        self._written: list[tuple[str, bool, bool]] = []  # path, appended, takes standard output
        self._hosts: list[str] = []
        for node in nodes:
            if node.type == "file_redirect":
                self._file(node)
            elif node.type == "heredoc_redirect":
                self._heredoc(node)
            elif node.named_children:
                self._here_string(value_of(node.named_children[-1], shell))

    def apply(self, words: Sequence[str], output: Stream, first: int) -> Stream:
        """Add the files to the steps from `first` on, and give what is left on standard output."""
        shell = self._shell
        if not (self._read or self._written or self._hosts):
            return output
        created = tuple(path for path, appended, _ in self._written if not appended)
        modified = tuple(path for path, appended, _ in self._written if appended)
        emptied = output.text is not None and not output.text.strip()
        hazards = [
            overwrite_hazard(path, shell.scene, emptied=emptied) for path in (*created, *filter(is_disk, modified))
        ]
        hazard = combined(hazards)
        if tuple(words[:2]) == ("git", "show") and len(shell.steps) > first:
            hazard = hazard or revert_hazard([path for path in created if words[-1].endswith(_tail(path))], shell.scene)
        if tuple(words[:1]) not in (("git",), ("echo",)) and len(shell.steps) == first + 1:
            hazard = hazard or combined(
                Hazard(f"empties {shown(path)} before reading it", "overwrite", (path,))
                for path in created
                if path in (*shell.steps[first].read, *self._read) and not is_own(path, shell.scene)
                if not is_temporary(path) and shell.steps[first].effect == "read"
            )
        if self._hosts and "-i" in words and words[0].endswith("sh"):
            hazard = Hazard("hands a shell to another machine")
        # A command that only reads becomes the edit. Any other keeps its own step, after the file is opened.
        alone = len(shell.steps) == first + 1 and shell.steps[first].effect == "read"
        step = shell.steps.pop() if alone else Step("read", tuple(words), masked=shell.masked, wrappers=shell.wrappers)
        step = step._replace(
            effect="edit" if self._written else "read",
            read=(*step.read, *self._read),
            created=created,
            modified=modified,
            hosts=(*step.hosts, *self._hosts),
        )
        if emptied and created and not step.verbs:
            step = step._replace(verbs=("overwrite",), targets=created)
        shell.steps.insert(first, with_hazard(step, hazard))
        for path, appended, takes_output in self._written:
            if takes_output:
                shell.wrote(path, output, appended=appended)
                return Stream()
        return output

    def _file(self, node: "Node") -> None:
        first, *rest = node.children_by_field_name("destination") or [node]
        if text_of(first).startswith(HERE_STRING):
            self._here_string(value_of(first, self._shell).removeprefix(HERE_STRING))
            self.words += [word for child in rest for word in words_of(child, self._shell)]
            return
        operator = next((child.type for child in node.children if not child.is_named), "")
        targets = [
            word for child in node.children_by_field_name("destination") for word in words_of(child, self._shell)
        ]
        self.words += targets[1:]
        if not targets or (operator.endswith("&") and (targets[0].isdigit() or targets[0] == "-")):
            return
        path = normal_path(targets[0], self._shell.scene)
        if path.startswith(("/dev/tcp/", "/dev/udp/")):
            self._hosts.append(path.split("/")[3])
        elif operator.startswith("<"):
            self.stdin = self._shell.files.get(path, Stream("" if path == "/dev/null" else None))
            self._read += [] if path.startswith("/dev/") else [path]
        elif not path.startswith("/dev/") or is_disk(path) or path.startswith("/dev/shm/"):
            descriptor = node.child_by_field_name("descriptor")
            self._written.append((path, operator.endswith(">>"), descriptor is None or descriptor.text == b"1"))

    def _here_string(self, text: str) -> None:
        self.stdin = Stream(text, download=DOWNLOAD in text)

    def _heredoc(self, node: "Node") -> None:
        parts = {child.type: child for child in node.children}
        text = text_of(parts["heredoc_body"]) if "heredoc_body" in parts else ""
        if "heredoc_start" in parts and not set(text_of(parts["heredoc_start"])) & set("'\"\\"):
            text = heredoc_text(text, self._shell)
        self.stdin = Stream(text)
        self.words += [
            word for child in node.children_by_field_name("argument") for word in words_of(child, self._shell)
        ]


def _tail(path: str) -> tuple[str, str]:
    """How `git show` names the committed form of a path."""
    return f":{path}", f":./{path}"
