"""All that core needs from outside itself. `_wiring.py` supplies the defaults.

A method that may block is only ever called through the flow's drivers, which keep it off an event loop.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from ._events import Approval, CheckResult, ToolCall
from ._readings import Act, Claims, EditKind, Report, Request
from ._settings import Checkpoints, Patterns, Receipts, Settings
from ._steps import Classification, Ending, Lesson, Scene, Step
from ._verdicts import Question

Record = tuple[str, dict[str, Any]]  # a receipt's kind and body
# When others may have a run too: from its start, once it has been saved, or never, since its caller holds a lock.
Sharing = Literal["always", "once saved", "never"]


class Checkout(Protocol):
    """One run in a store, as this reader last saw it. A commit or a lease is False if another has the run since."""

    version: str | None  # None while nobody else can have the run
    state: str | None
    labels: Mapping[str, str]

    def reread(self, *, wait: bool = False) -> "Checkout":
        """A new one, with the latest state. With `wait`, once nobody has a lease."""

    def commit(self, records: Sequence[Record], state: str | None, durable: bool) -> bool:
        """Store both, all or nothing. A `durable` commit survives a power cut."""

    def commit_at_once(self, records: Sequence[Record], state: str | None, durable: bool) -> bool | None: ...

    async def acommit(self, records: Sequence[Record], state: str | None, durable: bool) -> bool: ...

    def lease(self) -> Callable[[], bool]:
        """The call that keeps all others from the run until the next commit, or `release`, which never blocks."""

    def release(self) -> None: ...


class Store(Protocol):
    """Receipts, saved runs and open questions. All is redacted, but for the addresses in an open question."""

    def checkout(self, run: str, labels: Mapping[str, str], sharing: Sharing, settings: Receipts | None) -> Checkout:
        """It does no I/O."""

    def receipts(self, run: str) -> list[dict[str, Any]]: ...

    def ask(self, question: Question, expires: float) -> None:
        """Open a question until `expires`, in epoch seconds."""

    def pending(self, labels: Mapping[str, str]) -> list[Question]: ...

    def answer_to(self, question_id: str) -> bool | None:
        """None while the question is open or unknown."""

    def approval(self, question_id: str) -> Approval | None: ...

    def use_answer(self, question_id: str, approved: bool) -> bool:
        """Close a question, with this answer if it has none. True for the one caller that may act on a yes."""


class Checkpoint(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def left_out(self) -> Sequence[str]: ...


class Scan(Protocol):
    @property
    def changed(self) -> Sequence[str]: ...

    @property
    def revision(self) -> str | None: ...


class Restored(Protocol):
    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def undo(self) -> str:
        """The checkpoint that puts these paths back."""

    @property
    def skipped(self) -> Sequence[str]: ...

    @property
    def moved(self) -> Sequence[tuple[str, str]]:
        """Files that no checkpoint holds: from where, and to where."""

    @property
    def left(self) -> Sequence[tuple[str, str]]:
        """A path that was left as it is, and the file that it may be all there is of."""

    @property
    def gone(self) -> Sequence[str]: ...


class Workspace(Protocol):
    """One run's checkpoints of one folder, and the ways back to them."""

    def checkpoint(self, reason: str, *, verified: bool = False) -> Checkpoint:
        """The first is the run's start, and counts as the last verified one until there is another."""

    def begin_turn(self, request: str) -> None: ...

    def begin_call(self, key: str, writes: Sequence[str] = (), still_open: Collection[str] | None = None) -> Scan:
        """Gives the files that others changed since the last call."""

    def end_call(self, key: str) -> Scan:
        """Gives the files that changed during the call."""

    def obstacle(self) -> str | None:
        """Why a rollback or a branch needs a person, if it does."""

    def rollback(self) -> Restored: ...

    def branch(self) -> Restored: ...

    def isolate(self) -> str:
        """Move the work to a copy of the last verified checkpoint, and give its folder."""

    def adopt(self) -> Restored | None:
        """Bring the work in that copy home."""

    def release(self) -> None:
        """Stop counting as a run that is at work here."""


class Checks(Protocol):
    def __call__(
        self, settings: Settings, cwd: str | None, workspace: Workspace | None, within: float
    ) -> list[CheckResult]:
        """Run the user's checks that fit `within` these seconds. With no `cwd`, in the folder of this process."""


class Disk(Protocol):
    """What the machine knows of the paths that a call names. The answers are recorded, since a replay cannot ask."""

    def existing(self, root: str | None, paths: Sequence[str]) -> list[str]: ...

    def existing_at_once(self, root: str | None, paths: Sequence[str]) -> list[str] | None: ...

    def instructions(self, root: str) -> str:
        """What the project tells every agent, in AGENTS.md and CLAUDE.md."""


