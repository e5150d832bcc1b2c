"""Conditions in CEL. Importing this loads the evaluator."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

from ._values import Unreadable, plain

_TYPE = cel.Type
_VARIABLES = {
    "args": _TYPE.Map(_TYPE.STRING, _TYPE.DYN),
    "tool": _TYPE.STRING,
    "agent": _TYPE.STRING,
    "labels": _TYPE.Map(_TYPE.STRING, _TYPE.STRING),
}
_KINDS = {
    "text": (_TYPE.STRING,),
    "a number": (_TYPE.INT, _TYPE.DOUBLE),
    "true or false": (_TYPE.BOOL,),
    "a list": (_TYPE.List(_TYPE.DYN),),
    "a table": (_TYPE.Map(_TYPE.DYN, _TYPE.DYN),),
}
_KIND_OF = {str: "text", int: "a number", float: "a number", bool: "true or false", list: "a list", dict: "a table"}
_FIELD = re.compile(r"(?<![\w.])args((?:\.\w+\b(?!\s*\())*)")
_INDEX = re.compile(r"""(?<=[\w\]])\[\s*(["'])([A-Za-z_]\w*)\1\s*\]""")


def _compile(text: str, fields: Mapping[str, Any]) -> Any:
    return cel.NewEnv(variables={**_VARIABLES, **fields}, extensions=[ext_strings.ExtStrings()]).compile(text)


def _compiles(text: str, fields: Mapping[str, Any]) -> bool:
    with suppress(RuntimeError):
        return bool(_compile(text, fields))
    return False


@lru_cache(maxsize=1024)
def _program(text: str, withheld: tuple[str, ...] = ()) -> Any:
    """A withheld field is a variable of its own that is given no value, so it is an error only where it is needed."""
    return _compile(text, dict.fromkeys(withheld, _TYPE.DYN))


def fault_in(text: str) -> str | None:
    """What keeps `text` from being a condition."""
    try:
        gives = _program(text).return_type()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].replace(" (in container '')", "")
        return re.sub(r"^.*?<input>:-?\d+:(-?\d+): (.*)", r"\2, at character \1", cause)
    return None if gives in (_TYPE.BOOL, _TYPE.DYN) else f"it gives a {gives.name().lower()}, not true or false"


@lru_cache(maxsize=1024)
def _with_dots(text: str) -> str:
    """`args["a"]` as `args.a`, the only form whose type the checker can be told."""
    dotted = _INDEX.sub(r".\2", text)
    return dotted if dotted != text and _compiles(dotted, {}) else text


@lru_cache(maxsize=4096)
def _kinds_expected(text: str, field: str) -> list[str]:
    """Empty if the expression treats the field as several."""
    return [kind for kind, types in _KINDS.items() if any(_compiles(text, {field: type}) for type in types)]


def _misfits(text: str, arguments: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """To CEL, "5" == 5 is simply false, but the tool may well read "5" as 5."""
    for path in _FIELD.findall(text):
        field, value = f"args{path}", arguments
        for name in path.split(".")[1:]:
            value = value.get(name) if isinstance(value, dict) else None  # type: ignore[assignment]
        kind = _KIND_OF.get(type(value))
        if path and kind and (expected := _kinds_expected(text, field)) and kind not in expected:
            yield field, f"{field} is {kind}, not {' or '.join(expected)}"


def evaluate(text: str, arguments: Mapping[str, Any], others: Mapping[str, Any]) -> bool:
    """Only the arguments that the expression names are read. Raises unless it gives true or false."""
    text = _with_dots(text)
    named = {path.split(".")[1] if path else None for path in _FIELD.findall(text)}
    arguments = plain({name: value for name, value in arguments.items() if name in named or None in named})
    misfits = dict(_misfits(text, arguments))
    result = _program(text, tuple(misfits)).eval(data={"args": arguments, **others})
    if result.type() == _TYPE.BOOL:
        return bool(result.value())
    missing = sorted(f"args.{name} is missing" for name in named if name and arguments.get(name) is None)
    raise Unreadable("; ".join([*misfits.values(), *missing]) or "a value is missing, or of another type")
