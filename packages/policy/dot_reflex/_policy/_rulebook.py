"""What one run has done, as far as rules ask. It keeps counts and salted digests, and never an argument."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from .._deciding._messages import PREFIX
from .._evidence._actions import may_have_landed
from .._evidence._calls import Result
from .._model._events import ToolCall
from .._model._ports import RuleTerms, Ruling
from .._model._state import Stateful, remember
from ._rules import Rule, is_named, rules_in
from ._values import digest, plain

_MOST_OPEN = 250  # more than a run keeps pending
_MOST_DIGESTS = 500
UNEVALUATED = "The rule applies because it could not be evaluated:"
_PAST_IS_LOST = "A rule covers this call, and the record of this conversation that it needs cannot be found."
_ONLY_REDACTED = "the call was held before this rule was there, so make it again"


class Facts(TypedDict):
    """All that is kept of a call."""

    tool: str
    when: dict[str, bool | str]  # by a rule's name: whether its `when` holds, or why nobody can tell
    needs: dict[str, str | None]  # by a `requires`: the digest that an earlier call must have left
    gives: list[str]  # the digests that it leaves if it succeeds
    counted: bool


def _no_facts(call: ToolCall) -> Facts:
    return Facts(tool=call.tool, when={}, needs={}, gives=[], counted=False)


class Rulebook(Stateful):
    """Calls are counted even with no rules, so that a limit which is added later knows of them."""

    def __init__(self, salt: str, terms: Callable[[], RuleTerms]) -> None:
        self._salt, self._terms = salt, terms
        self.made: dict[str, int] = {}  # by tool: calls let through, less those known to have failed
        self.exempt: dict[str, int] = {}  # by a rule's name: how many of those its `when` was false for
        self.succeeded: list[str] = []  # tools
        self.digests: list[str] = []  # of the `same` arguments of calls that succeeded
        self.open: dict[str, Facts] = {}  # of each call that has no result, by its key

    def read(self, call: ToolCall) -> Ruling:
        return self._ruling(self._learn(call, _no_facts(call)))

    def read_again(self, key: str, call: ToolCall, is_exact: bool) -> Ruling:
        """What was found at the time stands. Only a rule that is newer than the call is evaluated."""
        facts = self.open.setdefault(key, _no_facts(call))
        was_counted = facts["counted"]
        self._count(facts, False)  # a call does not stand in its own way
        ruling = self._ruling(self._learn(call, facts) if is_exact else facts)
        self._count(facts, was_counted)
        return ruling

    def note(self, key: str, ruling: Ruling) -> None:
        remember(self.open, key, ruling.facts, _MOST_OPEN)

    def covers(self, key: str) -> bool:
        return key in self.open and any(self.open[key]["when"].values())

    def settle(self, key: str, runs: bool) -> None:
        if facts := self.open.get(key) if runs else self.open.pop(key, None):
            self._count(facts, runs)

    def end(self, key: str, result: Result) -> None:
        facts = self.open.get(key) if result.event.status == "running" else self.open.pop(key, None)
        if facts is None:
            return
        is_unknown = result.unfinished or result.output.startswith(PREFIX)  # our words, for a call with the same id
        self._count(facts, is_unknown or may_have_landed(result) or not result.failed)
        if not (result.failed or is_unknown):
            for known, new in ((self.succeeded, [facts["tool"]]), (self.digests, facts["gives"])):
                known[:] = [*(each for each in known if each not in new), *new][-_MOST_DIGESTS:]

    def _count(self, facts: Facts, counts: bool) -> None:
        if facts["counted"] != counts:
            facts["counted"], step = counts, 1 if counts else -1
            self.made[facts["tool"]] = self.made.get(facts["tool"], 0) + step
            for name in (name for name, matches in facts["when"].items() if matches is False):
                self.exempt[name] = self.exempt.get(name, 0) + step

    def _learn(self, call: ToolCall, facts: Facts) -> Facts:
        terms = self._terms()
        for rule in rules_in(terms.rules):
            if is_named(call.tool, rule.tool):
                if rule.name not in facts["when"]:
                    facts["when"][rule.name] = rule.doubt_or_match(call, terms.labels)
                if rule.requires:
                    facts["needs"][digest(rule.requires)] = self._digest(rule.requires, call)
            if rule.requires and is_named(call.tool, rule.requires["tool"]):
                given = self._digest(rule.requires, call)
                facts["gives"] += [given] if given and given not in facts["gives"] else []
        return facts

    def _digest(self, requires: Mapping[str, Any], call: ToolCall) -> str | None:
        try:
            values = {name: plain(call.arguments[name]) for name in requires.get("same", ())}
        except Exception:
            return None
        return digest([requires["tool"], values], self._salt) if values and None not in values.values() else None

    def _ruling(self, facts: Facts) -> Ruling:
        terms, is_covered = self._terms(), False
        breaches: dict[str, list[str]] = {"deny": [], "ask": []}
        for rule in rules_in(terms.rules):
            matches = facts["when"].get(rule.name, _ONLY_REDACTED if rule.when else True)
            if not (matches and is_named(facts["tool"], rule.tool)):
                continue
            is_covered = True
            made = sum(count for tool, count in self.made.items() if is_named(tool, rule.tool))
            if breach := rule.breach(made - self.exempt.get(rule.name, 0), self._has_prerequisite(rule, facts)):
                doubt = "" if matches is True else f"{UNEVALUATED} {matches}."
                breaches[rule.then].append(" ".join(filter(None, (breach, doubt, rule.message))))
        denials = [_PAST_IS_LOST] if is_covered and terms.past_is_lost else breaches["deny"]
        return Ruling(" ".join(denials), " ".join(breaches["ask"]), is_covered, facts)

    def _has_prerequisite(self, rule: Rule, facts: Facts) -> bool:
        if rule.requires and rule.requires.get("same"):
            return facts["needs"].get(digest(rule.requires)) in self.digests
        return rule.requires is None or any(is_named(tool, rule.requires["tool"]) for tool in self.succeeded)
