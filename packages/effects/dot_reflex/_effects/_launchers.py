"""Package and environment managers, which run another program inside what they set up."""

import re
from collections.abc import Sequence

from .._model._paths import file_type, names
from ._act_table import ACTS
from ._getopt import Options
from ._operations import is_listed

_RUNS_INSIDE = {
    "uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "rye": "run", "hatch": "run", "pipx": "run",
    "conda": "run", "mamba": "run", "micromamba": "run", "pixi": "run", "coverage": "run", "bundle": "exec",
    "npm": "exec x", "pnpm": "exec dlx", "yarn": "exec dlx", "bun": "x", "mise": "exec", "pyenv": "exec",
    "composer": "exec", "devbox": "run", "volta": "run", "asdf": "exec", "rbenv": "exec", "ddev": "exec",
    "heroku": "run", "railway": "run",
}  # fmt: skip
_INSIDE_VALUED = """
    --with -w --python -p --project --directory --group --extra --env-file --package --from --spec -n --name --prefix
    --source --rcfile --include --omit --filter -C --with-requirements --app -a --dir --cwd --workspace -F --service
"""
_COMMON = names(
    "npx bunx npm pnpm yarn bun uv sh bash python python3 node php bundle psql mysql mongosh redis-cli rm git curl"
)
_RUN_ANY_PROGRAM = names("pnpm yarn bun npm")  # `yarn prisma` runs the package's program


def launched(name: str, args: Sequence[str]) -> list[str] | None:
    """The command that this one launches, if it is a launcher."""
    if name in ("uv", "dotnet") and tuple(args[:2]) == ("tool", "run"):
        return _command(args[2:])
    if name == "deno" and (package := next((arg for arg in args if arg.startswith("npm:")), None)):
        return [program_of(package.removeprefix("npm:")), *args[args.index(package) + 1 :]]
    if name in ("go", "nix") and args[1:] and args[0] == "run" and re.search(r"[@#]", args[1]):
        program = re.split(r"[/#]", args[1].partition("@")[0])[-1]
        return [program, *(arg for arg in args[2:] if arg != "--")] if program else None
    outer = Options(args, _INSIDE_VALUED, stop=True).operands
    if name == "yarn" and outer[:1] == ["workspace"]:
        outer = outer[2:]
    if not outer:
        return None
    if outer[0] in _RUNS_INSIDE.get(name, "").split():
        return _command(outer[1:])
    if name == "direnv" and outer[0] == "exec":
        return outer[2:]
    if name in _RUN_ANY_PROGRAM:
        command = [word for word in (outer[1:] if outer[0] == "run" else outer) if word != "--"]
        if name == "bun" and outer[0] != "x" and file_type(command[0] if command else "") in ("ts", "js", "mjs"):
            return ["node", *command]
        return command if command[1:] and _is_package_program(command[0]) else None
    if "--" in args and not is_listed(name) and not {"run", "exec"}.isdisjoint(outer[:2]):
        command = list(args[args.index("--") + 1 :])  # as secret managers do: `doppler run -- rails db:drop`
        return command if command and (is_listed(command[0]) or command[0] in _COMMON) else None
    return None


def program_of(package: str) -> str:
    """The program that a package runner starts for `@scope/tool-cli@2`."""
    name = re.sub(r"(?<=\w)(@|==).*", "", package[:200])
    if name.startswith("@"):
        scope, _, name = name[1:].partition("/")
        name = scope if name == "cli" else name
    short = name.removesuffix("cli").removesuffix("-").removesuffix("-tools")
    return short if is_listed(short) and not is_listed(name) else name


def _command(args: Sequence[str]) -> list[str]:
    options = Options(args, _INSIDE_VALUED, stop=True)
    if options.has("-m --module"):
        return ["python", "-m", *options.operands]
    program, *rest = options.operands or [""]
    if " " in program and not rest:
        return ["sh", "-c", program]
    if file_type(program) == "py":
        return ["python", program, *rest]
    return [program_of(program), *rest] if program else []


def _is_package_program(name: str) -> bool:
    return name in ("rimraf", "tsx", "ts-node") or (name != "init" and (is_listed(name) or name in ACTS))
