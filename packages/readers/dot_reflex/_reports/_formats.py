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
    wraps: str = ""  # another format, whose summaries are parts of this one's


_N = r"\d{1,9}"
_WORD = (
    r"(?:(?:sub)?tests? |specs? |checks? )?(?:passed|failed|passing|failing|skipped|pending|ignored|errors?|errored"
    r"|failures?|warnings?|deselected|xfailed|xpassed|reruns?|total|todo|flaky|exceptions?|expected to fail)"
)
_COUNTS = rf"(?P<counts>{_N} {_WORD}(?: ?[,;|/] ?(?:and )?{_N} {_WORD}){{0,9}})"
_TIME = r"(?: \(\d[\d.]{0,9} ?m?s\)| \d[\d.]{0,9} ?m?s)?"
_NODE = r"[^\s:]{1,300}\.(?:py|txt|rst|md|ipynb|ya?ml)(?:::[^\s\[]{1,300}(?:\[.*?\])?)?"
_MOCHA_FAILURE = r"  \d+\) (.+(?:\n {7,}\S.*){0,9}?):$"
_LISTED = r"(?:\n    .*){0,2000}(?:\n|\Z)"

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
    "dbt": Format(
        ("Done. PASS=",),
        rf"(?:[\d:]{{8}} +(?:\| )?)?Done\. PASS=(?P<passed>{_N}) WARN={_N} ERROR=(?P<failed>{_N})"
        rf" SKIP=(?P<skipped>{_N})",
        (r"(?:[\d:]{8} +)?(?:Failure|(?:\w+ )?Error) in (?:test|model|seed|snapshot) (\S+)",),
    ),
    "nextest": Format(
        ("Summary [",),
        r" *Summary \[[ \d.]+s\] [\d/]+ tests? run: (?P<counts>.+)",
        (r" *FAIL \[[ \d.]+s\] (?:\([ \d/]+\) )?(.+)$",),
        wraps="cargo",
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
        (_MOCHA_FAILURE,),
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
    "bun": Format(
        (" fail", "did not match any test files"),
        rf" *(?P<counts>{_N} pass(?:\n *{_N} (?:skip|todo|filtered out)){{0,3}}\n *{_N} fail(?:\n *{_N} errors?)?)$"
        r"|The following filters did not match any test files",
        (r"(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$",),
    ),
    "deno": Format(
        (" | ",),
        rf"(?:(?P<good>ok)|(?P<bad>FAILED)) \| (?P<passed>{_N}) passed(?: \({_N} steps?\))? \| (?P<failed>{_N}) failed"
        rf"(?: \({_N} steps?\))?(?: \| (?P<skipped>{_N}) ignored)?",
        (r"(\S.*?) => \S+:\d+:\d+$",),
    ),
    "playwright": Format(
        (" › ", " passed (", "Error: No tests found"),
        # Each count has a line of its own, with the tests that it counts indented below it.
        rf"(?=  {_N} )(?:  (?P<failed>{_N}) failed{_LISTED})?(?:  (?P<errors>{_N}) interrupted{_LISTED})?"
        rf"(?:  {_N} flaky{_LISTED})?(?:  (?P<skipped>{_N}) skipped{_LISTED})?(?:  {_N} did not run{_LISTED})?"
        rf"(?:  (?P<passed>{_N}) passed \([\d.]+\w+\)$|(?(failed)|(?!)))|Error: No tests found",
        (r"  \d+\) (?:\[[^\]]+\] › )?(\S+?):\d+:\d+ (› .+?)(?: ─+)?$",),
    ),
    "cypress": Format(
        ("All specs passed!", " failed ("),
        rf" *(?:✔ +All specs passed!|✖ +(?P<bad>{_N} of {_N} failed) \(\d+%\)) +\S+"
        rf" +(?:{_N}|-) +(?:(?P<passed>{_N})|-) +(?:(?P<failed>{_N})|-) +(?:(?P<skipped>{_N})|-) +(?:{_N}|-)$",
        (_MOCHA_FAILURE,),
        wraps="mocha",
    ),
    "dart": Format(
        ("All tests ", "All other tests ", "Some tests failed.", " [E]", "No tests ran."),
        rf"\d+:\d\d \+(?P<passed>{_N})(?: ~(?P<skipped>{_N}))?(?: -(?P<failed>{_N}))?: "
        r"(?:All (?:other )?tests (?:passed!|skipped\.)|(?P<bad>Some tests failed)\.)|No tests ran\.$",
        (r"\d+:\d\d \+\d+(?: ~\d+)? -\d+: (.+) \[E\]$",),
        sure=1,
    ),
    "xctest": Format(
        ("Executed ", "' failed ("),
        rf"\s{{0,9}}Executed (?P<total>{_N}) tests?, with (?:(?P<skipped>{_N}) tests? skipped and )?"
        rf"(?P<failed>{_N}) fail"
        # Each suite has such a line, and the last of each bundle is their sum.
        r"(?!.*\nTest Suite (?!'(?:All|Selected) tests' started))",
        (r"Test [Cc]ase '(?:-\[)?(.+?)\]?' failed \(",),
        sure=1,
    ),
    "swift testing": Format(
        ("Test run with ",),
        rf"\S{{1,2}} +Test run with (?:(?P<passed>{_N}) tests? (?:in {_N} suites? )?passed|.*(?P<bad>failed)) after",
        (r"\S{1,2} +Test (?!run with)(.+) failed after [\d.]+ seconds",),
    ),
    "exunit, bats and jasmine": Format(
        (" failure",),
        rf"(?:{_N} (?:doctests?|propert(?:y|ies)), ){{0,2}}(?P<total>{_N}) (?:tests?|specs?|doctests?), "
        rf"(?P<counts>{_N} failures?(?:,? \(?{_N} (?:skipped|excluded|invalid|pending specs?|not run)\)?){{0,3}})"
        r"(?: in .*)?$",
        (r" +\d+\) (?:doc)?test (.+)$", r".* ✗ (.+)$"),
    ),
}

