"""Reading a test runner's or a compiler's output: what ran, what failed, and what it says of the whole."""

import re
from collections.abc import Iterator, Mapping

from .._model._text import plain
from ._report_formats import BROKEN, BUILT, CUT_SHORT, FORMATS, GENERIC, Format
from ._tally import Report as Report
from ._tally import combined, counted

_LONGEST_LINE = 600  # no runner's own lines are longer, and the bound keeps every pattern linear
_KINDS = {
    "passed": ("passed", "passing", "xpassed", "succeeded"),
    "failed": ("failed", "failing", "failure", "error", "errored", "exception", "unexpected successe"),
    "skipped": ("skipped", "pending", "ignored", "todo", "xfailed", "incomplete", "expected failure"),
    "total": ("total",),
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words}


def read_report(output: str) -> Report:
    """What `output` shows. Several runs in one output are added up."""
    if output.lstrip("\ufeff \r\n").startswith(("<?xml", "<testsuite")):
        from ._junit import read_junit

        if (report := read_junit(output.lstrip("\ufeff \r\n").encode(errors="replace"))).recognised:
            return report
    text = _tidy(_unwrapped(output) if '"Action":"output"' in output else output)
    found = combined([*(_read(form, text) for form in FORMATS.values()), _read_go(text)])
    if not found.recognised or "# pass " in text:
        tap = _read_tap(text)
        found = found._replace(failures=found.failures or tap.failures) if found.recognised else tap
    if not found.recognised:
        found = _read(GENERIC, text)
    if _shows(BROKEN, text, found):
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


def _shows(patterns: Mapping[str, str], text: str, found: Report | None = None) -> bool:
    if found and found.ok:
        # Passing tests may print compiler errors of their own. Only what follows their summary, or denies it, counts.
        last = max(text.rfind(word) for word in (" passed", " passing", "\nOK", "\nok ", "Tests run: ", " failures"))
        text = text[max(0, text.rfind("\n", 0, max(0, text.rfind("\n", 0, last + 1)))) :]
    return any(needle in text and any(_matches(pattern, text)) for needle, pattern in patterns.items())


def _read(form: Format, text: str) -> Report:
    if not any(needle in text for needle in form.needles):
        return Report()
    summaries = [report for match in _matches(form.summary, text) if (report := _summary(match)).recognised]
    report = combined(summaries[-1:] if form.last_only else summaries)
    if report.recognised and report.ok is not False:
        return report  # tests of test tools print failures of their own
    for pattern in form.failure if report.recognised else form.failure[: form.sure]:
        if names := tuple(dict.fromkeys(_name(match) for match in _matches(pattern, text))):
            return report._replace(recognised=True, failed=report.failed or len(names), failures=names, ok=False)
    return report


def _name(match: re.Match[str]) -> str:
    return " ".join(" ".join(filter(None, match.groups())).split())


def _summary(match: re.Match[str]) -> Report:
    groups = {name: value for name, value in match.groupdict().items() if value}
    numbers = {kind: int(groups[kind]) for kind in _KINDS if kind in groups}
    numbers["failed"] = numbers.get("failed", 0) + int(groups.get("errors", 0))
    for word, number in _phrases(groups.get("counts", groups.get("labelled", "")).lower()):
        if kind := _KIND_OF.get(word.strip().removesuffix("s")):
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


def _read_go(text: str) -> Report:
    """Tests are named before the package that holds them. Without `-v`, a passing package counts as one test."""
    if "--- " not in text and "\t" not in text and "(cached)" not in text and "\nok  " not in text:
        return Report()
    line = (
        r" *--- (?P<test>PASS|FAIL|SKIP): (?P<name>\S+) \(\d[\d.]*s\)$"
        r"|(?P<package>ok|FAIL|\?)[ \t]+(?P<path>\S+)[ \t]+"
        r"(?P<rest>(?:\d[\d.]*s|\(cached\))(?:\s.*)??|\[(?:no test files|\w+ failed)\])$"
    )
    packages: list[Report] = []
    tests: dict[str, list[str]] = {"PASS": [], "FAIL": [], "SKIP": []}
    for match in _matches(line, text):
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
    return combined(packages)


def _read_tap(text: str) -> Report:
    plan = next(_matches(r"1\.\.(\d{1,9})(?: #.*)?$", text), None) if "\n1.." in text else None
    if not plan and "\nTAP version " not in text:
        return Report()
    passed, skipped, names = 0, 0, []
    for match in _matches(r" *(not )?ok (\d+)(?: -)? ?(.*?)(?: ?# ((?i:skip|todo))\b.*| # time=.*)?$", text):
        if match[4]:
            skipped += 1
        elif match[1]:
            names.append(match[3] or match[2])
        else:
            passed += 1
    report = counted(passed, len(names), skipped, names)
    finished = plan is not None and passed + skipped + len(names) >= int(plan[1])
    return report if finished or names else report._replace(empty=False, ok=None)
