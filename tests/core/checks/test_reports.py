"""`outputs/` holds what real runners printed for one small suite: two tests pass, `carries` fails, one is skipped."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dot_reflex._model._readings import Report
from dot_reflex._reports._junit import read_junit
from dot_reflex._reports._runner_output import read_report

OUTPUTS = sorted((Path(__file__).parent / "outputs").iterdir())
UNCOUNTED = {"goquiet-fail": 0, "goquiet-pass": 1, "gradle-pass": 0}  # these do not print how many tests passed
SUITE = """import unittest
class Sum(unittest.TestCase):
    def test_ok_adds(self): pass
    def test_ok_zero(self): pass
    def test_carries(self): self.assertEqual(1, 2)
    @unittest.skip("later")
    def test_later(self): pass
"""


def expect(kind, report, passed=2):
    assert report.recognised
    assert report.ok == {"pass": True, "built": True, "empty": None}.get(kind, False)
    assert report.empty == (kind == "empty")
    if kind in ("pass", "fail"):
        assert (report.passed, report.failed, len(report.failures)) == (passed, kind == "fail", kind == "fail")
        assert all("carries" in name.lower() for name in report.failures)


@pytest.mark.parametrize("path", OUTPUTS, ids=lambda path: path.stem)
def test_real_output(path):
    text = path.read_text()
    expect(path.stem.split("-")[1], read_report(text), UNCOUNTED.get(path.stem, 2))
    assert read_report(text.replace("\n", "\r\n")) == read_report(text)


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_file_that_cannot_load_is_a_named_failure(runner):
    [name] = read_report((OUTPUTS[0].parent / f"{runner}-broken.txt").read_text()).failures
    assert name.endswith("broken.test.js")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("pytest --color=yes", "fail"),
        ("pytest -q -rN", "fail"),
        ("pytest -q -k _ok_", "pass"),
        ("pytest -q -k nothing", "empty"),
        ("unittest -v", "fail"),
        ("unittest -k _ok_", "pass"),
        ("unittest -k later", "empty"),
    ],
)
def test_python_runners(tmp_path, command, kind):
    (tmp_path / "test_sum.py").write_text(SUITE)
    arguments, variables = [sys.executable, "-m", *command.split()], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(arguments, cwd=tmp_path, env=variables, capture_output=True, text=True)
    expect(kind, read_report(done.stdout + done.stderr))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (
            "fail",
            "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in SumTest\n"
            "[ERROR] SumTest.carries -- Time elapsed: 0.01 s <<< FAILURE!\n"
            "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1\n[INFO] BUILD FAILURE",
        ),
        ("pass", "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS"),
        ("empty", "[INFO] No tests to run.\n[INFO] BUILD SUCCESS"),
        ("empty", "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s"),
        (
            "fail",
            "  Failed Sum.Carries [4 ms]\n"
            "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - Sum.dll (net8.0)",
        ),
        ("pass", "Test summary: total: 2, failed: 0, succeeded: 2, skipped: 0, duration: 0.9s"),
        ("fail", "[  PASSED  ] 2 tests.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Sum.Carries"),
        ("fail", "  FAIL [   0.003s] sum carries\n  Summary [   0.004s] 3 tests run: 2 passed, 1 failed, 1 skipped"),
        ("built", "> Task :docs:test NO-SOURCE\n> Task :app:test\n\nBUILD SUCCESSFUL in 1s"),
        ("fail", "1..3\nok 1 - adds\nok 2 - zero\nnot ok 3 - carries"),
        (
            "pass",
            "Found 2 test(s).\n..\n-----\nRan 2 tests in 0.1s\n\nOK\nDestroying test database for alias 'default'",
        ),
        ("pass", "Results: 2 passed, 0 failed"),
        ("pass", "2/2 tests passed"),
        ("pass", "Passed: 2, Failed: 0"),
        ("pass", "x.c:1:2: error: printed by a test\nFAILED t.py::inner\n.\n.\n== 2 passed, 3 warnings in 0.1s =="),
        ("broken", "2 passed in 0.1s\nsrc/a.py:3: error: Name 'x' is not defined\nFound 1 error in 1 file"),
        ("broken", "Ran 3 tests in 0.1s\n\nFAILED (errors=1, expected failures=1)"),
        ("broken", "a.ts(2,1): error TS2307: Cannot find module"),
        ("broken", "make: *** [Makefile:2: all] Error 1"),
        ("broken", "3 passed, 1 failed"),
        ("broken", "FAILED (failures=2)"),
        ("broken", "FAIL Required test coverage of 90% not reached.\n\n2 passed in 0.1s"),
        ("fail", "00:01 +2 ~1 -1: test/sum_test.dart: carries [E]\n00:01 +2 ~1 -1: Some tests failed."),
        ("pass", "00:00 +1: adds\rError: logged\n00:01 +2 ~1: All tests passed!"),
        ("empty", "00:00 +0 ~1: All tests skipped."),
        (
            "fail",
            "Test Case '-[SumTests testCarries]' failed (0.1 seconds).\n"
            "\t Executed 4 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.1 (0.1) seconds\n"
            "Test Suite 'All tests' failed at 2026-01-01 00:00:00.\n"
            "\t Executed 4 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.1 (0.1) seconds",
        ),
        (
            "pass",
            "\t Executed 0 tests, with 0 failures (0 unexpected) in 0.0 (0.0) seconds\n"
            "✔ Test run with 2 tests in 1 suite passed after 0.1 seconds.",
        ),
        (
            "broken",
            "✘ Test carries() failed after 0.1 seconds with 2 issues.\n"
            "✘ Test run with 3 tests failed after 0.1 seconds with 2 issues.",
        ),
        (
            "fail",
            "  2 passing (1s)\n  1 failing\n\n  1) sum\n       carries:\n\n"
            "    ✖  1 of 1 failed (100%)      00:01        4        2        1        1        -",
        ),
        ("pass", "  2 passing (1s)\n    ✔  All specs passed!      00:01        2        2        -        -        -"),
        (
            "broken",
            "  2 passing (1s)\n    ✖  1 of 2 failed (50%)      00:01        2        2        -        -        -",
        ),
        ("broken", "  Summary [   1.0s] 3 tests run: 2 passed (1 slow), 1 timed out, 0 skipped"),
        ("broken", "  1 failed\n    [webkit] › a.spec.ts:1:1 › opens"),
        ("broken", "nox > Session lint failed.\nnox > Running session tests\n2 passed in 0.1s"),
        ("pass", "web:test:  Test Files  1 passed (1)\nweb:test:       Tests  2 passed (2)"),
        ("broken", "[test] 1..1\n[test] ok 1 adds\n[lint] ERROR task failed"),
    ],
)
def test_other_summaries(kind, text):
    expect(kind, read_report(text))


@pytest.mark.parametrize("path", [path for path in OUTPUTS if path.stem.endswith("-pass")], ids=lambda path: path.stem)
def test_a_runner_s_summary_outranks_errors_that_its_tests_logged(path):
    if path.stem != "gradle-pass":  # it prints no summary of tests that pass
        assert read_report(f"error: boom\nsrc/a.c:1:2: error: expected\nFAIL\n{path.read_text()}").ok is True


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("0 failed, 7 passed", (7, 0, 0)),
        ("✅ 7 pass | ❌ 2 fail | 1 skip (0.3s)", (7, 2, 1)),
        ("passed 7 failed 0", (7, 0, 0)),
        ("PASS=7 FAIL=2 SKIP=1", (7, 2, 1)),
        ("Ran 9 tests: 7 ok, 2 failures", (7, 2, 0)),
        ("Tests: 9, 2 failed", (7, 2, 0)),
        ("Total: 9  Passed: 7  Failed: 2", (7, 2, 0)),
        ("Error: 500\nTests run:  9\nSucceeded:  6\nFailures:   2\nErrors:     1", (6, 3, 0)),
        ("# TOTAL: 7\n# PASS:  7\n# XFAIL: 0\n# FAIL:  0\n# ERROR: 0", (7, 0, 0)),
        ("7 of 9 checks passed (77.8%)", (7, 2, 0)),
        ("7 passed out of 9", (7, 2, 0)),
        ("passed = 0\nPassed 7/7 tests", (7, 0, 0)),
        ("fail: 2\nlines: 90\npass: 7", (7, 2, 0)),
        ("All 7 tests passed!", (7, 0, 0)),
        ("2 tests failed", (0, 2, 0)),
        ("a.c:1:2: error: logged\n7 passed, 0 failed", (7, 0, 0)),
        ("parser: 3 passed, 2 failed\nlexer: 4 passed, 0 failed", (7, 2, 0)),
        ("parser: 3 passed, 0 failed\nlexer: 4 passed, 0 failed\nTotal: 7 passed, 0 failed", (7, 0, 0)),
    ],
)
def test_a_project_s_own_summary_in_any_order_or_spelling(text, counts):
    report = read_report(text)
    assert (report.passed, report.failed, report.skipped, report.ok) == (*counts, not counts[1])


@pytest.mark.parametrize(
    ("text", "ok", "failures"),
    [
        ("FAILED t.py::test[a - b] - assert 1\nERROR u.py - oops", False, ("t.py::test[a - b]", "u.py")),
        ("FAIL: test_a (pkg.Case)\nTraceback", False, ("test_a (pkg.Case)",)),
        ("--- FAIL: TestA (0.00s)", False, ("TestA",)),
        ("--- PASS: TestA (0.00s)\n=== RUN TestB", None, ()),
        ("Ran 3 tests in 0.1s", None, ()),
        ("1..3\nok 1 - adds", None, ()),
    ],
)
def test_output_that_was_cut_is_never_a_pass(text, ok, failures):
    report = read_report(text)
    assert (report.ok, report.failures, report.empty) == (ok, failures, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ok",
        "200 OK",
        "Loaded 5 tests",
        "3 days passed",
        'print("2 passed")',
        "0 errors, 0 warnings in 1.2s",
        "<?xml version='1.0'?><a/>",
    ],
)
def test_other_text_is_not_a_report(text):
    assert read_report(text) == Report()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_junit_files(encoding):
    cases = '<testcase name="é"/><testcase name="b"/><testcase classname="S" name="carries"><error/></testcase>'
    document = f'<testsuites xmlns="urn:x"><testsuite>{cases}</testsuite></testsuites>'.encode(encoding)
    expect("fail", read_junit(document))
    assert read_junit(document[:-20]) == Report()


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([line for path in OUTPUTS for line in path.read_text().splitlines()]), max_size=30))
def test_any_mixture_gives_a_consistent_report(lines):
    report = read_report("\n".join(lines))
    assert not (report.failed or report.failures) or report.ok is False
    assert not report.empty or (report.ok is not False and not report.passed)
