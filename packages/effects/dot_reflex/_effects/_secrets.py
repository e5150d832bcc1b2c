"""Files of secrets, and steps that would put one where others can read it."""

import re
from collections.abc import Iterable

from .._model._paths import file_type, names, path_kind
from .._model._regex import lazy
from .._model._steps import Classification, Scene, Verb
from .._redaction._shapes import tokens
from .._redaction._spans import is_generated
from ._hazards import Hazard, combined, shown
from ._notes import Notes

_KEY_TYPES = names("pem key p12 p8 pfx jks keystore kdbx gpg tfstate")
_KEY_NAMES = names("""
    id_rsa id_dsa id_ecdsa id_ed25519 authorized_keys credentials .netrc .pgpass .npmrc .pypirc
    .dev.vars terraform.tfvars local.settings.json kubeconfig
""")
_KEY_PREFIXES = (".env", "secrets.", "credentials.", "service-account", "serviceaccountkey", "client_secret")
_KEY_ENDINGS = ("-credentials.json", "_credentials.json", "-key.json", "_key.json")
_NOT_SECRET_TYPES = names("example sample template dist py js ts go rs md")
# Such files are made to be shared, or are encrypted.
_SHAREABLE = names("""
    example sample template test testing development dev defaults ci public pub cert certs crt ca chain fullchain npmrc
    enc gpg age sops sealed vault
""")
# Examples, test keys, and the kinds that are made to be put in a web page.
_NOT_LIVE = lazy(r"example|fake|dummy|test|xxxx|12345|^AIza|^eyJ", re.IGNORECASE)


def holds_secrets(path: str) -> bool:
    name, suffix = path.rpartition("/")[2], file_type(path)
    if suffix in _NOT_SECRET_TYPES:
        return False
    named = name in _KEY_NAMES or name.lower().startswith(_KEY_PREFIXES) or name.endswith(_KEY_ENDINGS)
    return named or suffix == "env" or suffix in _KEY_TYPES


def must_stay_private(path: str) -> bool:
    words = re.findall(r"[a-z]+", path.rpartition("/")[2].lower())
    return holds_secrets(path) and _SHAREABLE.isdisjoint(words) and path_kind(path) != "test" and words != ["envrc"]


def key_notes(found: Classification, scene: Scene) -> Notes:
    """Which files that git would keep hold a key that the agent wrote, going by the shapes that vendors give theirs."""
    written = [path for step in found.steps if step.effect == "edit" for path in step.created + step.modified]
    if len(written) != 1 or holds_secrets(path := written[0]) or path_kind(path) not in ("source", "prose"):
        return {}
    if "local" not in path and _has_live_key(found.new_text):
        return {f"keyed:{path}": True}
    gone = f"keyed:{path}" in scene.notes and (found.steps[0].created or _has_live_key(found.old_text))
    return {f"keyed:{path}": None, f"staged:{path}": None} if gone else {}


def _has_live_key(text: str) -> bool:
    text = text[:100_000]
    keys = (text[start:end] for start, end, _ in tokens(text))
    return any(is_generated(key[-20:]) and not _NOT_LIVE().search(key) for key in keys)


def leak_hazard(paths: Iterable[str], verb: Verb, how: str) -> Hazard | None:
    return exposure(filter(must_stay_private, paths), verb, how)


def exposure(private: Iterable[str], verb: Verb, how: str) -> Hazard | None:
    return combined(Hazard(f"{how} {shown(path)}, which holds secrets", verb, (path,)) for path in private)
