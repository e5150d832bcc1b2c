"""The public surface of the installed dot-reflex, one promise a line. Run as a script, it prints them."""

import ast
import dataclasses
import inspect
from enum import Enum
from importlib import import_module
from pathlib import Path

import typer

MODULES = ("dot_reflex", "dot_reflex.client", "dot_reflex.conformance", "dot_reflex.context", "dot_reflex.server")
REQUIRED = " required)"


def promises():
    return sorted({*_names(), *_adapters(), *_commands(), *_settings(), *_routes()})


def _parameter(owner, name, position, by_name, optional):
    if position is not None:
        yield f"{owner}({name} at {position})"
    if by_name:
        yield f"{owner}({name}=)"
    yield f"{owner}({name} optional)" if optional else f"{owner}({name}{REQUIRED}"


def _callable(name, value):
    yield name
    if inspect.iscoroutinefunction(value):
        yield f"await {name}"
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return
    for position, each in enumerate(parameters):
        if each.kind is each.VAR_KEYWORD:
            yield f"{name}(**)"
        elif each.kind is not each.VAR_POSITIONAL and each.name != "self":
            place = None if each.kind is each.KEYWORD_ONLY else position
            by_name = each.kind is not each.POSITIONAL_ONLY
            yield from _parameter(name, each.name, place, by_name, each.default is not each.empty)


def _names():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            if full == "dot_reflex.Run":  # only a supervisor makes one
                yield full
            else:
                yield from _callable(full, value)
            if not inspect.isclass(value):
                continue
            ours = [kind for kind in value.__mro__ if kind.__module__.startswith("dot_reflex")]
            for member in {member for kind in ours for member in vars(kind) if not member.startswith("_")}:
                if member.startswith("test_"):  # pytest supplies the arguments
                    yield f"{full}.{member}"
                else:
                    yield from _callable(f"{full}.{member}", getattr(value, member))


def _adapters():
    """Read from the source, because the frameworks cannot share an environment."""
    folder = Path(import_module("dot_reflex.adapters").__file__).parent
    for adapter in folder.iterdir():
        files = sorted(adapter.rglob("*.py")) if adapter.is_dir() else [adapter]
        if adapter.name.startswith("_") or not files:
            continue
        files.sort(key=lambda file: file.name != "__init__.py")
        nodes = [node for file in files for node in ast.parse(file.read_text()).body]
        module = f"dot_reflex.adapters.{adapter.stem}"
        yield module
        for name in _exported(ast.parse(files[0].read_text())):
            yield f"{module}.{name}"
            definition = next((node for node in nodes if getattr(node, "name", None) == name), None)
            yield from _defined(f"{module}.{name}", definition)


def _exported(module):
    for node in module.body:
        if ast.unparse(node).startswith("__all__"):
            return ast.literal_eval(node.value)
    return []


def _defined(name, node):
    is_class = isinstance(node, ast.ClassDef)
    if is_class:
        node = next((inner for inner in node.body if getattr(inner, "name", None) == "__init__"), None)
    if node is None:
        return
    if isinstance(node, ast.AsyncFunctionDef):
        yield f"await {name}"
    given = node.args
    positional = [*given.posonlyargs, *given.args][1 if is_class else 0 :]
    for position, each in enumerate(positional):
        optional = position >= len(positional) - len(given.defaults)
        yield from _parameter(name, each.arg, position, each in given.args, optional)
    for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        yield from _parameter(name, each.arg, None, True, default is not None)


def _commands():
    from dot_reflex.cli._app import COMMANDS, _build

    return _command("dot-reflex", typer.main.get_command(_build(list(COMMANDS))))


def _command(words, command):
    yield words
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        names = [f"argument {arguments.index(each)}"] if each in arguments else [*each.opts, *each.secondary_opts]
        for name in names:
            yield f"{words} ({name}{REQUIRED}" if each.required else f"{words} ({name} optional)"
            if isinstance(each.default, Enum):
                yield from (f"{words} ({name} = {choice.value})" for choice in type(each.default))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{words} {name}", inner)


def _settings():
    from dot_reflex import Supervisor

    return _keys("setting ", Supervisor(settings=False).settings)


def _keys(prefix, table):
    if dataclasses.is_dataclass(table):
        names = [field.name for field in dataclasses.fields(table)]
    else:
        names = getattr(table, "_fields", ())
    for name in names:
        yield prefix + name
        yield from _keys(f"{prefix}{name}.", getattr(table, name))


def _routes():
    from dot_reflex.server import create_app

    for path, methods in create_app().openapi()["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


if __name__ == "__main__":
    print(*promises(), sep="\n")
