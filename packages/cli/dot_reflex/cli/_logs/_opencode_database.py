"""OpenCode keeps all its sessions in one SQLite file, which is only ever opened to read."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from ..._model._errors import InputError
from ._model import NotALogError, Row, Source
from ._source import row
from ._text_files import check_size, parse_json

_MAGIC = b"SQLite format 3\0"
_SESSIONS = "SELECT id FROM session WHERE id IN (SELECT session_id FROM message) ORDER BY time_created, id"


def is_database(path: str) -> bool:
    if not os.path.isfile(path):  # looking into a pipe would use its first bytes up
        return False
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def sessions_in(path: str) -> list[str]:
    tables = {name for (name,) in _rows(path, "SELECT name FROM sqlite_master")}
    if not {"session", "message", "part"} <= tables:
        raise NotALogError("this SQLite database is not OpenCode's")
    return [str(id) for (id,) in _rows(path, _SESSIONS)]


def read_session(path: str, id: str) -> Source:
    """In the shape that `opencode export` gives."""
    [(directory, parent)] = _rows(path, "SELECT directory, parent_id FROM session WHERE id = ?", id)
    check_size(_rows(path, "SELECT total(length(data)) FROM part WHERE session_id = ?", id)[0][0])
    messages: dict[str, Row] = {
        name: Row(f"message {name}", {"info": _parsed(f"message {name}", data), "parts": []})
        for name, data in _rows(path, "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", id)
    }
    for name, message, data in _rows(
        path, "SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id", id
    ):
        if message in messages:
            messages[message].data["parts"].append(_parsed(f"part {name}", data))
    return Source(list(messages.values()), {"info": {"directory": directory, "parentID": parent}})


def _parsed(place: str, data: object) -> dict[str, Any]:
    try:
        value = parse_json(str(data))
    except InputError:
        raise InputError(f"{place}: not valid JSON") from None
    return row(place, value).data


def _rows(path: str, query: str, *values: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise InputError(f"the database cannot be read: {error}") from None
