"""Reading a run that other processes may have too. An event that met an older state is judged again on the newer."""

from .._model._errors import InputError, StoreError
from .._model._events import Completion, Event
from .._model._verdicts import Verdict
from ._context import Context
from ._deciding import QUIET
from ._drivers import Flow, perform
from ._journal import Stale
from ._questions import NOTHING_ASKED, NoSuchQuestion
from ._routing import despite_a_fault, observe

_CONFLICTS_BEFORE_A_LEASE = 2  # or a slow decider could lose to quicker readers for ever


class Reader:
    def __init__(self, context: Context, joins: bool) -> None:
        self._context = context
        self._joins = joins  # a run of this id may be stored already, and nobody has looked
        self._answer: str | None = None  # the last one, as it was given

    def _judging(self, event: Event | None) -> Flow[Verdict]:
        if self._joins:
            yield from self._caught_up()
        conflicts = 0
        while True:
            journal = self._context.journal
            journal.begin_event()
            if isinstance(event, Completion):
                self._answer = event.text
            try:
                if conflicts >= _CONFLICTS_BEFORE_A_LEASE:
                    yield from journal.lease()
                return (yield from observe(self._context, event))
            except NoSuchQuestion:
                if conflicts:  # it was answered elsewhere
                    return NOTHING_ASKED
                if not (yield from self._caught_up()):
                    raise
            except Stale:
                if not (yield from self._caught_up(discard=True)):
                    context = self._context
                    context.pending = [pending for pending in context.pending if pending.holder != context.holder]
                    verdict = despite_a_fault(context, event)
                    return verdict if context.enforcing else QUIET
            finally:
                if journal.checkout:
                    journal.checkout.release()
            conflicts += 1

    def _caught_up(self, *, discard: bool = False) -> Flow[bool]:
        try:
            return (yield from self._catching_up(discard=discard))
        except InputError:
            raise
        except Exception as error:
            self._joins = False  # its first commit will find out
            self._context.journal.fault("loading the run", error)
            return False

    def _catching_up(self, *, discard: bool = False) -> Flow[bool]:
        """Whether the state was replaced. `discard` says that ours holds a judgement that did not count."""
        old = self._context
        checkout = old.journal.checkout
        if checkout is None or checkout.version is None:
            return False
        latest = yield from perform(lambda: checkout.reread(wait=discard), slow=discard)
        self._joins = False
        if latest.state is None and discard:
            raise StoreError(f"run {old.id} was taken by another process, which has not saved it")
        if latest.state is None or (latest.version == checkout.version and not discard):
            return False
        new = Context.load(old.id, old.parts, latest)
        new.holder, new.files.relocate, new.journal.waiting = old.holder, old.files.relocate, old.journal.waiting
        self._context, self._answer = new, None
        return True
