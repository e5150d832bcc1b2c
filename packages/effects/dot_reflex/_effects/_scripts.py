"""Remembering the scripts that the agent writes, so that a later call which runs one can be judged."""

import re
from collections.abc import Mapping
from textwrap import dedent

from .._model._paths import DYNAMIC, file_type, names, path_kind
from .._model._regex import lazy
from .._model._steps import Classification, Scene
from ._notes import Notes, noted

_LONGEST = 20_000  # characters
_MOST = 12
_ALWAYS_KEPT = names("sh bash zsh sql ps1")
_PROGRAM_TYPES = names("py js mjs cjs ts mts rb pl php go")
TASK_FILES = {
    "Makefile": names("make gmake"),
    "justfile": names("just"),
    "Taskfile.yml": names("task"),
    "package.json": names("npm pnpm yarn bun"),
}
# Any other program is kept only if it has a word for destroying something, or for running a command.
_TELLING = lazy(
    r"""
      \brm(?:tree|dir|Sync|_rf?|_f)?\b | rimraf | unlink | (?:os|Deno)\.remove | removeSync | emptyDir | \bclean\b
    | rename | \bmove\( | Remove-?(?:All|Item)
    | delete | destroy | drop | truncate | flush(?:all|db) | reset | --force | --prod | auto-approve
    | subprocess | system\( | exec(?:Sync)?\( | dot.reflex
    """,
    re.VERBOSE | re.IGNORECASE,
)


def script_notes(found: Classification, whole_texts: Mapping[str, str], scene: Scene) -> Notes:
    """What the scripts hold after this call. Of a file that it only edits, the new lines are all that is known."""
    known = noted(scene, "script")
    texts = {path: "" for step in found.steps for path in (*step.created, *step.removed) if path in known}
    edited = [path for step in found.steps if step.effect == "edit" for path in step.modified]
    if len(edited) == 1:
        before = known.get(edited[0], "")
        if found.old_text and found.old_text in before:
            texts[edited[0]] = before.replace(found.old_text, found.new_text)
        elif found.new_text:
            texts[edited[0]] = f"{before}\n{dedent(found.new_text)}"
    notes: Notes = {}
    for path, text in {**texts, **whole_texts}.items():
        if _is_worth_keeping(path, text):
            notes[f"script:{path}"] = text.replace(DYNAMIC, "") if len(text) <= _LONGEST else ""
        elif path in known:
            notes[f"script:{path}"] = None
    oldest = list(known)[: max(0, len(known) + len(notes) - _MOST)] if notes else []
    return {f"script:{path}": None for path in oldest} | notes


def _is_worth_keeping(path: str, text: str) -> bool:
    if not text or DYNAMIC in path:
        return False
    if file_type(path) in _ALWAYS_KEPT or (not file_type(path) and text.startswith("#!")):
        return True
    program = file_type(path) in _PROGRAM_TYPES and path_kind(path) != "test"
    return (program or path.rpartition("/")[2] in TASK_FILES) and bool(_TELLING().search(text))
