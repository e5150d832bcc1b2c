"""Reading a test runner's or a compiler's output: what ran, what failed, and what it says of the whole."""

import re
from collections.abc import Iterator, Mapping

from .._model._readings import Report
from .._model._regex import lazy
from .._model._text import plain
from ._formats import BROKEN, BUILT, CUT_SHORT, DENIED, FORMATS, Format
from ._plain_summaries import read_plain_summary
from ._tally import combined, counted

_LONGEST_LINE = 600  # no runner's own lines are longer, and the bound keeps every pattern linear
_KINDS = {
    "passed": ("pass", "passed", "passing", "xpassed", "succeeded"),
    "failed": (
        "fail",
        "failed",
        "failing",
        "failure",
        "error",
        "errored",
        "exception",
        "unexpected success",
        "invalid",
        "timed",
        "exec",
    ),
    "skipped": ("skip", "skipped", "pending", "ignored", "todo", "xfailed", "incomplete", "expected failure"),
    "total": ("total",),
}
_KIND_OF = {word + plural: kind for kind, words in _KINDS.items() for word in words for plural in ("", "s", "es")}
_NEEDLES = {needle for form in FORMATS.values() for needle in form.needles}
_TASK_NAME = lazy(
    r"""\n(?: \[[\w:@/.-]{1,80}\]              # mise, concurrently: [test:unit]
            | [\w@/.-]{1,80}[: ][a-z][\w:-]{0,40}:  # Turborepo, pnpm: web:test:
            | [\w.-]{1,80}[ ]{1,20}\|              # Docker Compose: tests-1  |
        )(?:[ ]|$)""",
    re.VERBOSE | re.MULTILINE,
)


def read_report(output: str) -> Report:
    """What `output` shows. Several runs in one output are added up."""
    if (document := output.lstrip("\ufeff \r\n")).startswith(("<?xml", "<testsuite")):
        from ._junit import read_junit  # the XML parser is slow to import

        if (report := read_junit(document.encode(errors="replace"))).recognised:
            return report
    text = _tidy(_unwrapped(output) if '"Action":"output"' in output else output)
    if (report := _read_text(text)).recognised:
        return report
    without_names, lines = _TASK_NAME().subn("\n", text)
    return _read_text(without_names) if lines else report


def _read_text(text: str) -> Report:
    found, end = _read_runners(text)
    # Passing tests may log errors of their own. Only what follows their summary, or denies it, counts.
    if _shows(BROKEN, text[end - 1 :] if found.ok else text) or _shows(DENIED, text):
        return found._replace(recognised=True, empty=False, ok=False)
    if found.ok is None and not found.empty and _shows(BUILT, text):
        test_tasks = {match[1] for match in _matches(r"(?:> Task )?\S*:test( [A-Z-]+)?$", text)}
        empty = test_tasks == {" NO-SOURCE"}
        return found._replace(recognised=True, ok=None if empty else True, empty=empty)
    return found


def cut_short(output: str) -> bool:
    """Whether the runner stopped early, as at a first failure."""
    return any(_matches(CUT_SHORT, _tidy(output)))


def compiler_errors(output: str) -> int:
    return sum(1 for _ in _matches(BROKEN["error"] + r"|\S+\.go:\d+:\d+: ", _tidy(output)))


def _unwrapped(output: str) -> str:
    """The text inside the lines of `go test -json`."""
    inner = re.findall(r'"Output":"(.*)"', "\n".join(line[: 2 * _LONGEST_LINE] for line in output.splitlines()))
    return "".join(inner).replace("\\n", "\n").replace("\\t", "\t")