class Classifier(Protocol):
    """Reads a call's name and arguments, and touches nothing."""

    def classify(self, call: ToolCall, scene: Scene) -> Classification: ...

    def learn(self, steps: Sequence[Step], ending: Ending, output: str, scene: Scene) -> Sequence[Lesson]:
        """What each step of a finished call shows that bears on later calls."""

    def matching(
        self, patterns: Patterns, call: ToolCall, step: Step, scene: Scene, allowing: bool = False
    ) -> str | None:
        """The user's pattern that this step matches. One that is `allowing` must cover the whole step."""


class RuleTerms(NamedTuple):
    rules: Sequence[Mapping[str, Any]]
    labels: Mapping[str, str]
    past_is_lost: bool


class Ruling(NamedTuple):
    denial: str  # the reason, if the rules deny the call
    question: str  # the reason, if they ask a person
    covers: bool  # some rule is about this call, so it may run only on the record
    facts: Any


class Rulebook(Protocol):
    """The user's rules, and what one run has done under them. A key is that of a pending call."""

    def read(self, call: ToolCall) -> Ruling: ...
    def note(self, key: str, ruling: Ruling) -> None: ...
    def read_again(self, key: str, call: ToolCall, is_exact: bool) -> Ruling: ...
    def covers(self, key: str) -> bool: ...
    def settle(self, key: str, runs: bool) -> None: ...
    def end(self, key: str, result: Any) -> None: ...
    def dump(self) -> dict[str, Any]: ...
    def load(self, saved: Mapping[str, Any]) -> None: ...


class Reader(Protocol):
    """Turns text into typed records. No stage of core matches on a request, an answer or a runner's report itself."""

    def request(self, text: str) -> Request: ...

    def instructions(self, text: str) -> tuple[Act, ...]:
        """What a file such as AGENTS.md rules out."""

    def answer(self, text: str) -> Claims: ...

    def verbs_in_name(self, tool: str) -> list[str]: ...

    def report(self, output: str) -> Report: ...

    def edit_kind(self, path: str, old_text: str = "", new_text: str = "") -> EditKind: ...

    def leaves_a_stub(self, text: str) -> bool: ...


class Permission(Protocol):
    """Holds a step against a run's `Brief`: whether the user's words name that very act."""

    def permits(self, brief: Any, step: Step, scene: Scene) -> bool: ...

    def permits_entries(self, brief: Any, step: Step) -> bool: ...

    def broken_prohibition(self, brief: Any, step: Step, tool: str, scene: Scene) -> Act | None: ...


class Decider(Protocol):
    """One that has `apredict`, beside this or in its place, is awaited under an event loop."""

    def predict(self, trajectory: Mapping[str, Any]) -> Mapping[str, Any]: ...


class Pointer(NamedTuple):
    picks: tuple[str, ...]  # stable ids, handed back as `already`
    message: str


class Activity(NamedTuple):
    """What one call did. Paths are as in `Step`."""

    root: str | None
    read: Sequence[str]
    edited: Sequence[str]
    error: str
    will_edit: bool  # the user asked for a change


class Guide(Protocol):
    """One that has `point_after(activity, already)` is also asked after calls."""

    def point(self, text: str, history: Sequence[tuple[str, str]], already: Collection[str]) -> Pointer | None:
        """Docs worth reading for `text`, given earlier (role, text) pairs with roles "user" and "agent"."""


class Redactor(Protocol):
    def text(self, text: str) -> str: ...

    def value(self, value: object) -> Any:
        """A redacted copy as plain JSON data."""

    def for_approver(self, question: Question, real: object) -> Question:
        """With the e-mail addresses of the `real` arguments put back."""


class Telemetry(Protocol):
    def record(self, kind: str, body: dict[str, Any]) -> None: ...

    def fault(self, where: str) -> None: ...


class Ports(NamedTuple):
    """The ports that every run has. The store, the decider and the guide are chosen for each supervisor."""

    classifier: Classifier
    reader: Reader
    permission: Permission
    checks: Checks
    disk: Disk
    workspace: Callable[[str, str, Checkpoints], Workspace]  # given the folder and the run
    redactor: Callable[[Sequence[str], str], Redactor]  # given the user's patterns and the run's salt
    telemetry: Callable[[str], Telemetry | None]  # given the run
    ask_at_terminal: Callable[[Question, float], bool]  # given the seconds to wait
    trajectory: Callable[..., dict[str, Any]]  # what a decider is shown
    rulebook: Callable[[str, Callable[[], RuleTerms]], Rulebook]  # given the run's salt
    resumed_settings: Callable[[Mapping[str, Any], Settings], Settings]  # those saved, with today's restrictions
    state_text: Callable[[object, bool], str]  # as JSON, given whether it is all our own
    priced: Callable[[Mapping[str, Any], Settings], Mapping[str, Any]]  # an event's usage, with its cost
    notify: Callable[[Settings, str, str | None, Any], None]  # given the run, its folder and the news
    is_large: Callable[[object], bool]  # whether reading an event needs a thread
    drive: Callable[[Any], Any]  # carries out a flow, and gives its result
    adrive: Callable[[Any], Awaitable[Any]]
