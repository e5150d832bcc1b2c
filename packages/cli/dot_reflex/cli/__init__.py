"""The `dot-reflex` command."""

import sys

__all__: list[str] = []

# These answer another program on every event, so they start without Typer.
_FAST_COMMANDS = {"hook": "_hook", "route": "_route"}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in _FAST_COMMANDS and not {"--help", "-h"} & set(arguments):
        command = __import__(f"{__name__}.{_FAST_COMMANDS[arguments[0]]}", fromlist=["main"])  # importlib is slower
        sys.exit(command.main(arguments[1:]))
    from ._app import run

    run(arguments)
