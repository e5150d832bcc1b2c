"""Pointing the agent at docs, once each."""

from collections.abc import Sequence

from ._context import Context
from ._drivers import Flow, perform


def pointer_for(context: Context, text: str, history: Sequence[tuple[str, str]]) -> Flow[str]:
    guide, progress = context.parts.guide, context.progress
    if guide is None or not context.enforcing:
        return ""
    already = frozenset(progress.suggested)
    try:
        pointer = yield from perform(lambda: guide.point(text, history, already), slow=True)
    except Exception as error:
        context.journal.fault("routing docs", error)
        return ""
    if pointer is None:
        return ""
    progress.suggested = [*progress.suggested, *pointer.picks][-500:]
    context.journal.note(f"pointed the agent at {', '.join(pointer.picks)}")
    return pointer.message
