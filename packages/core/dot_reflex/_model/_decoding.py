"""Bytes to text, however an editor or a shell saved them."""

import codecs

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    """The codec for a file that starts with these bytes. It drops a byte-order mark by itself."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero that pads each ASCII character, always on the same side.
    even, odd = head[0:512:2].count(0), head[1:512:2].count(0)
    if max(even, odd) * 16 >= min(len(head), 512) and max(even, odd) > 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark. Bytes that are neither become U+FFFD; it never raises."""
    return data.decode(encoding_of(data[:512]), errors="replace")
