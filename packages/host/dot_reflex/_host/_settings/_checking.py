"""Checking each key's value, from a file or from Python, and turning it into the form that `Settings` holds."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Mapping
from math import inf
from typing import Any

from ..._model._errors import InputError
from ..._model._settings import Patterns
from ..._model._text import one_line
from ..._model._vocabulary import ACTIONS, DECISION_POINTS, EFFECTS
from .._prices import KINDS

Key = tuple[str, ...]
Check = Callable[[Any, Key], Any]

SETTINGS_VERSION = 1


class BadSetting(Exception):
    def __init__(self, key: Key, cause: str, text: str = "") -> None:
        super().__init__(cause)
        self.key, self.text = key, text  # `text` finds the line inside an inline table


def nearest(word: object, choices: Collection[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(str(word)[:100].lower().replace("-", "_"), choices, 1, cutoff)), None)


def _wrong(key: Key, expected: str, value: object, hint: str | None = None) -> BadSetting:
    shown = repr(value) if isinstance(value, str | float) else f"a {type(value).__name__}"
    if isinstance(value, int):
        shown = str(value).lower() if abs(value) < 10**30 else "a number that large"
    advice = f"; did you mean {hint!r}?" if hint else ""
    return BadSetting(key, f"{'.'.join(key)} must be {expected}, not {one_line(shown, 60)}{advice}")


def _text(value: Any, key: Key) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise _wrong(key, "a string that is not empty", value)
    return value


def _flag(value: Any, key: Key) -> bool:
    if not isinstance(value, bool):
        raise _wrong(key, "true or false", value)
    return value


def _pattern(value: Any, key: Key) -> str:
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        flags = "".join(letter for letter in "aimsx" if value.flags & getattr(re, letter.upper()))
        value = f"(?{flags}){value.pattern}" if flags else value.pattern
    try:
        return re.compile(_text(value, key)).pattern
    except (re.error, RecursionError, OverflowError) as error:
        raise BadSetting(key, f"redact: {one_line(value, 60)!r} is not a regular expression: {error}") from None


def _model(value: Any, key: Key) -> Any:
    return _text(value, key) if value is None or isinstance(value, str | int | float | list) else value


def _version(value: Any, key: Key) -> int:
    if type(value) is not int or value != SETTINGS_VERSION:
        raise _wrong(key, f"{SETTINGS_VERSION}, the only settings format that this release reads", value)
    return value


def _one_of(*names: str) -> Check:
    def check(value: Any, key: Key) -> Any:
        if not isinstance(value, str) or value not in names:
            hint = nearest(value, names) if isinstance(value, str) else None
            raise _wrong(key, f"one of {', '.join(names)}", value, hint)
        return value

    return check


def _number(*, whole: bool = False, zero: bool = False, optional: bool = False) -> Check:
    expected = f"a {'whole ' * whole}number {'from 0 up' if zero else 'above 0'}"

    def check(value: Any, key: Key) -> Any:
        if optional and (value is None or value == inf):
            return None
        if isinstance(value, bool) or not isinstance(value, int | float) or not (value > 0 or (zero and value == 0)):
            raise _wrong(key, expected, value)
        if value > 10**15:
            raise _wrong(key, f"{expected} and at most 1e15", value)
        if whole and value != int(value):
            raise _wrong(key, expected, value)
        return int(value) if whole else value

    return check


def _seconds(value: Any, key: Key) -> Any:
    if _POSITIVE(value, key) > 10**9:  # the system's timers overflow not far above this
        raise _wrong(key, "at most 1e9 seconds", value)
    return value


def _list_of(item: Check) -> Check:
    def check(value: Any, key: Key) -> tuple[Any, ...]:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=str)
        if isinstance(value, bool | int | float | Mapping):
            raise _wrong(key, "a list", value)
        return tuple(item(each, key) for each in (value if isinstance(value, list | tuple) else [value]))

    return check


def _mapping(value: Any, key: Key, example: str = "") -> Mapping[str, Any]:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise _wrong(key, f"a table{example}", value)
    return value


def _map_to(item: Check) -> Check:
    return lambda value, key: {name: item(each, (*key, name)) for name, each in _mapping(value, key).items()}


def _whole_table(value: Any, key: Key) -> dict[str, Any]:
    """Its keys are checked by the package that it configures."""
    return dict(_mapping(value, key))


def _check(value: Any, key: Key) -> Any:
    """A command, a function, or a command with the folder that it is for."""
    if not isinstance(value, Mapping):
        return value if callable(value) else _text(value, key)
    table = checked(value, {"command": _text, "folder": _text}, key)
    if "command" not in table:
        raise BadSetting(key, 'each of the checks needs a command, as in { command = "npm test", folder = "web" }')
    folder = posixpath.normpath(table.get("folder", ".").replace("\\", "/"))
    if folder.split("/")[0] in ("", "..", "~"):
        raise _wrong((*key, "folder"), "a relative path inside the project", folder)
    return table["command"] if folder == "." else {"command": table["command"], "folder": folder}


def _context(value: Any, key: Key) -> dict[str, Any] | None:
    if isinstance(value, bool):
        return {} if value else None
    return dict(_mapping(value, key, ", true or false"))


def _store(value: Any, key: Key) -> Any:
    from .._store_address import checked_address

    try:
        return value if hasattr(value, "checkout") and not isinstance(value, type) else checked_address(value)
    except InputError as error:
        raise BadSetting(key, str(error)) from None


def _effect(value: Any, key: Key) -> Any:
    from ..._policy._functions import Function

    if callable(value):
        return value if isinstance(value, Function) else Function(value)
    if not isinstance(value, Mapping):
        return _one_of(*EFFECTS)(value, key)
    if len(value) != 1:
        raise BadSetting(key, f'{".".join(key)} must name one argument, as in {{ sql = "query" }}')
    return checked(value, dict.fromkeys(("sql", "shell", "argv"), _text), key)


def _condition(value: Any, key: Key) -> Any:
    from ..._policy._functions import Condition

    if callable(value):
        try:
            return value if isinstance(value, Condition) else Condition(value)
        except (TypeError, ValueError) as error:
            raise BadSetting(key, f"{'.'.join(key)} cannot be this function: {error}") from None
    try:
        from ..._policy._expressions import fault_in
    except ImportError as error:  # it is left out where it has no build
        raise BadSetting(key, f"{'.'.join(key)} needs cel-expr-python, which cannot be loaded: {error}") from None
    if fault := fault_in(_text(value, key)):
        raise BadSetting(key, f"{'.'.join(key)} is not a valid condition: {fault}", value)
    return value


def _prerequisite(value: Any, key: Key) -> dict[str, Any]:
    table = checked({"tool": value} if isinstance(value, str) else value, {"tool": _text, "same": _list_of(_text)}, key)
    if "tool" not in table:
        raise BadSetting(key, f'{".".join(key)} needs a tool, as in {{ tool = "lookup_order", same = ["order_id"] }}')
    return {"tool": table["tool"], "same": list(table.get("same", ()))}  # as a saved run has it


def _rules(value: Any, key: Key) -> tuple[dict[str, Any], ...]:
    if not isinstance(value, list | tuple):
        raise _wrong(key, "a list of tables, each under [[rules]]", value)
    keys = {"tool": _text, "when": _condition, "requires": _prerequisite, "at_most": _COUNT, "message": _text}
    rules = []
    for number, table in enumerate(value, 1):
        rules.append(checked(table, keys | {"then": _one_of("deny", "ask")}, (*key, str(number))))
        if "tool" not in rules[-1]:
            raise BadSetting((*key, str(number)), f'rules.{number} needs a tool: a name, or a glob such as "*"')
    return tuple(rules)


def _price(value: Any, key: Key) -> dict[str, Any]:
    price = checked(value, dict.fromkeys(KINDS, _number(zero=True)), key)
    if not {"input", "output"} <= price.keys():
        raise BadSetting(key, f"{'.'.join(key)} needs both input and output, in dollars for a million tokens")
    return price


_POSITIVE = _number()
_COUNT = _number(whole=True, zero=True)
_PATTERNS = dict.fromkeys(Patterns._fields, _list_of(_text))
KEYS: dict[str, Any] = {
    "version": _version,
    "mode": _one_of("enforce", "observe"),
    "workspace": _text,
    "checks": _list_of(_check),
    "check_before_push": _flag,
    "effects": _map_to(_effect),
    "allow": _PATTERNS,
    "deny": _PATTERNS,
    "approve": _PATTERNS,
    "rules": _rules,
    "cannot_tell": _one_of("continue", "ask_human", "deny"),
    "ask": _one_of("nobody", "terminal", "pause"),
    "models": _list_of(_model),
    "signals": _map_to(_one_of(*ACTIONS)),
    "decider": _whole_table,
    "decision_points": _list_of(_one_of(*DECISION_POINTS)),
    "fallback": _one_of("careful", "rules", "stop"),
    "context": _context,
    "redact": _list_of(_pattern),
    "halt_message": _text,
    "trusted": _flag,
    "resident": _flag,
    "store": _store,
    "notify": _list_of(_text),
    "prices": _map_to(_price),
    "limits": {
        **dict.fromkeys(("steps", "tokens"), _number(whole=True, optional=True)),
        **dict.fromkeys(("seconds", "cost"), _number(optional=True)),
        **dict.fromkeys(("retries", "replans", "rollbacks", "branches", "switches", "verifications"), _COUNT),
        "check_attempts": _number(whole=True),
        **dict.fromkeys(("check_seconds", "push_check_seconds", "decider_seconds"), _seconds),
        **dict.fromkeys(("wait_seconds", "answer_seconds"), _seconds),
    },
    "receipts": {"keep": _one_of("full", "metadata", "none"), "days": _POSITIVE, "megabytes": _POSITIVE},
    "checkpoints": {
        "enabled": _flag,
        "file_megabytes": _POSITIVE,
        "megabytes": _POSITIVE,
        "ignored_kilobytes": _number(zero=True),
        "roll_back_unattended": _flag,
    },
}


def checked(table: Any, keys: Mapping[str, Any] = KEYS, at: Key = ()) -> dict[str, Any]:
    """The keys that were given, with their values in final form. Raises `BadSetting`."""
    if not isinstance(table, dict):
        table = _mapping(table, at or ("tool.dot-reflex",), f" with keys from {', '.join(keys)}" if at else "")
    values = {}
    for name, value in table.items():
        key = (*at, str(name))
        if name not in keys:
            raise BadSetting(key, f"unknown setting {one_line('.'.join(key), 80)!r}; {_advice(key, keys)}")
        rule = keys[name]
        values[name] = checked(value, rule, key) if isinstance(rule, dict) else rule(value, key)
    return values


def _advice(key: Key, siblings: Collection[str]) -> str:
    """The nearest right key, which may be in another table."""
    homes = {inner: f"{name}.{inner}" for name, rule in KEYS.items() if isinstance(rule, dict) for inner in rule}
    homes |= {inner: f"deny.{inner}" for inner in _PATTERNS} | {name: name for name in KEYS}
    homes |= {name: ".".join((*key[:-1], name)) for name in siblings}
    if key[0] in ("rules", "effects") and key[-1] not in KEYS:
        homes = {name: name for name in siblings}
    if len(key) > 1 and key[-1] in KEYS:
        return f"{key[-1]!r} belongs at the top level, before any [table]"
    closest = nearest(key[-1], homes, 0.8) or nearest(key[-1], siblings, 0.5) or nearest(key[-1], homes)
    return f"did you mean {homes[closest]!r}?" if closest else f"the keys are {', '.join(siblings)}"
