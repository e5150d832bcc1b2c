"""Random histories of edits, rollbacks and undos on a real folder."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from dot_reflex._deciding._messages import undone
from trees import call, picture, restore, started, write

NAMES = [
    "a",
    "b.log",
    "d",
    "d/a",
    "d/e/f",
    "n\nl :*",
    os.fsdecode(b"\xff"),
    "repo/a",
    "d/c.log",
    "big",
    "data",
    "data/x",
]
UNHELD = ["b.log", "d/c.log", "d", "big", "data", "data/x"]  # at the start; "d" only in part
RULES = ["", "*.log\n", "d/\n", "d\n", "a\n", "*\n", "*\n!a\n"]
names = st.sampled_from(NAMES)
steps = st.one_of(
    st.tuples(st.just("write"), names, st.sampled_from([0, 0, 0, 2000])),
    st.tuples(st.just("remove"), names),
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.sampled_from(["rename", "copy and remove"]), st.sampled_from(UNHELD), names),
    st.tuples(st.just("link"), names, st.sampled_from(["a", "d", "missing", "../outside", "../outside/a"])),
    st.tuples(st.just("chmod"), names, st.sampled_from([0o600, 0o755, 0o644])),
    st.tuples(st.just("ignore"), st.sampled_from([".gitignore", "d/.gitignore"]), st.sampled_from(RULES)),
)


def files(root):
    return {path: found for path, found in picture(root).items() if found != "folder"}


def shown(path):
    return os.fsencode(path).decode(errors="backslashreplace")


def under(path, entries):
    return any(shown(path) == entry or (entry.endswith("/") and shown(path).startswith(entry)) for entry in entries)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp())
        self.root = self.top / "project"
        write(self.top, {"outside/a": "not ours"})
        self.outside = picture(self.top / "outside")
        first = {
            "a": "a",
            "b.log": "log",
            "d/a": "da",
            "repo/a": "r",
            "repo/.git/HEAD": "",
            ".gitignore": "*.log\ndata/\n",
        }
        first |= {"d/c.log": "inner log", "data/x": "rows", "big": "x" * 2000}
        self.workspace = started(self.root, first, file_megabytes=0.001)
        self.verified, self.by_agent, self.by_person = files(self.root), set(), set()
        self.undos, self.serial = [], 0
        self.unheld = self.not_in_a_checkpoint()

    def not_in_a_checkpoint(self):
        with self.workspace.session() as work:
            held = work.shelf.entries(work.saved(work.state.verified).snapshot)
        return {path: found for path, found in files(self.root).items() if path not in held and found[0] != "link"}

    def teardown(self):
        shutil.rmtree(self.top)

    def clear(self, name):
        """Make way for a new thing at `name`, without following links."""
        path = self.root / name
        for parent in reversed(path.relative_to(self.root).parents[:-1]):
            if (self.root / parent).is_symlink() or (self.root / parent).is_file():
                (self.root / parent).unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        return path

    def perform(self, actions):
        before = files(self.root)
        for kind, name, *rest in actions:
            self.serial += 1
            real = picture(self.root).get(name)
            if kind == "write":
                self.clear(name).write_bytes(b"%d\r\n" % self.serial + b"x" * rest[0])
            elif kind == "ignore":
                self.clear(name).write_text(f"{rest[0]}# {self.serial}\n")
            elif kind == "link":
                self.clear(name).symlink_to(rest[0])
            elif kind == "remove" and real:
                self.clear(name)
            elif kind == "chmod" and real and real != "folder" and real[0] != "link":
                (self.root / name).chmod(rest[0])
            elif kind == "rename" and real:
                with suppress(OSError):
                    (self.root / name).rename(self.clear(rest[0]))
            elif kind == "copy and remove" and real and not Path(rest[0]).is_relative_to(name):
                subprocess.run(["cp", "-RP", self.root / name, self.top / "copy"], check=True)
                self.clear(name)
                (self.top / "copy").rename(self.clear(rest[0]))
        return {path for path, _ in before.items() ^ files(self.root).items()}

    @rule(actions=st.lists(steps, min_size=1, max_size=4))
    def agent_edits(self, actions):
        with call(self.workspace):
            self.by_agent |= self.perform(actions)

    @rule(actions=st.lists(steps, min_size=1, max_size=2))
    def person_edits(self, actions):
        self.by_person |= self.perform(actions)

    @rule()
    def checks_pass(self):
        self.workspace.checkpoint("passed", verified=True)
        self.verified, self.by_agent, self.by_person = files(self.root), set(), set()
        self.unheld = self.not_in_a_checkpoint()

    @precondition(lambda self: self.by_agent)
    @rule(branch=st.booleans(), undo_at_once=st.booleans())
    def go_back(self, branch, undo_at_once):
        before = files(self.root)
        restored = self.workspace.branch() if branch else self.workspace.rollback()
        after = files(self.root)
        changed = {path for path, _ in before.items() ^ after.items()}
        self.nothing_unheld_is_lost(before, after)
        moved = {path for path in changed if under(path, chain(*restored.moved))}
        assert {shown(path) for path in changed - moved} <= set(restored.paths) <= {*map(shown, changed | moved)}
        assert changed - moved <= self.by_agent
        self.the_message_is_true(restored, before, after)
        self.undos.append((restored.undo, {path: before[path] for path in (changed - moved) & before.keys()}))
        self.by_agent |= moved
        if undo_at_once:
            self.undo(len(self.undos) - 1)
            now = files(self.root)
            assert {path for path, _ in before.items() ^ now.items()} <= moved, restored
            assert set(before.values()) <= set(now.values())

    def nothing_unheld_is_lost(self, before, after):
        contents = [{content for content, _ in found.values()} for found in (self.unheld, before, after)]
        assert contents[0] & contents[1] <= contents[2]

    def the_message_is_true(self, restored, before, after):
        """Each sentence is checked against the disk, and no file that is still astray goes unmentioned."""
        message = undone("rollback", restored, str)
        said = partial(re.search, string=message)
        before, after, verified, unheld = (
            {shown(path): found for path, found in each.items()} for each in (before, after, self.verified, self.unheld)
        )
        assert bool(said("were undone; those files are as they were")) == bool(restored.paths)
        assert all(after.get(path) == verified.get(path) or path in unheld for path in restored.paths)
        assert bool(said("No file was put back")) <= (before == after)
        assert bool(said("Moved back")) == bool(restored.moved)
        for source, origin in restored.moved:
            carried = {found for path, found in before.items() if under(path, [source])}
            assert carried & {found for path, found in after.items() if under(path, [origin])}
        assert bool(said("Do not delete")) == bool(restored.left)
        assert all(any(under(path, [holder]) for path in after) for holder, _ in restored.left)
        assert bool(said("Still missing")) == bool(restored.gone)
        assert not any(under(path, restored.gone) for path in after)
        mentioned = [*restored.gone, *(origin for _, origin in restored.left), *restored.skipped]
        for path in unheld.keys() - after.keys() if not self.by_person else ():
            assert under(path, mentioned) or any(under(other, [f"{path}/"]) for other in after), (path, restored)

    @precondition(lambda self: self.undos)
    @rule(number=st.integers(0, 9))
    def undo(self, number):
        """However much later, what a restore replaced comes back, once what cannot be saved is moved out of the way."""
        id, replaced = self.undos[number % len(self.undos)]
        before = files(self.root)
        restored = restore(id)
        after = files(self.root)
        changed = {path for path, _ in before.items() ^ after.items()}
        kept = {path for path in changed & before.keys() if not under(path, chain(*restored.moved))}
        self.undos.append((restored.undo, {path: before[path] for path in kept}))
        self.by_person |= changed
        if blocked := [path for path in replaced if after.get(path) != replaced[path]]:
            assert restored.skipped or restored.left
            for path in blocked:
                self.clear(path)
            restore(id)
        assert replaced.items() <= files(self.root).items()

    @invariant()
    def the_outside_is_untouched(self):
        assert picture(self.top / "outside") == self.outside


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", 12)),
    stateful_step_count=18,
    derandomize=True,
    database=None,
    phases=[Phase.generate],  # shrinking a history takes minutes
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
