"""The rows of a GitHub Actions matrix that run different commands."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from ._project import Project, Table, listed, table, text

Row = dict[str, str]  # as in {"matrix.os": "ubuntu-latest"}
_MOST_ROWS = 256  # GitHub's own limit


def rows_of(project: Project, job: Table) -> list[Row]:
    """Of values that differ only as versions do, the first stands for all."""

    def shape(value: str) -> str:
        is_a_version = re.search(r"\d", value) and " " not in value and not project.has_folder(value)
        return "1" if is_a_version else value

    used = sorted(set(re.findall(r"matrix\.[\w.-]+", " ".join(_what_runs(job)))))
    distinct: dict[tuple[str, ...], Row] = {}
    for row in sorted(_all_rows(job), key=lambda row: any("windows" in value for value in row.values())):
        distinct.setdefault(tuple(shape(row.get(name, "")) for name in used), row)
    return list(distinct.values()) or [{}]


def _all_rows(job: Table) -> Iterator[Row]:
    matrix = table(table(job.get("strategy")).get("matrix"))
    axes = {key: matrix[key] for key in matrix if key not in ("include", "exclude") and isinstance(matrix[key], list)}
    rows = [dict(zip(axes, row, strict=True)) for row in islice(product(*axes.values()), _MOST_ROWS) if row]
    added = [(rows[0] if rows else {}) | table(row) for row in listed(matrix.get("include"))[:_MOST_ROWS]]
    return (dict(_flattened("matrix", row)) for row in (*rows, *added))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and name.count(".") < 3:
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    else:
        yield name, text(value)


def _what_runs(job: Table) -> Iterator[str]:
    for part in (table(table(job.get("defaults")).get("run")), *map(table, listed(job.get("steps")))):
        yield text(part.get("run"))
        yield text(part.get("working-directory") or table(part.get("with")).get("working-directory"))
