"""Facts about the files: what was edited, and what has been run since."""

import re
from copy import copy
from typing import NotRequired, TypedDict

from .._model._events import CheckResult, Event, ToolCall
from .._model._paths import path_kind
from .._model._ports import Reader
from .._model._readings import EditKind
from .._model._regex import lazy
from .._model._state import Stateful, remember
from .._model._steps import Classification, Step
from .._model._text import one_line, quoted
from ._actions import delegates
from ._calls import Call, Result
from ._ledger import UNNAMED, Ledger
from ._outputs import digest

_STEPS_PER_EVENT = 100  # orders the steps of one call among all events
_NEEDS_A_CHECK = ("code", "test")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
_LOOKS_AT_THE_PRODUCT = lazy(r"screenshot|snapshot|browser|navigate|preview|playwright|diagnostic", re.IGNORECASE)
_PRINTED_FAILURE = lazy(
    r"""
    ^.{0,200}?(?:
        \b[1-9]\d*[ ](?:\w+[ ])?(?i:failed|failures?|failing|mismatch\w*|differ\w*)\b(?![:=][ ]*\d)
      | \b(?i:failed|failures|mismatch\w*|errors)(?:[ ]\w+)?[ ]?[:=][ ]*[1-9]
      | \bFAIL(?:ED|URES?)?\b(?![ ]?[:=][ ]*0) | \bnot[ ]ok\b | [✗✘❌]
    ).{0,200}
    """,
    re.MULTILINE | re.VERBOSE,
)


class Run(TypedDict):
    """The latest run of one check or script."""

    at: int
    kind: str  # tests, build, lint or script
    outcome: str  # a `CheckOutcome`
    label: str
    counted: bool  # it reported failing tests, and did not just fail to start
    tests: int
    silent: bool
    error: str
    scope: NotRequired[list[str]]  # the words after its program
    failures: NotRequired[str]
    failed: NotRequired[int]


class UserCheck(TypedDict):
    at: int
    status: str
    reason: str
    old: NotRequired[str]  # the tests that failed before the run began, and still do


def check_key(result: Result) -> str:
    step = result.call.check
    return digest(" ".join(step.words)) if step and step.words else result.call.gist


