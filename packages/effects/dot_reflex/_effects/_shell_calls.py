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
_RUN_WORDS = names("run execute system process runner sandbox")
_OTHER_WORDS = names("editor edit patch sql redis mongo db database browser tracker slash")
_COMMAND_KEYS = ("command", "cmd", "commands", "command_line", "commandLine", "CommandLine", "argv")
_LOOSE_KEYS = ("script", "code", "input", "args", "keystrokes", "chars", "text")
_REST_KEYS = ("args", "argv", "arguments", "flags", "options")
_ARGUMENT_KEYS = ("subcommand", "args", "arguments", "params", "parameters", "cli_command")
_NESTING_KEYS = ("action", "params", "input", "arguments", "request")
_COMMAND_WORDS = names("command commands cmd cmds cmdline argv shell bash exec executable program")
_NARRATION = names("description summary thought explanation justification reason title prompt task message query code")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "working_dir", "directory", "dir_path", "Cwd")
_DEEPEST = 4  # levels of lists and tables in which an argument is looked for
_OWN_PROGRAM = names(
    "git kubectl docker aws gcloud az terraform helm gh npm gsutil pulumi oc tofu podman"
)  # as in a tool named `kubectl`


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


def shell_call(call: ToolCall, declared: str | Sequence[str] | None = None) -> ShellCall | None:
    if declared is not None:
        return _placed(declared, call.arguments)
    words, arguments = name_words(call.tool), call.arguments
    if not _OTHER_WORDS.isdisjoint(words):
        return None
    arguments = next((inner for key in _NESTING_KEYS if isinstance(inner := arguments.get(key), Mapping)), arguments)
    named = not _SHELL_WORDS.isdisjoint(words)
    command = _command(arguments, _COMMAND_KEYS + _LOOSE_KEYS if named else _COMMAND_KEYS)
    if program := _own_program(words, named):
        command = command or _command(arguments, _ARGUMENT_KEYS)
        command = command and _with_program(program, command)
    elif command and not named and _RUN_WORDS.isdisjoint(words) and not _looks_like_command(command):
        return None
    if command is None:
        command = _command_anywhere(arguments, runs=named or not _RUN_WORDS.isdisjoint(words))
    if command is None:
        polls = "stdin" in words or (words == ("terminal",) and not arguments.get("reset"))
        return ShellCall("", effect="wait") if polls else None
    if isinstance(command, str):
        if not command.strip():
            return ShellCall("", effect="wait")
        typed = arguments.get("is_input") in (True, "true") or "stdin" in words
        if command.strip() in ("C-c", "C-d", "C-z", "\x03", "\x04") or (typed and not _looks_like_command(command)):
            return ShellCall("", effect="unknown")
        if "powershell" in words:
            command = ["powershell", "-Command", command]
    return _placed(command, arguments)


def _placed(command: str | Sequence[str], arguments: Mapping[str, Any]) -> ShellCall:
    folder = next((value for key in _FOLDER_KEYS if isinstance(value := arguments.get(key), str) and value), None)
    background = any(arguments.get(key) is True for key in ("run_in_background", "background", "is_background"))
    return ShellCall(command, folder, background)


def _own_program(words: Sequence[str], named: bool) -> str | None:
    """The program that a tool such as `kubectl` or `run_gcloud_command` stands for."""
    program = next((word for word in words if word in _OWN_PROGRAM), None)
    return program if len(words) == 1 or not named or not {"cli", "command"}.isdisjoint(words) else None


def _with_program(program: str, command: str | list[str]) -> str | list[str]:
    if isinstance(command, str):
        return command if command.split()[:1] == [program] else f"{program} {command}"
    return command if command[0] == program else [program, *command]


def _command(arguments: Mapping[str, Any], keys: Sequence[str]) -> str | list[str] | None:
    for key in keys:
        value = arguments.get(key)
        if isinstance(value, str):
            lists = (arguments.get(other) for other in _REST_KEYS if other != key)
            rest = [str(word) for each in lists if isinstance(each, list | tuple) for word in each]
            return [*value.split(), *rest] if rest else value
        if value and isinstance(value, list | tuple) and not isinstance(value[0], Mapping):
            words = [str(word).replace("\0", "") for word in value]
            return "\n".join(words) if key == "commands" or " " in words[0].rpartition("/")[2] else words
    return None


def _command_anywhere(arguments: Mapping[str, Any], *, runs: bool) -> str | list[str] | None:
    """Under any name, for a tool that runs things; for any other, under a name that speaks of a command."""
    for key in arguments:
        said = name_words(str(key))
        if _NARRATION.isdisjoint(said) and (runs or not _COMMAND_WORDS.isdisjoint(said)):
            command = _command(arguments, [key])
            if command and _looks_like_command(command):
                return command
    listed = (item for value in arguments.values() if isinstance(value, list) for item in value)
    steps = (_command(item, (*_COMMAND_KEYS, "run")) for item in listed if runs and isinstance(item, Mapping))
    return "\n".join(step for step in steps if isinstance(step, str) and _looks_like_command(step)) or None


def _looks_like_command(command: str | Sequence[str]) -> bool:
    """A program that we know, with arguments. An answer to a prompt, or a line for a debugger, is not."""
    from ._operations import is_listed
    from ._programs import is_known

    words = command[:200].split() if isinstance(command, str) else command
    if len(words) < 2 or words[1].startswith(("=", "(")):
        return False
    program = words[0].rpartition("/")[2]
    return is_known(program) or is_listed("mkfs" if program.startswith("mkfs.") else program)