# Text that shows a failure, or a success, without counting tests.
BROKEN = {
    "error": r"error(?:\[E\d+\]: |: could not compile |: test failed, )"
    r"|\S{1,300}(?::\d+(?::\d+)?:|\(\d+,\d+\):|:\d+:\d+ -) (?:fatal )?error(?: [A-Z]+\d+)?: "
    r"|Found [1-9]\d* errors?\b|collect2: error: |npm error (?:Lifecycle script|Missing script|Test failed)",
    "FAIL": r"(?:\[\w+\] )?BUILD FAIL(?:ED|URE)\b|Build FAILED\.|FAILED \((?:failures|errors)=\d|FAIL$"
    r"|=+ FAILURES =+$| ?FAIL +\S+\.[cm]?[jt]sx?\b",
    "*** ": r"g?make(?:\[\d+\])?: \*\*\* ",
    "ERR": r"npm ERR! (?:Test failed|code ELIFECYCLE|Missing script)|INTERNALERROR>|=+ ERRORS =+$"
    r"|ERROR: (?:file or directory not found|not found|usage): ",
    ".go:": r"# \S+(?: \[\S+\])?\n(?:# .*\n)?(?:vet: )?\S+\.go:\d+:\d+: ",
    "Errors  ": r" *Errors  +\d+ errors?$",
    "evaluation failed": r" *evaluation failed :\(",
    "nox > ": r"nox > Session \S+ (?:failed|aborted|raised exception)",
    " failed": r" *ERROR +(?:task|run) failed",
    "** ": r"\*\* (?:(?:TEST|BUILD) FAILED \*\*|\((?:Compile|Syntax)Error\))",
    "Bail out!": r"Bail out!",
    "while loading conftest": r"\w+ while loading conftest ",
}
# Failures that come before a summary in which every test passed, and are not the tests' own output.
DENIED = {
    "Required test coverage": r"FAIL Required test coverage",
    "nox > ": BROKEN["nox > "],
    " failed": BROKEN[" failed"],
}
BUILT = {
    "congratulations :)": r" *congratulations :\)",
    "nox > ": r"nox > Session \S+ was successful",
    "SUCCEEDED **": r"\*\* (?:TEST|BUILD) SUCCEEDED \*\*",
    "BUILD SUCCESS": r"(?:\[INFO\] )?BUILD SUCCESS(?:FUL)?\b",
    "Build succeeded": r"Build succeeded\b",
    "Success: ": r"Success: no issues found",
    "All checks passed!": r"All checks passed!$",
}
# The runner gave up before the end, so the tests that it does not mention are unknown.
CUT_SHORT = r"!+ (?:stopping after \d+ failures?|Interrupted: |KeyboardInterrupt)|Bail out!|panic: |INTERNALERROR>"
