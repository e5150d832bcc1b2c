"""Calls that are not shell commands: file tools, query tools, web tools and the user's own."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._model._events import ToolCall
from .._model._paths import names, normal_path
from .._model._steps import Classification, Scene, Step
from ._hazards import combined, with_hazard
from ._hosts import hosts_in
from ._losses import move_notes, removal_loss
from ._named_tools import by_name, tool_claims
from ._notebook import as_program
from ._overwrites import overwrite_hazard
from ._patches import read_patch
from ._scripts import script_notes
from ._service_calls import last_part, request_hazard
from ._tool_names import effect_of_name, name_words

_PATH_KEYS = names("""
    path file_path filepath filename file_name file target_file notebook_path absolute_path relative_path paths files
    file_paths directory dir dir_path directory_path folder target_directory relative_workspace_path
""")
_NEW_KEYS = (
    "file_text", "content", "contents", "new_str", "new_string", "new_text", "new", "new_source", "text", "code_edit",
    "insert_text", "replacement", "replace", "new_content", "code", "data",
)  # fmt: skip
_OLD_KEYS = ("old_str", "old_string", "old_text", "old", "search", "find", "old_content")
_FILE_WORDS = names("file files dir directory folder notebook path editor fs filesystem")
_FILE_VERBS = {
    "read": names("read view cat open show get list ls glob grep search find stat head tail tree"),
    "move": names("move rename mv copy cp"),
    "remove": names("delete remove rm unlink rmdir rmtree"),
    "modify": names("edit replace insert append patch modify update undo apply"),
    "create": names("write create save mkdir make new touch overwrite"),
}
_REMOTE_KEYS = names("repo repository owner bucket channel url file_id project_id")
_QUERY_KEYS = ("sql", "query", "statement", "statements", "cypher", "cql", "command", "script", "input")
_DATABASE_WORDS = names("""
    sql db database postgres postgresql pg psql mysql sqlite snowflake bigquery redshift clickhouse duckdb mongo mongodb
    redis cypher migration query execute
