"""Aider's own command line, supervised."""

import os
import sys
from typing import Any

from ... import ReflexError
from ...kit import one_line
from . import run_of, supervise


def _our_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("DOT_REFLEX_")}


def main() -> int:
    from ._coder import aider_main, on_new_coder

    variables, coders = _our_variables(), []

    def adopt(coder: Any) -> None:
        # By now Aider has loaded the project's .env, which the agent can write.
        for name in _our_variables():
            del os.environ[name]
        os.environ.update(variables)
        coders.append(supervise(coder))

    with on_new_coder(adopt):
        status = aider_main()
    outcome = run_of(coders[-1]).outcome if coders else None
    return status or int(outcome is not None and outcome.status == "failed")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ImportError, ReflexError) as error:
        sys.exit(f"dot-reflex: {one_line(str(error), 1000)}")
