"""A stored run's story, and the branch that a run was on."""

import os
import re
from pathlib import Path

from .._host._worktrees import checkout_of
from .._stores._sqlite import SqliteStore
from .._stores._store import Store
from ._story import Story, tell

_SWITCH = re.compile(r" (\d+) [+-]\d{4}\tcheckout: moving from (\S+) to ")
_ANY_ENTRY = re.compile(r" (\d+) [+-]\d{4}(?:\t|$)", re.MULTILINE)
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def stored_story(store: Store, run: str, *, is_local: bool = True) -> Story:
    """Unless the run `is_local`, the folder that it names is not looked at."""
    receipts, faults, row = store.receipts(run), store.verify(run), store.read_run(run)
    records = (((item["kind"], item["body"]), item["time"]) for item in receipts if isinstance(item["body"], dict))
    labels = dict(row.labels) if row else {}
    branch = labels.pop("branch", "")
    story = tell(Story(run, "receipts", damage=faults.get(run), branch=branch, labels=labels), records)
    return find_branch(story) if is_local and isinstance(store, SqliteStore) else story


def find_branch(story: Story) -> Story:
    """The branch at the run's last event. Git's own log of HEAD has it, so runs need not record it."""
    times = story.times
    try:
        if not story.branch and times and os.path.isabs(story.folder) and os.path.isdir(story.folder):
            checkout = checkout_of(story.folder)
            name = _branch_at(Path(checkout.git_folder), max(times)) if checkout else ""
            story.branch = name[:8] if _COMMIT.fullmatch(name) else name
    except (OSError, ValueError):
        pass  # the repository has gone, or is not one that can be read
    return story


def _branch_at(git_folder: Path, moment: float) -> str:
    head = git_folder / "HEAD"
    now = _text_of(head).strip().removeprefix("ref: refs/heads/")
    if now == ".invalid":  # the refs are in a reftable
        return ""
    if head.stat().st_mtime <= moment:
        return now
    log = _text_of(git_folder / "logs" / "HEAD")
    first = _ANY_ENTRY.search(log)
    if first is None or int(first[1]) > moment:
        return ""
    return next((switch[2] for switch in _SWITCH.finditer(log) if int(switch[1]) > moment), now)


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
