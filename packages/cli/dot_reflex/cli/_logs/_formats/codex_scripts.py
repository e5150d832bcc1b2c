"""The calls in a code-mode script, found by parsing its JavaScript. The script is never run."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_Names = dict[str, Any]
_DEEPEST = 200
_MOST_ROUNDS = 200
_LONGEST_VALUE = 2**20  # names that are built from each other could otherwise double without end
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_LOOPING_METHODS = ("map", "forEach", "flatMap")


class CallSite(NamedTuple):
    """One `tools.NAME(...)`, with its argument in each round of the loops around it."""

    tool: str
    rounds: list[Any]


def call_sites(script: str) -> list[CallSite]:
    """A value that only running the script would tell stays as its source text."""
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    tree = Parser(Language(tree_sitter_javascript.language())).parse(script.encode(errors="replace"))
    return list(_sites(tree.root_node, [{}], 0))


def _sites(node: "Node", rounds: list[_Names], depth: int) -> Iterator[CallSite]:
    """`rounds` holds what the names stand for, once for each round of the loops around `node`."""
    if depth > _DEEPEST:
        return
    if loop := _loop(node):
        rounds = _unrolled(rounds, *loop)
    for child in node.named_children:
        yield from _sites(child, rounds, depth + 1)
    if node.type == "variable_declarator":
        for names in rounds:
            _bind(names, _field(node, "name"), _value(node.child_by_field_name("value"), names))
    elif tool := _tool_name(node):
        argument = next(iter(_items(_field(node, "arguments"))), None)
        yield CallSite(tool, [_value(argument, names) for names in rounds])


def _tool_name(node: "Node") -> str | None:
    function = node.child_by_field_name("function") if node.type == "call_expression" else None
    if function is None or _source(function.child_by_field_name("object")) != "tools":
        return None
    return _source(function.child_by_field_name("property")) or str(_value(function.child_by_field_name("index"), {}))


def _loop(node: "Node") -> "tuple[Node, Node] | None":
    """The variable and the list of a `for (x of list)` or a `list.map(x => ...)`."""
    if node.type == "for_in_statement":
        return _field(node, "left"), _field(node, "right")
    function = node.child_by_field_name("function") if node.type == "call_expression" else None
    if function is None or _source(function.child_by_field_name("property")) not in _LOOPING_METHODS:
        return None
    for callback in _items(_field(node, "arguments"))[:1]:
        variable = callback.child_by_field_name("parameter") or next(iter(_items(_field(callback, "parameters"))), None)
        return (variable, _field(function, "object")) if variable else None
    return None


def _unrolled(rounds: list[_Names], variable: "Node", listed: "Node") -> list[_Names]:
    unrolled = []
    for names in rounds:
        items = _value(listed, names)
        for item in items[:_MOST_ROUNDS] if isinstance(items, list) else [f"${{{_source(variable)}}}"]:
            unrolled.append(dict(names))
            _bind(unrolled[-1], variable, item)
    return unrolled[:_MOST_ROUNDS] or rounds


def _bind(names: _Names, pattern: "Node", value: Any) -> None:
    if pattern.type == "array_pattern" and isinstance(value, list):
        for part, item in zip(_items(pattern), value, strict=False):
            _bind(names, part, item)
    elif pattern.type == "object_pattern" and isinstance(value, dict):
        names |= {name: value[name] for name in map(_source, _items(pattern)) if name in value}
    elif len(_as_text(value)) <= _LONGEST_VALUE:
        names[_source(pattern)] = value


def _value(node: "Node | None", names: _Names, depth: int = 0) -> Any:
    if node is None or depth > _DEEPEST:
        return None

    def value(part: "Node | None") -> Any:
        return _value(part, names, depth + 1)

    match node.type:
        case "string" | "template_string":
            return "".join(_as_text(value(part)) for part in node.named_children)
        case "escape_sequence":
            return _unescaped(_source(node))
        case "template_substitution" | "parenthesized_expression":
            return value(next(iter(_items(node)), None))
        case "identifier" | "shorthand_property_identifier":
            return names.get(_source(node), f"${{{_source(node)}}}")
        case "array":
            return [value(item) for item in _items(node)]
        case "object":
            pairs = [(_field(item, "key"), _field(item, "value")) for item in _items(node)]
            return {str(value(key)) if key.type == "string" else _source(key): value(item) for key, item in pairs}
        case "member_expression" if isinstance(owner := value(_field(node, "object")), dict):
            return owner.get(_source(_field(node, "property")))
        case "binary_expression" if _source(node.child_by_field_name("operator")) == "+":
            return _as_text(value(_field(node, "left"))) + _as_text(value(_field(node, "right")))
        case "call_expression":
            return _called(node, value)
        case "number" if _source(node).isdecimal() and len(_source(node)) < 19:
            return int(_source(node))
        case "true" | "false" | "null":
            return json.loads(_source(node))
    return _source(node)


def _called(node: "Node", value: Callable[["Node | None"], Any]) -> str:
    """The two ways in which a long command or patch is spelt: a raw template, and a list of lines."""
    function, arguments = _field(node, "function"), _field(node, "arguments")
    if _source(function) == "String.raw":
        return _source(arguments)[1:-1]
    if _source(function.child_by_field_name("property")) == "join":
        lines, separator = value(_field(function, "object")), value(next(iter(_items(arguments)), None))
        if isinstance(lines, list) and isinstance(separator, str):
            return separator.join(map(_as_text, lines))
    return _source(node)


def _unescaped(escape: str) -> str:
    kind, digits = escape[1], escape[2:].strip("{}")
    if kind in "ux" and digits:
        return chr(min(int(digits, 16), 0x10FFFF))
    return _ESCAPES.get(kind, kind)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _field(node: "Node", name: str) -> "Node":
    """A node that lacks the field stands for it, as a shorthand property is its own key and value."""
    return node.child_by_field_name(name) or node


def _items(node: "Node") -> "list[Node]":
    return [child for child in node.named_children if child.type != "comment"]


def _source(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
