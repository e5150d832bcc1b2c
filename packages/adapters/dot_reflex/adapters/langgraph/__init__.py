"""Supervise a LangChain agent or a LangGraph graph: `agent = supervise(create_agent(model, tools))`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from ... import InputError, Run, Supervisor
from ...kit import find_run, needs_extra

with needs_extra("langgraph"):
    from langchain_core.language_models import BaseLanguageModel
    from langchain_core.messages import HumanMessage
    from langchain_core.runnables import Runnable
    from langgraph.graph import StateGraph
    from langgraph.graph.state import CompiledStateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.pregel.protocol import PregelProtocol

    from ._graphs import supervised
    from ._invocation import GraphAdapter
    from ._middleware import ReflexMiddleware
    from ._models import current_model
    from ._stamps import KEY, raw_messages, stamp_of

__all__ = ["ReflexMiddleware", "current_model", "run_of", "supervise"]

_Graph = TypeVar("_Graph", bound="StateGraph[Any, Any, Any, Any] | CompiledStateGraph[Any, Any, Any, Any]")

_INSTEAD: tuple[tuple[Any, str], ...] = (
    (ToolNode, "Supervise the graph that holds it: supervise(builder.compile())."),
    (list | tuple, "For a list of middleware, write middleware=[*others, ReflexMiddleware()]."),
    (PregelProtocol, "Supervise each agent where it is built: supervise(create_agent(model, tools))."),
    (BaseLanguageModel, "Write supervise(create_agent(model, tools)), or supervise the graph that calls it."),
    (Runnable, "Supervise the graph first and wrap it afterwards; for a model, the agent that uses it."),
    (object, "Write supervise(create_agent(model, tools)), or supervise(builder.compile())."),
)


def supervise(
    graph: _Graph, supervisor: Supervisor | None = None, *, model_nodes: Collection[str] | None = None
) -> _Graph:
    """A supervised copy of an agent from `create_agent`, or of a `StateGraph`, compiled or not, and its subgraphs.

    `model_nodes` names the nodes of a plain graph that call the model, where its edges do not show them.
    """
    if not isinstance(graph, StateGraph | CompiledStateGraph):
        advice = next(advice for kind, advice in _INSTEAD if isinstance(graph, kind))
        raise InputError(f"supervise() takes an agent or a StateGraph, not {type(graph).__name__}. {advice}")
    names = [model_nodes] if isinstance(model_nodes, str) else model_nodes
    result: _Graph = supervised(graph, GraphAdapter(supervisor), names)
    return result


def run_of(result: object) -> Run:
    """The run, with its outcome and receipts, behind a graph's result, a state snapshot, a message or an exception."""
    run_id = next(_runs_behind(result), None)
    if run_id is None:
        raise InputError(f"this {type(result).__name__} did not come from a supervised agent")
    return find_run(run_id)


def _runs_behind(result: Any) -> Iterator[str]:
    if isinstance(result, BaseException):
        yield from filter(None, [getattr(result, "dot_reflex_run", None)])
        return
    if hasattr(result, "interrupts"):  # a `GraphOutput` or a `StateSnapshot`
        state, interrupts = getattr(result, "value" if hasattr(result, "value") else "values"), result.interrupts
    else:
        state, interrupts = result, result.get("__interrupt__", ()) if isinstance(result, Mapping) else ()
    keys = state if isinstance(state, Mapping) else getattr(state, "__dict__", ())
    for key in ("messages", *keys):
        for message in reversed(raw_messages(state, key)):
            if stamp := stamp_of(message):
                yield stamp["run"]
            elif isinstance(message, HumanMessage) and not interrupts:
                break
    values = (interrupt.value for interrupt in interrupts)
    yield from (value["run"] for value in values if isinstance(value, Mapping) and value.get("type") == KEY)
