"""`dot-reflex test`: hold your own settings or supervisor to your own scenarios."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from xml.etree import ElementTree

import typer

from ..._model._errors import InputError
from ..._supervisor import Supervisor
from ...conformance._policy import check_policy
from .._logs._options import SupervisorOption, supervisor_for
from .._stored import visible

_Results = Mapping[Path, Mapping[str, list[str]]]


def test(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="YAML files of scenarios, or their folders.")],
    settings: Annotated[
        str | None, typer.Option(metavar="FILE", help="The settings to test. By default, this project's.")
    ] = None,
    supervisor: SupervisorOption = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report here.")] = None,
) -> None:
    """Play your own scenarios against your rules. Runs no tool and stores nothing."""
    tested = supervisor_for(settings, own=supervisor) if settings or supervisor else Supervisor()
    results = {file: check_policy(tested, file) for path in paths for file in _files(path)}
    outcomes = [(name, faults) for scenarios in results.values() for name, faults in scenarios.items()]
    for name, faults in outcomes:
        print(*map(visible, [f"{'FAILED' if faults else 'ok':6} {name}", *(f"  {each}" for each in faults)]), sep="\n")
    failed = sum(bool(faults) for _, faults in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(_as_junit(results)).write(junit, "utf-8", xml_declaration=True)
    raise typer.Exit(1 if failed else 0)


def _files(path: Path) -> list[Path]:
    files = sorted(file for file in path.rglob("*") if file.suffix in (".yaml", ".yml")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no .yaml file")
    return files


def _as_junit(results: _Results) -> ElementTree.Element:
    """XML cannot hold control characters, so they are spelt out."""
    root = ElementTree.Element("testsuites")
    for file, scenarios in results.items():
        counts = {"tests": str(len(scenarios)), "failures": str(sum(map(bool, scenarios.values())))}
        suite = ElementTree.SubElement(root, "testsuite", counts, name=visible(str(file)))
        for name, faults in scenarios.items():
            case = ElementTree.SubElement(suite, "testcase", classname=visible(file.stem), name=visible(name))
            if faults:
                failure = ElementTree.SubElement(case, "failure", message=visible(faults[0]))
                failure.text = "\n".join(map(visible, faults))
    return root
