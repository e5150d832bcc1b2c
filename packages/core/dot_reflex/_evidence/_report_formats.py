"""What each test runner prints, as patterns that match from the start of a line.

A summary gives its numbers in the groups `total`, `passed`, `failed`, `errors` and `skipped`, or as a phrase such as
"1 failed, 2 passed" in `counts`. A group `good` or `bad` is the runner's verdict. A failure is named by its groups.
"""

from typing import NamedTuple


class Format(NamedTuple):
    needles: tuple[str, ...]  # the patterns are compiled only for text that holds one of these
    summary: str
    failure: tuple[str, ...] = ()  # the first that finds anything gives the names
    sure: int = 0  # how many of those can be believed without a summary, when the output is cut off
    last_only: bool = False  # earlier summaries are parts of the last one


_N = r"\d{1,9}"
_WORD = (
    r"(?:(?:sub)?tests? |specs? |checks? )?(?:passed|failed|passing|failing|skipped|pending|ignored|errors?|errored"
    r"|failures?|warnings?|deselected|xfailed|xpassed|reruns?|total|todo|flaky|exceptions?|expected to fail)"
)
_COUNTS = rf"(?P<counts>{_N} {_WORD}(?: ?[,;|/] ?(?:and )?{_N} {_WORD}){{0,9}})"
_TIME = r"(?: \(\d[\d.]{0,9} ?m?s\)| \d[\d.]{0,9} ?m?s)?"
_NODE = r"[^\s:]{1,300}\.(?:py|txt|rst|md|ipynb|ya?ml)(?:::[^\s\[]{1,300}(?:\[.*?\])?)?"

FORMATS = {
    "pytest": Format(
        (" passed", " failed", " error", " skipped", " deselected", "no tests ran", " warning", "xfailed", "FAILED "),
        rf"(?:=+ )?(?:tests finished: |(?!0))(?:{_COUNTS}|no tests ran),? in \d[\d.]{{0,12}}(?:s| seconds)\b",
        (
            rf"(?:SUB)?(?:FAILED|FAIL|ERROR)(?:[(\[].{{0,200}}?[)\]])? ({_NODE})(?: - .*)?$",
            rf"({_NODE}) (?:FAILED|ERROR)\b",
            r"=+ (?:FAILURES|ERRORS) =+\n_+ (.+?) _+$|_{3,} ((?:ERROR at \w+ of |ERROR collecting )?\S+) _{3,}$",
        ),
        sure=2,
    ),
    "unittest": Format(
        ("Ran ", "FAIL: ", "ERROR: ", "FAILED ("),
        rf"Ran (?P<total>{_N}) tests? in \d[\d.]{{0,12}}s$(?:\s{{1,9}}(?:(?P<good>OK)|(?P<bad>FAILED)|NO TESTS RAN)"
        rf"(?: \((?P<counts>[a-z =,\d]{{1,200}})\))?$)?",
        (r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+ \([\w.<>]+\).*)$", r"(\w+ \([\w.<>]+\)) \.\.\. (?:FAIL|ERROR)$"),
        sure=2,
    ),
    "cargo": Format(
        ("test result: ", "... FAILED"),
        rf"test result: (?:(?P<good>ok)|(?P<bad>FAILED))\. {_COUNTS}",
        (r"test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. FAILED$", r"---- (.+?) stdout ----$"),
        sure=2,
    ),
    "nextest": Format(
        ("Summary [",),
        rf" *Summary \[[ \d.]+s\] [\d/]+ tests? run: {_COUNTS}",
        (r" *FAIL \[[ \d.]+s\] (?:\([ \d/]+\) )?(.+)$",),
    ),
    "jest": Format(
        ("Tests: ", "● ", "No tests found"),
        rf"Tests: +{_COUNTS}$|No tests found(?:, exiting| related)|Test Suites: +(?P<bad>{_N}) failed",
        (
            r"  ● (?!Console$|Test suite failed to run$)(.+)$"
            r"| ?FAIL +(?:\S+ +)??(\S+\.\w+)(?: \(.*\))?\n+  ● Test suite failed to run$",
        ),
        sure=1,
    ),
    "vitest": Format(
        (" Tests  ", " FAIL  ", "No test files found"),
        rf" *Tests  +(?:{_COUNTS} \({_N}\)|no tests)$|No test files found\b| *Test Files +(?P<bad>{_N}) failed",
        (r" FAIL  (?:(.+ > .+)|(.+?) \[ .+ \])$",),
        sure=1,
    ),
    "mocha": Format(
        (" passing",),
        rf" *(?P<passed>{_N}) passing(?: \(\w+\))?$"
        rf"(?:\n *(?P<skipped>{_N}) pending$)?(?:\n *(?P<failed>{_N}) failing$)?",
        (r"  \d+\) (.+(?:\n {7,}\S.*){0,9}?):$",),
    ),
    "rspec": Format(
        (" example",),
        rf"(?P<total>{_N}) examples?, {_COUNTS}(?: occurred outside of examples)?$",
        (r"rspec '?(\S+?)(?::\d+|\[[\d:]+\])'? # (.+)$",),
    ),
    "minitest": Format(
        (" assertions, ",),
        rf"(?P<total>{_N}) (?:runs|tests), {_N} assertions, (?P<failed>{_N}) failures, (?P<errors>{_N}) errors"
        rf"(?:, (?P<skipped>{_N}) skips)?",
        (r" *(?:\d+\) )?(?:Failure|Error):\n([\w:]+#[^\s:]+)",),
    ),
    "maven": Format(
        ("Tests run: ", "No tests to run"),
        rf"(?:\[\w+\] )?Tests run: (?P<total>{_N}), +Failures: (?P<failed>{_N})(?:, Errors: (?P<errors>{_N}),"
        rf" Skipped: (?P<skipped>{_N}))?(?:, Flakes: {_N})?$|\[INFO\] No tests to run\.",
        (r"(?:\[ERROR\] )?(\S+?)(?: --|) +Time elapsed: [\d.,]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!",),
        sure=1,
    ),
    "gradle": Format(
        (" completed, ", " FAILED"),
        rf"(?P<total>{_N}) tests? completed, {_COUNTS}$",
        (r"(?!> Task )(\S+ > .+) FAILED$",),
        sure=1,
    ),
    "dotnet": Format(
        ("! ", "Test summary: ", "  Failed "),
        rf"(?:(?:Passed|Failed|Skipped)! +- |Test summary: )(?P<counts>(?:\w+: +{_N},? ?){{3,4}})",
        (r"  Failed (\S.*?) \[[<\d][^\]]{0,20}\]$",),
        sure=1,
    ),
    "node": Format(
        ("# pass ", "ℹ pass "),
        rf"[#ℹ] pass +(?P<passed>{_N})$(?:\n[#ℹ] fail +(?P<failed>{_N}))?(?:\n[#ℹ] cancelled (?P<errors>{_N}))?"
        rf"(?:\n[#ℹ] skipped (?P<skipped>{_N}))?",
        (rf" *✖ (?!failing tests:)(.+?){_TIME}$",),
    ),
    "phpunit": Format(
        ("ssertion", "No tests executed!"),
        rf"OK \((?P<passed>{_N}) tests?, {_N} assertions?\)|No tests executed!"
        rf"|Tests: (?P<total>{_N}), Assertions: {_N}(?P<counts>[\w ,:]{{0,200}})\.$",
        (r"\d+\) ([\w\\]+::\w+(?: with data set (?:#\d+|\".*?\"))?)",),
    ),
    "ctest": Format(
        ("% tests passed", "No tests were found"),
        rf"\d+% tests passed(?:, (?P<failed>{_N}) tests? failed)? out of (?P<total>{_N})$|No tests were found!!!",
        (r"\s{1,12}\d+ - (.+?) \((?:Failed|Timeout|SEGFAULT|Not Run|Subprocess \w+|ILLEGAL|NUMERICAL|OTHER_FAULT)\)",),
    ),
    "googletest": Format(
        ("[  PASSED  ]",),
        rf"\[  PASSED  \] (?P<passed>{_N}) tests?\.(?:\n\[  FAILED  \] (?P<failed>{_N}) tests?,)?",
        (rf"\[  FAILED  \] ([A-Za-z_][\w/]*\.[\w/]+).*?{_TIME}$",),
    ),
}

