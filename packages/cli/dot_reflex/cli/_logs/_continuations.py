"""An ATIF trajectory may go on in another file, which `continued_trajectory_ref` names."""

import re
from pathlib import Path

from ..._model._errors import InputError
from ..._model._text import quoted
from ._fields import word
from ._formats import atif
from ._model import Row, Source
from ._source import parse_source
from ._text_files import check_size, naming, read_file

_HARBOR_S_NAME = re.compile(r"\.cont-\d+(?=\.json(?:\.gz)?$)")


def is_continuation(path: str) -> bool:
    """Whether Harbor named this file as a later part of one that lies beside it."""
    first = _HARBOR_S_NAME.sub("", path)
    return first != path and Path(first).is_file()


def with_continuations(source: Source, path: str, warnings: list[str]) -> Source:
    """The steps of all the parts. A log is data from elsewhere, so only files in or below its own folder are read."""
    part = Path(path).resolve()
    folder, seen, size = part.parent, {part}, 0
    while name := word(source.header, atif.CONTINUED):
        found = None if path == "-" else _find(part.parent, name)
        if found is None or not found.is_relative_to(folder):
            warnings.append(f"the run goes on in {quoted(name)}, which is not in this file's folder and was not read")
            break
        if found in seen:
            raise InputError(f"the run goes on in {quoted(name)}, which is an earlier part of it")
        with naming(name):
            text = read_file(str(found), warnings)
            size += len(text)
            check_size(size, " with the parts before it")
            later = parse_source(text, warnings)
            if not atif.claims(later):
                raise InputError("not an ATIF trajectory")
        rows = source.rows + [Row(f"{name}: {row.place}", row.data) for row in later.rows]
        source = Source(rows, source.header | {atif.CONTINUED: later.header.get(atif.CONTINUED)})
        part = found
        seen.add(part)
    return source


def _find(folder: Path, name: str) -> Path | None:
    """The parts may have been gzipped since."""
    try:
        return next((path.resolve() for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)
    except OSError:  # no file can have such a name
        return None
