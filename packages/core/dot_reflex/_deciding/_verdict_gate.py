"""The last word on every decision: deterministic, and blind to who proposed what."""

from collections.abc import Collection

from .._model._settings import Limits
from .._model._state import Stateful, remember
from .._model._vocabulary import LETS_PASS, Action
from ._situation import Choice, Situation

LADDER: tuple[Action, ...] = ("retry_differently", "replan", "branch", "switch_model", "ask_human", "stop_failure")
OPTIONAL: tuple[Action, ...] = ("rollback", "branch", "switch_model", "ask_human")
_LIMIT_OF = {"retry_differently": "retries", "replan": "replans", "rollback": "rollbacks", "branch": "branches"}
_SENDS_BACK = ("verify", "retry_differently", "replan", "rollback", "branch", "switch_model")
_STUCK = ("identical_retry_loop", "no_progress")


class Gate(Stateful):
    """Counts what was tried for each cause, until progress settles it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._notes: list[str] = []
        self.switches = 0
        self.new_turn()

    def set_limits(self, limits: Limits) -> None:
        self._limits = limits

    def new_turn(self) -> None:
        self.tried: dict[str, dict[str, int]] = {}
        self.told_at: dict[str, int] = {}
        self.sent_back = 0
        self.failed_claims = 0

    def settle(self, *causes: str) -> None:
        for cause in causes:
            self.tried.pop(cause, None)

    def asked_about(self) -> list[str]:
        return [cause for cause, tried in self.tried.items() if "ask_human" in tried]

    def judge(
        self, situation: Situation, proposed: Choice, rules: Choice, controls: Collection[Action], index: int
    ) -> tuple[Choice, list[str]]:
        """The verdict, and notes on why it differs from what was proposed.

        `rules` is what the rules would do, and `controls` are the optional actions that can be carried out now.
        """
        self._notes = []
        spent = next((finding for finding in situation.findings if finding.name == "budget_exhausted"), None)
        if situation.point == "answer":
            choice = self._on_answer(situation, proposed, rules, controls, can_send_back=spent is None)
        elif spent:
            choice = self._overrule(proposed, Choice("stop_failure", spent.evidence, spent.name), "a budget is spent")
        elif situation.hold:
            choice = self._on_hold(situation, proposed, controls)
        else:
            choice = self._on_step(situation, proposed, rules, controls, index)
        return choice, self._notes

    def _overrule(self, proposed: Choice, instead: Choice, why: str) -> Choice:
        if proposed.action != instead.action:
            self._notes.append(f"{proposed.action} became {instead.action}: {why}")
        return instead

    def _on_hold(self, situation: Situation, proposed: Choice, controls: Collection[Action]) -> Choice:
        assert situation.hold
        held = Choice(situation.hold.action, situation.hold.reason, situation.hold.signals[0])
        if proposed.action == "stop_failure":
            return proposed
        if stuck := next((finding for finding in situation.findings if finding.name in _STUCK), None):
            # Nobody is asked here: a yes to going on must not pass for a yes to the call.
            again = Choice("retry_differently", f"{stuck.evidence} {held.rationale}", f"refused {stuck.name}")
            held = self._escalate(again, [action for action in controls if action == "switch_model"])
        return self._overrule(proposed, held, "policy holds this call")

    def _on_step(
        self, situation: Situation, proposed: Choice, rules: Choice, controls: Collection[Action], index: int
    ) -> Choice:
        action, carry_on = proposed.action, proposed._replace(action="continue")
        if action == "stop_successfully" and not (situation.standing and situation.standing.grade == "proven"):
            rules = rules._replace(action="continue") if rules.action == action else rules
            proposed = self._overrule(proposed, rules, "no check has passed since the last edit")
            action = proposed.action
        if action in ("continue", "stop_successfully", "stop_failure"):
            return proposed
        if action == "ask_human":
            if situation.point == "call" or action in controls:
                return proposed
            return self._overrule(proposed, carry_on, "there is nobody to ask")
        if situation.point == "error":  # no words reach a model that does not answer
            if "switch_model" in controls and self._may("switch_model", proposed.cause):
                return self._overrule(
                    proposed, self._count(proposed._replace(action="switch_model")), "the model failed"
                )
            return self._overrule(proposed, carry_on, "no alternate model is left")
        if situation.point == "result" and situation.issued < self.told_at.get(proposed.cause, -1):
            return self._overrule(proposed, carry_on, "the agent has not yet seen the last message")
        remember(self.told_at, proposed.cause, index, 50)
        if action != "verify":
            return self._escalate(proposed, controls)
        if rules.action == "verify" and situation.point == "call":  # its monitor reports each write once
            return proposed
        if self._may("verify", proposed.cause):
            return self._count(proposed)
        return self._overrule(proposed, carry_on, "the limit on verifications is reached")

    def _on_answer(
        self, situation: Situation, proposed: Choice, rules: Choice, controls: Collection[Action], can_send_back: bool
    ) -> Choice:
        standing = situation.standing
        assert standing
        earned = standing.earned
        accepted = Choice("stop_successfully" if earned else "continue", standing.reason)
        can_send_back = can_send_back and not situation.delivered
        if standing.grade == "failing":
            self.failed_claims += 1
            if self.failed_claims >= self._limits.check_attempts or not can_send_back:
                failed = Choice("stop_failure", standing.reason, "false_completion_risk")
                return self._overrule(proposed, failed, "the checks still fail after the allowed attempts")
        if proposed.action in LETS_PASS and not earned:
            instead = rules if rules.action not in LETS_PASS else accepted
            if standing.grade == "failing":
                instead = Choice("verify", standing.reason, "false_completion_risk")
            proposed = self._overrule(proposed, instead, "the evidence does not support the answer")
        if proposed.action == "ask_human" and ("ask_human" not in controls or situation.delivered):
            instead = Choice("verify", standing.reason) if standing.grade in ("unproven", "failing") else accepted
            proposed = self._overrule(proposed, instead, "there is nobody to ask")
        if proposed.action not in _SENDS_BACK:
            return proposed
        if standing.grade != "failing":
            if not can_send_back or self.sent_back >= self._limits.verifications:
                return self._overrule(proposed, accepted, "the answer cannot be sent back again")
            self.sent_back += 1
        if proposed.action == "verify":
            return proposed
        return self._escalate(proposed, controls)

    def _may(self, action: Action, cause: str) -> bool:
        tried = self.tried.get(cause, {}).get(action, 0)
        if action == "switch_model":
            return self.switches < self._limits.switches
        if action == "verify":
            return tried < self._limits.verifications
        limit: int = getattr(self._limits, _LIMIT_OF[action]) if action in _LIMIT_OF else 1
        return action == "stop_failure" or tried < limit

    def _count(self, choice: Choice) -> Choice:
        tried = self.tried.get(choice.cause, {})
        remember(self.tried, choice.cause, tried | {choice.action: tried.get(choice.action, 0) + 1}, 50)
        self.switches += choice.action == "switch_model"
        return choice

    def _escalate(self, proposed: Choice, controls: Collection[Action]) -> Choice:
        """The first step, from the proposed one on, that is within its limit and can be carried out."""
        # A recovery that is out of reach falls back to words before it ends the run.
        start = 0 if proposed.action in ("retry_differently", "rollback") else 1
        for action in dict.fromkeys((proposed.action, *LADDER[start:])):
            if action in OPTIONAL and action not in controls:
                self._notes.append(f"{action} skipped: it cannot be carried out")
            elif not self._may(action, proposed.cause):
                self._notes.append(f"{action} skipped: its limit is reached")
            else:
                break
        return self._count(proposed._replace(action=action))
