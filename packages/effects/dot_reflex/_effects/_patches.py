"""The files and lines that a patch changes: unified diffs, and the `*** Begin Patch` form."""

from itertools import pairwise
from typing import NamedTuple


class Changes(NamedTuple):
    created: list[str]
    modified: list[str]
    removed: list[str]
    new_text: str
    old_text: str
    whole_texts: dict[str, str]  # of the files that it creates


def read_patch(text: str) -> Changes:
    created: list[str] = []
    modified: list[str] = []
    removed: list[str] = []
    new: list[str] = []
    old: list[str] = []
    starts: list[tuple[str, int]] = []  # each file, and where its lines begin in `new`
    headers = {"*** Add File": created, "*** Update File": modified, "*** Delete File": removed, "*** Move to": created}
    lines = text.splitlines()
    for previous, line, following in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line.startswith("*** "):
            header, _, path = line.partition(":")
            if header == "*** Move to" and modified:
                removed.append(modified.pop())
            headers.get(header, []).append(path.strip())
            starts.append((path.strip() if header == "*** Add File" else "", len(new)))
        elif line.startswith("--- ") and following.startswith("+++ "):
            before, after = _name(line), _name(following)
            files = created if before == "/dev/null" else removed if after == "/dev/null" else modified
            files.append(before if after == "/dev/null" else after)
            starts.append((after if before == "/dev/null" else "", len(new)))
        elif line.startswith("+") and not (line.startswith("+++ ") and previous.startswith("--- ")):
            new.append(line[1:])
        elif line.startswith("-"):
            old.append(line[1:])
    spans = pairwise([*starts, ("", len(new))])
    whole_texts = {path: "\n".join(new[start:end]) for (path, start), (_, end) in spans if path}
    return Changes(created, modified, removed, "\n".join(new), "\n".join(old), whole_texts)


def _name(header: str) -> str:
    name = header[4:].partition("\t")[0].strip().strip('"')
    return name[2:] if name.startswith(("a/", "b/")) else name
