"""The machines that URLs, remote paths and tool arguments name."""

import re
from collections.abc import Iterable, Mapping

from .._model._regex import lazy

_ADDRESS_KEYS = ("url", "urls", "uri", "endpoint", "host", "hostname", "domain", "link", "href", "website")
_REMOTE = lazy(
    r"""
      [\w+.-]{1,40}://                                 # a URL
    | (?:[^/@\s]{1,100}@)? [\w.\0${}-]{2,255}:         # user@host:path
    """,
    re.VERBOSE,
)
_URL_ARGUMENT = lazy(
    r"""
    (?: [\w-]{1,40}= | \S{1,80}[ ]?@[ ]? )??    # after `--flag=` or `package @`
    ([\w+.:-]{1,40}://\S{1,2000})$
    """,
    re.VERBOSE,
)


def host_of(address: str) -> str:
    """The host of a URL, of `user@host:path`, or of a bare name."""
    rest = address.strip()[:2000]
    if scheme := re.match(r"[\w+.:-]{1,40}://", rest):
        rest = rest[scheme.end() :]
    authority = re.split(r"[/?#\\]", rest, maxsplit=1)[0].rpartition("@")[2]
    host = authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]
    return host.lower().rstrip(".")


def is_remote(word: str) -> bool:
    """Whether scp, rsync or git would take this for another machine."""
    return bool(_REMOTE().match(word)) and not word.startswith("file:")


def url_hosts(words: Iterable[str]) -> tuple[str, ...]:
    """The hosts of the words that are URLs, alone or as the value of an option."""
    found = (_URL_ARGUMENT().match(w) for w in words if "://" in w)
    return tuple(dict.fromkeys(host for match in found if match and (host := host_of(match[1]))))


def hosts_in(value: object, key: str = "", depth: int = 0) -> tuple[str, ...]:
    """The hosts in a tool's arguments: whole values that are URLs, and anything under a key such as `url`."""
    if isinstance(value, str):
        named = key.lower().rpartition("_")[2] in _ADDRESS_KEYS and not value.startswith("/")
        return tuple(filter(None, [host_of(value)])) if named else url_hosts([value])
    if depth < 4 and isinstance(value, Mapping):
        return tuple(host for name, item in value.items() for host in hosts_in(item, str(name), depth + 1))
    if depth < 4 and isinstance(value, list | tuple):
        return tuple(host for item in value for host in hosts_in(item, key, depth + 1))
    return ()


def is_loopback(host: str) -> bool:
    if host.startswith("127.") and host.replace(".", "").isdigit():
        return True
    return host in ("localhost", "::1", "0.0.0.0") or host.endswith(".localhost")
