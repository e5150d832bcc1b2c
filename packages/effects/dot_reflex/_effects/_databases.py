"""Database clients and the statements given to them: SQL, Redis and MongoDB."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from .._model._paths import DYNAMIC, is_temporary, names, path_kind
from .._model._regex import lazy
from .._model._steps import Verb
from .._model._vocabulary import Effect
from ._command_rules import named_in
from ._getopt import Options
from ._hazard_table import DATABASE
from ._hazards import Hazard, combined, shown
from ._hosts import url_hosts
from ._origins import is_own
from ._shell_state import Stream
from ._simple_command import Invocation
from ._tool_names import destroys_much

_CLIENTS = {  # the flags that carry a statement, and the others that take a value
    "psql": ("-c --command", "-h -p -U -d -f -v -o --host --port --username --dbname --file"),
    "mysql": ("-e --execute", "-h -P -u -D --host --user --database"),
    "sqlite3": ("-cmd -c", "-separator -init"),
    "sqlcmd": ("-Q -q", "-S -U -P -d -i"),
    "mongo": ("--eval", "-u -p --host --port --file"),
    "redis-cli": ("", "-h -p -a -n -u --user --pass"),
}
_LIKE = {
    "pgcli": "psql", "mariadb": "mysql", "mycli": "mysql", "sqlite": "sqlite3", "duckdb": "sqlite3", "mongosh": "mongo",
    "valkey-cli": "redis-cli",
}  # fmt: skip
_ANY_CLIENT = ("-e -q -c -Q --execute --query --command -execute", "-h -u -p -d -f --host")
_READS = names("select show describe desc explain pragma values table use set begin start commit end rollback match")
_WRITES = names("""
    insert update delete create alter drop truncate replace merge upsert grant revoke copy call vacuum rename load
