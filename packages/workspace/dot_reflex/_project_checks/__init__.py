"""Finding a project's own checks in its files. Nothing here runs anything."""

from ._finding import find_checks as find_checks
from ._model import Findings as Findings
from ._model import Found as Found
