"""One hook event in, one reply out."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .._deciding._messages import PREFIX
from .._model._errors import ReflexError
from .._model._events import Approval, Completion, ContextRestored, ModelError
from .._model._state import push
from .._model._text import clip
from .._model._verdicts import Verdict
from .._stores._database import close_all
from .._stores._sqlite import SqliteStore
from ..adapters._hook_protocol.model import Hook, Kind, Reply
from ._calls import halt, on_call, without_the_run
from ._complaining import complain
from ._following import follow
from ._locks import SessionLock
from ._parts import ConfiguredDecider, ConfiguredGuide, ConfiguredTargets
from ._prompts import message_for, note_scheduled
from ._results import close_unreported, look_up_open_calls, on_jobs, on_result
from ._session import Launch, Parts, Session, run_id

_LOCK_SECONDS = 15
_MOST_RESIDENTS = 8
_LONGEST_LOG = 2**19
_LONGEST_MESSAGE = 8000  # above this the programs cut context, or move it to a file
_NEEDS_A_PAST = ("resume", "compact", "turn_end", "end", "leftovers")


def judge(hook: Hook, launch: Launch) -> Reply:
    try:
        if not hook.session:
            raise ReflexError("the event names no session, so it is not recorded")
        wait = min(_LOCK_SECONDS, launch.seconds / 3)
        with SessionLock(run_id(launch.program, hook.session), wait, slow=hook.kind == "answer"):
            store, guide = SqliteStore(wait=launch.store_seconds), partial(ConfiguredGuide, resident=launch.resident)
            session = Session(hook, launch, store, Parts(ConfiguredDecider, guide, ConfiguredTargets))
            _see_to_the_resident(session, hook)
            if (given := session.notes.replies.get(launch.delivery)) is not None:
                return Reply(*given)
            if session.is_new and hook.kind in _NEEDS_A_PAST:
                return Reply()
            reply = in_session(session, hook)
            _save(session)
            return reply
    except Exception as error:
        complain(error if isinstance(error, ReflexError) else f"{type(error).__name__}: {error}")
        return Reply() if launch.observe else without_the_run(hook)


def _see_to_the_resident(session: Session, hook: Hook) -> None:
    resident, is_wanted = session.launch.resident, session.control.settings.resident
    if resident and (hook.kind == "end" or (hook.kind == "prompt" and not is_wanted)):
        resident.dismiss(*session.notes.residents)
    elif resident and is_wanted:
        if resident.name not in session.notes.residents:
            push(session.notes.residents, resident.name, _MOST_RESIDENTS)
        if not resident.is_listening:
            from ._resident._starting import start

            start(resident)


def _save(session: Session) -> None:
    try:
        session.save()
    except ReflexError as error:
        complain(error)
    # Closing the store waits on the disk, so most hooks leave it open. The next must then read its log again.
    with suppress(OSError):
        if os.path.getsize(f"{session.store.path}-wal") > _LONGEST_LOG:
            close_all()


def in_session(session: Session, hook: Hook) -> Reply:
    """The caller holds the session's lock, and saves it afterwards."""
    notes, launch = session.notes, session.launch
    is_echo = notes.last[:1] == [launch.payload] and notes.last[1] != launch.origin
    if is_echo and hook.kind in ("prompt", "answer"):
        return Reply()
    if hook.kind != "leftovers":
        notes.last = [launch.payload, launch.origin]
    if hook.kind in ("prompt", "call", "answer"):
        notes.provider_failed = False
    if not hook.unreported:
        close_unreported(session)
    note_scheduled(session, hook.scheduled)
    if hook.kind != "results":
        follow(session, hook)
    if hook.kind != "end":  # the programs leave that hook little time, and no event follows it
        session.read_usage(hook)
    reply = _HANDLERS[hook.kind](session, hook)
    if hook.kind in ("prompt", "results") and reply.action in ("nothing", "tell"):
        words = "\n".join(filter(None, (notes.queued, reply.for_agent)))
        notes.queued = "" if hook.can_tell else words[-_LONGEST_MESSAGE:]
        reply = Reply("tell", words) if words and hook.can_tell else Reply()
    for_user = "\n".join(filter(None, (*session.for_user, reply.for_user)))
    return Reply(reply.action, clip(reply.for_agent, _LONGEST_MESSAGE), for_user)


