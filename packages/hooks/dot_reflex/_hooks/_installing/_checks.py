"""The checks that a project seems to have, and the settings that run them."""

import json
import re
from pathlib import Path

from ..._host._settings._files import SettingsFile, find_file
from ..._host._settings._trust import has_trust, split_by_trust
from ..._model._decoding import decode
from ..._model._errors import InputError
from ..._workspace import check_root
from ._json_files import Change, read_text

# A command, and for each file that would show it, what the file must hold.
_SIGNS = {
    "pytest -q": {
        "pytest.ini": "",
        "conftest.py": "",
        "tests/conftest.py": "",
        "pyproject.toml": r"\bpytest\b",
        "setup.cfg": r"\[tool:pytest\]",
        "tox.ini": r"\[pytest\]",
    },
    "npm test": {"package.json": r'"test"\s{0,9}:\s{0,9}"(?!echo )'},
    "cargo test": {"Cargo.toml": ""},
    "go test ./...": {"go.mod": ""},
    "mvn -q test": {"pom.xml": ""},
    "./gradlew test": {"gradlew": ""},
    "bundle exec rspec": {".rspec": ""},
    "mix test": {"mix.exs": ""},
}
# A file that shows how the project runs a command.
_RUNNERS = {
    "pytest -q": {
        "uv.lock": "uv run pytest -q",
        "poetry.lock": "poetry run pytest -q",
        ".venv/bin/pytest": ".venv/bin/pytest -q",
    },
    "npm test": {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"},
}


def detect_checks(project: Path) -> list[str]:
    if _holds(project / "Makefile", r"(?m)^test ?:(?!=)"):  # it most likely runs the rest
        return ["make test"]
    found = [command for command, signs in _SIGNS.items() if any(_holds(project / n, s) for n, s in signs.items())]
    if "pytest -q" not in found and any(any(project.glob(f"{place}test_*.py")) for place in ("", "tests/")):
        found.insert(0, "pytest -q")
    return [
        next((how for name, how in _RUNNERS.get(command, {}).items() if (project / name).exists()), command)
        for command in found
    ]


def _holds(path: Path, pattern: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.search(pattern, decode(file.read(2**20))) is not None


def is_project(folder: Path) -> bool:
    """Settings in a home or root folder would run their checks in every folder below that has none of its own."""
    try:
        check_root(str(folder))
    except InputError:
        return False
    return True


def has_checks(project: Path) -> bool:
    found = find_file(str(project))
    return bool(found and "checks" in found.values)


def checks_change(project: Path, checks: list[str]) -> list[Change]:
    """The file is trusted afterwards, so it must hold nothing that the user has not trusted or asked for."""
    if not is_project(project):
        raise InputError(f"no checks were set, as {project} is not a project; set them from the project's own folder")
    found, path = find_file(str(project)), project / "reflex.toml"
    lines = f"checks = {json.dumps(checks, ensure_ascii=False)}\n"
    if found and list(found.values.get("checks", ())) == checks and has_trust(found):
        return []
    if found and not _may_extend(found, path):
        raise InputError(f"put `{lines.strip()}` in {found.path} yourself, then run `dot-reflex trust`")
    if not (found and "workspace" in found.values):
        lines += (
            'workspace = "."  # checkpoints, so that a test that was failing already is not held against the agent\n'
        )
    old = read_text(path)
    return [Change(path, old, lines + (old or ""))]


def _may_extend(found: SettingsFile, path: Path) -> bool:
    is_plain = found.path == str(path) and "tool.dot" not in (read_text(path) or "")
    return is_plain and "checks" not in found.values and (has_trust(found) or not split_by_trust(found.values)[1])
