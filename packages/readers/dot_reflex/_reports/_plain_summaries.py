"""The summary of a project's own test runner: lines that hold counts, in any order, and little else."""

import re
from collections import Counter
from typing import NamedTuple

from .._model._readings import Report
from .._model._regex import lazy
from ._tally import combined, counted

_NOUN = r"(?:test[ ]cases?|tests?|specs?|checks?|cases?|examples?|scenarios?|assertions?|suites?)"
_KINDS = rf"""(?:
      (?P<passed> pass(?:e[ds]|ing)? | ok | succeeded | success(?:es|ful)? )
    | (?P<failed> fail(?:s|ed|ing|ures?)? | error(?:s|ed)? | exceptions? | not[ ]ok | broken | crashed | timed[ ]out )
    | (?P<skipped> skip(?:s|ped)? | pending | ignored | todo | disabled | xfail(?:ed)? | expected[ ]to[ ]fail )
    | (?P<other> warnings? | flaky | deselected | xpass(?:ed)? | reruns? | assertions?(?![ ]\w) )
    | (?P<total> total(?:[ ]{_NOUN})? | run | ran | {_NOUN} )
)\b"""
_NUMBER = r"(?P<number>\d{1,9}) (?: [ ]?(?:/|of|out[ ]of)[ ]? (?P<whole>\d{1,9}) )?"
_NUMBER_FIRST = lazy(rf"(?<![\w.]) {_NUMBER} [ ]{{1,9}} (?:{_NOUN}[ ])? {_KINDS}", re.VERBOSE)  # 2 tests passed
_WORD_FIRST = lazy(rf"\b (?:{_NOUN}[ ])? {_KINDS} [:= ]{{1,20}} {_NUMBER} \b", re.VERBOSE)  # passed: 2
_OUT_OF = lazy(rf"\(?(?:out )?of (\d{{1,9}})(?: {_NOUN})?\)?$")
_TIME_OR_SHARE = lazy(r"\b\d[\d.]{0,12} ?(?:%|(?:m?s|m|secs?|seconds?)\b)")
# A logged status code, or a counter in a script that the terminal echoed.
_NO_COUNT = lazy(r"\W*(?:error\W+[1-9]\d*|[1-9]\d+ (?:error|ok)|\w+ = 0)\W*")
_LABEL = lazy(r"[^:=\"']{1,60}: ")
_FILLER = lazy(
    r"""all | and | with | in | ran | run | done | finished | completed? | tests? | results? | summary | total | final
      | overall | time | took | duration | elapsed | ok | pass(?:ed)? | success(?:fully)? | fail(?:ed|ure)?""",
    re.VERBOSE,
)
_LONGEST_LINE = 200


class _Counts(NamedTuple):
    """`of_a_part` says that a label names one suite among several. `line` is its first line, and `end` its end."""

    numbers: Counter[str]
    says_failed: bool
    of_a_part: bool
    line: str
    end: int


def read_plain_summary(text: str) -> tuple[Report, int]:
    """The report, and where it ends. The last summary is the whole run's, unless it is labelled as one part's."""
    blocks = _blocks(text)
    summaries = [block for block in blocks if _is_summary(block)]
    if not summaries:
        return Report(), 0
    chosen = summaries if summaries[-1].of_a_part else summaries[-1:]
    if not chosen[-1].numbers.keys() & {"failed", "total"}:  # the failures may be counted on a line further off
        ends = {block.end for block in chosen}
        failures = (block for block in blocks if block.numbers.keys() == {"failed"} and "fail" in block.line)
        chosen = chosen + [block for block in failures if block.end not in ends]
    return combined(map(_report, chosen)), summaries[-1].end


def _blocks(text: str) -> list[_Counts]:
    """Lines that follow each other with one count each, as in a table, are one summary."""
    blocks: list[_Counts] = []
    end, table_end = 0, -1
    for line in text.lower().split("\n"):
        start, end = end, end + len(line) + 1
        counts = _counts_in(line, end) if len(line) <= _LONGEST_LINE else None
        if counts is None:
            continue
        is_row = len(counts.numbers) == 1 and not counts.of_a_part
        if is_row and start == table_end and not _repeats(counts, blocks[-1]):
            blocks[-1].numbers.update(counts.numbers)
            blocks[-1] = blocks[-1]._replace(end=end, says_failed=blocks[-1].says_failed or counts.says_failed)
        else:
            blocks.append(counts)
        table_end = end if is_row else -1
    return blocks


def _repeats(row: _Counts, table: _Counts) -> bool:
    """Failures and errors have a row each, but a second count of passes starts another summary."""
    return any(kind in row.numbers and kind in table.numbers for kind in ("passed", "total"))


def _counts_in(line: str, end: int) -> _Counts | None:
    if not _NUMBER_FIRST().search(line) and not _WORD_FIRST().search(line):
        return None
    line = _TIME_OR_SHARE().sub("", line).strip()
    if _NO_COUNT().fullmatch(line):
        return None
    label = _LABEL().match(line)
    return _only_counts(line, end) or (label and _only_counts(line[label.end() :], end, of_a_part=True)) or None


def _only_counts(line: str, end: int, *, of_a_part: bool = False) -> _Counts | None:
    """The order that accounts for every number is the right one: "passed 2 failed 0" holds no "2 failed"."""
    for patterns in ((_NUMBER_FIRST(),), (_WORD_FIRST(),), (_NUMBER_FIRST(), _WORD_FIRST())):
        numbers, rest = Counter[str](), line
        for pattern in patterns:
            for match in pattern.finditer(rest):
                kind = next(kind for kind in ("passed", "failed", "skipped", "other", "total") if match[kind])
                numbers[kind] += int(match["number"])
                if match["whole"]:
                    numbers["total"] = int(match["whole"])
            rest = pattern.sub(" ", rest)
        if whole := _OUT_OF().search(rest.rstrip(" .")):
            numbers["total"], rest = int(whole[1]), rest[: whole.start()]
        words = set(re.findall(r"\w+", rest))
        lost_its_word = numbers.keys() == {"total"} and words & {"passed", "failed"}  # "passed 6/6 tests"
        if numbers and not lost_its_word and all(map(_FILLER().fullmatch, words)):
            return _Counts(numbers, any(word.startswith("fail") for word in words), of_a_part, line, end)
    return None


def _is_summary(block: _Counts) -> bool:
    """A count of errors alone could be anything's, and so could "1 ok"."""
    numbers = block.numbers
    if "passed" in numbers:
        return len(numbers) > 1 or "pass" in block.line
    return "failed" in numbers and ("total" in numbers or "test" in block.line)


def _report(block: _Counts) -> Report:
    numbers = block.numbers
    failed, skipped = numbers["failed"], numbers["skipped"]
    passed = numbers.get("passed", max(0, numbers["total"] - failed - skipped))
    if "failed" not in numbers:  # "2 of 3 passed"
        failed = max(0, numbers["total"] - passed - skipped)
    report = counted(passed, failed, skipped)
    return report._replace(ok=False, empty=False) if block.says_failed else report
