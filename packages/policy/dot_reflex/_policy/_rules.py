"""One rule: which calls it is about, and what it says of one that breaks it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._model._events import ToolCall
from .._model._text import quoted
from ._functions import Condition, is_saved_function
from ._values import Unreadable, digest


def is_named(tool: str, pattern: str) -> bool:
    """As in the deny list, a tool is also known without its MCP server's prefix."""
    return fnmatchcase(tool, pattern) or fnmatchcase(tool.rpartition("__")[2], pattern)


class Rule(NamedTuple):
    tool: str
    when: str | Condition | None = None
    requires: Mapping[str, Any] | None = None
    at_most: int | None = None
    then: str = "deny"
    message: str = ""
    name: str = ""  # of the calls that it is about; a changed limit keeps the name, and so the tally

    def doubt_or_match(self, call: ToolCall, labels: Mapping[str, str]) -> str | bool:
        """Whether `when` holds, or why nobody can tell."""
        others = {"tool": call.tool, "agent": call.agent or "", "labels": dict(labels)}
        try:
            if isinstance(self.when, Condition):
                return self.when.holds(call, others)
            if is_saved_function(self.when):
                return "its function was not given to this supervisor"
            if self.when is None:
                return True
            from ._expressions import evaluate

            return evaluate(self.when, call.arguments, others)
        except Unreadable as cause:
            return str(cause)
        except Exception as error:  # its text may hold an argument
            return f"it raised {type(error).__name__}"

    @property
    def _calls(self) -> str:
        condition = f" when {self.when}" if isinstance(self.when, str) and not is_saved_function(self.when) else ""
        return f"{quoted(self.tool)}{condition or (' with these arguments' if self.when else '')}"

    def breach(self, count: int, has_prerequisite: bool) -> str | None:
        """What is wrong with a call that the rule is about, after `count` others."""
        allows = "allows" if self.then == "deny" else "allows, without approval,"
        if self.at_most is not None and count >= self.at_most:
            return f"A rule {allows} {self._calls} at most {self.at_most} times in a conversation, and that is reached."
        if self.requires and not has_prerequisite:
            same = f" with the same {' and '.join(self.requires['same'])}" if self.requires.get("same") else ""
            advice = " Make that call, then try again." if self.then == "deny" else ""
            return f"A rule {allows} {self._calls} only after {quoted(self.requires['tool'])} succeeded{same}.{advice}"
        if self.at_most is None and not self.requires:
            return f"A rule {'forbids' if self.then == 'deny' else 'requires approval for'} {self._calls}."
        return None


def rules_in(tables: Sequence[Mapping[str, Any]]) -> list[Rule]:
    rules: list[Rule] = []
    for table in tables:
        name = digest([table["tool"], str(table.get("when"))])
        if isinstance(table.get("when"), Condition):  # two closures of one function may differ
            name += "+" * sum(rule.name.startswith(name) for rule in rules)
        rules.append(Rule(**table, name=name))
    return rules
