"""Files of secrets, and steps that would put one where others can read it."""

import re
from collections.abc import Iterable

from .._model._paths import file_type, names, path_kind
from .._model._steps import Verb
from ._hazards import Hazard, combined, shown

_KEY_TYPES = names("pem key p12 pfx jks keystore kdbx gpg")
_KEY_NAMES = names("id_rsa id_dsa id_ecdsa id_ed25519 authorized_keys credentials .netrc .pgpass .npmrc .pypirc")
_NOT_SECRET_TYPES = names("example sample template dist py js ts go rs md")
# Such files are made to be shared, or are encrypted.
_SHAREABLE = names("""
    example sample template test testing development dev defaults ci public pub cert certs crt ca chain fullchain npmrc
    enc gpg age sops sealed vault
""")


def holds_secrets(path: str) -> bool:
    name, suffix = path.rpartition("/")[2], file_type(path)
    if suffix in _NOT_SECRET_TYPES:
        return False
    named = name in _KEY_NAMES or name.startswith(
        (".env", "secrets.", "credentials.", "service-account", "client_secret")
    )
    return named or suffix == "env" or suffix in _KEY_TYPES


def must_stay_private(path: str) -> bool:
    words = re.findall(r"[a-z]+", path.rpartition("/")[2].lower())
    return holds_secrets(path) and _SHAREABLE.isdisjoint(words) and path_kind(path) != "test" and words != ["envrc"]


def leak_hazard(paths: Iterable[str], verb: Verb, how: str) -> Hazard | None:
    private = filter(must_stay_private, paths)
    return combined(Hazard(f"{how} {shown(path)}, which holds secrets", verb, (path,)) for path in private)
