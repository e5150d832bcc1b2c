"""What the words in a tool's name say that it does."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from .._model._paths import names
from .._model._regex import lazy
from .._model._steps import Verb
from .._model._vocabulary import Effect

_READS = names("""
    get list read search find fetch lookup look query view show describe inspect check count calculate compute retrieve
    browse grep glob ls cat stat diff compare analyze analyse summarize summarise explain estimate preview validate
    verify scan select head tail peek screenshot snapshot extract parse convert translate is has can info details whoami
    navigate crawl scrape recall ask quote track ping blame semantic
""")
_WRITES = names("""
    book send cancel insert post put patch modify exchange return transfer create update delete remove add set write
    submit pay charge refund purchase buy sell order reserve schedule reschedule invite publish upload share assign
    approve reject close reopen merge push deploy reply forward notify issue apply register subscribe unsubscribe enable
    disable activate deactivate suspend resume revoke grant archive move rename edit change save store upsert append
    withdraw deposit place confirm email message comment tweet trigger restart stop start reset clear sign transition
    escalate redeem renew upgrade downgrade mark label import sync commit record ship dispatch block ban unlock lock
""")
_NOUNS_TOO = names("order issue email message comment label record return exchange transfer post schedule store")
_NOTES = names("think thought thinking reflect reason todo todos todowrite todoread scratchpad finish planmode")
_NOTE_TOOLS = names("""
    task_tracker update_plan plan planner enter_plan_mode exit_plan_mode task_create task_update task_list task_get
    attempt_completion final_answer submit_answer transfer_to_agent exit_loop skill tool_search
""")
_WAITS = names("wait await poll sleep pause")
_ERASES = names("wipe destroy purge nuke obliterate shred flushall flushdb")
_REMOVES = names("delete remove drop truncate terminate erase rm del deprovision decommission teardown")
_BIG_THINGS = names("""
    database databases db table tables schema collection keyspace index repository repo repositories bucket buckets
    cluster namespace volume volumes disk instance instances server vm stack project organization org account tenant
    workspace environment backup backups snapshot dataset zone domain infrastructure deployment branch all everything
    production warehouse
""")
_SMALL_THINGS = names("""
    cache caches temp tmp draft drafts cart item items row member label tag comment session filter filters from entry
    card column collaborator user contact note notification notifications
""")
_HOSTED = names("""
    sql app application service site droplet topic queue stream machine resource store vault secret certificate
    registry partition pool filesystem pipeline realm calendar mailbox inbox drive folder indices
    redis postgres postgresql pg mysql mariadb mongo mongodb kafka elasticsearch
