"""The commands that GitHub Actions runs on a push or a pull request."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ._ci import SHIPPING, Job, candidates_in, uses_a_secret
from ._matrix import Row, rows_of
from ._model import Candidate, Secret
from ._project import Project, Table, inside, listed, table, text, texts

_ON_A_CHANGE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}", re.DOTALL)
_SECRET = re.compile(r"\bsecrets[.\[]\W?(\w*)|\b(github\.token)")
_NOT_HERE = re.compile(r"^\W*(?:false\W*$|failure\(\))|(?:os|platform)\s*==\s*'(?:windows|macos)|refs/tags/", re.I)
# An action that is a check, with its command and the input that holds the arguments.
_ACTIONS = {
    "pre-commit/action": ("pre-commit run", "extra_args", "--all-files"),
    "j178/prek-action": ("prek run", "extra-args", "--all-files"),
    "golangci/golangci-lint-action": ("golangci-lint run", "args", ""),
    "dominikh/staticcheck-action": ("staticcheck ./...", "", ""),
    "astral-sh/ruff-action": ("ruff", "args", "check"),
    "chartboost/ruff-action": ("ruff", "args", "check"),
    "psf/black": ("black .", "options", "--check"),
    "actions-rs/cargo": ("cargo", "command args", ""),
    "actions-rs/clippy-check": ("cargo clippy", "args", ""),
    "gradle/gradle-build-action": ("./gradlew", "arguments", ""),
    "nick-fields/retry": ("", "command", ""),
}


def in_github_actions(project: Project) -> Iterator[Candidate]:
    for path in project.matching(".github/workflows/*.y*ml"):
        workflow = project.data(path)
        if _runs_on_a_change(workflow.get("on")):
            for name, job in table(workflow.get("jobs")).items():
                yield from _in_job(project, path, workflow, name, table(job))


def _runs_on_a_change(on: Any) -> bool:
    events = set(on if isinstance(on, dict) else texts(on))
    push = table(table(on).get("push"))
    return bool(events & _ON_A_CHANGE - ({"push"} if "tags" in push and "branches" not in push else set()))


def _secrets(value: Any) -> list[str]:
    found = (secret for each in texts(list(table(value).values()) or value) for secret in _SECRET.findall(each))
    return [name or token for name, token in found]


def _is_passed_over(part: Table, values: Mapping[str, str]) -> bool:
    may_fail = _filled(text(part.get("continue-on-error")), values) == "true"
    return may_fail or ("||" not in (condition := text(part.get("if"))) and _NOT_HERE.search(condition) is not None)


def _in_job(project: Project, path: str, workflow: Table, name: str, job: Table) -> Iterator[Candidate]:
    defaults = {**table(table(workflow.get("defaults")).get("run")), **table(table(job.get("defaults")).get("run"))}
    shared = table(workflow.get("env")) | table(job.get("env"))
    steps = list(_steps(project, job.get("steps")))
    labels = [name, *(text(step.get(key)) for step in steps for key in ("name", "uses"))]
    ships = "environment" in job or any(map(SHIPPING.search, labels))
    for row in rows_of(project, job):
        if _is_passed_over(job, row) or "windows" in _filled(" ".join(texts(job.get("runs-on"))), row).lower():
            continue
        has_a_secret = uses_a_secret(_secrets(shared))
        for step in steps:
            if not _is_passed_over(step, row):
                variables = {key: _filled(text(each), row) for key, each in (shared | table(step.get("env"))).items()}
                secret: Secret = "step" if _secrets(step.get("env")) else "job" if has_a_secret else ""
                yield from _in_step(step, defaults, row, Job(path, variables, secret, not ships))
            has_a_secret |= _hands_on_a_secret(step)


def _in_step(step: Table, defaults: Table, row: Row, job: Job) -> Iterator[Candidate]:
    settings = defaults | step if "run" in step else table(step.get("with"))
    if (text(settings.get("shell")) or "bash").startswith(("bash", "sh")):
        known = row | {f"env.{key}": value for key, value in job.variables.items()}
        script = _filled(text(step.get("run")) or _command_of_action(step), known)
        folder = inside(".", _filled(text(settings.get("working-directory")), known))
        yield from candidates_in(script, folder, job, text(step.get("name")), table(step.get("env")))


def _hands_on_a_secret(step: Table) -> bool:
    """It signs in somewhere, or writes a secret where later steps have it."""
    script = text(step.get("run"))
    writes = re.search(r"GITHUB_ENV|\.env\b", script) and uses_a_secret(_secrets(script) + _secrets(step.get("env")))
    return bool(writes or re.search(r"credentials|/auth\b|azure/login|vault", text(step.get("uses"))))


def _steps(project: Project, steps: Any, depth: int = 0) -> Iterator[Table]:
    """With those of the project's own composite actions."""
    for step in map(table, listed(steps)):
        folder = inside(".", uses) if (uses := text(step.get("uses"))).startswith("./") and depth < 2 else None
        action = project.data(project.first(folder, "action.yml", "action.yaml")) if folder else {}
        if action and not _secrets(step.get("with")) + _secrets(step.get("env")):
            yield from _steps(project, table(action.get("runs")).get("steps"), depth + 1)
        else:
            yield step


def _command_of_action(step: Table) -> str:
    known = _ACTIONS.get(text(step.get("uses")).partition("@")[0].lower())
    if known is None:
        return ""
    command, inputs, default = known
    given = " ".join(text(table(step.get("with")).get(name)) for name in inputs.split()).strip()
    return f"{command} {given or default}".strip()


def _filled(template: str, values: Mapping[str, str]) -> str:
    """What only CI can know becomes a variable, so that a command which uses it is not taken."""

    def value(found: re.Match[str]) -> str:
        name = found[1]
        if name == "github.workspace":
            return "."
        if re.fullmatch(r"matrix\.[\w.-]+", name) and any(key.startswith("matrix.") for key in values):
            return values.get(name, "")
        return values.get(name, "${CI_SECRET}" if _SECRET.search(name) else "${CI_VALUE}")

    return _EXPRESSION.sub(value, template)
