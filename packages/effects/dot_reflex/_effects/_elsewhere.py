"""Following a command whose files are not this project's."""

from collections.abc import Callable

from .._model._steps import Scene
from ._hazards import without_hazard
from ._simple_command import Invocation

_DATABASE_CLIENTS = (("psql",), ("mysql",), ("mariadb",), ("sqlite3",))  # those whose steps name any other host


def elsewhere(
    call: Invocation,
    folder: str | None,
    run: Callable[[], None],
    *,
    hosts: tuple[str, ...] = (),
    throwaway: bool = False,
) -> None:
    shell, first = call.shell, len(call.shell.steps)
    home = shell.scene, shell.files
    shell.scene, shell.files = Scene(cwd=folder), {}
    try:
        run()
    finally:
        shell.scene, shell.files = home
    for index, step in enumerate(shell.steps[first:], first):
        own_database = step.words[:1] in _DATABASE_CLIENTS and not step.hosts
        if throwaway and (step.removed or (step.hazard and own_database)):
            step = without_hazard(step)._replace(effect="unknown", opaque=None)
        elif step.effect == "edit":
            step = step._replace(effect="external_write" if hosts else "unknown")
        shell.steps[index] = step._replace(
            read=(), created=(), modified=(), removed=(), reverts=False, hosts=(*hosts, *step.hosts)
        )
