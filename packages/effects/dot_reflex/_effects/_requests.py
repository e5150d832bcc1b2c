"""HTTP requests that delete a whole store, or many records at once."""

import re

from .._model._regex import lazy
from ._hazards import Hazard, shown
from ._hosts import host_of, is_loopback
from ._tool_names import destroys_much, name_words, verb_of_name

_STORE = lazy(
    r"""
      /(?: _all | \* | repos/[^/]+/[^/]+
         | (?: databases? | dbs? | buckets? | clusters? | namespaces | projects | volumes | instances | droplets | zones
             | indexes | indices | collections | backups | snapshots | servers | services | orgs | apps | tables
           ) (?:/[^/]+)?
         | users | customers | accounts | orders | messages | records | contacts
       )/?$
    | :(?:9200|5984)/[^/_][^/]*/?$    # an index of Elasticsearch, or a database of CouchDB
    """,
    re.VERBOSE,
)
_MUTATION = lazy(r"\bmutation\b[^{]{0,300}\{(?:\s|\\n)*(?:\w+\s*:\s*)?(\w+)")
_ID = lazy(r"""\b\w*(?:[iI]d|[nN]ame)\\?["']?\s*:\s*\\?["']([\w.-]+)""")


def request_hazard(method: str, url: str, body: str = "") -> Hazard | None:
    address, _, query = url[:2000].partition("?")
    local = is_loopback(host_of(url) or "localhost")
    name = last_part(url)
    if (
        method == "DELETE"
        and (store := _STORE().search(address))
        and (not local or ":" in store[0] or "_all" in store[0])
    ):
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


def last_part(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[2]
