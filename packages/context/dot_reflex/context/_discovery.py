"""Walks a project for Markdown, nearest first, within fixed bounds."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from pathspec import GitIgnoreSpec

from ._tree import listing, settled_stamp

MOST_FOLDERS, MOST_FILES = 5000, 10_000
_SKILL_DEPTH, _MOST_SKILLS = 3, 1000
_IGNORE_BYTES = 1 << 20
_NEVER = {".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__", ".venv", "venv", ".tox", ".nox"}
_NEVER |= {".next", ".turbo", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_OUTPUT = {"build", "dist", "coverage", "target", "vendor", "worktrees"}  # ordinary names below a folder of prose
_PROSE = {"doc", "docs", "skills"}

# A .gitignore, with how to turn a path below the root into one that it can judge: drop so much, then prepend this.
_Rules = tuple[tuple[GitIgnoreSpec, int, str], ...]


class Walk:
    """`files` are relative paths, and then the absolute ones of the skills in the folders `elsewhere`.

    `folders` and `ignores` hold what the result depends on, with its stamps.
    """

    def __init__(self, root: str, elsewhere: Sequence[str] = ()) -> None:
        self.root = root
        self.files: list[str] = []
        self.folders: dict[str, tuple[int, str]] = {}
        self.ignores: dict[str, int] = {}
        self.cut_short = False
        self._skills_only = root in (os.path.realpath(os.path.expanduser("~")), os.path.dirname(root))
        self._seen: set[str] = set()
        self._walk()
        for folder in elsewhere:
            self._find_skills(folder, _SKILL_DEPTH)

    def _list(self, folder: str) -> list[str]:
        """Nothing for a folder that was reached before, as by a link."""
        if (real := os.path.realpath(folder)) in self._seen:
            return []
        self._seen.add(real)
        mark, names = settled_stamp(folder), listing(folder)
        self.folders[folder] = (mark, "\0".join(names))
        return names

    def _find_skills(self, folder: str, depth: int) -> None:
        names = self._list(folder)
        if "SKILL.md" in names:
            self.files.append(folder + "SKILL.md")
        elif depth:
            for name in names[:_MOST_SKILLS]:
                if name.endswith("/") and name[:-1] not in _NEVER:
                    self._find_skills(folder + name, depth - 1)

    def _walk(self) -> None:
        queue = deque([("", self._inherited_rules())])
        while queue:
            if len(self.folders) >= MOST_FOLDERS or len(self.files) >= MOST_FILES:
                self.cut_short = True
                break
            relative, rules = queue.popleft()
            folder = os.path.join(self.root, relative)
            names = self._list(folder)
            if ".gitignore" in names:
                rules = ((self._read_rules(folder + ".gitignore"), len(relative), ""), *rules)
            for name in reversed(names):  # so that the hidden folders, which hold skills, end up first
                path = relative + name
                if name == ".gitignore" or _ignored(path, rules):
                    continue
                if not name.endswith("/"):
                    self.files.append(path)
                elif self._enters(path):
                    # Docs and skills come before the rest of their depth, in case the bounds are reached.
                    prose = name.startswith(".") or not _PROSE.isdisjoint(path.split("/"))
                    (queue.appendleft if prose else queue.append)((path, rules))
        self.files.sort(key=lambda path: (path.count("/"), path))
        self.cut_short |= len(self.files) > MOST_FILES
        del self.files[MOST_FILES:]

    def _enters(self, path: str) -> bool:
        *above, name = path[:-1].split("/")
        if name in _NEVER or (name in _OUTPUT and _PROSE.isdisjoint(above)):
            return False
        in_skills = "skills" in (*above, name)
        if self._skills_only and not (path.startswith(".") and (not above or path.split("/")[1] == "skills")):
            return False
        folder = os.path.join(self.root, path[:-1])
        if os.path.islink(folder):  # skills are often shared by link; any other link could lead anywhere
            return name == "skills" or (in_skills and os.path.isfile(os.path.join(folder, "SKILL.md")))
        return True

    def _inherited_rules(self) -> _Rules:
        """The rules of the repository around the root, nearest first."""
        chain = [self.root]
        while not os.path.exists(os.path.join(chain[-1], ".git")):
            if os.path.dirname(chain[-1]) == chain[-1]:
                return ()
            chain.append(os.path.dirname(chain[-1]))
        files = [*((folder, ".gitignore") for folder in chain[1:]), (chain[-1], ".git/info/exclude")]
        rules = tuple(
            (self._read_rules(os.path.join(folder, name)), 0, _between(folder, self.root)) for folder, name in files
        )
        # A project inside an ignored folder is not part of that repository.
        return () if len(chain) > 1 and _ignored("", rules) else rules

    def _read_rules(self, file: str) -> GitIgnoreSpec:
        self.ignores[file] = settled_stamp(file)
        patterns = []
        with suppress(OSError):
            if os.path.isfile(file):
                with open(file, encoding="utf-8-sig", errors="replace") as stream:
                    patterns = [line for line in stream.read(_IGNORE_BYTES).splitlines() if _valid(line)]
        return GitIgnoreSpec.from_lines(patterns)


def _valid(pattern: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except Exception:  # pathspec raises its own errors and those of `re`; git skips such a line
        return False
    return True


def _between(outer: str, inner: str) -> str:
    return "" if outer == inner else os.path.relpath(inner, outer).replace(os.sep, "/") + "/"


def _ignored(path: str, rules: _Rules) -> bool:
    for spec, dropped, prefix in rules:
        if (verdict := spec.check_file(prefix + path[dropped:]).include) is not None:
            return verdict
    return False
