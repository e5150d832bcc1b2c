"""What the commands that read the store share."""

import logging
import os
import re
import time
from collections.abc import Collection
from datetime import datetime
from typing import Annotated

import typer

from .._host._arguments import labels_in as labels_in
from .._host._settings import load_settings
from .._host._settings._files import find_file, read_file
from .._host._store_address import checked_address
from .._model._errors import InputError
from .._model._settings import Receipts
from .._model._text import one_line, quoted
from .._pages._wording import visible as visible
from .._stores._opening import open_store
from .._stores._store import Store

_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
STORE_HELP = "postgresql://..., sqlite:///FILE, or sqlite for the local file. By default, the one in the settings."
StoreOption = Annotated[str | None, typer.Option("--store", metavar="URL", help=STORE_HELP)]
LabelOption = Annotated[
    list[str] | None, typer.Option("--label", metavar="NAME=VALUE", help="Only runs with this label. Repeatable.")
]


def chosen_store(given: str | None, receipts: Receipts = Store.settings) -> Store:
    return open_store(_address_in_settings() if given is None else checked_address(given), receipts)


def stores_with_hooks(given: str | None) -> list[Store]:
    """Hooks keep their sessions in the local file, whatever the settings say."""
    chosen, local = chosen_store(given), open_store()
    return [chosen] if given or str(chosen) == str(local) else [chosen, local]


def _address_in_settings() -> str | None:
    """A file that names no store is not loaded, so nothing else about it is brought up here."""
    named = os.environ.get("DOT_REFLEX_SETTINGS")
    try:
        file = read_file(named) if named else find_file(os.getcwd())
    except (InputError, OSError) as error:
        logging.getLogger("dot_reflex").warning("using the local store, since the settings cannot be read: %s", error)
        return None
    return load_settings(None, {}).store if file and "store" in file.values else None


def resolve(prefix: str, names: Collection[str], noun: str, listing: str, hint: str = "") -> str:
    """The one name that is `prefix` or starts with it. `listing` is the command that shows them all."""
    if prefix in names:
        return prefix
    found = sorted(name for name in names if prefix and name.startswith(prefix))
    if not found:
        raise InputError(f"there is no {noun} {quoted(prefix, 80)}; see `dot-reflex {listing}`{hint}")
    if len(found) > 1:
        examples = ", ".join(one_line(name, 80) for name in found[:3])
        raise InputError(f"{quoted(prefix, 80)} fits {len(found)} {noun}s, such as {examples}; give more of the id")
    return found[0]


def moment(since: str) -> float:
    if age := _AGE.fullmatch(since):
        return time.time() - float(age[1]) * _UNIT_SECONDS[age[2]]
    try:
        return datetime.fromisoformat(since).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"--since {quoted(since, 60)}: give an age such as 12h or 3d, or an ISO date") from None


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")
