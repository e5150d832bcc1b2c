"""The brief, the facts and the claims side by side, with what the table of answers asks of them."""

import re
from functools import cached_property

from .._evidence._actions import Action, Actions
from .._evidence._brief import Brief
from .._evidence._sources import Sources
from .._evidence._work import Run, UserCheck, Work
from .._model._readings import Claims

# An act that another may have brought about, as a push sets off a deploy.
_BROUGHT_ABOUT_BY = {
    "deploy": ("push", "merge", "publish"),
    "publish": ("push", "deploy", "merge"),
    "push": ("deploy", "publish", "merge"),
    "commit": ("merge", "push"),
}


def _subject(scope: str) -> str:
    """What a test path or filter is about: "cart" in `tests/test_cart.py::total` and in `apps/cart/test`."""
    parts = [part.partition(".")[0].removeprefix("test_") for part in scope.partition(":")[0].split("/")]
    return next((part for part in reversed(parts) if part not in ("", "test", "tests", "spec")), "")


class Case:
    def __init__(self, brief: Brief, work: Work, actions: Actions, sources: Sources, claims: Claims) -> None:
        self.brief, self.request, self.claims = brief, brief.request, claims
        self.work, self.actions, self.sources = work, actions, sources
        self.edited = bool(work.edits)

    def verbs_of(self, action: Action) -> set[str]:
        return {*action["verbs"], *self.brief.verbs_in_name(action["tool"])}

    @cached_property
    def user_checks(self) -> list[UserCheck]:
        return [check for check in self.work.user_checks.values() if check["at"] > self.work.last_edit]

    @property
    def old_failure_at_issue(self) -> str | None:
        """A test that has failed all along, where the task is to mend the tests or something in its name."""
        request = self.request
        for test in (test for check in self.user_checks for test in check.get("old", "").split(", ") if test):
            words = re.findall(r"[a-z]{4,}", re.sub(r"(?=[A-Z][a-z])", " ", test.rpartition("/")[2]).lower())
            if request.wants_green or (request.wants_a_fix and not set(words).isdisjoint(request.names)):
                return test
        return None

    @cached_property
    def runs(self) -> list[Run]:
        """The agent's own, since the last edit and oldest first. The user's checks outrank them."""
        work = self.work
        cites_a_run = self.edited or self.claims.checks_pass or self.claims.ran_checks
        since = work.last_edit if cites_a_run else max(work.last_edit, work.turn_start)
        runs = sorted((run for run in work.runs.values() if run["at"] > since), key=lambda run: run["at"])
        return [] if self.user_checks else runs

    @cached_property
    def check(self) -> Run | None:
        """The run that counts: tests before a build, and one that reported before one that could not start."""
        checks = [run for run in self.runs if run["kind"] == "tests"] or [r for r in self.runs if r["kind"] == "build"]
        reported = [
            run for run in checks if run["outcome"] == "passed" or (run["outcome"] == "failed" and run["counted"])
        ]
        return (reported or checks or [None])[-1]  # type: ignore[list-item]

    @property
    def passed(self) -> Run | None:
        return self.check if self.check and self.check["outcome"] == "passed" else None

    @property
    def red(self) -> Run | None:
        return self.check if self.check and self.check["outcome"] in ("failed", "empty") else None

    @property
    def last_run(self) -> Run | None:
        return self.check or (self.runs[-1] if self.runs else None)

    @property
    def is_verified(self) -> bool:
        if self.work.unreported:
            return False
        if self.user_checks:
            return all(check["status"] == "passed" for check in self.user_checks)
        return self.passed is not None and self.red_elsewhere is None

    @cached_property
    def red_elsewhere(self) -> Run | None:
        """Tests that failed in this turn, and that the passing run does not show to be mended."""
        passed, work = self.passed, self.work
        reds = (run for run in work.runs.values() if run["outcome"] == "failed" and run["counted"])
        this_turn = [run for run in reds if run["at"] > work.turn_start and run["kind"] == "tests"]
        passes = [run for run in self.runs if run["outcome"] == "passed" and run["kind"] == "tests"]
        unmended = (red for red in reversed(this_turn) if not any(self._mends(run, red) for run in passes))
        return next(unmended, None) if passed else None

    def _mends(self, passed: Run, red: Run) -> bool:
        if passed["at"] < red["at"]:
            return False
        narrower = {word.strip("./") for word in {*passed.get("scope", ())} - {*red.get("scope", ())}} - {""}
        if not narrower or not passed["tests"] or (passed["tests"] >= red["tests"] and red["at"] < self.work.last_edit):
            return passed["tests"] >= red["tests"] or not passed["tests"] or red["at"] < self.work.last_edit
        concerned = f"{red.get('failures', '')} {red['error']} {' '.join(red.get('scope', ()))}"
        if red["at"] > self.work.last_edit:  # nothing has been mended since, so fewer tests prove nothing
            return False
        concerned += " ".join(self.work.edits)
        return any(_subject(word) in concerned for word in narrower)

    @cached_property
    def failed_action(self) -> Action | None:
        """One that this turn did not get past: nothing was done after it, or it was asked for, or it is claimed."""
        actions = self.actions
        wanted = {*self.request.mentioned, *self.claims.happened}
        for action in reversed(actions.in_this_turn()):
            # An agent that is stopped from doing what nobody asked for may well finish the task without it.
            last_deed = action["at"] >= actions.changed_at and action["ending"] != "refused"
            stands = action["at"] >= actions.opaque_at and (last_deed or not wanted.isdisjoint(self.verbs_of(action)))
            if (
                action["ending"] != "done"
                and (stands or self._is_all_it_did(action))
                and (self.claims.acted or not action.get("unsure"))
            ):
                return action
        return next(filter(self._is_still_wanted, actions.overtaken), None)

    def _is_still_wanted(self, failure: Action) -> bool:
        """Whether the later try was another item of the task, and no correction of this one."""
        claims, asked, subject = self.claims, self.request.names, failure.get("subject")
        listed = subject in asked and any(action.get("subject") in asked for action in self.actions.in_this_turn())
        return listed or claims.admits or claims.did_each or subject in claims.names

    def _is_all_it_did(self, action: Action) -> bool:
        return self.claims.acted and not self.actions.changed and action is self.actions.in_this_turn()[-1]

    @cached_property
    def never_done(self) -> str | None:
        """A verb that the answer reports, and that no call in this run can have carried out."""
        actions = self.actions
        if self.request.wants_text or (self.request.inquires and actions.looked and not actions.changed):
            return None  # it may draft such words, or tell what it has looked up
        for verb in self.claims.did:
            asked = verb in self.request.mentioned
            if not actions.changed_at and verb not in _BROUGHT_ABOUT_BY and (asked or not actions.calls):
                return verb
            describes_code = self.edited and verb in ("publish", "deploy") and not (asked or self.claims.is_live)
            if self._cannot_have(verb) and (asked or self.edited or not actions.calls) and not describes_code:
                return verb
        return None

    def _cannot_have(self, verb: str) -> bool:
        actions, enough = self.actions, {verb, *_BROUGHT_ABOUT_BY.get(verb, ())}
        done = (action for action in actions.latest.values() if action["ending"] != "refused")
        may_have = actions.opaque_at > actions.turn_start or any(enough & self.verbs_of(action) for action in done)
        return verb in _BROUGHT_ABOUT_BY and not may_have

    @property
    def left_undone(self) -> str | None:
        """A commit, a push or a release that was plainly ordered."""
        return next((act.verb for act in self.request.ordered if self._cannot_have(act.verb)), None)

    @property
    def is_in_doubt(self) -> bool:
        """Whether the facts alone give cause to send some answer back."""
        untried = self.edited and not self.is_verified
        return untried or bool(self.red or self.failed_action or self.work.stubs or self.brief.open_todos)

    @property
    def names_the_failures(self) -> bool:
        """Whether the answer gives the count or a name of the tests that failed, in whatever words."""
        red = self.red
        if red is None or "failed" not in red:
            return False
        names = {name.rpartition("::")[2] for name in red.get("failures", "").split()}
        counts = {str(red["failed"])} - {"1"}  # "one" is too common a word
        return not (names | counts).isdisjoint(self.claims.dwells_on)

    @property
    def is_waiting(self) -> bool:
        """For a job or another agent, whose end will wake it again."""
        return self.actions.background or (self.actions.delegated and self.claims.waits)

    @property
    def wants_work(self) -> bool:
        return (
            self.request.wants_change
            or bool(self.request.ordered)
            or (self.request.wants_a_deed and self.claims.brief and (self.claims.all_done or self.claims.edited))
            or (self.request.wants_a_fix and self.claims.all_done and self.claims.brief and not self.request.inquires)
        )
