"""Holding what a scenario left behind to the schemas that ship in the package."""

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from ..kit import needs_extra, one_line
from ._play import Played

with needs_extra("conformance"):
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped, unused-ignore]
    from jsonschema.exceptions import best_match  # type: ignore[import-untyped, unused-ignore]


def schema_faults(played: Played) -> Iterator[str]:
    for name, document in _documents(played):
        if error := best_match(_validator(name).iter_errors(document)):
            yield f"a {name} breaks its schema at {error.json_path}: {one_line(error.message, 200)}"


def _documents(played: Played) -> Iterator[tuple[str, object]]:
    yield from (("trajectory", trajectory) for trajectory in played.trajectories)
    for receipt in (receipt for receipts in played.receipts.values() for receipt in receipts):
        yield "receipt", receipt
        if receipt["kind"] == "decision" and "decision" in receipt["body"]:
            yield "decision", receipt["body"]["decision"]


@cache
def _validator(name: str) -> Any:
    return Draft202012Validator(json.loads((files("dot_reflex") / "schemas" / f"{name}.schema.json").read_bytes()))