class Work(Stateful):
    def __init__(self, ledger: Ledger, reader: Reader) -> None:
        self._ledger, self._reader = ledger, reader
        self.clock = 0
        self.calls = 0
        self.last_edit = 0  # in any turn
        self.runs: dict[str, Run] = {}
        self.tests_seen = 0
        self.uncounted = False  # some run showed no count, and so supports any number
        self.edits: dict[str, int] = {}  # of code and tests, in this turn
        self.owed = False  # an earlier turn left edits that no check has passed since
        self.new_turn()

    def new_turn(self) -> None:
        if self.edits or self.owed:
            passes = (run["at"] for run in self.runs.values() if run["outcome"] == "passed" and _is_proof(run))
            checks = (check["at"] for check in self.user_checks.values() if check["status"] != "failed")
            self.owed = max((*passes, *checks), default=0) <= self.last_edit
        self.turn_start = self.clock
        self.stashed_at = 0  # a check made while this turn's edits are put aside says nothing of them
        self.edits = {}
        self.kinds: dict[str, EditKind] = {}  # every file that this turn changed
        self.proposed: dict[str, list[list[str]]] = {}  # by call: each path, its kind of edit, and what of a stub
        self.stubs: dict[str, bool] = {}
        self.maybe_edited = False
        self.unreported: dict[str, str] = {}  # edits with no result yet, since the last check
        self.awaited: str | None = None  # a check whose verdict may come in a later call's output
        self.user_checks: dict[str, UserCheck] = {}

    @property
    def worked(self) -> bool:
        """Whether this turn may have changed what the user's checks look at."""
        return bool(self.edits or self.unreported) or self.maybe_edited

    def on_event(self, event: Event) -> None:
        self.clock += _STEPS_PER_EVENT
        if isinstance(event, CheckResult):
            check = UserCheck(at=self.clock, status=event.status, reason=_describe(event))
            if event.status == "no_new_failure":
                check["old"] = one_line(", ".join(self._reader.report(event.output).failures[:20]), 2000)
            remember(self.user_checks, event.command, check, 20)
            self.unreported = {}

    def on_call(self, call: Call, event: ToolCall, found: Classification) -> None:
        edits = [
            [path, *_read_edit(self._reader, path, step, found)] for step in call.steps for path in _written(step)[:50]
        ]
        if edits:
            remember(self.proposed, call.gist, edits, 20)
        if any(kind in _NEEDS_A_CHECK and path_kind(path) in ("source", "test") for path, kind, _ in edits):
            remember(self.unreported, call.gist, call.label, 20)

    def on_refusal(self, call: Call) -> None:
        self.unreported.pop(call.gist, None)
        self.proposed.pop(call.gist, None)

    def on_result(self, result: Result) -> None:
        self.calls += 1
        self.unreported.pop(result.call.gist, None)
        if result.check == "passed":
            self.unreported = {}
        self._note_edits(result)
        self._forget_what_was_undone(result.call)
        self.last_edit = max(self.edits.values(), default=min(self.last_edit, self.turn_start))
        self.maybe_edited |= _may_concern_the_checks(result)
        if any(step.words[:2] == ("git", "stash") and step.effect != "read" for step in result.call.steps):
            self.stashed_at = self.clock if self._ledger.stashed else 0
        if self.stashed_at <= self.last_edit and not _ran_while_stashed(result):
            self._note_runs(result)

    def _note_edits(self, result: Result) -> None:
        call = result.call
        proposed = self.proposed.pop(call.gist, [])
        kinds: dict[str, EditKind] = {}
        for path, kind, stub in proposed if not result.failed or len(call.steps) > 1 else ():
            if kinds.get(path) not in _NEEDS_A_CHECK:
                kinds[path] = kind  # type: ignore[assignment]
            if stub == "left" and path_kind(path) == "source":
                remember(self.stubs, path, True, 20)
            elif stub == "gone":
                self.stubs.pop(path, None)
        for position, path in result.edits:
            step = call.steps[position] if position >= 0 else call.steps[-1]
            if position >= 0 and _writes_no_new_code(step):
                continue
            formats = step.formats if position >= 0 else any(other.formats for other in call.steps)
            if kinds.setdefault(path, "format" if formats else self._reader.edit_kind(path)) in _NEEDS_A_CHECK:
                remember(self.edits, path, self.clock + position + 1, 200)
        for path, kind in kinds.items():
            if self.kinds.get(path) not in _NEEDS_A_CHECK:
                remember(self.kinds, path, kind, 200)

    def _forget_what_was_undone(self, call: Call) -> None:
        ledger = self._ledger
        for step in call.steps:
            for path in step.removed:  # a file that the agent made and removed again was scratch
                for own in [own for own in self.edits if f"{own}/".startswith(f"{path}/") and ledger.is_own(own)]:
                    del self.edits[own]
                self.stubs.pop(path, None)
            if step.reverts:
                undone = [path for path in self.edits if path not in ledger.edited and path != UNNAMED]
                for path in undone:
                    if path_kind(path) == "test" or len(undone) == len(self.edits):  # or the rest is now untried
                        self.kinds.pop(path, None)
                self.edits = {path: at for path, at in self.edits.items() if path in self.kinds or path not in undone}

    def _note_runs(self, result: Result) -> None:
        call = result.call
        edited_at = {position for position, _ in result.edits}
        for position, step in enumerate(call.steps):
            if step is call.check:
                kind = "script" if self._is_own_test(step) else step.check
                self._ran(check_key(result), kind or "", position, result)
                self.awaited = check_key(result) if result.check in ("unfinished", "unclear") else None
            elif not step.check and position not in edited_at and _exercises(step, call):
                self._ran_script(step, position, result)
        if self.awaited in self.runs and not call.check and call.only_looks and (call.shell or call.effect == "wait"):
            log = _as_a_check(result)  # unless it holds the verdict, it stays a plain look
            if log.report and log.report.recognised and log.check != "unfinished":
                self.runs[self.awaited].update({"outcome": log.check or "", "error": log.error})
                self.awaited, result.failed = None, log.failed

    def _is_own_test(self, step: Step) -> bool:
        own = [path for path in step.read or (step.script,) if path and self._ledger.is_own(path)]
        return bool(own) and len(own) >= len(step.read) and all(path_kind(path) == "scratch" for path in own)

    def _ran_script(self, step: Step, position: int, result: Result) -> None:
        """A program that is no known check may print failures and still end well."""
        printed = _PRINTED_FAILURE().findall(result.output[-1500:]) if not result.call.check else []
        failed = bool(printed) or (result.failed and not step.masked)
        self.uncounted = True
        # Edits that were seen while a sub-agent worked are its own, and its return shows nothing of them.
        began = (result.call.index + 1) * _STEPS_PER_EVENT if delegates(result.call) else 0
        run = Run(
            at=began or self.clock + position + 1,
            kind="script",
            outcome="failed" if failed else "passed",
            label=result.call.label,
            counted=bool(printed),
            tests=0,
            silent=False,
            error=one_line(printed[-1]) if printed else result.error if failed else "",
        )
        remember(self.runs, step.script or result.call.gist, run, 30)

    def _ran(self, key: str, kind: str, position: int, result: Result) -> None:
        report, outcome = result.report, result.check or ""
        self.tests_seen += report.passed if report else 0
        self.uncounted |= kind in ("tests", "script") and not (report and report.passed)
        step = result.call.steps[position]
        run = Run(
            at=self.clock + position + 1,
            kind=kind,
            outcome=outcome,
            label=result.call.label,
            counted=bool(report and report.failed),
            tests=report.passed + report.failed if report else 0,
            silent=outcome == "unclear" and not result.output.strip(),
            error=result.error if outcome == "failed" else "",
            scope=[word for word in step.words[1:] if not word.startswith("-")] + _folder(result.call),
        )
        if report and report.failed:
            run["failed"] = report.failed
            run["failures"] = " ".join(report.failures[:20])[:2000]
        remember(self.runs, key, run, 30)