""")
_CODE_WORDS = names("python ipython jupyter repl code interpreter cell js javascript node")


def classify_tool(call: ToolCall, scene: Scene) -> Classification:
    words = name_words(call.tool)
    arguments = {"_".join(name_words(str(key))): value for key, value in call.arguments.items()}
    paths = tuple(normal_path(path, scene) for key in arguments if key in _PATH_KEYS for path in _texts(arguments[key]))
    found = _patch(words, arguments, paths, scene) or _file_tool(words, arguments, paths, scene)
    if found:
        return found
    if found := _query(words, arguments, scene):
        return found
    step = _request(arguments) or by_name(call.tool, arguments, scene)
    hosts = hosts_in(arguments)
    if hosts or paths:
        step = step._replace(hosts=hosts, read=paths)
    return Classification(step.effect, (step,), claims=tool_claims(call.tool, arguments))


def code_of(call: ToolCall) -> tuple[str, str] | None:
    """The interpreter and the program, for a tool that runs code."""
    code, words = call.arguments.get("code"), name_words(call.tool)
    runs = not _CODE_WORDS.isdisjoint(words) and effect_of_name(call.tool) == "unknown"
    if not isinstance(code, str) or not runs:
        return None
    language = str(call.arguments.get("language") or " ".join(words)).lower()
    if language in ("bash", "sh", "shell"):
        return "bash", code
    return ("node", code) if {"js", "javascript", "node", "typescript"} & set(language.split()) else as_program(code)


def _patch(
    words: Sequence[str], arguments: Mapping[str, Any], paths: Sequence[str], scene: Scene
) -> Classification | None:
    if "patch" not in words and "diff" not in words:
        return None
    operation = arguments.get("operation")
    if isinstance(operation, Mapping) and isinstance(operation.get("path"), str):
        kind = name_words(str(operation.get("type")))
        found = _file_tool((*kind, "file"), {}, (normal_path(operation["path"], scene),), scene)
        changes = read_patch(str(operation.get("diff") or ""))
        return found and found._replace(new_text=changes.new_text, old_text=changes.old_text)
    text = "\n".join(
        text for key in ("patch", "input", "command", "diff", "patch_text") for text in _texts(arguments.get(key))
    )
    changes = read_patch(text)
    created, modified, removed = (tuple(normal_path(path, scene) for path in group) for group in changes[:3])
    if not (created or modified or removed or words[0] == "apply") or words[0] in _FILE_VERBS["read"]:
        return None
    hazard = removal_loss(removed, scene, recursive=False).hazard
    step = Step("edit", created=created, modified=modified or tuple(paths), removed=removed)
    step = with_hazard(step._replace(verbs=("delete",), targets=removed) if removed else step, hazard)
    unreadable = not (modified or created or removed or changes.new_text)
    found = Classification(
        step.effect, (step,), new_text=text if unreadable else changes.new_text, old_text=changes.old_text
    )
    written = {normal_path(path, scene): text for path, text in changes.whole_texts.items()}
    return found._replace(notes=script_notes(found, written, scene))


def _file_tool(
    words: Sequence[str], arguments: Mapping[str, Any], paths: tuple[str, ...], scene: Scene
) -> Classification | None:
    ends = [_first(arguments, ("source", "src", "source_path", "old_path", "from"))]
    ends.append(_first(arguments, ("destination", "dst", "dest", "destination_path", "new_path", "to", "target")))
    about_files = not _FILE_WORDS.isdisjoint(words)
    if not (paths or (about_files and all(ends))) or not _REMOTE_KEYS.isdisjoint(arguments):
        return None
    asked = name_words(_first(arguments, ("command", "action", "operation")))
    action = next((name for word in (*asked, *words) for name, verbs in _FILE_VERBS.items() if word in verbs), None)
    edits = [arguments, *(edit for key in ("edits", "replacements") for edit in _mappings(arguments.get(key)))]
    new_text = "\n".join(filter(None, (_first(edit, _NEW_KEYS) for edit in edits)))
    old_text = "\n".join(filter(None, (_first(edit, _OLD_KEYS) for edit in edits)))
    if action is None or not (about_files or len(words) == 1 or new_text or old_text or action == "read"):
        return None
    if action == "read" and not (old_text and new_text):
        return Classification("read", (Step("read", read=paths),))
    hazard, notes = None, {}
    if action == "remove":
        tree = arguments.get("recursive") is True or not {"dir", "directory", "folder", "rmtree"}.isdisjoint(words)
        step = Step("edit", removed=paths, verbs=("delete",), targets=paths)
        hazard = removal_loss(paths, scene, recursive=tree).hazard
    elif action == "move":
        source = (normal_path(ends[0], scene),) if ends[0] else paths
        target = (normal_path(ends[1], scene),) if ends[1] else ()
        copies = "copy" in words or "cp" in words
        step = Step("edit", read=source, created=target) if copies else Step("edit", removed=source, modified=target)
        if source and target:
            notes = move_notes(source[0], target[0], scene, copies=copies)
    elif (
        action == "create"
        and not old_text
        and not arguments.get("append")
        and arguments.get("mode") not in ("a", "append")
    ):
        step = Step("edit", created=paths)
        hazard = combined(overwrite_hazard(path, scene) for path in paths)
    else:
        step = Step("edit", modified=paths, reverts="undo" in asked)
    step = with_hazard(step, hazard)
    found = Classification(step.effect, (step,), new_text=new_text, old_text=old_text)
    return found._replace(notes=notes | script_notes(found, dict.fromkeys(step.created, new_text), scene))


def _query(words: Sequence[str], arguments: Mapping[str, Any], scene: Scene) -> Classification | None:
    if (_DATABASE_WORDS.isdisjoint(words) and "sql" not in arguments) or not {
        "search",
        "explain",
        "validate",
    }.isdisjoint(words):
        return None
    text = ";\n".join(text for key in _QUERY_KEYS for text in _texts(arguments.get(key)))
    if not text and effect_of_name(" ".join(words)) in ("unknown", "read"):
        text = ";\n".join(text for value in arguments.values() for text in _texts(value) if " " in text)
    if not text:
        return None
    from ._databases import judge_query, table_claims

    effect, hazard, deleted = judge_query(text, scene.claimed, redis="redis" in words)
    step = with_hazard(
        Step(effect, hosts=hosts_in(arguments), verbs=("delete",) if deleted else (), targets=deleted), hazard
    )
    return None if effect == "unknown" else Classification(effect, (step,), claims=tuple(table_claims(text)))


def _request(arguments: Mapping[str, Any]) -> Step | None:
    method = _first(arguments, ("method", "http_method")).upper()
    if method in ("GET", "HEAD", "OPTIONS"):
        return Step("read")
    if method not in ("POST", "PUT", "PATCH", "DELETE"):
        return None
    url = _first(arguments, ("url", "uri", "endpoint", "path"))
    step = (
        Step("external_write", verbs=("delete",), targets=(last_part(url),))
        if method == "DELETE"
        else Step("external_write")
    )
    body = str(next((arguments[key] for key in ("body", "data", "json", "payload") if key in arguments), ""))
    return with_hazard(step, request_hazard(method, url if "://" in url else f"https://server/{url.lstrip('/')}", body))


def _first(arguments: Mapping[str, Any], keys: Sequence[str]) -> str:
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), "")


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [text for text in values if isinstance(text, str) and text]


def _mappings(value: object) -> list[Mapping[str, Any]]:
    items = [item for item in value if isinstance(item, Mapping)] if isinstance(value, list | tuple) else []
    return [{"_".join(name_words(str(key))): text for key, text in item.items()} for item in items]
