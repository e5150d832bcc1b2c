"""Checking a server's address. The service uses the same idea of loopback."""

from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from .._model._errors import InputError


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower().rstrip(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def parse_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise InputError("a decider's url must look like http://HOST:PORT or https://HOST/PATH")
    if "@" in parts.netloc:
        raise InputError("a decider's url must not hold a password; give a token instead")
    return parts._replace(path=parts.path.rstrip("/"), fragment="")
