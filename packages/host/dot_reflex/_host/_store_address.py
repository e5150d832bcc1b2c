"""The address of a store. It may hold a password, so no message ever quotes it."""

import re

from .._model._errors import InputError

_POSTGRES = r"(?i)postgres(?:ql)?(?:\+\w+)?://"  # SQLAlchemy's URLs name a driver
_FORMS = 'store must be "postgresql://USER@HOST/DATABASE", "sqlite:///FILE", "sqlite", "memory" or a Store object'


class StoreAddress(str):
    """Settings get logged whole, so its repr says only where the store is."""

    def __repr__(self) -> str:
        return repr(without_password(self))


def without_password(address: str) -> str:
    if not address.startswith("postgres"):
        return address[:]
    place = address.partition("://")[2].rpartition("@")[2].partition("?")[0]
    return f"postgresql://{re.sub(r':(?![0-9]+(?:[/,]|$))[^/]*', ':***', place)}"


def checked_address(given: object) -> StoreAddress:
    address = given.strip() if isinstance(given, str) else ""
    if scheme := re.match(_POSTGRES, address):
        rest = address[scheme.end() :]
        # libpq would take part of such a password for the host or the database, and then quote it in its errors.
        if "@" in rest and re.search("[/@]", rest.rpartition("@")[0]):
            raise InputError('in the store\'s URL, write "@" as %40 and "/" as %2F inside a name or a password')
        return StoreAddress(f"postgresql://{rest}")
    if address in ("memory", "sqlite") or (re.fullmatch("sqlite:///[^\0]+", address) and ":memory:" not in address):
        return StoreAddress(address)
    raise InputError(_FORMS)
