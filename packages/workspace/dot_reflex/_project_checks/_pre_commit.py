"""The hooks of pre-commit. Many rewrite files, so the whole is a check only if none does."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from .._effects._runners import is_formatter
from .._model._paths import names
from ._project import Project, listed, table, text, texts

FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml")
# A hook from another repository shows only its id. These are linters whose hooks mend what they find.
_MENDING = names("rubocop golangci-lint golangci-lint-full biome-check typos markdownlint-fix sqlfluff-fix")
_ONLY_LOOKS = re.compile(r"(?:check|detect|forbid|validate|no|debug|name-tests|python-(?:check|no|use)|rst)-|gitleaks")
_PROGRAMS = {"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format", "fmt": "cargo fmt"}
_PROGRAMS |= {"clippy": "cargo clippy", "cargo-check": "cargo check", "go-vet": "go vet", "go-unit-tests": "go test"}


class Hook(NamedTuple):
    id: str
    command: str  # what it runs, as far as can be told; empty for a small one that only looks
    is_known: bool  # False if nothing says that it leaves files as they are


def hooks(project: Project, folder: str) -> Iterator[Hook]:
    for repository in listed(project.data(project.first(folder, *FILES)).get("repos")):
        for hook in map(table, listed(table(repository).get("hooks"))):
            id, stages = text(hook.get("id")), texts(hook.get("stages"))
            if not id or (stages and {"commit", "pre-commit"}.isdisjoint(stages)):
                continue
            args = shlex.join(texts(hook.get("args")))
            if entry := text(hook.get("entry")):
                only_looks = hook.get("language") in ("pygrep", "fail")
                yield Hook(id, "" if only_looks else f"{entry} {args}", True)
            elif _ONLY_LOOKS.match(id):
                yield Hook(id, "", True)
            else:
                program = _PROGRAMS.get(id, id.removesuffix("-py").removesuffix("-docker"))
                mends = id in _MENDING or (is_formatter(program) and not re.search(r"--check|--diff", args))
                yield Hook(id, f"{program} {args}{' --fix' * mends}", False)
