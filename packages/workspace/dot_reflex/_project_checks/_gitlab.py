"""The commands that GitLab CI runs on a push or a merge request."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ._ci import SECRET_NAME, SHIPPING, Job, candidates_in, uses_a_secret
from ._model import Candidate
from ._project import Project, Table, inside, listed, table, text, texts

_FILE = ".gitlab-ci.yml"
_MOST_LINES = 500


def in_gitlab_ci(project: Project) -> Iterator[Candidate]:
    included = (text(each) or text(table(each).get("local")) for each in listed(project.data(_FILE).get("include")))
    paths = [path for name in included if name and (path := inside(".", name.lstrip("/")))]
    sources = {name: path for path in (*paths, _FILE) for name in project.data(path)}
    everything = {name: project.data(path)[name] for name, path in sources.items()}
    inherited = {"before_script": everything.get("before_script"), **table(everything.get("default"))}
    for name, path in sources.items():
        job = inherited | _extended(everything, name)
        if name.startswith(".") or "script" not in job or not _gates_a_change(job):
            continue
        given = table(everything.get("variables")) | table(job.get("variables"))
        variables = {key: text(value) or text(table(value).get("value")) for key, value in given.items()}
        used = re.findall(r"\$\{?(\w+)", " ".join(variables.values()))
        secret = "secrets" in job or uses_a_secret(each for each in used if SECRET_NAME.search(each))
        ships = "environment" in job or SHIPPING.search(f"{name} {text(job.get('stage'))}")
        context = Job(path, variables, "job" if secret else "", not ships)
        before, script = (_lines(everything, job.get(key)) for key in ("before_script", "script"))
        title = name if len(script) == 1 and not before else ""
        yield from candidates_in("\n".join([*before, *script]), ".", context, title, table(job.get("variables")))


def _extended(everything: Table, name: str, depth: int = 0) -> Table:
    job = table(everything.get(name))
    merged: Table = {}
    for part in (*(_extended(everything, base, depth + 1) for base in texts(job.get("extends"))[:4] if depth < 5), job):
        merged = merged | part | {"variables": table(merged.get("variables")) | table(part.get("variables"))}
    return merged


def _gates_a_change(job: Table) -> bool:
    rules = [table(rule) for rule in listed(job.get("rules")) if table(rule).get("when") != "never"]
    rarely = (
        rule.get("when") == "manual" or re.search(r'^\$CI_COMMIT_TAG|== *"schedule', text(rule.get("if")))
        for rule in rules
    )
    only = set(texts(job.get("only")))
    is_rare = job.get("when") == "manual" or (rules and all(rarely)) or (only and only <= {"tags", "schedules", "web"})
    return not is_rare and job.get("allow_failure") != "true"


def _lines(everything: Table, value: Any, depth: int = 0) -> list[str]:
    """Lists may nest, and `!reference [.job, script]` stands for another job's."""
    if not isinstance(value, list) or depth > 3:
        return texts(value)
    if len(value) == 2 and text(value[0]).startswith(".") and value[0] in everything:
        return _lines(everything, table(everything[value[0]]).get(text(value[1])), depth + 1)
    lines = (line for each in value for line in _lines(everything, each, depth + 1))
    return list(islice(lines, _MOST_LINES))
