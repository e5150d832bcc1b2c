"""The `paths` and `globs` of frontmatter. They match as lines of a .gitignore do, with braces."""

import re

from pathspec import GitIgnoreSpec

_MOST_GLOBS, _MOST_STARS = 100, 6
_ITEM = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_RULES_FOLDER = re.compile(r"(.*/)\.(?:claude|cursor)/rules/")


def globs_in(value: object, path: str) -> tuple[str, ...]:
    """From a list, or a text with commas. A nested rules folder's globs start at the folder that holds it."""
    if isinstance(value, str) and re.fullmatch(r"\[[^\[\]]*\]", value):
        value = value[1:-1]
    texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
    waiting = [item.strip(" \t\"'").removeprefix("./") for text in texts for item in _ITEM.findall(text[:2000])]
    found: list[str] = []
    while waiting and len(found) < _MOST_GLOBS:
        glob = waiting.pop(0)
        if braces := _BRACES.search(glob):
            waiting[:0] = [
                glob[: braces.start()] + each.strip() + glob[braces.end() :] for each in braces[1].split(",")
            ]
        else:
            found.append(glob)
    nested = _RULES_FOLDER.match(path)
    return tuple(_below(nested[1], glob) if nested else glob for glob in found if glob not in ("", "~", "null"))


def _below(folder: str, glob: str) -> str:
    sign, rest = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if rest.startswith(folder):
        return glob
    return sign + folder + (rest.lstrip("/") if "/" in rest.rstrip("/") else f"**/{rest}")


def compiled(glob: str) -> tuple[str, bool] | None:
    """An expression that needs no pathspec to match, and whether a match includes. None for a glob that is no use."""
    if len(re.findall(r"\*+", glob)) > _MOST_STARS:  # each one multiplies the cost of a failed match
        return None
    try:
        (pattern,) = GitIgnoreSpec.from_lines([glob]).patterns
    except Exception:  # pathspec raises its own errors and those of `re`
        return None
    regex = getattr(pattern, "regex", None)
    return (regex.pattern, bool(pattern.include)) if regex else None
