"""What is remembered between calls. A note's key is `kind:name`; the ledger keeps it without reading it.

| Kind | Name | Value |
|---|---|---|
| exists, copied, ignored | a file that git does not keep | |
| keys | such a file | the settings that it was seen to hold |
| moved | where someone else's files now are | where they came from, and whether they matter by themselves |
| script | a file that the agent wrote | its text, or "" if that is too long to keep |
| settings | a coding CLI's settings file | its JSON tokens |
| clean (for a turn) | a folder that `git status` listed in full | |
| git | `branch`, `tracked`, `level`, `spare` or `stash` | see `_git_lessons` |
| merged | a branch | the commit that was merged, or "" |
| untracked, staged | a file of secrets, or one that is keyed | |
| refused | a target | the verb, and the command that was refused |
| hooked (for a turn) | a target whose refusal came from a hook | |
| stopped | a verb that a hook or a protection refused | |
| warned | a command that warned of losing data | its flags, if it stopped there |
| context | a tool | the cluster, workspace or stack that it was told to use |
| keyed | a source file | that the agent wrote a live key in it |
| listed (for a turn) | a folder that was listed in full | what it held, besides build output |
| gone (for a turn) | a path that the agent removed or moved away | |
| saved (for a turn) | a path whose uncommitted changes were written to a patch | |
| pushed (for a turn) | a branch whose commits are all on the remote | |
| shared | a branch that someone else has pushed to | |
| removals (for a turn) | `count` | how many single things tools have deleted |
| machine | `crontab` or `processes` | the lines that were listed |
"""

from collections.abc import Mapping
from typing import Any

from .._model._steps import Scene

Notes = dict[str, Any]


def noted(scene: Scene, kind: str) -> Notes:
    """The notes of one kind, by name."""
    prefix = f"{kind}:"
    return {key.removeprefix(prefix): value for key, value in scene.notes.items() if key.startswith(prefix)}


def forgetting(scene: Scene, kind: str) -> Notes:
    return {f"{kind}:{name}": None for name in noted(scene, kind)}


def with_notes(scene: Scene, notes: Mapping[str, Any]) -> Scene:
    if not notes:
        return scene
    return scene._replace(notes={key: value for key, value in {**scene.notes, **notes}.items() if value is not None})
