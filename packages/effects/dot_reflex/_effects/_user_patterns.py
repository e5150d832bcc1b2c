"""The user's own patterns for commands, tools, paths and hosts."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise

from .._model._events import ToolCall
from .._model._paths import file_type, is_absolute, is_under, normal_path, project_folder
from .._model._settings import Patterns
from .._model._steps import Scene, Step
from ._locations import full_path, is_glob

_LONG_FLAGS = {"--recursive": "r", "--force": "f"}


def matching(patterns: Patterns, call: ToolCall, step: Step, scene: Scene, *, allowing: bool = False) -> str | None:
    """The first of the user's patterns that this step matches.

    A pattern that holds a call back matches generously. One that is `allowing` must cover the step: its own words from
    the start, or every path that it changes, or every host that it reaches.
    """
    for pattern in patterns.tools:
        if fnmatchcase(call.tool, pattern) or (not allowing and fnmatchcase(call.tool.rpartition("__")[2], pattern)):
            return pattern
    for pattern in patterns.commands:
        wanted = _pattern_words(pattern)
        if allowing and step.words and _begins_with(step.words, wanted):
            return pattern
        if not allowing and any(_contains(words, wanted) for words in (step.words, *step.wrappers) if words):
            return pattern
    return _path_pattern(patterns.paths, step, scene, allowing) or _host_pattern(patterns.hosts, step.hosts, allowing)


@lru_cache(maxsize=512)
def _pattern_words(pattern: str) -> tuple[str, ...]:
    words = [found[1] or found[2] or found[0] for found in re.finditer(r"'([^']+)'|\"([^\"]+)\"|\S+", pattern)]
    return tuple(words[:-1] if len(words) > 1 and words[-1] == "*" else words)


def _same_program(word: str, wanted: str) -> bool:
    name = word.rpartition("/")[2]
    return any(
        fnmatchcase(spelling, wanted.removeprefix("./"))
        for spelling in (word.removeprefix("./"), name, name.rstrip("0123456789."))
    )


def _begins_with(words: Sequence[str], wanted: Sequence[str]) -> bool:
    if not wanted or len(words) < len(wanted) or not _same_program(words[0], wanted[0]):
        return False
    # `rm -rf build` does not allow `rm -rf build /etc`, nor `rm -rf build/*` a way out through `..`.
    rest = words[1:]
    if words[0] == "git" and wanted[1:2] != ("-C",):
        rest = rest[2:] if rest[:1] == ("-C",) else rest
    if len(rest) < len(wanted) - 1 or not all(map(fnmatchcase, rest, wanted[1:])):
        return False
    if words[0].rpartition("/")[2] == "rm" and len(wanted) > 1 and not wanted[-1].startswith("-"):
        targets = [word for word in rest if not word.startswith("-")]
        return all(".." not in word and any(fnmatchcase(word, glob) for glob in wanted[1:]) for word in targets)
    return True


def _contains(words: Sequence[str], wanted: Sequence[str]) -> bool:
    """The pattern's plain words begin the command, options apart, and its flags are anywhere in it."""
    if len(words) > 2 and words[1] == "-m" and _contains(words[2:], wanted):
        return True
    if not wanted or not _same_program(words[0], wanted[0]):
        return False
    letters = {letter for word in words[1:] for letter in _letters(word)}
    for flag in (word for word in wanted[1:] if word.startswith("-")):
        given = any(fnmatchcase(word, flag) or word.startswith(flag + "=") for word in words[1:])
        if not given and not (_letters(flag) and letters.issuperset(_letters(flag))):
            return False
    plain = [word for word in wanted[1:] if not word.startswith("-")]
    matched = {0}  # how many plain words each reading of the command has met
    for previous, word in pairwise(words):
        if len(plain) in matched:
            break
        if not word.startswith("-"):
            skippable = words[0] == "rm" or (previous.startswith("-") and "=" not in previous)  # an option's value
            fits = {n + 1 for n in matched if fnmatchcase(word, plain[n]) or fnmatchcase(word.rstrip("/"), plain[n])}
            matched = fits | matched if skippable else fits
    return len(plain) in matched


