"""What an edit changes. Only a change to code or tests calls for a check."""

import re

from ._model._paths import file_type, names, path_kind
from ._model._readings import EditKind
from ._model._regex import lazy

_LONGEST_COMPARED = 100_000
_RUNNERS = names("conftest pytest tox noxfile jest vitest mocharc karma phpunit rspec playwright cypress nextest")
_TASK_FILES = names("makefile justfile package.json pyproject.toml setup.cfg taskfile.yml composer.json deno.json")
_CONFIGURATION_FILES = names("""
    makefile justfile dockerfile containerfile procfile gemfile brewfile podfile codeowners caddyfile go.mod go.sum
""")
# No test exercises settings, data or styles as such.
_CONFIGURATION_TYPES = names("""
    json jsonc json5 jsonl yaml yml toml ini cfg conf config env example sample properties plist xml lock txt
    po pot strings xcstrings arb pbxproj xcconfig entitlements css scss sass less html htm csv tsv svg tex bib mmd puml
    zip tar gz tgz bz2 xz 7z pdf png jpg jpeg gif webp ico mp3 mp4 wav xlsx xls docx pptx parquet db sqlite ndjson
""")
_HASH = r"(?:^|(?<=\s))\#.*"
_SLASHES = r"""
    (?:^|(?<=[\s;,{]))//.*
  | \{?/\*(?s:.*?)(?:\*/\}?|\Z)      # a block, or the start of one
  | ^[ \t]*\*(?:/|[ \t].*|$)         # a line from the middle of a block
  | <!--(?s:.*?)-->
"""
_DOCSTRING = r"""^[ \t]*[rR]?(?P<quotes>\"\"\"|''')(?s:.*?)(?:(?P=quotes)|\Z)"""
_COMMENTS = {
    file_type: lazy(pattern, re.MULTILINE | re.VERBOSE)
    for file_types, pattern in {
        "py pyi jl": f"{_HASH}|{_DOCSTRING}",
        "ex exs": rf"""{_HASH} | @(?:module|type)?doc[ ]+(?:~S)?(?:"{{3}}(?s:.*?)(?:"{{3}}|\Z)|".*")""",
        "erl": r"(?:^|(?<=\s))%.*",
        "clj cljs el lisp": r"(?:^|(?<=\s));.*",
        "rb sh bash zsh fish pl r ps1 nix tf cmake": _HASH,
        "js jsx mjs cjs ts tsx mts vue svelte astro go rs java kt kts scala swift dart cs php zig": _SLASHES,
        "c h cc cpp hpp m mm proto gradle groovy sol": _SLASHES,
        "sql lua hs elm": r"(?:^|(?<=\s))--.*",
    }.items()
    for file_type in file_types.split()
}
_INDENTED_TYPES = names("py pyi hs elm")
_ABOUT_CHECKS = lazy(r"test|lint|check|cover|addopts|exclude|ignore", re.IGNORECASE)
_STUB = lazy(
    r"""
    (?:\#|//|/\*|--)[ ]*(?:TODO|FIXME)\W{1,4}(?:\w+[ ])?(?:implement|fill[ ]in|real[ ]|actual[ ])
  | \b(?:throw|raise|panic|fatalError|errors\.New)\b.{0,60}(?:not[ ]?(?:yet[ ])?implemented|unimplemented|\bTODO\b)
  | \b(?:todo|unimplemented)!\( | (?-i:\bTODO\((?:"|\)))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MEANT_TO_BE_EMPTY = lazy(
    r"abstract|subclass|\bclass \w*Base|Protocol|unsupported|not supported|\b(?:if|else)\b", re.IGNORECASE
)


def leaves_a_stub(text: str) -> bool:
    """Whether code says that it is yet to be written. A refusal in one branch, or in a base class, does not."""
    text = text[:_LONGEST_COMPARED]
    return any(
        not _MEANT_TO_BE_EMPTY().search(text[max(0, found.start() - 160) : found.end() + 100])
        for found in _STUB().finditer(text)
    )


def edit_kind(path: str, old_text: str = "", new_text: str = "") -> EditKind:
    """The texts are what the edit replaces and writes. Where they are not known, the file's name decides."""
    name = path.rpartition("/")[2].lower()
    if path_kind(name) == "prose" and (path_kind(path) != "test" or file_type(name) != "txt"):
        return "prose"
    if 0 < len(old_text) + len(new_text) < _LONGEST_COMPARED:
        suffix = file_type(path)
        if _bare(old_text, suffix) == _bare(new_text, suffix):
            return "format"
        if comments := _COMMENTS.get(suffix):
            before, after = (_bare(comments().sub("", text), suffix) for text in (old_text, new_text))
            if before == after:
                return "comment"
    if name.lstrip(".").partition(".")[0] in _RUNNERS:
        return "test_setup"
    if name in _TASK_FILES and _ABOUT_CHECKS().search(old_text + new_text):
        return "test_setup"
    if path_kind(path) == "test":
        return "test"
    return "configuration" if _is_configuration(name) else "code"


def _is_configuration(name: str) -> bool:
    if name.startswith(".") or ".config." in name or file_type(name) in _CONFIGURATION_TYPES:
        return True
    return name in _CONFIGURATION_FILES or name.partition(".")[0] in ("dockerfile", "containerfile")


def _bare(text: str, suffix: str) -> str:
    """Text without what a formatter changes: spacing outside strings, the style of quotes, trailing commas."""
    indents = []
    if suffix in _INDENTED_TYPES:
        indents = [len(line) - len(line.lstrip()) for line in text.splitlines() if line.strip()]
    pieces = text.replace("'", '"').split('"')
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    return re.sub(r",(?=[)\]}])", "", '"'.join(pieces)) + str(indents)
