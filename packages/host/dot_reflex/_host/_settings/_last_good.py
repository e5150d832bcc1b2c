"""A copy of each settings file as it was when it last could be used."""

import os
from contextlib import suppress

from ..._model._errors import InputError
from .._folders import state_folder, write_privately
from ._files import SettingsFile, bytes_of, parse_file
from ._trust import name_for


def _copy_of(path: str) -> str:
    return os.path.join(state_folder(), "settings", name_for(path) + ".toml")


def keep_as_good(path: str) -> None:
    """Without the copy, a later mistake in the file costs more, but nothing is wrong yet."""
    with suppress(OSError, InputError):
        data, copy = bytes_of(path), _copy_of(path)
        if not (os.path.isfile(copy) and bytes_of(copy) == data) and parse_file(path, data):
            write_privately(copy, data)


def last_good(path: str) -> SettingsFile | None:
    try:
        return parse_file(path, bytes_of(_copy_of(path)))
    except InputError:
        return None