# Read only when no runner above was found.
GENERIC = Format(
    ("assed", "ailed", "ASSED", "AILED"),
    r"(?i:[ =*#-]{0,40}(?:(?:tests?|results?|summary|total|test results?|test summary): +)?"
    rf"(?:(?=.{{0,60}}(?:pass|test)){_COUNTS}(?: \([^)]{{0,40}}\)| out of {_N}| in [\d.]+ ?m?s)?"
    rf"|(?P<passed>{_N}) ?(?:/|of|out of) ?(?P<total>{_N}) (?:tests |checks )?passed"
    rf"|(?P<labelled>(?:total: {_N},? +)?passed: {_N},? +failed: {_N}))[ =*.!-]{{0,40}}$)",
    last_only=True,
)

# Text that shows a failure, or a success, without counting tests.
BROKEN = {
    "error": r"error(?:\[E\d+\]: |: could not compile |: test failed, )"
    r"|\S{1,300}(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) (?:fatal )?error(?: [A-Z]+\d+)?: "
    r"|Found [1-9]\d* errors?\b|collect2: error: |npm error (?:Lifecycle script|Missing script|Test failed)",
    "FAIL": r"(?:\[\w+\] )?BUILD FAIL(?:ED|URE)\b|Build FAILED\.|FAILED \((?:failures|errors)=\d|FAIL$"
    r"|=+ FAILURES =+$|FAIL Required test coverage| ?FAIL +\S+\.[cm]?[jt]sx?\b",
    "*** ": r"g?make(?:\[\d+\])?: \*\*\* ",
    "ERR": r"npm ERR! (?:Test failed|code ELIFECYCLE|Missing script)|INTERNALERROR>|=+ ERRORS =+$"
    r"|ERROR: (?:file or directory not found|not found|usage): ",
    ".go:": r"# \S+(?: \[\S+\])?\n(?:# .*\n)?(?:vet: )?\S+\.go:\d+:\d+: ",
    "Errors  ": r" *Errors  +\d+ errors?$",
    "Bail out!": r"Bail out!",
    "while loading conftest": r"\w+ while loading conftest ",
}
BUILT = {
    "BUILD SUCCESS": r"(?:\[INFO\] )?BUILD SUCCESS(?:FUL)?\b",
    "Build succeeded": r"Build succeeded\b",
    "Success: ": r"Success: no issues found",
    "All checks passed!": r"All checks passed!$",
}
# The runner gave up before the end, so the tests that it does not mention are unknown.
CUT_SHORT = r"!+ (?:stopping after \d+ failures?|Interrupted: |KeyboardInterrupt)|Bail out!|panic: |INTERNALERROR>"
