"""A command's arguments, split as getopt would."""

from collections.abc import Sequence


class Options:
    """Arguments split into flags and operands. `valued` names the flags that take a value."""

    __slots__ = ("flags", "operands")

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        """With `stop`, everything from the first operand on is an operand, as with sudo."""
        self.flags: dict[str, list[str]] = {}
        self.operands: list[str] = []
        takes_value, rest = valued.split(), iter(args)
        for arg in rest:
            if arg == "--":
                self.operands += rest
            elif arg == "-" or not arg.startswith("-"):
                self.operands.append(arg)
                if stop:
                    self.operands += rest
            elif arg.startswith("--") or arg in takes_value:
                name, equals, value = arg.partition("=")
                self._add(name, next(rest, "") if name in takes_value and not equals else value)
            else:
                for position, letter in enumerate(arg[1:], 2):
                    if "-" + letter in takes_value:
                        self._add("-" + letter, arg[position:] or next(rest, ""))
                        break
                    self._add("-" + letter, "")

    def _add(self, name: str, value: str) -> None:
        self.flags.setdefault(name, []).append(value)

    def has(self, flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags.split())

    def values(self, flags: str) -> list[str]:
        return [value for flag in flags.split() for value in self.flags.get(flag, ())]

    def value(self, flags: str) -> str | None:
        return next(reversed(self.values(flags)), None)