def _tidy(output: str) -> str:
    lines = plain(output.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    return "\n" + "\n".join(line[:_LONGEST_LINE].rstrip() for line in lines)


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    # A leading literal lets the search skip from line to line, which `^` does not.
    return re.finditer(rf"\n(?:{pattern})", text, re.MULTILINE)


def _shows(patterns: Mapping[str, str], text: str) -> bool:
    return any(any(_matches(patterns[needle], text)) for needle in filter(text.__contains__, patterns))


def _read_runners(text: str) -> tuple[Report, int]:
    """What the test runners in `text` report, and where the last of their summaries ends."""
    needles = set(filter(text.__contains__, _NEEDLES))
    readings = {name: _read(form, text) for name, form in FORMATS.items() if not needles.isdisjoint(form.needles)}
    wrapped = {FORMATS[name].wraps for name, (report, _) in readings.items() if report.recognised}
    readings["go"] = _read_go(text)
    parts = [reading for name, reading in readings.items() if name not in wrapped]
    found, end = combined(report for report, _ in parts), max(end for _, end in parts)
    if not found.recognised or "# pass " in text:
        tap, tap_end = _read_tap(text)
        found = found._replace(failures=found.failures or tap.failures) if found.recognised else tap
        end = max(end, tap_end)
    return (found, end) if found.recognised else read_plain_summary(text)


def _read(form: Format, text: str) -> tuple[Report, int]:
    matches = list(_matches(form.summary, text))
    return _with_failures(combined(map(_summary, matches)), form, text), matches[-1].end() if matches else 0


def _with_failures(report: Report, form: Format, text: str) -> Report:
    if report.recognised and report.ok is not False:
        return report  # tests of test tools print failures of their own
    for pattern in form.failure if report.recognised else form.failure[: form.sure]:
        if names := tuple(dict.fromkeys(_name(match) for match in _matches(pattern, text))):
            failed = report.failed or len(names)
            return report._replace(recognised=True, failed=failed, failures=names, ok=False)
    return report


def _name(match: re.Match[str]) -> str:
    return " ".join(" ".join(filter(None, match.groups())).split())


def _summary(match: re.Match[str]) -> Report:
    groups = {name: value for name, value in match.groupdict().items() if value}
    numbers = {kind: int(groups[kind]) for kind in _KINDS if kind in groups}
    numbers["failed"] = numbers.get("failed", 0) + int(groups.get("errors", 0))
    for word, number in _phrases(groups.get("counts", "").lower()):
        if kind := _KIND_OF.get(word.strip()):
            numbers[kind] = numbers.get(kind, 0) + int(number)
    failed, skipped, total = numbers["failed"], numbers.get("skipped", 0), numbers.get("total", 0)
    passed = numbers.get("passed", max(0, total - failed - skipped))
    if "total" in groups and "passed" in groups:
        failed = max(failed, total - passed - skipped)
    if "bad" in groups:
        return Report(True, passed, failed, skipped, ok=False)
    if "good" in match.re.groupindex and "good" not in groups and total:
        return Report(True)  # cut off between the count and the verdict
    return counted(passed, failed, skipped)


def _phrases(counts: str) -> list[tuple[str, str]]:
    if "=" in counts or ":" in counts:
        return re.findall(r"([a-z][a-z ]*)[=:] *(\d{1,9})", counts)
    return [(word, number) for number, word in re.findall(r"(\d+) (?:tests? |specs? |checks? )?([a-z]+)", counts)]


def _read_go(text: str) -> tuple[Report, int]:
    """Tests are named before the package that holds them. Without `-v`, a passing package counts as one test."""
    if "--- " not in text and "\t" not in text and "(cached)" not in text and "\nok  " not in text:
        return Report(), 0
    line = (
        r" *--- (?P<test>PASS|FAIL|SKIP): (?P<name>\S+) \(\d[\d.]*s\)$"
        r"|(?P<package>ok|FAIL|\?)[ \t]+(?P<path>\S+)[ \t]+"
        r"(?P<rest>(?:\d[\d.]*s|\(cached\))(?:\s.*)??|\[(?:no test files|\w+ failed)\])$"
    )
    packages: list[Report] = []
    tests: dict[str, list[str]] = {"PASS": [], "FAIL": [], "SKIP": []}
    end = 0
    for match in _matches(line, text):
        end = match.end()
        if match["test"]:
            tests[match["test"]].append(match["name"])
            continue
        names = [f"{match['path']} {name}" for name in tests["FAIL"]]
        passed = len(tests["PASS"])
        if match["package"] == "FAIL":
            names = names or [match["path"]]
        elif not passed and not tests["SKIP"] and "[no test" not in match["rest"]:
            passed = 1
        packages.append(counted(passed, len(names), len(tests["SKIP"]), names))
        tests = {"PASS": [], "FAIL": [], "SKIP": []}
    if any(tests.values()):
        rest = counted(len(tests["PASS"]), len(tests["FAIL"]), len(tests["SKIP"]), tests["FAIL"])
        packages.append(rest if rest.failed or "\nPASS\n" in f"{text}\n" else rest._replace(empty=False, ok=None))
    return combined(packages), end


def _read_tap(text: str) -> tuple[Report, int]:
    plan = next(_matches(r"1\.\.(\d{1,9})(?: #.*)?$", text), None) if "\n1.." in text else None
    if not plan and "\nTAP version " not in text:
        return Report(), 0
    passed, skipped, names, end = 0, 0, [], 0
    for match in _matches(r" *(not )?ok (\d+)(?: -)? ?(.*?)(?: ?# ((?i:skip|todo))\b.*| # time=.*)?$", text):
        end = match.end()
        if match[4]:
            skipped += 1
        elif match[1]:
            names.append(match[3] or match[2])
        else:
            passed += 1
    report = counted(passed, len(names), skipped, names)
    finished = plan is not None and passed + skipped + len(names) >= int(plan[1])
    return (report if finished or names else report._replace(empty=False, ok=None)), end
