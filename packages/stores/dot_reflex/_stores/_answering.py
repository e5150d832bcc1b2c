"""A person's answer, given away from the run that asked."""

from collections.abc import Callable
from contextlib import suppress

from .._flow._control import RunControl
from .._flow._run import Run
from .._model._errors import InputError, StoreError
from .._model._event_log import parse_event
from .._model._events import Approval
from .._model._text import one_line
from .._redaction._redactor import Redactor
from ._rows import storable
from ._store import Store

_LONGEST_NAME = 200
_LONGEST_REASON = 2000


def give_answer(store: Store, resume: Callable[[str], Run], answer: Approval) -> bool:
    """It goes into the run's chain at once, since the run may never go on. The run's state is left alone."""
    parse_event(answer)
    if answer.by and not (answer.by.isprintable() and len(answer.by) <= _LONGEST_NAME):
        raise InputError(f'"by" must be one printable line of at most {_LONGEST_NAME} characters')
    row, control = store.read_question(storable(answer.id)), None
    if row is None:
        return False
    with suppress(InputError, StoreError):  # the answer still reaches the chain when it is used
        control = RunControl(resume(row.run))
    redact = (control.redactor if control else Redactor()).text
    reason = answer.reason and one_line(redact(answer.reason), _LONGEST_REASON)
    if not store.answer(answer.id, answer.approved, by=answer.by, reason=reason):
        return False
    if control:
        who, why = f" by {answer.by}" if answer.by else "", f": {reason}" if reason else "."
        note = {"text": f"Question {row.id} was {'approved' if answer.approved else 'denied'}{who}{why}"}
        with suppress(StoreError):
            store.checkout(row.run, {}, "never", control.settings.receipts).commit([("note", note)], durable=True)
    return True
