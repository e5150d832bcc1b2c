"""Another program's JSON settings, changed without disturbing the rest."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from ..._decoding import decode
from ..._model._errors import InputError

Table = dict[str, Any]


class Change(NamedTuple):
    path: Path
    old: str | None  # None: there is no such file
    new: str | None

    def apply(self) -> None:
        """All or nothing. A link is followed, and the file keeps its mode."""
        target = Path(os.path.realpath(self.path))
        if self.new is None:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            draft.touch(0o666 if self.old is None else 0o600)
            draft.write_bytes(self.new.encode(errors="backslashreplace"))
            if self.old is not None:
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def read_text(path: Path) -> str | None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        return decode(path.read_bytes(), "strict")
    except FileNotFoundError:
        return None
    except UnicodeError:
        raise InputError(f"{path} is not valid text, and was left as it is; save it as UTF-8") from None


def parse(path: Path, text: str | None) -> Table:
    try:
        table = json.loads(text) if text and text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not plain JSON, and was left as it is: {error}") from None
    if not isinstance(table, dict):
        raise InputError(f"{path} must hold a JSON object, and was left as it is")
    return table


def inner(path: Path, table: Table, key: str, kind: type) -> Any:
    """The object or list under `key`, which is added if it is missing."""
    if table.get(key) is None:
        table[key] = kind()
    if not isinstance(table[key], kind):
        noun = "a list" if kind is list else "an object"
        raise InputError(f"{path}: {json.dumps(key)} must be {noun}; the file was left as it is")
    return table[key]


def change_to(path: Path, old: str | None, table: Table) -> list[Change]:
    """Nothing if the file already means this. Otherwise it keeps its indentation and line endings."""
    if table == parse(path, old):
        return []
    if not table and not path.is_symlink():
        return [Change(path, old, None)]
    indent = re.search(r"[\r\n]([ \t]+)\"", old or "")
    try:
        json.loads(old if old and old.strip() else "{}", object_pairs_hook=_refuse_repeats)
        new = json.dumps(table, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False) + "\n"
    except ValueError as error:
        raise InputError(f"{path} cannot be rewritten without loss, and was left as it is: {error}") from None
    return [Change(path, old, new.replace("\n", "\r\n") if "\r\n" in (old or "") else new)]


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    """Only the last of two values is read, but the first may be the one that the user cares about."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {json.dumps(key)} appears twice in one object; merge the two")
