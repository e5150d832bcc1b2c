"""Bytes to text, however an editor or a shell saved them."""

from json import detect_encoding


def decode(data: bytes, errors: str = "replace") -> str:
    """UTF-8, -16 or -32, with or without a byte-order mark. By default, bytes that are none of these become U+FFFD."""
    return data.decode(detect_encoding(data), errors)
