"""How the counts of a run, and several runs, add up."""

from collections.abc import Iterable

from .._model._readings import Report


def counted(passed: int, failed: int, skipped: int, failures: Iterable[str] = ()) -> Report:
    """The report of a run that reached its end."""
    ok = False if failed else True if passed else None
    return Report(True, passed, failed, skipped, tuple(dict.fromkeys(failures)), ok is None, ok)


def combined(reports: Iterable[Report]) -> Report:
    parts = [report for report in reports if report.recognised]
    if not parts:
        return Report()
    verdicts = {part.ok for part in parts if not part.empty}
    return Report(
        recognised=True,
        passed=sum(part.passed for part in parts),
        failed=sum(part.failed for part in parts),
        skipped=sum(part.skipped for part in parts),
        failures=tuple(dict.fromkeys(name for part in parts for name in part.failures)),
        empty=not verdicts,
        ok=False if False in verdicts else True if verdicts == {True} else None,
    )