def _letters(word: str) -> str:
    if word in _LONG_FLAGS:
        return _LONG_FLAGS[word]
    return word[1:].replace("R", "r") if re.fullmatch(r"-[A-Za-z]{1,4}", word) else ""


def _host_pattern(patterns: Sequence[str], hosts: Sequence[str], allowing: bool) -> str | None:
    if not patterns or not hosts:
        return None
    from ._hosts import host_of

    def covers(pattern: str, host: str) -> bool:
        glob = host_of(pattern) if "://" in pattern else pattern.lower()
        return fnmatchcase(host, glob) or (not allowing and host.endswith("." + glob))

    found = [next((pattern for pattern in patterns if covers(pattern, host)), None) for host in hosts]
    return None if allowing and not all(found) else next(filter(None, found), None)


def _path_pattern(patterns: Sequence[str], step: Step, scene: Scene, allowing: bool) -> str | None:
    if not patterns:
        return None
    changed = (*step.created, *step.modified, *step.removed)
    script = (step.script,) if step.script and step.script != "-" else ()
    paths = (changed or step.read) if allowing else (*changed, *step.read, *script)
    found = [_last_match(patterns, path, scene, allowing, removed=path in step.removed) for path in paths]
    return None if allowing and not all(found) else next(filter(None, found), None)


def _last_match(patterns: Sequence[str], path: str, scene: Scene, allowing: bool, *, removed: bool) -> str | None:
    """As in .gitignore, a later `!pattern` makes an exception."""
    for pattern in reversed(patterns):
        excepted = pattern.startswith("!")
        strict = allowing or excepted
        for glob, target in _spellings(pattern.removeprefix("!"), path, scene, strict):
            above = removed and not strict and (glob[0] != "**" or (not file_type(path) and path in (".", "*")))
            if _matches(glob, target, above=above, loose=not strict):
                return None if excepted else pattern
    return None


def _spellings(pattern: str, path: str, scene: Scene, strict: bool) -> Iterator[tuple[list[str], list[str]]]:
    """The pattern and the path as lists of names, in each frame of reference that the pattern may mean."""
    top = scene._replace(cwd=None)
    full, glob = full_path(path, scene), pattern.rstrip("/") or "/"
    inside = is_under(path, ".")
    if "/" not in glob and not glob.startswith("~"):
        if inside or not strict:
            yield ["**", glob], _parts(path)
        return
    yield _parts(full_path(normal_path(glob, top), top)), _parts(full)
    if not strict and glob.startswith("~/"):
        for home in ("/root", "/home/*", "/Users/*"):
            yield _parts(home + glob[1:]), _parts(full)
    elif not strict and path.startswith("~") and (named := re.match(r"/root|/(home|Users)/[^/]+", glob)):
        yield _parts(glob), _parts(named[0] + path[1:])
    if glob.startswith("/") and inside:  # .gitignore's way to anchor a pattern at the project
        yield _parts(glob[1:]), _parts(path)
    if not strict and not inside and not is_absolute(glob) and (glob.startswith("**") or not project_folder(scene)):
        yield ["**", *_parts(glob)], _parts(path)


def _parts(path: str) -> list[str]:
    return (["/"] if path.startswith("/") else []) + [part for part in path.split("/") if part not in ("", ".")]


def _matches(glob: list[str], path: list[str], *, above: bool, loose: bool) -> bool:
    """Whether the glob names the path or a folder that holds it; with `above`, also something inside the path."""
    if not glob:
        return True
    states = {0}
    for part in path:
        states |= {state + 1 for state in states if glob[state] == "**"}
        if len(glob) in states:
            return True
        states = {state for state in states if glob[state] == "**"} | {
            state + 1 for state in states if glob[state] != "**" and _same_name(part, glob[state], loose)
        }
        if len(glob) in states:
            return True
    return any(above or glob[state:] == ["**"] for state in states)


def _same_name(name: str, glob: str, loose: bool) -> bool:
    if fnmatchcase(name, glob):
        return True
    # The command's own glob may take in the protected name. A shell's `*` passes over hidden files.
    return loose and is_glob(name) and fnmatchcase(glob, name) and (name[0] == "." or glob[0] != ".")
