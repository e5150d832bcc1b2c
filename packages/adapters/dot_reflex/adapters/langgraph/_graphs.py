"""A copy of a graph whose model and tool nodes are supervised. Its nodes, edges and state keep their names."""

from collections import defaultdict
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

from langgraph.channels import LastValue
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode

from ... import InputError
from . import _private
from ._invocation import GraphAdapter
from ._nodes import AgentModel, Node, PlainModel, Tools

Builder = StateGraph[Any, Any, Any, Any]
Compiled = CompiledStateGraph[Any, Any, Any, Any]


def supervised(graph: Builder | Compiled, adapter: GraphAdapter, model_nodes: Collection[str] | None) -> Any:
    result = _copy(graph, adapter, model_nodes, top=True)
    if not _has_supervision(result):
        raise InputError(
            "this graph has no ToolNode and no agent to supervise. Run its tools in ToolNode(tools); if it has none, "
            'write supervise(graph, model_nodes=["name"]). If a node calls an agent, supervise that agent.'
        )
    return result


def _builder(graph: Builder | Compiled) -> Builder:
    return graph.builder if isinstance(graph, CompiledStateGraph) else graph


def _has_supervision(runnable: object) -> bool:
    if isinstance(runnable, StateGraph | CompiledStateGraph):
        return any(_has_supervision(spec.runnable) for spec in _builder(runnable).nodes.values())
    return isinstance(runnable, Node)


def _copy(graph: Builder | Compiled, adapter: GraphAdapter, model_nodes: Collection[str] | None, top: bool) -> Any:
    builder = copy(_builder(graph))
    for name, value in vars(builder).items():  # a builder can still be added to, and the original must not change
        setattr(builder, name, copy(value) if isinstance(value, dict | set) else value)
    builder.branches = defaultdict(dict, {name: dict(branches) for name, branches in builder.branches.items()})
    nodes = _stand_ins(builder, adapter, model_nodes, top)
    for node in nodes.values():
        if isinstance(node, Node):
            node.inherited = not top
    builder.nodes = {
        name: replace(spec, runnable=nodes.get(name, spec.runnable)) for name, spec in builder.nodes.items()
    }
    if not isinstance(graph, CompiledStateGraph):
        return builder
    compiled = dict(graph.nodes)
    for name, runnable in nodes.items():
        nested = {"subgraphs": [runnable]} if isinstance(runnable, CompiledStateGraph) else {}
        compiled[name] = compiled[name].copy({"bound": runnable, **nested})
    return graph.copy({"builder": builder, "nodes": compiled})


def _stand_ins(
    builder: Builder, adapter: GraphAdapter, model_nodes: Collection[str] | None, top: bool
) -> dict[str, Any]:
    given: dict[str, Any] = {name: spec.runnable for name, spec in builder.nodes.items()}
    earlier = {name: node for name, node in given.items() if isinstance(node, Node)}
    has_its_own = any(node.adapter.chosen and not node.inherited for node in earlier.values())
    if earlier and ((has_its_own and not top) or not (adapter.chosen or model_nodes is not None)):
        return {}  # it keeps the supervisor that it has
    if earlier and not adapter.chosen:
        adapter = next(iter(earlier.values())).adapter
    given |= {name: node.original for name, node in earlier.items()}
    agent = next((name for name, node in given.items() if _private.is_agent_model(node)), None)
    tools = {name: node for name, node in given.items() if isinstance(node, ToolNode)}
    _refuse_wrapped_tools(given)
    nodes: dict[str, Any] = {name: Tools(adapter, node, agent) for name, node in tools.items()}
    for name, node in given.items():
        if isinstance(node, CompiledStateGraph):
            nodes[name] = _copy(node, adapter, None, top=False)
    if agent:
        is_reached = _private.has_model_hooks(given[agent])
        model = AgentModel(adapter, given[agent]) if is_reached else PlainModel(adapter, given[agent], "messages", True)
        return nodes | {agent: model}
    if model_nodes is None:
        named = [name for name, node in earlier.items() if isinstance(node, PlainModel)]
        model_nodes = named or _model_nodes(builder, tools)
    if unknown := [name for name in model_nodes if name not in given or name in nodes]:
        others = ", ".join(name for name in given if name not in nodes)
        raise InputError(f"model_nodes names {unknown[0]!r}, but the nodes that could call a model are: {others}")
    key = next((_private.messages_key(node) for node in tools.values()), "messages")
    channel = builder.channels.get(key, builder.channels.get("__root__"))
    if model_nodes and channel is None:
        raise InputError(f"cannot supervise a graph whose state has no {key!r} list; add one, as MessagesState does")
    appends = not isinstance(channel, LastValue)
    return nodes | {name: PlainModel(adapter, given[name], key, appends) for name in model_nodes}


def _refuse_wrapped_tools(nodes: dict[str, Any]) -> None:
    for name, node in nodes.items():
        inner = [getattr(node, "bound", None), getattr(node, "runnable", None), *getattr(node, "steps", ())]
        if any(isinstance(part, ToolNode | CompiledStateGraph) and not _has_supervision(part) for part in inner):
            raise InputError(
                f"cannot reach inside the node {name!r}. Add the ToolNode or graph itself, with handle_tool_errors= "
                "or add_node(retry_policy=) in place of its wrapper, or supervise() the inner graph first."
            )


def _model_nodes(builder: Builder, tools: Collection[str]) -> list[str]:
    """Nodes that choose whether the tools run, and that their results come back to."""
    plain = [name for name in builder.nodes if name not in tools]
    if not (tools and plain):
        return []
    ends: dict[str, set[str]] = {name: set(spec.ends or ()) for name, spec in builder.nodes.items()}
    undeclared = set()  # their routers do not say where they lead
    for start, end in builder.edges:
        ends.setdefault(start, set()).add(end)
    for start, branches in builder.branches.items():
        for branch in branches.values():
            ends.setdefault(start, set()).update((branch.ends or {}).values())
            undeclared |= {start} if branch.ends is None else set()
    before = [name for name in plain if name in undeclared or ends[name] & set(tools)]
    after = {end for name in tools for end in ends[name]}
    found = [name for name in before if name in after]
    if not found and not after & set(plain):  # the results end the graph
        found = before
    if not found or found != before:
        raise InputError(
            f"cannot tell which of the nodes {', '.join(plain)} calls the model; "
            'write supervise(graph, model_nodes=["name"])'
        )
    return found
