"""The terms on which a run is supervised: what its supervisor, its start and its caller have said."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._model._ports import Decider, Guide, Ports, RuleTerms, Sharing, Store
from .._model._settings import Settings
from .._model._verdicts import Question
from .._monitors import UserMonitor

_OBJECTS = ("models", "decider", "context", "store", "notify")  # these come from the supervisor that resumes the run


class Parts(NamedTuple):
    """What a supervisor shares with its runs."""

    settings: Settings
    ports: Ports
    store: Store | None  # None in a replay, where nothing is stored or carried out
    decider: Decider | None = None
    ask: Callable[[Question], Any] | None = None
    monitors: Sequence[Callable[[], UserMonitor]] = ()
    guide: Guide | None = None
    sharing: Sharing = "never"
    on_question: Callable[[Question], Any] | None = None


class Setup(NamedTuple):
    """What was said of one run at its start."""

    parent: str | None = None
    trusted: bool | None = None
    unable: tuple[str, ...] = ()  # the directives that the loop cannot carry out
    asks_before_rollback: bool = False
    most_send_backs: int | None = None  # in a turn, whatever the settings allow
    labels: Mapping[str, str] = {}  # saved beside the state, where a store can search them
    past_is_lost: bool = False  # it goes on from a conversation whose state could not be found

    def dump(self) -> dict[str, Any]:
        return {
            "parent": self.parent,
            "trusted": self.trusted,
            "unable": self.unable,
            "interactive": self.asks_before_rollback,
            "most_send_backs": self.most_send_backs,
            "past_is_lost": self.past_is_lost,
        }

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> "Setup":
        interactive = saved["interactive"]
        most_send_backs = saved.get("most_send_backs", 1 if interactive else None)
        setup = cls(saved["parent"], saved.get("trusted"), tuple(saved["unable"]), interactive, most_send_backs)
        return setup._replace(past_is_lost=saved.get("past_is_lost", False))


class Terms:
    def __init__(self, parts: Parts, setup: Setup, settings: Settings) -> None:
        self.parts, self.setup = parts, setup
        self.recording_only = False  # as in observe mode, whatever the settings say
        self.can_ask: bool | None = None  # for the event in hand; None leaves it to the settings
        self.known_as: str | None = None  # names the call in hand, and the same call when it is made again
        self.change_settings(settings)

    def change_settings(self, settings: Settings) -> None:
        most = self.setup.most_send_backs
        if most is not None and most < settings.limits.verifications:
            settings = settings._replace(limits=settings.limits._replace(verifications=most))
        self.settings = settings
        self._form: dict[str, Any] | None = None

    def settings_form(self) -> dict[str, Any]:
        """Saved under the keys of `reflex.toml`, which are a promise of their own."""
        if self._form is None:
            kept = {name: value for name, value in self.settings._asdict().items() if name not in _OBJECTS}
            kept["checks"] = [check for check in self.settings.checks if not callable(check)]
            self._form = {name: value._asdict() if hasattr(value, "_asdict") else value for name, value in kept.items()}
        return self._form

    def for_rules(self) -> RuleTerms:
        return RuleTerms(self.settings.rules, self.setup.labels, self.setup.past_is_lost)

    @property
    def live(self) -> bool:
        return self.parts.store is not None

    @property
    def enforcing(self) -> bool:
        return self.live and self.settings.mode == "enforce" and not self.recording_only

    @property
    def prompts(self) -> bool:
        """Whether a question is answered on the spot, with no pause."""
        return self.can_ask is None and bool(self.parts.ask or self.settings.ask == "terminal")

    @property
    def has_someone_to_ask(self) -> bool:
        if self.can_ask is not None:
            return self.can_ask
        return self.prompts or (self.settings.ask == "pause" and "pause" not in self.setup.unable)
