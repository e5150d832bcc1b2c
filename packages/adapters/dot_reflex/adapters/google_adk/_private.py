"""The one private attribute of ADK that the adapter uses. Calls are held without it."""

from google.adk.agents import Context, InvocationContext
from google.adk.agents.readonly_context import ReadonlyContext

from ...kit import probe

_CONTEXT = "_invocation_context"
_LOST = (
    "a run cannot pause or switch models, answers are judged but not sent back, tokens and provider errors are not "
    "seen, and calls are judged ahead of your own callbacks"
)


def check() -> bool:
    return probe(ReadonlyContext, _CONTEXT, _LOST)


def running(context: Context) -> InvocationContext:
    """The running agent's own context. The public one is a copy, so no view of the agent can be put in it."""
    return getattr(context, _CONTEXT, None) or context.get_invocation_context()
