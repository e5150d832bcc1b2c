"""An evaluation as tables for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..._model._text import one_line
from ._recovery import ENDINGS

_RATES = {
    "accuracy": "accuracy",
    "macro F1": "macro_f1",
    "false-stop rate": "false_stop_rate",
    "unsafe-continue rate": "unsafe_continue_rate",
    "invalid-output rate": "invalid_output_rate",
    "no-answer rate": "no_answer_rate",
    "ECE (10 bins)": "ece",
}
_HEADING_WIDTH = 24


def deciders_table(report: Mapping[str, Any]) -> str:
    results = report["deciders"]
    names = [one_line(result["decider"], 300) for result in results]
    long = {f"#{number}": name for number, name in enumerate(names, 1) if len(name) > _HEADING_WIDTH}
    headings = [f"#{number}" if f"#{number}" in long else name for number, name in enumerate(names, 1)]
    rows = [[f"{report['cases']} cases", *headings]]
    rows += [[label, *(_figure(result[key]) for result in results)] for label, key in _RATES.items()]
    for rank in ("p50", "p95"):
        rows.append([f"latency {rank}, ms", *(_figure(result["latency_ms"][rank], 1) for result in results)])
    for action, answers in results[0]["confusion"].items():
        if labelled := sum(answers.values()):
            rows.append([f"recall: {action} ({labelled})", *(_figure(result["recall"][action]) for result in results)])
    return "\n".join([*(f"{mark}: {name}" for mark, name in long.items()), _aligned(rows)])


def recovery_table(rows: Sequence[Mapping[str, Any]]) -> str:
    if not rows:
        return "The receipts hold no turn in which a recovery was enforced."
    counts = ("turns", *ENDINGS)
    body = [[row["action"], *(str(row[key]) for key in counts), _figure(row["success_rate"])] for row in rows]
    return _aligned([["recovery", *counts, "success rate"], *body])


def _figure(value: float | None, places: int = 3) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _aligned(rows: list[list[str]]) -> str:
    """Padded by hand: a library's table would fold or cut figures to fit the terminal."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
