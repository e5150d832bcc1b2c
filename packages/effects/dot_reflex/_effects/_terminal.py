"""Telling a call to a shell from any other, whatever the framework names it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

from .._model._events import ToolCall
from .._model._paths import names
from .._model._vocabulary import Effect
from ._tool_names import name_words

_SHELL_WORDS = names("bash sh zsh shell terminal exec cmd command commands powershell console subprocess cli ssh stdin")
_RUN_WORDS = names("run execute system process")
_OTHER_WORDS = names("editor edit patch sql redis mongo db database browser tracker slash")
_COMMAND_KEYS = ("command", "cmd", "commands", "command_line", "commandLine", "CommandLine", "argv")
_LOOSE_KEYS = ("script", "code", "input", "args", "keystrokes", "chars", "text")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "working_dir", "directory", "dir_path", "Cwd")
_DEEPEST = 4  # levels of lists and tables in which an argument is looked for
_OWN_PROGRAM = names("git kubectl docker aws gcloud az terraform helm gh npm")  # as in a tool named `kubectl`


class ShellCall(NamedTuple):
    command: str | Sequence[str]
    folder: str | None = None
    background: bool = False
    effect: Effect | None = None  # set when it is no command: a poll, or keys for a running program


def with_text_arguments(call: ToolCall) -> ToolCall:
    """A Python program may pass a command, a statement or a path as bytes."""
    if all(isinstance(value, str | int | float | None) for value in call.arguments.values()):
        return call
    return replace(call, arguments=_as_text(call.arguments))


def _as_text(value: Any, depth: int = 0) -> Any:
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="replace")
    if isinstance(value, PathLike):
        return str(value)
    if depth < _DEEPEST and isinstance(value, Mapping):
        return {key: _as_text(item, depth + 1) for key, item in value.items()}
    if depth < _DEEPEST and isinstance(value, list | tuple):
        return [_as_text(item, depth + 1) for item in value]
    return value


def shell_call(call: ToolCall) -> ShellCall | None:
    words, arguments = name_words(call.tool), call.arguments
    if isinstance(action := arguments.get("action"), Mapping):
        arguments = action
    named = not _SHELL_WORDS.isdisjoint(words)
    command = _command(arguments, _COMMAND_KEYS + _LOOSE_KEYS if named else _COMMAND_KEYS)
    if not _OTHER_WORDS.isdisjoint(words) or not (named or command):
        return None
    if command is None:
        polls = "stdin" in words or (words == ("terminal",) and not arguments.get("reset"))
        return ShellCall("", effect="wait") if polls else None
    if program := next((word for word in words if word in _OWN_PROGRAM), None):
        text = command if isinstance(command, str) else " ".join(command)
        if (len(words) == 1 or not named or "cli" in words) and text.split()[:1] != [program]:
            command = f"{program} {text}"
    elif not named and _RUN_WORDS.isdisjoint(words) and not _looks_like_command(command):
        return None
    if isinstance(command, str):
        if not command.strip():
            return ShellCall("", effect="wait")
        typed = arguments.get("is_input") in (True, "true") or "stdin" in words
        if command.strip() in ("C-c", "C-d", "C-z", "\x03", "\x04") or (typed and not _looks_like_command(command)):
            return ShellCall("", effect="unknown")
        if "powershell" in words:
            command = ["powershell", "-Command", command]
    folder = next((value for key in _FOLDER_KEYS if isinstance(value := arguments.get(key), str) and value), None)
    background = any(arguments.get(key) is True for key in ("run_in_background", "background", "is_background"))
    return ShellCall(command, folder, background)


def _command(arguments: Mapping[str, Any], keys: Sequence[str]) -> str | list[str] | None:
    for key in keys:
        value = arguments.get(key)
        if isinstance(value, str):
            rest = arguments.get("args") if key != "args" else None
            return [*value.split(), *map(str, rest)] if rest and isinstance(rest, list | tuple) else value
        if value and isinstance(value, list | tuple):
            words = [str(word).replace("\0", "") for word in value]
            return "\n".join(words) if key == "commands" or (len(words) == 1 and " " in words[0]) else words
    return None


def _looks_like_command(command: str | Sequence[str]) -> bool:
    """A program that we know, with arguments. An answer to a prompt, or a line for a debugger, is not."""
    from ._operations import is_listed
    from ._programs import is_known

    words = command[:200].split() if isinstance(command, str) else command
    return len(words) > 1 and not words[1].startswith(("=", "(")) and (is_known(words[0]) or is_listed(words[0]))
