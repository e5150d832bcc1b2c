"""dot-reflex's own event log."""

from ...._model._errors import InputError
from ...._model._event_log import EVENT_TYPES, UnknownEventError, parse_event
from .._fields import word
from .._model import Log, Source


def claims(source: Source) -> bool:
    # Other formats also have a type "message", which holds "content" where ours holds "text".
    return any(word(row.data, "type") in EVENT_TYPES and "content" not in row.data for row in source.rows)


def read(source: Source) -> Log:
    """The format is ours and strict: a bad line is a fault in whatever wrote it, and is not passed over."""
    if source.faults:
        raise InputError(source.faults[0])
    events, skipped = [], []
    unknown: dict[str, list[str]] = {}
    for index, row in enumerate(source.rows):
        try:
            events.append(parse_event(row.data))
        except UnknownEventError as error:
            skipped.append(index)
            unknown.setdefault(str(error), []).append(row.place)
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
    warnings = [
        f"{places[0]}: {cause}, skipped" + (f" ({len(places)} in all)" if len(places) > 1 else "")
        for cause, places in unknown.items()
    ]
    return Log(events, "event log", warnings, frozenset(skipped))
