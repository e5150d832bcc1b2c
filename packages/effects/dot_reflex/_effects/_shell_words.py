"""Shell words as the program will receive them: unquoted, with what is known filled in."""

import re
from typing import TYPE_CHECKING

from .._model._paths import DYNAMIC
from .._model._regex import lazy
from ._parser import text_of
from ._shell_state import MAX_TEXT, ShellState

if TYPE_CHECKING:
    from tree_sitter import Node

_EXPANSION = lazy(
    r"""
    \$\{? (\w+|[@*]) (?:\[[@*]\])?    # the variable, or all of an array
    (?: (:?[-=?]|%/) (.*) )? \}?      # an operator, and its word
    """,
    re.VERBOSE | re.DOTALL,
)
DOWNLOAD = DYNAMIC + "$(download)"  # stands for text that came from the network
JOBS = DYNAMIC + "$(crontab)"  # stands for the list of scheduled jobs
MAX_WORDS = 5000  # that one word may expand to
_SPLIT = "\1"  # separates the words of an unquoted expansion
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_EXPANSION_IN_TEXT = lazy(
    r"""
      \\(?P<escaped>[$`\\])
    | `(?P<old>[^`]++)`
    | \$\((?!\() (?P<new>(?: [^()] | \( (?: [^()] | \([^()]*+\) )*+ \) )++) \)    # with two levels of brackets inside
    | (?P<tangled>\$\((?!\())
    | \$(?P<brace>\{)? (?P<name>[A-Za-z_]\w*+) (?(brace)\})
    """,
    re.VERBOSE,
)


def words_of(node: "Node", shell: ShellState) -> list[str]:
    """The words that one argument becomes."""
    kind = node.type
    if kind == "word" or kind == "number":
        return [_unescaped(text_of(node))]
    if kind == "command_name":
        return words_of(node.children[0], shell)
    if kind == "string" and "@" in (whole := text_of(node)) and re.fullmatch(r'"\$(@|\{(@|\w+\[@\])\})"', whole):
        return _value(node.children[1], shell).split()
    if kind in _EXPANSIONS or kind == "concatenation":
        parts = node.children if kind == "concatenation" else [node]
        text = "".join(_split(_value(p, shell)) if p.type in _EXPANSIONS else value_of(p, shell) for p in parts)
        words = [word for word in text.split(_SPLIT) if word]
        if any(part.type == "word" and part.text == b"{" for part in parts):
            words = _braces(words)
        if len(words) > MAX_WORDS:
            shell.leave_unread("a word in it expands to too many others")
        return words[:MAX_WORDS]
    return [value_of(node, shell)]


def value_of(node: "Node", shell: ShellState) -> str:
    """One argument, where the shell does not split it."""
    kind = node.type
    if kind == "raw_string":
        return text_of(node)[1:-1]
    if kind == "string":
        return _string(node, shell)
    if kind == "ansi_c_string":
        return unbackslashed(text_of(node)[2:-1])
    if kind in _EXPANSIONS:
        return _value(node, shell)
    if kind == "process_substitution":
        return shell.pipe_file(node)
    if kind in ("concatenation", "array"):
        glue = " " if kind == "array" else ""
        parts = node.named_children if glue else node.children
        return shell.bounded(glue.join(value_of(part, shell) for part in parts))
    if kind == "arithmetic_expansion":
        shell.look_inside(node)
        return DYNAMIC + "$((...))"
    return _unescaped(text_of(node))


def heredoc_text(body: str, shell: ShellState) -> str:
    """The body of an unquoted here-document, with its commands run. The grammar overlooks backticks there."""
    if "$" not in body and "`" not in body:
        return body

    def fill(found: re.Match[str]) -> str:
        if escaped := found["escaped"]:
            return escaped
        if command := found["old"] or found["new"]:
            return shell.capture(command) or found[0]
        if found["tangled"]:
            shell.leave_unread("a substitution in its text is nested too deeply to follow")
            return found[0]
        value = shell.variables.get(found["name"], found[0])
        return value if len(value) * body.count("$") <= MAX_TEXT else DYNAMIC + found[0]

    return _EXPANSION_IN_TEXT().sub(fill, body)


def unbackslashed(text: str) -> str:
    """As `$'...'`, `echo -e` and `printf` read backslashes."""

    def decode(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 1:
            return {"n": "\n", "t": "\t", "r": "\r", "'": "'", '"': '"', "\\": "\\"}.get(code, found[0])
        return chr(max(int(code[1:], 16) if code[0] == "x" else int(code, 8), 2))

    return re.sub(r"\\(x[0-9a-fA-F]{2}|[0-7]{3}|.)", decode, text) if "\\" in text else text


def _string(node: "Node", shell: ShellState) -> str:
    # Cut from the source: the grammar leaves line breaks and some spaces out of a string's children.
    source, start = node.text or b"", node.start_byte
    pieces, position = [], 1
    for child in node.named_children:
        if child.type == "string_content":
            continue
        text = child.text or b""
        begin = child.start_byte - start + len(text) - len(text.lstrip())
        if text.lstrip()[1:2].isspace():
            continue
        pieces += [_in_quotes(source[position:begin]), value_of(child, shell)]
        position = child.end_byte - start
    return shell.bounded("".join(pieces) + _in_quotes(source[position:-1]))


def _in_quotes(source: bytes) -> str:
    text = source.decode(errors="replace")
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", text) if "\\" in text else text


def _value(node: "Node", shell: ShellState) -> str:
    text = text_of(node).strip()
    unknown = DYNAMIC + re.sub(r"[\s/]+", "_", text[:80])  # one word, and one part of a path
    if node.type == "command_substitution":
        return shell.capture(node) or unknown
    found = _EXPANSION().fullmatch(text)
    if node.type == "expansion":
        shell.look_inside(node)
    if text == "$$":
        return "0"
    if not found:
        return unknown
    value = shell.variable(found[1])
    if value and (found[2], found[3]) == ("%/", "*}"):
        return value.rsplit("/", 1)[0]
    defaults = found[2] in (":-", ":=") if value == "" else value is None and found[2] in (":-", ":=", "-", "=")
    if defaults and "$" not in found[3]:
        return found[3].removesuffix("}").strip("'\"") or (unknown if value is None else "")
    return unknown if value is None else value


def _split(value: str) -> str:
    return re.sub(r"[ \t\n]+", _SPLIT, value)


def _unescaped(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word.replace("\\\n", "")) if "\\" in word else word


def _braces(words: list[str]) -> list[str]:
    done: list[str] = []
    waiting = words[::-1]
    while waiting and len(done) + len(waiting) <= MAX_WORDS:
        word = waiting.pop()
        if found := re.search(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}", word):
            waiting += [word[: found.start()] + choice + word[found.end() :] for choice in found[1].split(",")[::-1]]
        else:
            done.append(word)
    return done + waiting[::-1]
