"""`dot-reflex conformance`: hold an adapter to the golden scenarios."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..._host._extras import install_command
from ..._model._errors import InputError
from ...conformance._driver import find_driver

_TEST_FILE = """\
from dot_reflex.conformance import AdapterSuite
from dot_reflex.conformance._driver import find_driver


class TestAdapter(AdapterSuite):
    driver = find_driver({adapter!r})
"""


def conformance(
    adapter: Annotated[str, typer.Option(metavar="NAME", help="A shipped adapter, or your driver as module:Class.")],
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report here.")] = None,
    only: Annotated[str, typer.Option(metavar="WORD", help="Run only the tests with this in their name.")] = "",
) -> None:
    """Run the golden scenarios through an adapter's real framework, against a scripted model."""
    if find_spec("pytest") is None:
        raise InputError(f"this command needs: {install_command('conformance')}")
    sys.path.append(os.getcwd())  # where a user's own driver is, as it is for `python -m pytest` below
    find_driver(adapter)
    with tempfile.TemporaryDirectory() as folder:
        # Its own settings file keeps the options and conftest.py of the user's project out of the run.
        settings, tests = Path(folder, "pytest.ini"), Path(folder, "test_conformance.py")
        settings.write_text("[pytest]\njunit_suite_name = dot-reflex conformance\njunit_family = xunit1\n")
        tests.write_text(_TEST_FILE.format(adapter=adapter), encoding="utf-8")
        options = ["-q", "--tb=short", "-p", "no:cacheprovider", "-c", str(settings), "-k", only]
        report = [f"--junitxml={junit.resolve()}"] if junit else []
        done = subprocess.run([sys.executable, "-m", "pytest", *options, *report, str(tests)], check=False)
    raise typer.Exit(1 if done.returncode else 0)
