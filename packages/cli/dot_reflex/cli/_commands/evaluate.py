"""`dot-reflex eval`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from ..._model._errors import InputError
from ..._model._text import one_line
from .._deciders import SPEC_HELP, from_spec
from .._stored import LabelOption, StoreOption, chosen_store, labels_in

REPORT_VERSION = 1
_log = logging.getLogger("dot_reflex")


def eval(
    cases: Annotated[str | None, typer.Argument(help="Labelled cases, as JSON Lines; - is standard input.")] = None,
    decider: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help=f"Repeat it to compare; rules by default. {SPEC_HELP}")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with each mistake, not a table.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Write the confusion matrices.")] = None,
    receipts: Annotated[bool, typer.Option("--receipts", help="Report recovery success in the stored runs.")] = False,
    label: LabelOption = None,
    address: StoreOption = None,
) -> None:
    """Score deciders on labelled cases, and recoveries from receipts."""
    from .._evaluation._plot import confusion_svg
    from .._evaluation._tables import deciders_table, recovery_table

    if cases is None and (decider or plot or not receipts):
        raise InputError("give a file of cases, or --receipts alone")
    if plot and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise InputError("--plot takes a file that ends in .svg, in a folder that exists")
    report: dict[str, Any] = {"version": REPORT_VERSION}
    tables = []
    if receipts:
        report["recovery"] = _stored_recovery(address, labels_in(label))
        tables.append(recovery_table(report["recovery"]))
    if cases is not None:
        report |= _compare(cases, decider or ["rules"])
        tables.insert(0, deciders_table(report))
    print(json.dumps(report) if as_json else "\n\n".join(tables))
    if plot:
        plot.write_text(confusion_svg(report["deciders"]), encoding="utf-8")
    if any(result["no_answer_rate"] == 1 for result in report.get("deciders", ())):
        raise typer.Exit(1)


def _compare(path: str, specs: list[str]) -> dict[str, Any]:
    from .._evaluation._cases import read_cases
    from .._evaluation._scores import NO_ANSWER, answer, score

    warnings: list[str] = []
    cases = read_cases(path, warnings)
    labelled = [case for case in cases if case.expected]
    if not labelled:
        raise InputError(f'{path}: no case is labelled; set each one\'s "expected" to the right action')
    if unlabelled := len(cases) - len(labelled):
        warnings.append(f'left out {unlabelled} of {len(cases)} cases, which have no "expected"')
    for warning in warnings:
        _log.warning("%s", one_line(f"{path}: {warning}", 600))
    results = []
    for spec, decider in [(spec, from_spec(spec)) for spec in specs]:  # a mistyped one fails before the long part
        answers = [answer(decider, case) for case in labelled]
        if errors := [one.error for one in answers if one.action == NO_ANSWER]:
            _log.warning("%s gave no answer to %d cases; the first: %s", one_line(spec), len(errors), errors[0])
        results.append({"decider": spec, **score(answers)})
    return {"cases": len(labelled), "unlabelled": unlabelled, "deciders": results}


def _stored_recovery(address: str | None, labels: dict[str, str]) -> list[dict[str, Any]]:
    from .._evaluation._recovery import recovery

    store = chosen_store(address)
    return recovery(store.receipts(run.id) for run in store.runs(labels))
