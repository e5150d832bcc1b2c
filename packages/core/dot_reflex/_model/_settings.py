"""Settings, fixed when a run starts. Field names are the keys of `reflex.toml`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ._vocabulary import DECISION_POINTS, Action, DecisionPoint


class Limits(NamedTuple):
    # Budgets for a whole run; None is unlimited.
    steps: int | None = None
    seconds: float | None = None
    tokens: int | None = None
    cost: float | None = None
    # How often each recovery is tried for one cause.
    retries: int = 1
    replans: int = 1
    rollbacks: int = 1
    branches: int = 1
    switches: int = 2  # for the whole run
    verifications: int = 2  # times that an unproven answer is sent back in a turn
    check_attempts: int = 3  # answers that may fail the user's checks in a turn
    # Time.
    check_seconds: float = 600
    push_check_seconds: float = 25  # for all of the checks together
    decider_seconds: float = 30
    wait_seconds: float = 7200  # polling with no change
    answer_seconds: float = 86400  # after this, no answer is a no


class Patterns(NamedTuple):
    commands: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()


class Receipts(NamedTuple):
    keep: Literal["full", "metadata", "none"] = "full"
    days: float = 30
    megabytes: float = 1024


class Checkpoints(NamedTuple):
    enabled: bool = True
    file_megabytes: float = 20
    megabytes: float = 2048
    ignored_kilobytes: float = 1024  # ignored files up to this size are held too
    roll_back_unattended: bool = False  # hooks roll back and branch, while nobody can be prompted


class Settings(NamedTuple):
    mode: Literal["enforce", "observe"] = "enforce"
    workspace: str | None = None  # absolute
    checks: tuple[Any, ...] = ()  # each a command, a table of `command` and `folder`, or in Python a function
    check_before_push: bool = False
    effects: Mapping[str, Any] = {}  # an effect, a table such as {"sql": "query"}, or in Python a function
    allow: Patterns = Patterns()
    deny: Patterns = Patterns()
    approve: Patterns = Patterns()  # always need a person's approval
    rules: tuple[Mapping[str, Any], ...] = ()
    cannot_tell: Literal["continue", "ask_human", "deny"] | None = None  # unset: see the command gate
    ask: Literal["nobody", "terminal", "pause"] = "nobody"
    models: tuple[Any, ...] = ()  # names in a file; any objects in Python
    signals: Mapping[str, Action] = {}  # the rules' first response to a signal
    decider: Mapping[str, Any] | None = None  # handed whole to the `decider` factory
    decision_points: tuple[DecisionPoint, ...] = DECISION_POINTS
    fallback: Literal["careful", "rules", "stop"] = "careful"
    context: Mapping[str, Any] | None = None  # handed whole to the `context` factory; `true` in a file is {}
    redact: tuple[str, ...] = ()  # regular expressions
    halt_message: str = "This task was stopped before it was finished."
    trusted: bool = False  # every user turn may permit what the command gate would hold
    resident: bool = True  # hooks hand calls and results to a process that stays
    store: Any = None  # an address or a `Store`; None is the file in the state folder
    notify: Iterable[str] = ()  # Apprise URLs and commands
    prices: Mapping[str, Mapping[str, float]] = {}  # by a model's name or glob: dollars for a million of each token
    limits: Limits = Limits()
    receipts: Receipts = Receipts()
    checkpoints: Checkpoints = Checkpoints()
    source: str | None = None  # the file that these came from; not a key

    @property
    def check_commands(self) -> tuple[str, ...]:
        return tuple(each if isinstance(each, str) else each["command"] for each in self.checks if not callable(each))