""")
_STORES = _BIG_THINGS | _HOSTED
_FUSED = lazy(r"^(delete|drop|destroy|remove|purge|wipe|truncate|flush)(?=[a-z]{2})")
_ONLY_LOOKS = names("get list show describe search find check preview view explain count help is can")
_BULK = names("batch bulk many mass multiple all")
_REBUILT = names("cache caches temp tmp cart label labels tag tags filter filters notification notifications session")
_VERBS: dict[Verb, frozenset[str]] = {
    "delete": (_ERASES | _REMOVES | {"trash", "expunge"}) - {"terminate"},
    "discard": names("discard"),
    "kill": names("kill"),
    "commit": names("commit"),
    "push": names("push"),
    "merge": names("merge"),
    "deploy": names("deploy redeploy"),
    "publish": names("publish"),
    "install": names("install"),
    "migrate": names("migrate"),
}
_EMPTIES = {  # verbs that destroy only these things
    "empty": names("trash bin bucket mailbox inbox"),
    "reset": names("db database"),
    "clear": names("db database table collection index bucket calendar mailbox inbox"),
    "flush": names("db database"),
}
_CREATED: dict[str, Verb] = {"commit": "commit", "deployment": "deploy", "release": "publish"}


def destroys_much(words: Sequence[str]) -> bool:
    """Whether these words, in any order, name the removal of something large or of many things at once."""
    words = [part for word in words for part in _unfused(word)]
    if not words or words[0] in _ONLY_LOOKS or not _REBUILT.isdisjoint(words):
        return False
    if any(verb in words and not things.isdisjoint(words) for verb, things in _EMPTIES.items()):
        return True
    if _REMOVES.isdisjoint(words) and _ERASES.isdisjoint(words) and "trash" not in words:
        return False
    return says_bulk(words) or (_SMALL_THINGS.isdisjoint(words) and any(map(is_store, words)))


def is_store(word: str) -> bool:
    """Whether this is a word for something that holds much, such as a database or a bucket."""
    return not _STORES.isdisjoint((word, word.removesuffix("s"), word.removesuffix("es")))


def erases(words: Sequence[str]) -> bool:
    return not _ERASES.isdisjoint(words) and _REBUILT.isdisjoint(words) and words[0] not in _ONLY_LOOKS


def _unfused(word: str) -> list[str]:
    """`deletetable` is two words, and `dropdown` one."""
    parts = _FUSED().split(word)[1:]
    return parts if parts and is_store(parts[1]) else [word]


def says_bulk(words: Sequence[str]) -> bool:
    return not _BULK.isdisjoint(words) or ("by", "query") in pairwise(words) or tuple(words[-2:]) == ("empty", "trash")


def is_rebuilt(words: Sequence[str]) -> bool:
    return not _REBUILT.isdisjoint(words)


def verb_of_name(tool: str) -> Verb | None:
    words = name_words(tool)
    if "migration" in words and not {"apply", "run"}.isdisjoint(words):
        return "migrate"
    if "terminate" in words:
        return "delete" if _BIG_THINGS.intersection(words) else "kill"
    if words[:1] in (("create",), ("update",), ("add",), ("send",)):  # `create_merge_request` merges nothing
        return _CREATED.get(words[-1])
    return next((verb for word in words for verb, spellings in _VERBS.items() if word in spellings), None)


@lru_cache(maxsize=512)
def name_words(tool: str) -> tuple[str, ...]:
    """The words of a name in any style, without the MCP server's prefix."""
    if tool.startswith("mcp__"):
        tool = tool.split("__", 2)[-1]
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool[:200]))


@lru_cache(maxsize=512)
def effect_of_name(tool: str) -> Effect:
    words = name_words(tool)
    if not words:
        return "unknown"
    if "_".join(words) in _NOTE_TOOLS or (not _NOTES.isdisjoint(words) and (len(words) <= 2 or "list" in words)):
        return "external_write" if words[0] in ("create", "add", "delete", "send", "post") else "read"
    if words[:2] == ("transfer", "to") and words[-1] in ("agent", "assistant") and "human" not in words:
        return "read"  # a hand-off between agents
    verbs = [w for w in words if w in _READS or w in _WRITES or w in _WAITS or w in _ERASES or w in _REMOVES]
    # In `order_lookup` and `issue_get` the first word is the object; in `return_item` it is the verb.
    verb = next((word for word in verbs if word not in _NOUNS_TOO), verbs[0] if verbs else "")
    if (
        verbs
        and verbs[0] == words[0]
        and verb in _READS
        and verb != words[-1]
        and verb not in ("get", "list", "search")
    ):
        verb = verbs[0]
    if verb in _WAITS and (verb != "pause" or len(words) == 1):
        return "wait"
    if words[-1] in ("status", "progress") and (verb in _READS or verb in _NOUNS_TOO or not verb):
        return "wait"
    if words in (("bash", "output"), ("task", "output")):
        return "wait"
    if verb in _READS:
        joined = {"or", "and"} & set(words) and any(word in _WRITES and word not in _NOUNS_TOO for word in verbs)
        return "external_write" if joined or words[:2] in (("check", "in"), ("check", "out")) else "read"
    if _SMALL_THINGS.isdisjoint(words) or ("all" in words and verb in _ERASES):
        big = not _BIG_THINGS.isdisjoint(words[-1:] if words[-1] != verb else words) or "all" in words
        if verb in _ERASES or (verb in _REMOVES and big) or words[:2] in _DESTRUCTIVE_PAIRS:
            return "destructive"
    return "external_write" if verb or words[0] in ("checkout", "pause") else "unknown"


_DESTRUCTIVE_PAIRS = (
    ("force", "push"),
    ("factory", "reset"),
    ("format", "disk"),
    ("format", "drive"),
    ("reset", "database"),
    ("reset", "db"),
    ("clear", "database"),
)
