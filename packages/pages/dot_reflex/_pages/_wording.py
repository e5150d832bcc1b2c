"""Events in a person's words, for the terminal and the page alike."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._model._event_log import as_text

# The argument that says most about a call, best first.
_MAIN_ARGUMENTS = ("command", "cmd", "file_path", "path")
_BASES = {"checks": "checks that passed", "actions": "actions that succeeded", "sources": "sources that were read"}


class Described(NamedTuple):
    label: str
    text: str
    failed: bool = False


def describe(event: Mapping[str, Any]) -> Described:
    """`event` is in its log form. Any field may be missing, since receipts can keep metadata only."""
    kind = str(event.get("type"))
    return _DESCRIBERS[kind](event) if kind in _DESCRIBERS else Described(kind, "")


def status_of(outcome: Mapping[str, Any]) -> str:
    """A success that rests on nothing is only an answer. An outcome that was stored with no basis keeps its status."""
    status = _text(outcome, "status")
    return "answered" if status == "succeeded" and outcome.get("basis") == "none" else status


def basis_of(outcome: Mapping[str, Any]) -> str:
    """What a success rests on, or nothing."""
    return _BASES.get(_text(outcome, "basis"), "") if outcome.get("status") == "succeeded" else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def visible(text: str) -> str:
    """The whole text, with what a screen would obey or hide written as escapes. A person consents to this."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def _text(event: Mapping[str, Any], key: str) -> str:
    return as_text(event.get(key) or "")


def _call(event: Mapping[str, Any]) -> Described:
    arguments = event.get("arguments")
    main = [arguments[key] for key in _MAIN_ARGUMENTS if key in arguments] if isinstance(arguments, Mapping) else []
    return Described(_text(event, "tool"), " ".join(map(as_text, main)) or _text(event, "arguments"))


def _result(event: Mapping[str, Any]) -> Described:
    status, code = event.get("status"), event.get("exit_code")
    label = f"exit {code}" if code is not None and status in (None, "ok", "error") else str(status or "result")
    return Described(label, _text(event, "output"), bool(code) or status in ("error", "timeout"))


def _check(event: Mapping[str, Any]) -> Described:
    status = _text(event, "status").replace("_", " ")
    text = f"{_text(event, 'command')}\n{_text(event, 'output')}".strip()
    return Described(f"check {status}", text, status in ("failed", "empty", "timeout"))


def _workspace(event: Mapping[str, Any]) -> Described:
    changed = event.get("changed")
    files = f"changed outside the agent's calls: {as_text(changed)}" if changed else ""
    return Described("workspace", f"{_text(event, 'revision')} {files}".strip())


_DESCRIBERS: dict[str, Callable[[Mapping[str, Any]], Described]] = {
    "task": lambda event: Described("task", _text(event, "text")),
    "message": lambda event: Described(_text(event, "role"), _text(event, "text")),
    "tool_call": _call,
    "tool_result": _result,
    "model_error": lambda event: Described("model error", _text(event, "error"), True),
    "context_restored": lambda event: Described("context", _text(event, "text") or "compacted or reloaded"),
    "completion": lambda event: Described("answer", _text(event, "text")),
    "approval": lambda event: Described("person", "approved" if event.get("approved") else "refused"),
    "check": _check,
    "workspace": _workspace,
}