def _reply(*given: Verdict | None) -> Reply:
    verdicts = [verdict for verdict in given if verdict is not None]
    if halted := next((verdict for verdict in verdicts if verdict.directive == "halt"), None):
        return halt(halted)
    words = "\n".join(verdict.message for verdict in verdicts if verdict.directive == "steer")
    return Reply("tell", words) if words else Reply()


def _on_prompt(session: Session, hook: Hook) -> Reply:
    if hook.text.lstrip().startswith(PREFIX) and not session.is_new:  # our own words, sent in the user's name
        return Reply()
    if verdicts := on_jobs(session, hook):  # the prompt is on record as those results
        return _reply(*verdicts)
    message = message_for(session, hook)
    if message.role == "user":
        if session.notes.fault and not session.is_new:
            session.reload_settings(may_loosen=False)
        session.notes.load({"queued": "", "said": "", "sent_back": False})
    return _reply(session.observe(message))


def _on_results(session: Session, hook: Hook) -> Reply:
    verdicts = [on_result(session, call, result) for call, result in hook.results]
    follow(session, hook)  # after the result, which belongs to the folder where its call began
    return _reply(*verdicts, *on_jobs(session, hook))


def _on_leftovers(session: Session, hook: Hook) -> Reply:
    """Calls that the program itself refused or found invalid. A halt that it ignored earlier is given again."""
    verdicts = []
    for call, result in hook.results:
        pending = session.control.pending(result.id)
        is_unheard_of = not pending.started if pending else result.status == "error"
        if is_unheard_of:
            verdicts.append(on_result(session, call, result))
    control = session.control
    if control.enforcing and control.halt_reason is not None:
        return halt(Verdict(message=control.settings.halt_message, rationale=control.halt_reason))
    return _reply(*verdicts)


def _on_said(session: Session, hook: Hook) -> Reply:
    session.notes.said = clip(session.control.redactor.text(hook.text), 20_000)
    return Reply()


def _on_answer(session: Session, hook: Hook) -> Reply:
    while question := session.run.question:  # no result came, so the call was not approved
        session.observe(Approval(question.id, approved=False))
    look_up_open_calls(session, hook)
    on_jobs(session, hook)
    notes = session.notes
    text, notes.said = hook.text or notes.said, ""
    must_stand = notes.sent_back and not session.control.settings.checks
    verdict = session.observe_unless_snoozed(Completion(text, delivered=must_stand or None))
    notes.sent_back |= verdict.directive == "block"
    if verdict.directive == "halt":
        return halt(verdict)
    # A refusal that is not on record would not count against the budget, and could repeat for ever.
    return Reply("refuse", verdict.message) if verdict.directive == "block" and session.control.is_recorded else Reply()


def _on_turn_end(session: Session, hook: Hook) -> Reply:
    """An answer that was sent back stands after all, if the program ended the turn on it."""
    answer = session.control.answer_sent_back
    if answer is None:
        return Reply()
    verdict = session.observe(Completion(answer, delivered=True))
    return Reply(for_user=f"dot-reflex could not send the answer back. {verdict.rationale}")


def _on_model_error(session: Session, hook: Hook) -> Reply:
    """The turn has already ended on it, and the session's end may tell of it again."""
    if not session.notes.provider_failed:
        session.notes.provider_failed = True
        with session.control.only_recording():
            session.observe(ModelError(hook.text))
    return Reply()


def _on_restored(session: Session, hook: Hook) -> Reply:
    if hook.kind == "resume":
        session.reload_settings(may_loosen=True)
    with session.control.only_recording():
        session.observe(ContextRestored())
    return Reply()


def _on_end(session: Session, hook: Hook) -> Reply:
    if hook.text:
        _on_model_error(session, hook)
    session.control.forget_pointers()
    session.run.close()
    return Reply()


_HANDLERS: dict[Kind, Callable[[Session, Hook], Reply]] = {
    "resume": _on_restored,
    "compact": _on_restored,
    "prompt": _on_prompt,
    "call": on_call,
    "results": _on_results,
    "leftovers": _on_leftovers,
    "said": _on_said,
    "answer": _on_answer,
    "model_error": _on_model_error,
    "turn_end": _on_turn_end,
    "end": _on_end,
}
