"""Carrying out the gate's verdict. What is left for the loop is one directive."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._deciding import _messages
from .._deciding._dispatch import Instructions, dispatch
from .._deciding._rules import as_decision
from .._deciding._situation import Choice, Situation
from .._model._events import Approval
from .._model._readings import Claims
from .._model._text import one_line
from .._model._verdicts import Outcome, Question, Verdict
from .._model._vocabulary import LETS_PASS, Action, Directive, OutcomeStatus
from .._monitors import Finding
from ._context import Context
from ._drivers import Flow, users
from ._isolation import bring_home, isolate, leave_in_copy
from ._open_questions import HeldQuestion, Subject
from ._records import Halt, outcome_form
from ._user_checks import run_user_checks


class Recovery:
    """Core's own `Harness`. Each method gives a verdict, or a flow that ends in one."""

    def __init__(self, context: Context, situation: Situation, choice: Choice, subject: Subject | None) -> None:
        self._context, self._situation, self._choice, self._subject = context, situation, choice, subject
        self._details: dict[str, Any] = {}
        self._ended: OutcomeStatus | None = None

    @classmethod
    def of_question(cls, context: Context, held: HeldQuestion) -> "Recovery":
        findings = [Finding(name, evidence) for name, evidence in held.evidence.items()]
        return cls(context, Situation(held.point, findings, held.standing), held.choice, held.subject)

    def carry_out(self, index: int, record: dict[str, Any]) -> Flow[Verdict]:
        step = dispatch(as_decision(self._choice), self)
        verdict: Verdict = step if isinstance(step, Verdict) else (yield from step)
        return (yield from self._conclude(verdict, index, record))

    def _conclude(self, verdict: Verdict, index: int, record: dict[str, Any]) -> Flow[Verdict]:
        context, point = self._context, self._situation.point
        standing, observing = self._situation.standing, context.live and not context.enforcing
        if observing:
            self._ended = None  # the run goes on as if unsupervised, and its answer stands
        if point == "answer" and (verdict.directive == "proceed" or observing):
            self._ended = "succeeded" if standing and standing.earned else "unverified"
        passed = self._ended == "succeeded" and standing and standing.grade == "proven"
        if context.files.isolated and passed and not (yield from bring_home(context)):
            self._ended = "unverified"
        done: dict[str, Any] = {"action": verdict.action, "directive": verdict.directive, "message": verdict.message}
        done |= {"enforced": context.enforcing, **self._details}
        context.journal.add(
            "decision", {"event": index, "point": point, **record, "dispatch": done, "outcome": self._ended}
        )
        if context.parts.decider and verdict.action not in LETS_PASS:
            context.history.add("supervisor", verdict.action, verdict.rationale)
        if self._ended:
            yield from self._end(self._ended)
        return verdict

    def _end(self, status: OutcomeStatus) -> Flow[None]:
        context, turn = self._context, self._context.turn
        reason = self._choice.rationale
        if context.files.isolated and status != "paused":
            reason += " " + (yield from leave_in_copy(context))
        standing = self._situation.standing
        basis = standing.basis if standing and status == "succeeded" else "none"
        turn.outcome = Outcome(status, turn.answer, context.writes(), reason, basis)
        context.journal.add("outcome", outcome_form(turn.outcome))
        if status != "paused":
            turn.over = self._situation.point == "answer"
            yield from context.files.release()

    def _verdict(self, directive: Directive, message: str = "", **more: Any) -> Verdict:
        choice, evidence = self._choice, self._situation.evidence
        return Verdict(choice.action, directive, message, tuple(evidence), choice.rationale, evidence=evidence, **more)

    def _tell(self, done: str = "", closing: str | None = None) -> Verdict:
        point = self._situation.point
        message = _messages.for_agent(point, self._choice, done=done, closing=closing)
        return self._verdict("block" if point in ("call", "answer") else "steer", message)

    def resume(self) -> Verdict:
        return self._verdict("proceed")

    def run_verification(self, instructions: Instructions, /) -> Flow[Verdict]:
        context = self._context
        if self._situation.point != "result" or not (context.settings.checks and context.enforcing):
            return self._tell()
        yield from run_user_checks(context)
        return self._tell(context.monitors.standing(Claims()).reason)

    def retry_with_changed_method(self, instructions: Instructions, /) -> Flow[Verdict]:
        verdict = self._tell()
        if self._situation.hold:
            return verdict
        pointer = yield from self._context.guiding.pointer_for(self._choice.rationale, ())
        return replace(verdict, message=f"{verdict.message}\n{pointer}") if pointer else verdict

    def invalidate_plan_and_replan(self) -> Flow[Verdict]:
        return self.retry_with_changed_method(None)

    def rollback_to_verified_checkpoint(self) -> Flow[Verdict]:
        context, choice = self._context, self._choice
        if not context.enforcing:
            return self._tell()
        obstacle: str | None = "a person is working here too"
        if not context.terms.setup.asks_before_rollback:
            obstacle = yield from context.files.attempt("a scan", lambda workspace: workspace.obstacle() or "")
        if obstacle == "":
            return (yield from self._undo(choice.action))
        why = one_line(context.redactor.text(obstacle or "the workspace could not be read"), 400)
        asking = f"{choice.rationale} A {choice.action} would undo the agent's edits, but {why}."
        self._choice = choice._replace(action="ask_human", rationale=asking)
        return (yield from self._ask(then=choice.action))

    try_in_isolated_branch = rollback_to_verified_checkpoint

    def _undo(self, action: Action) -> Flow[Verdict]:
        context = self._context
        yield from context.journal.lease()
        self._choice = self._choice._replace(action=action)
        context.turn.checked_after = None
        if action == "branch" and context.files.relocate:
            if folder := (yield from isolate(context)):
                return self._tell(f"You now work in {folder}, a fresh copy of the last verified checkpoint.")
        elif restored := (yield from context.files.attempt(action, lambda workspace: getattr(workspace, action)())):
            paths = context.redactor.value(list(restored.paths))
            self._details |= {"restored": paths, "undo": restored.undo}
            return self._tell(_messages.undone(action, restored, context.redactor.text))
        self._details["skipped"] = f"{action} could not be carried out"
        self._choice = self._choice._replace(action="replan")
        return self._tell()

    def route_to_alternate_model(self) -> Verdict:
        context = self._context
        if context.enforcing:
            context.alternate = context.gate.switches - 1
            self._details["model"] = context.redactor.text(_model_name(context.model))
        message = "" if self._situation.point == "error" else self._tell().message
        return self._verdict("switch", message, model=context.model)

    def stop(self, *, status: str, receipt: Mapping[str, Any]) -> Verdict:
        context, success = self._context, status == "stop_successfully"
        if success and self._situation.point == "answer":
            return self.resume()
        self._ended = "succeeded" if success else "failed"
        if context.enforcing:
            context.turn.halt = Halt("stop_successfully" if success else "stop_failure", self._choice.rationale)
        return self._verdict("halt", _messages.SUCCESS if success else context.settings.halt_message)

    def pause_for_user(self, rationale: str, /) -> Flow[Verdict]:
        return self._ask(then=None)

    def _ask(self, then: Action | None) -> Flow[Verdict]:
        context, situation, subject = self._context, self._situation, self._subject
        known_as = None if then else self._known_as
        if known_as and (approved_id := (yield from context.questions.use_yes_to(known_as))):
            self._details["question"] = approved_id
            yield from context.intake.record((yield from context.questions.as_given(Approval(approved_id, True))))
            return (yield from self._answered(True, then))
        if "ask_human" not in context.controls():
            self._details["skipped"] = "there is nobody to ask"
            return (
                self._tell(closing=_messages.NOT_UNDONE) if then else (yield from self._refuse(_messages.NOBODY_TO_ASK))
            )
        question = self._question(then)
        self._details["question"] = question.id
        text, seconds = question.text, context.settings.limits.answer_seconds
        if not context.enforcing:
            return self._verdict("pause", text, question=question)
        if context.terms.prompts:
            approved = yield from self._prompt(subject.reveal(question) if subject else question, seconds)
            yield from context.intake.record(Approval(question.id, approved))
            return (yield from self._answered(approved, then))
        context.saves_every_event = True
        point, evidence, expires = situation.point, situation.evidence, time.time() + seconds
        held = HeldQuestion(question, point, self._choice, evidence, situation.standing, subject, then, expires)
        is_ruled = subject is not None and context.rulebook.covers(subject.key)
        if not (yield from context.questions.open(held, needs_the_store=is_ruled)):
            return self._tell(closing=_messages.NOT_RECORDED)  # no approver could find it
        self._ended = "paused"
        return self._verdict("pause", text, question=question)

    @property
    def _known_as(self) -> str | None:
        return self._context.terms.known_as if self._subject and self._context.enforcing else None

    def _question(self, then: Action | None) -> Question:
        subject, text = self._subject, self._choice.rationale
        text = f"The agent wants to run: {subject.shown}\n{text}" if subject and not then else text
        call = (subject.tool, subject.arguments) if subject else (None, None)
        return Question(os.urandom(6).hex(), self._context.id, text, *call)

    def _refuse(self, closing: str) -> Flow[Verdict]:
        """A call that can be known again leaves a question behind."""
        context, refusal = self._context, self._tell(closing=closing)
        if self._known_as is None:
            return refusal
        seconds = context.settings.limits.answer_seconds
        left = yield from context.questions.leave(self._known_as, self._question(None), seconds)
        return replace(refusal, question=left)

    def _prompt(self, question: Question, seconds: float) -> Flow[bool]:
        yield from self._context.journal.lease()
        yield from self._context.call_for_help(question)
        parts = self._context.parts
        ask = parts.ask or (lambda question: parts.ports.ask_at_terminal(question, seconds))
        try:
            return (yield from users(ask, None, question, seconds)) is True
        except Exception as error:
            self._context.journal.fault("asking a person", error)
            return False

    def _answered(self, approved: bool, then: Action | None) -> Flow[Verdict]:
        self._details["approved"] = approved
        if then:
            return (yield from self._undo(then)) if approved else self._tell(closing=_messages.NOT_UNDONE)
        if approved:
            self._context.gate.settle(self._choice.cause)
            return self.resume()
        if self._situation.point == "call":
            return (yield from self._refuse(_messages.DECLINED))
        self._choice = self._choice._replace(action="stop_failure")
        return self.stop(status="stop_failure", receipt={})

    def answer(self, approved: bool, then: Action | None) -> Flow[Verdict]:
        """Go on from a pause."""
        record = self._record("person", "approved" if approved else "not approved")
        verdict = yield from self._answered(approved, then)
        return (yield from self._conclude(verdict, self._context.intake.count - 1, record))

    def point(self, pointer: str) -> Flow[Verdict]:
        return self._conclude(self._verdict("steer", pointer), self._context.intake.count - 1, self._record("router"))

    def _record(self, decider: str, *notes: str) -> dict[str, Any]:
        return {
            "input": {"signals": self._situation.evidence},
            "decider": decider,
            "decision": as_decision(self._choice),
            "gate": {"action": self._choice.action, "notes": list(notes)},
        }


def _model_name(model: Any) -> str:
    """Never its repr, which may hold a key."""
    names = (model, *(getattr(model, name, None) for name in ("model", "model_name", "name")))
    return next((name for name in names if isinstance(name, str)), type(model).__name__)
