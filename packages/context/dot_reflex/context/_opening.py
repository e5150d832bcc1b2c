"""A Markdown text's first heading and first paragraph, as plain words."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

_READ = 4000  # characters
_BLOCKS, _INLINE = MarkdownIt().enable("table").disable("inline"), MarkdownIt()
_NOT_PROSE = re.compile(r"(?:import|export) .*(?:from |=)|:::|\{[%{]|\[TOC\]|\[!\w+\]$")  # MDX and site generators


def opening(body: str) -> tuple[str, str]:
    """Badges, tables of contents and code are passed over. A page of lists alone gives its first items."""
    heading, items = "", []
    for before, token in pairwise(_BLOCKS.parse(body[:_READ])):
        if before.type == "heading_open" and not heading:
            heading = _words(token.content)[0]
        elif before.type == "paragraph_open" and not _NOT_PROSE.match(token.content):
            text, has_own_words = _words(token.content)
            if has_own_words and not before.hidden:  # a paragraph in a tight list is hidden
                return heading, text
            items += [text] if has_own_words else []
    return heading, " ".join(items[:3])


def _words(markup: str) -> tuple[str, bool]:
    """The text, and whether any of it is outside links."""
    text, in_link, own = "", False, False
    for token in _INLINE.parseInline(markup)[0].children or ():
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type in ("text", "code_inline"):
            text += token.content
            own = own or (not in_link and any(map(str.isalpha, token.content)))
        elif token.type in ("softbreak", "hardbreak"):
            text += " "
    return " ".join(text.split()), own
