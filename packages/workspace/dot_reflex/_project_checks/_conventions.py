"""The usual way to run the tests of a project whose files name none."""

import re
from collections.abc import Iterator

from ._model import Candidate
from ._project import Project
from ._tasks import python_runner

# A command, and for each file that would show it, what the file must hold.
_SIGNS = {
    "pytest -q": {
        "pytest.ini": "",
        "pyproject.toml": r"\bpytest\b",
        "setup.cfg": r"\[tool:pytest\]",
        "tox.ini": r"\[pytest\]",
        "conftest.py": "",
        "tests/conftest.py": "",
        "test_*.py": "",
        "tests/test_*.py": "",
    },
    "cargo test": {"Cargo.toml": ""},
    "go test ./...": {"go.mod": ""},
    "mvn -q test": {"pom.xml": ""},
    "./gradlew test": {"gradlew": ""},
    "bundle exec rspec": {".rspec": ""},
    "bundle exec rake test": {"Rakefile": r"TestTask"},
    "mix test": {"mix.exs": ""},
    "vendor/bin/phpunit": {"phpunit.xml*": ""},
    "dotnet test": {"*.sln": ""},
    "swift test": {"Package.swift": ""},
}


def by_convention(project: Project, folder: str) -> Iterator[Candidate]:
    is_a_part = folder == "." or project.first(folder, "pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
    for command, signs in _SIGNS.items():
        paths = ((path, held) for pattern, held in signs.items() for path in project.matching(pattern, folder))
        source = next((path for path, held in paths if not held or re.search(held, project.text(path))), None)
        if source and command.startswith("pytest") and is_a_part:
            yield Candidate(python_runner(project, folder) + command, folder, source, "convention")
        elif source and not command.startswith("pytest"):
            wrapped = "./mvnw -q test" if command.startswith("mvn") and project.first(folder, "mvnw") else command
            yield Candidate(wrapped, folder, source, "convention")
