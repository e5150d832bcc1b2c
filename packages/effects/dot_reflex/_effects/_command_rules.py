"""The small language in which the tables name commands.

A line is `programs: words`. The words must all occur among the arguments, the plain ones in order. `a|b` is either,
`*` is a glob, and `!word` must not occur. The first line that fits decides.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ._getopt import Options

_Meaning = TypeVar("_Meaning")
_LONGEST_WORD = 200


class Fit(NamedTuple, Generic[_Meaning]):
    meaning: _Meaning
    rest: Sequence[str]  # the arguments after the last one that the line spells out


class CommandTable(Generic[_Meaning]):
    def __init__(self, lines: Mapping[_Meaning, str]) -> None:
        self._lines = lines

    @cached_property
    def _by_program(self) -> dict[str, list[tuple[list[str], _Meaning]]]:
        rules: dict[str, list[tuple[list[str], _Meaning]]] = {}
        for meaning, lines in self._lines.items():
            for line in lines.strip().splitlines():
                programs, _, words = line.partition(":")
                for program in programs.split():
                    rules.setdefault(program, []).append((words.split(), meaning))
        return rules

    def __contains__(self, program: str) -> bool:
        return program in self._by_program

    def find(self, program: str, args: Sequence[str]) -> Fit[_Meaning] | None:
        for words, meaning in self._by_program.get(program, ()):
            if (rest := _fit(words, args)) is not None:
                return Fit(meaning, rest)
        return None


def _fit(words: Sequence[str], args: Sequence[str]) -> Sequence[str] | None:
    position = spelt_out = 0
    for word in words:
        choices = word.removeprefix("!").split("|")
        anywhere = word.startswith(("!", "-"))
        candidates = range(0 if anywhere else position, len(args))
        found = next((index for index in candidates if _is_any(args[index], choices)), None)
        if (found is None) != word.startswith("!"):
            return None
        if found is not None and not anywhere:
            position = found + 1
            if not word.endswith("/*") and word != "*":
                spelt_out = position
    return args[spelt_out:]


def _is_any(arg: str, choices: Sequence[str]) -> bool:
    return any(fnmatchcase(arg[:_LONGEST_WORD], choice) for choice in choices)


_NAMING_FLAGS = """
    --name --bucket --app -a --stack --target -target --instance-ids --instance-id --volume-id --topic --env
    --environment --stage --database --dbname
"""
_NAMING_ENDINGS = ("-name", "-identifier", "-id", "-ids", "-arn")
_OTHER_VALUED = """
    -n --namespace --region --zone --project --profile --context -g --resource-group -h --host -U -u --user --port -o
    --output --repo -R --location --subscription --bootstrap-server --endpoint-url --timeout --grace-period -var
    -var-file --tag --access --registry --token --set --values --version --config --schema --body --subject
"""
_KINDS = """
    namespace namespaces ns deployment deployments deploy service services svc statefulset sts pvc pv secret secrets
    configmap cm ingress node nodes crd
"""


def named_in(args: Sequence[str]) -> tuple[str, ...]:
    """What these arguments name: operands, and the values of flags such as `--bucket`."""
    naming = [arg.partition("=")[0] for arg in args if arg.startswith("--")]
    flags = " ".join([_NAMING_FLAGS, *(flag for flag in naming if flag.endswith(_NAMING_ENDINGS))])
    valued = f"{flags} {_OTHER_VALUED}"
    # Neither `-auto-approve` nor `-af` is `-a` with a value.
    split = [part for arg in args for part in (arg.split("=", 1) if arg.startswith("-target=") else [arg])]
    options = Options([arg for arg in split if not re.match(r"-\w.", arg) or arg in valued.split()], valued)
    operands = options.operands
    if operands[1:] and operands[0] in _KINDS.split():
        operands = operands[1:]
    named = [*(word for word in operands if "=" not in word), *options.values(flags)]
    return tuple(dict.fromkeys(word.rpartition("://")[2].rstrip("/") for word in named if word))
