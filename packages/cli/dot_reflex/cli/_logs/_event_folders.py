"""OpenHands keeps a conversation as a folder with one file for each event."""

import os
import re

from ..._model._errors import InputError
from ._model import Row, Source
from ._source import row
from ._text_files import CutOffError, check_size, naming, parse_json, read_file

_SDK_NAME = re.compile(r"event-(\d{5,12})-[\w-]+\.json")
_EARLY_NAME = re.compile(r"(\d{1,12})\.json")


def event_files(folder: str) -> list[str]:
    """The event files of the conversation in `folder`, in order, relative to it. Empty for any other folder."""
    inner = "events" if os.path.isdir(os.path.join(folder, "events")) else ""
    place = os.path.abspath(os.path.join(folder, inner))
    patterns = (_SDK_NAME, _EARLY_NAME) if os.path.basename(place) == "events" else (_SDK_NAME,)
    try:
        names = os.listdir(place)
    except OSError:
        return []
    matches = [match for name in names for pattern in patterns if (match := pattern.fullmatch(name))]
    return [os.path.join(inner, match[0]) for match in sorted(matches, key=lambda match: int(match[1]))]


def read_folder(folder: str, warnings: list[str]) -> Source:
    names = event_files(folder)
    if not names:
        raise InputError("no logs in this folder")
    check_size(sum(os.path.getsize(os.path.join(folder, name)) for name in names))
    rows: list[Row] = []
    for name in names:
        try:
            rows.append(_read(folder, name, warnings))
        except CutOffError:
            if name != names[-1]:
                raise
            warnings.append(f"{name}: the last event is cut off, and was left out")
    state = os.path.normpath(os.path.join(os.path.dirname(names[0]), "..", "base_state.json"))
    has_state = os.path.isfile(os.path.join(folder, state))
    return Source(rows, _read(folder, state, warnings).data if has_state else {})


def _read(folder: str, name: str, warnings: list[str]) -> Row:
    with naming(name):
        value = parse_json(read_file(os.path.join(folder, name), warnings))
    return row(name, value)
