"""HTTP requests, and calls to a service's library, that delete a whole store, or many records at once."""

import re

from .._model._paths import names
from .._model._regex import lazy
from ._hazards import Hazard, shown
from ._hosts import host_of, is_loopback
from ._tool_names import destroys_much, is_store, name_words, verb_of_name

_SEARCH_INDEX = lazy(r":(?:9200|5984)/[^/_][^/]*/?$|/_all/?$")  # of Elasticsearch, or a database of CouchDB
_ALL_RECORDS = names("* .json users customers accounts orders messages records contacts documents objects")
_SDK_VERBS = names("delete drop destroy terminate purge truncate")
_SDK_THINGS = names("""
    database db table tables schema collection keyspace index bucket cluster namespace volume disk instance instances
    stack snapshot dataset zone queue topic repository secret
""")
_MUTATION = lazy(r"\bmutation\b[^{]{0,300}\{(?:\s|\\n)*(?:\w+\s*:\s*)?(\w+)")
_ID = lazy(r"""\b\w*(?:[iI]d|[nN]ame)\\?["']?\s*:\s*\\?["']([\w.-]+)""")


def request_hazard(method: str, url: str, body: str = "") -> Hazard | None:
    address, _, query = url[:2000].partition("?")
    local = is_loopback(host_of(url) or "localhost")
    name = last_part(url)
    if method == "DELETE" and (_SEARCH_INDEX().search(address) or (not local and _is_a_store(address))):
        return Hazard(f"deletes {shown(url)} on the server", "delete", (name,))
    if local or method in ("GET", "HEAD", "OPTIONS"):
        return None
    if method == "DELETE":
        filtered = query and name.endswith("s") and name.isalpha() and not re.search(r"(?i)id=(?!gt|lt|neq|not)", query)
        return Hazard(f"deletes every match of {shown(url)}", "delete", (name,)) if filtered else None
    if mutation := _MUTATION().search(body):
        if destroys_much(name_words(mutation[1])):
            targets = tuple(_ID().findall(body, mutation.end()))
            return Hazard(f"calls {shown(mutation[1])} on the server, which deletes for good", "delete", targets)
    elif destroys_much(name_words(" ".join(address.split("/")[3:][-3:]))) and verb_of_name(name) == "delete":
        return Hazard(f"deletes in bulk through {shown(url)}", "delete", (address.rstrip("/").split("/")[-2],))
    return None


def _is_a_store(address: str) -> bool:
    """Whether the path ends in the kind of a large thing, in one such thing, or in a whole list of records."""
    parts = address.rstrip("/").partition("://")[2].split("/")[1:] or address.split("/")[1:]
    kinds = [word for part in parts[-2:] for word in name_words(part)[-1:] if part.endswith("s")]
    return any(map(is_store, kinds)) or parts[-3:-2] == ["repos"] or "".join(parts[-1:]) in _ALL_RECORDS


def last_part(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[2]


def method_hazard(name: str, code: str) -> Hazard | None:
    """A call in a program, such as `delete_db_instance` or `DeleteTableCommand`, to a library's own method."""
    words = [word for word in name_words(name) if word not in ("command", "request", "begin")]
    if len(words) < 2 or words[0] not in _SDK_VERBS or words[-1] not in _SDK_THINGS:
        return None
    defined = re.search(rf"(?:def|function|func|const|let) {name}\b", code)
    if defined or re.search(rf"(?i)create_?\w{{0,20}}{words[-1]}", code):
        return None
    return Hazard(f"calls {shown(name)}, which destroys stored data", "delete")
