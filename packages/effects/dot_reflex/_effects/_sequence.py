"""Lists and pipelines as one flat sequence, and which failures in it reach the exit status."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_LOOK_AHEAD = 64  # a longer chain is taken to carry a failure to its end
_OPERATORS = frozenset(("&&", "||", "|", "|&", ";", "&"))
_REDIRECTS = frozenset(("file_redirect", "heredoc_redirect", "herestring_redirect"))
_STATEMENTS = frozenset((
    "command", "subshell", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause",
    "for_statement", "c_style_for_statement", "while_statement", "case_statement", "case_item", "function_definition",
    "variable_assignment", "variable_assignments", "declaration_command", "unset_command", "test_command",
    "negated_command", "ERROR", "command_substitution",
))  # fmt: skip


class Item:
    """A statement, its redirections and the operator that follows it."""

    __slots__ = ("node", "operator", "redirects")

    def __init__(self, node: "Node | None") -> None:
        self.node = node
        self.redirects: list[Node] = []
        self.operator = ";"


def flatten(nodes: "list[Node]") -> list[Item]:
    """The grammar hangs a redirection on a whole list, and the rest of a line on its here-document. Undo both."""
    items: list[Item] = []
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        kind = node.type
        if kind in _STATEMENTS:
            items.append(Item(node))
        elif kind in _OPERATORS:
            if items:
                items[-1].operator = "|" if kind == "|&" else kind
        elif kind in ("list", "pipeline", "redirected_statement"):
            children = node.children
            if children[0].type in _REDIRECTS:
                items.append(Item(None))
            waiting += children[::-1]
        elif kind in _REDIRECTS and items:
            items[-1].redirects.append(node)
            if kind == "heredoc_redirect":
                arguments = node.children_by_field_name("argument")
                waiting += [child for child in node.children[::-1] if child not in arguments]
    return items


def is_masked(items: list[Item], index: int, *, pipefail: bool, errexit: bool) -> bool:
    """Whether the sequence can end with status 0 although this item failed."""
    last = min(len(items) - 1, index + _LOOK_AHEAD)
    while items[index].operator == "|" and index < last:
        if not pipefail:
            return not _passes_status_on(items, index, b"PIPESTATUS")
        index += 1
    failed = index
    while items[index].operator in ("&&", "|") and index < last:
        index += 1
    operator = items[index].operator
    if index == last or operator == "&":
        return operator == "&"
    following = _source(items[index + 1]).rstrip(b"; })\n")
    if operator == "||":
        ending = following.rpartition(b";")[2].split()
        return not (ending[:1] in ([b"exit"], [b"false"]) and ending[1:] != [b"0"])
    return not ((errexit and failed == index) or _passes_status_on(items, index, b"$?"))


def _passes_status_on(items: list[Item], index: int, status: bytes) -> bool:
    """`...; exit $?`, or the same by way of a variable."""
    final = _source(items[-1])
    saved = any(status in _source(item) for item in items[index + 1 : index + (2 if status == b"$?" else 5)])
    return saved and final.startswith(b"exit ") and b"$" in final


def _source(item: Item) -> bytes:
    return (item.node.text or b"") if item.node else b""