def _is_proof(run: Run) -> bool:
    return run["kind"] in ("tests", "build")


def _folder(call: Call) -> list[str]:
    return [call.cwd.rpartition("/")[2]] if call.cwd and not call.cwd.startswith("/") and call.cwd != "." else []


def _as_a_check(result: Result) -> Result:
    log = copy(result)
    log.read_as_check(Step("check", check="tests", masked=True))
    return log


def _writes_no_new_code(step: Step) -> bool:
    return step.words[:1] == ("mkdir",) or step.words[:2] in (("git", "worktree"), ("git", "clone"))


def _written(step: Step) -> tuple[str, ...]:
    return (*step.created, *step.modified) if step.effect in ("edit", "destructive") else ()


def _read_edit(reader: Reader, path: str, step: Step, found: Classification) -> tuple[EditKind, str]:
    """Its kind, and whether a stub is "left" or "gone". A whole file's text says nothing of what changed in it."""
    if step.formats:
        return "format", ""
    whole = path in step.created
    texts = () if whole or (step.words and not found.old_text) else (found.old_text, found.new_text)
    kind = reader.edit_kind(path, *texts)
    before, after = map(reader.leaves_a_stub, (found.old_text, found.new_text))
    if after:
        return kind, "left" if kind == "code" and not before else ""
    return kind, "gone" if whole or before or step.words else ""


def _may_concern_the_checks(result: Result) -> bool:
    """The user's checks may read data files too, and with no workspace nobody knows what a program wrote."""
    steps, changed = result.call.steps, result.event.changed
    if changed is None and any(step.effect == "unknown" or step.script or _edits_unnamed(step) for step in steps):
        return True
    paths = [path for step in steps for path in (*step.created, *step.modified, *step.removed)]
    paths += () if result.call.check else changed or ()
    return any(path.endswith(".txt") or path_kind(path) in ("source", "test") for path in paths)


def _edits_unnamed(step: Step) -> bool:
    return step.effect == "edit" and not (step.created or step.modified or step.removed)


def _exercises(step: Step, call: Call) -> bool:
    """Whether a step that is no known check may still have tried the work out, as a screenshot or a request does."""
    if step.script or (step.effect == "unknown" and not step.installs):
        return True
    if step.words:
        return any(host.partition(":")[0] in _LOCAL_HOSTS for host in step.hosts)
    return not call.shell and _LOOKS_AT_THE_PRODUCT().search(call.tool) is not None


def _ran_while_stashed(result: Result) -> bool:
    steps = result.call.steps
    stashes = [position for position, step in enumerate(steps) if step.words[:2] == ("git", "stash")]
    check = result.call.check
    return len(stashes) > 1 and check is not None and stashes[0] < steps.index(check) < stashes[-1]


def _describe(check: CheckResult) -> str:
    command = quoted(check.command)
    if check.status != "failed":
        how = {"no_new_failure": "shows no new failure", "empty": "ran no tests", "timeout": "timed out"}
        return f"The check {command} {how.get(check.status, 'passed')}."
    names = f" Newly failing: {quoted(', '.join(check.failures[:8]), 400)}." if check.failures else ""
    return f"The check {command} failed.{names} Its output ends: {quoted(check.output[-900:], 900)}"
