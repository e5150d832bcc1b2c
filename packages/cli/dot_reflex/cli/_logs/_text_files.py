"""From bytes to JSON values, within the limits on size and nesting."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._decoding import decode
from ..._model._errors import InputError

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 100

_GZIP = b"\x1f\x8b"
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
# What is left after the parser's error when a write stopped inside a literal, a number or an escape.
_STUB = re.compile(r"|t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?|-|\.|[eE][-+]?|\\?u[0-9a-fA-F]{0,4}(?:\\u?[0-9a-fA-F]{0,4})?")


class CutOffError(InputError):
    """The text is the start of a JSON value, and ends too early."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before any error in reading it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def read_file(path: str, warnings: list[str]) -> str:
    """The text of a file, gzipped or not; "-" is standard input."""
    if path == "-":
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size)
            data = file.read(size or MAX_BYTES + 1)  # a pipe has no size
    check_size(len(data))
    if data.startswith(_GZIP):
        data = _unzip(data, warnings)
        check_size(len(data), " once decompressed")
    # A JSON string cannot hold a raw carriage return, so each one is a line ending.
    return io.IncrementalNewlineDecoder(None, translate=True).decode(decode(data), final=True)


def check_size(size: int, when: str = "") -> None:
    if size > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES // 2**20} MiB{when}")


def _unzip(data: bytes, warnings: list[str]) -> bytes:
    plain = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while plain.tell() <= MAX_BYTES and (chunk := file.read1(2**20)):
                plain.write(chunk)
    except EOFError:
        warnings.append("the gzip stream is cut off; what came before the cut was read")
    except (OSError, zlib.error) as error:
        raise InputError(f"damaged gzip data: {error}") from None
    return plain.getvalue()


def parse_json(text: str, first_line: int = 1) -> Any:
    """One JSON value. Errors name a line, counted from `first_line`."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        if error.msg.startswith("Unterminated") or _STUB.fullmatch(text[error.pos :].rstrip()):
            raise CutOffError(f"line {line}: not valid JSON: it is cut off") from None
        cause = error.msg.removesuffix(" at")
        raise InputError(f"line {line}: not valid JSON: {cause} at column {error.colno}") from None
    except RecursionError:
        raise InputError(f"line {first_line}: {_TOO_DEEP}") from None
    except ValueError:
        raise InputError(f"line {first_line}: a number has too many digits") from None
    if _too_deep(value):
        raise InputError(f"line {first_line}: {_TOO_DEEP}")
    return value


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)