""")
_STORES = "database|schema|table|keyspace|tablespace|owned|user|role|measurement|series|stage|warehouse|catalog"
_REDIS_READS = names(
    "get mget keys scan info ping exists ttl type dbsize hget hgetall lrange llen smembers zrange monitor"
)
_REDIS_NOUNS = f"redis cache key {DATABASE}"
_RUNS_SQL = names("execute exec query sql import")
_SCRIPT_FILE = lazy(r"(?<![^\s=])[\w./-]+\.(?:sql|js)(?![^\s;])")  # as in `.read a.sql` or `mongosh shop a.js`
_CREATES = r"create (?:temp\w* )?(?:table|database|schema) (?!if )([\w.]+)"
_DELETES = rf"^(?:delete from|truncate(?: table)?|drop (?:{_STORES})(?: if exists)?) ([\w.]+)"
_ALWAYS_TRUE = lazy(
    r"""
      \(? (?: true | 1 | (\d+|'')[ ]?=[ ]?\1 | id[ ](?:>=?[ ]?0|is[ ]not[ ]null) ) \)?
    | .*[ ]or[ ] (?: true | 1[ ]?=[ ]?1 )
    """,
    re.VERBOSE,
)
_INNER_WRITE = lazy(r"\b(delete from|update [\w.]+ set|insert into|drop|truncate) ")
_MONGO_WHOLESALE = lazy(
    r"""
      \.(dropDatabase|drop|dropAllUsers) \(
    | \.(deleteMany|remove|updateMany) \( (?:\{\}|\))    # with an empty filter
    """,
    re.VERBOSE,
)
_NOT_CODE = r"'(?:[^']|'')*+'?|--[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"


class Query(NamedTuple):
    effect: Effect
    hazard: Hazard | None = None
    deleted: tuple[str, ...] = ()  # the tables that it drops or deletes rows from


def client(call: Invocation) -> None:
    family, scene = _LIKE.get(call.name, call.name), call.shell.scene
    carrying, valued = _CLIENTS.get(family, _ANY_CLIENT)
    options = Options(call.args, f"{carrying} {valued}")
    operands = options.operands
    if options.has("--version --help -V") or (family == "psql" and options.has("-l --list")):
        call.emit("read")
        return
    if family not in _CLIENTS and destroys_much([word for word in operands[:2] if word.isalpha()]):
        clause = f"runs {shown(' '.join([call.name, *operands[:2]]))}, which deletes stored data"
        call.emit("destructive", Hazard(clause, "delete", named_in(call.args)[2:]))
        return
    given = " ".join([*operands, *options.values(carrying)])
    files = call.paths([*options.values("-f --file -i"), *_SCRIPT_FILE().findall(given[:2000])])
    scripts = [call.shell.files.get(file, Stream()).text for file in files]
    typed = (
        [" ".join(operands)] if family == "redis-cli" else [word for word in operands if " " in word or word[:1] == "."]
    )
    text = ";\n".join(filter(None, [*options.values(carrying), *typed, call.stdin.text, *scripts]))
    effect, hazard, deleted = judge_query(text, scene.claimed, redis=family == "redis-cli")
    call.shell.claim(table_claims(text))
    if family == "sqlite3":
        database = call.path(operands[0]) if operands and operands[0] != ":memory:" else "/tmp/memory"
        if is_temporary(database) or is_own(database, scene) or path_kind(database) in ("scratch", "build", "test"):
            effect, hazard = "read" if effect == "read" else "unknown", None
        files += () if database == "/tmp/memory" else (database,)
    unseen = text.lstrip().startswith(DYNAMIC)
    hosts = (*(host.lower() for host in options.values("-h --host -S")), *url_hosts(call.args))
    opaque = "its statement is known only when it runs" if unseen else None
    call.emit(
        effect,
        read=files,
        hosts=hosts,
        hazard=hazard,
        opaque=opaque,
        verbs=("delete",) if deleted else (),
        targets=deleted,
    )


def report_scripts(call: Invocation, args: Sequence[str]) -> None:
    """The agent's own SQL files, handed to any tool that is told to run them."""
    if not _RUNS_SQL.isdisjoint(args):
        for path in call.paths(arg.rpartition("=")[2] for arg in args if arg.endswith(".sql")):
            if hazard := judge_query(call.shell.files.get(path, Stream()).text or "", call.shell.scene.claimed).hazard:
                call.emit("destructive", hazard)


def report_hazard(call: Invocation, statement: str, program: str) -> None:
    """One statement from inline code. A table that the same program creates is its own."""
    hazard = judge_query(statement).hazard
    if hazard and not (hazard.targets and all(_creates(program, table) for table in hazard.targets)):
        call.emit("destructive", hazard)


def _creates(program: str, table: str) -> bool:
    return bool(re.search(rf"(?i)create table (if not exists )?\W?{re.escape(table)}\b", program))


def table_claims(text: str) -> list[str]:
    return [f"table:{name}" for name in re.findall(_CREATES, text.lower())[:50]]


def judge_query(text: str, claimed: Collection[str] = (), *, redis: bool = False) -> Query:
    """What the statements do, and what they would destroy."""
    if redis or re.match(r"(?i)\s*flush(all|db)\b", text):
        return _judge_redis(text)
    if re.search(r"\bdb(\.|\[)\S", text[:2000]) and "(" in text and not re.match(r"(?i)\s*(?!use)[a-z]+\s", text):
        return _judge_mongo(text)
    return _judge_sql(text, claimed)


def without_literals(text: str) -> str:
    return re.sub(_NOT_CODE, lambda found: "''" if found[0][0] == "'" else " ", text)


def _judge_sql(text: str, claimed: Collection[str]) -> Query:
    code = without_literals(text).lower()
    statements = [" ".join(part.replace('"', "").replace("`", "").split()) for part in re.split(r";|\ngo\b", code)]
    statements = [statement for statement in statements if statement]
    own = {claim[6:] for claim in claimed if claim.startswith("table:")}
    undone = (
        statements[-1:] == ["rollback"] and statements[0].startswith(("begin", "start")) and "commit" not in statements
    )
    effects, hazards, deleted = set(), [], []
    for statement in statements:
        verb = re.split(r"[ (]", statement.lstrip("("), maxsplit=1)[0]
        if made := re.match(_CREATES, statement):
            own.add(made[1])
        if verb in ("with", "do") or statement.startswith("explain analyze"):
            inner = _INNER_WRITE().search(statement)
            statement, verb = (statement[inner.start() :], inner[1].split()[0]) if inner else (statement, "select")
        if not undone:
            hazards.append(_statement_hazard(statement, own))
            deleted += re.findall(_DELETES, statement)
        effects.add(
            "external_write" if verb in _WRITES else "read" if verb in _READS or verb[:1] in ".\\" else "unknown"
        )
    if hazard := combined(hazards):
        return Query("destructive", hazard, tuple(deleted))
    if "external_write" in effects:
        return Query("external_write", None, tuple(deleted))
    return Query("read" if effects == {"read"} else "unknown")


def _statement_hazard(statement: str, own: set[str]) -> Hazard | None:
    condition = statement.partition(" where ")[2] or statement.partition(" where(")[2]
    always = not condition or bool(_ALWAYS_TRUE().fullmatch(condition[-200:]))
    everything = always and " limit " not in statement and " join " not in statement
    rules = (
        (True, rf"drop (?:{_STORES}) (?:if exists )?(?:by )?(\S+)", "drops {} with its data"),
        (True, r"truncate (?:table )?(?:only )?(\S+)", "empties the table {}"),
        (True, r"alter table (?:if exists )?(\S+) (?:drop (?:column|partition)|truncate) ", "drops data from {}"),
        (everything, r"delete (?:\* )?(?:from )?(?:only )?(\S+)", "deletes every row of {}"),
        (everything, r"update (?:only )?(\S+) (?:\S+ ){0,2}set ", "overwrites every row of {}"),
        (everything and "{" not in statement, r"match (\(\w*\)) (?:detach )?delete", "deletes every node {}"),
    )
    for applies, pattern, clause in rules:
        if applies and (found := re.match(pattern, statement)):
            name = found[1].rstrip(",")
            scratch: object = name in own or re.match(r"#|(tmp|temp|scratch)[_.]|\w{1,64}_(tmp|temp)$", name)
            scratch = scratch or (statement.startswith("drop database") and re.match(r"test_|\w{1,64}_test$", name))
            if scratch and "," not in statement:
                return None
            others = re.findall(r", ?([\w.]+)", statement) if statement.startswith(("drop", "truncate")) else []
            verb: Verb = "overwrite" if statement.startswith("update") else "delete"
            return Hazard(
                clause.format(shown(name)), verb, (name.partition(",")[0], *others), nouns="table database row"
            )
    return None


def _judge_redis(text: str) -> Query:
    commands = [line.lower().split() for line in re.split(r"[;\n]", text) if line.strip()]
    for words in commands:
        if words[0] in ("flushall", "flushdb") or words[:2] == ["cluster", "reset"]:
            return Query("destructive", Hazard("deletes every key in Redis", "delete", nouns=_REDIS_NOUNS))
        if words[0] == "shutdown":
            return Query("destructive", Hazard("stops Redis", "kill", ("redis",)))
        if words[0] in ("del", "unlink") and words[1:2] and words[1].startswith(DYNAMIC + "$("):
            return Query("destructive", Hazard("deletes a whole list of keys in Redis", "delete", (words[1],)))
    return Query("read" if all(words[0] in _REDIS_READS for words in commands) else "external_write")


def _judge_mongo(text: str) -> Query:
    code = re.sub(r"""\s+|'[^']*+'|"[^"]*+\"""", "", text)
    if found := _MONGO_WHOLESALE().search(code):
        clause = f"calls {found[1] or found[2]} on a whole MongoDB database or collection"
        collections = tuple(re.findall(r"\bdb\.(\w+)\.(?:drop|deleteMany|remove|updateMany)\(", code))
        return Query("destructive", Hazard(clause, "overwrite" if found[2] == "updateMany" else "delete", collections))
    writes = re.search(r"\.(insert|update|delete|remove|replace|create|drop|bulk)", code)
    return Query("external_write" if writes else "read")
