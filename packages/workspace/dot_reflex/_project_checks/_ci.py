"""What CI systems have in common: a job's script, as commands that could run on any machine."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ._model import Candidate, Secret
from ._scripts import commands

SHIPPING = re.compile(r"deploy|publish|release|\bpages\b", re.IGNORECASE)
SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|_KEY\b|CREDENTIAL")
# These serve CI itself, or an install, and no test needs them.
_PLUMBING = re.compile(r"github.token|gh_token|codecov|coveralls|codacy|sonar|turbo|nx_cloud|npm|cache|docker", re.I)
_SHAPES_A_CHECK = re.compile(r"\w+FLAGS|PYTHONPATH|DJANGO_SETTINGS_MODULE|(?:MIX|RAILS)_ENV|TOXENV")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Za-z_]\w*)")
_IN_ANY_SHELL = ("HOME", "PATH", "PWD")


class Job(NamedTuple):
    source: str
    variables: Mapping[str, str]
    secret: Secret
    builds: bool


def uses_a_secret(names: Iterable[str]) -> bool:
    return any(not _PLUMBING.search(name) for name in names)


def candidates_in(
    script: str, folder: str | None, job: Job, title: str = "", own: Iterable[str] = ()
) -> Iterator[Candidate]:
    """`own` names the variables that are set for this script alone."""
    known = {**job.variables, "GITHUB_WORKSPACE": ".", "CI_PROJECT_DIR": "."}
    script = _VARIABLE.sub(lambda found: known.get(found[1] or found[2], found[0]), script)
    settings = [name for name in own if _SHAPES_A_CHECK.fullmatch(name) and "$" not in known[name]]
    prefix = "".join(f"{name}={shlex.quote(known[name])} " for name in settings)
    found = commands(script, folder)
    for command in found:
        needs = {a or b for a, b in _VARIABLE.findall(command.text)}.difference(_IN_ANY_SHELL)
        handed = {a or b for a, b in _VARIABLE.findall(command.assignments)}
        secret = "step" if any(map(SECRET_NAME.search, needs | handed)) else job.secret
        if command.gates and command.folder and (secret == "step" or not needs):
            text = command.text if "\n" in command.text else re.sub(r"""("[^"]*"|'[^']*')| +""", _kept, command.text)
            named = title if len(found) == 1 else ""
            yield Candidate(prefix + text, command.folder, job.source, "ci", named, secret, job.builds)


def _kept(found: re.Match[str]) -> str:
    """Quoted text, or one space where an empty value left two."""
    return found[1] or " "
