"""A command that a project's files name, and what is made of it."""

from typing import Literal, NamedTuple

Origin = Literal["ci", "task", "prose", "convention"]
# Whether CI hands a secret to this very step, or to the whole job, where a linter has no use for it.
Secret = Literal["", "step", "job"]


class Candidate(NamedTuple):
    command: str
    folder: str  # relative to the project, which is "."
    source: str  # the file that names it
    origin: Origin
    title: str = ""  # of its step in CI, if the step runs nothing else
    secret: Secret = ""
    builds: bool = False  # a build counts as a check
    main: bool = False  # the project's usual name for it, such as `test`, so that it stands for its variants


class Found(NamedTuple):
    command: str
    folder: str
    source: str
    in_prose: bool = False
    builds: bool = False  # so that a later check may need it


class LeftOut(NamedTuple):
    command: str
    folder: str
    source: str
    reason: str


class Findings(NamedTuple):
    checks: list[Found]
    left_out: list[LeftOut]
    faults: list[str]  # files that could not be read
