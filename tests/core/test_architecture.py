"""The layers, and the public names, each of which is a promise."""

import ast
import subprocess
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

import dot_reflex

ROOT = Path(__file__).parents[2]
CORE = ROOT / "packages/core/dot_reflex"
STAGES = ("_model", "_evidence", "_monitors", "_deciding", "_flow")
CORE_LIBRARIES = {"dot_reflex", "pydantic"}
OUTSIDE_WORLD = {"http", "io", "pathlib", "shutil", "socket", "sqlite3", "subprocess", "tempfile", "urllib"}


def name_of(file, source_root):
    return ".".join(file.relative_to(source_root).with_suffix("").parts).removesuffix(".__init__")


FILES = {
    name_of(file, source_root): file
    for source_root in (*ROOT.glob("packages/*"), ROOT / "conformance")
    for file in source_root.glob("dot_reflex/**/*.py")
}


@cache
def nodes(module):
    return list(ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))))


@cache
def imports(module):
    """The modules that it imports anywhere: at the top, in a function or under TYPE_CHECKING."""
    package = module if FILES[module].stem == "__init__" else module.rpartition(".")[0]
    found = set()
    for node in nodes(module):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            found |= {name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names}
    return found


def package_of(module):
    """The folder or file directly under dot_reflex."""
    return ".".join(module.split(".")[:2])


def modules_in(*packages):
    return [module for module in FILES if package_of(module).removeprefix("dot_reflex.") in packages]


def packages_imported_by(module):
    return {package_of(name).removeprefix("dot_reflex.") for name in imports(module) if name in FILES}


def cycles(unit_of):
    """Each largest group of units that can all reach one another."""
    edges = {unit_of(module): set() for module in FILES}
    for module in FILES:
        edges[unit_of(module)] |= {unit_of(name) for name in imports(module) if name in FILES} - {unit_of(module)}
    reach = {}
    for unit in edges:
        reach[unit], waiting = set(), [unit]
        while waiting:
            new = edges[waiting.pop()] - reach[unit]
            reach[unit] |= new
            waiting += new
    groups = {frozenset(other for other in reach[unit] if unit in reach[other]) for unit in edges}
    return [{name.removeprefix("dot_reflex.") for name in group} for group in groups if group]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_only_the_stages_before_it(stage):
    allowed = set(STAGES[: STAGES.index(stage) + 1])
    wrong = {module: packages_imported_by(module) - allowed for module in modules_in(stage)}
    assert wrong and {module: names for module, names in wrong.items() if names} == {}


def test_only_the_modules_above_the_stages_reach_out_of_core():
    core = [module for module, file in FILES.items() if file.is_relative_to(CORE)]
    inside = {"dot_reflex", *(path.stem for path in CORE.iterdir())}
    outside = {module: names for module in core if (names := packages_imported_by(module) - inside)}
    assert outside == {
        "dot_reflex._replay": {"_wiring"},
        "dot_reflex._rules_decider": {"_trajectories"},
        "dot_reflex._supervisor": {"_host", "_wiring"},  # it reads the settings
    }
    libraries = {name.split(".")[0] for module in core for name in imports(module)}
    assert libraries - sys.stdlib_module_names <= CORE_LIBRARIES


def touches_the_machine(module):
    used = {name.split(".")[0] for name in imports(module)} & OUTSIDE_WORLD
    for node in nodes(module):
        if isinstance(node, ast.Name) and node.id in ("open", "print", "input"):
            used.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "os":
            used.add(f"os.{node.attr}")
        elif isinstance(node, ast.ImportFrom) and node.module in ("os", "os.path"):
            used.add(node.module)
    return used - {"os.urandom"}


def test_the_stages_do_no_io():
    """Reading the word list that ships beside a module is no I/O in this sense."""
    modules = [module for module in modules_in(*STAGES) if "__file__" not in FILES[module].read_text(encoding="utf-8")]
    assert {module: used for module in modules if (used := touches_the_machine(module))} == {}


def test_nothing_imports_the_command_line():
    others = set(FILES) - set(modules_in("cli"))
    assert [module for module in others if "cli" in packages_imported_by(module)] == []


def test_only_core_reaches_inside_a_run():
    outside = [module for module, file in FILES.items() if not file.is_relative_to(CORE)]
    assert [
        module for module in outside if imports(module) & {"dot_reflex._flow._context", "dot_reflex._flow._terms"}
    ] == []
    for module in modules_in("_hooks", "server"):
        assert not {node.attr for node in nodes(module) if isinstance(node, ast.Attribute)} & {"_context", "_parts"}


def test_core_is_small():
    assert sum(file.read_bytes().count(b"\n") for file in CORE.rglob("*.py")) < 8000


def test_no_files_or_packages_import_each_other():
    assert [*cycles(lambda module: module), *cycles(package_of)] == []


def test_adapters_import_only_public_names_and_the_kit():
    modules = modules_in("adapters")
    allowed = {"dot_reflex", "dot_reflex.kit", *modules}
    wrong = {module: (imports(module) & FILES.keys()) - allowed for module in modules}
    assert wrong and {module: names for module, names in wrong.items() if names} == {}


def test_adapters_never_import_each_other():
    def adapter_of(module):
        parts = module.split(".")
        return parts[2] if parts[1:2] == ["adapters"] and parts[2:] and not parts[2].startswith("_") else None

    modules = list(filter(adapter_of, FILES))
    crossing = [
        (module, name)
        for module in modules
        for name in imports(module)
        if adapter_of(name) not in (None, adapter_of(module))
    ]
    assert modules and crossing == []


def test_public_names():
    promised = """Approval Completion ContextRestored Event Harness InputError Message ModelError Outcome Question
        ReflexError Rules Run Signal Supervisor Task ToolCall ToolResult Verdict dispatch"""
    assert dot_reflex.__all__ == promised.split()
    assert all(getattr(dot_reflex, name).__name__ == name for name in dot_reflex.__all__)


def test_a_quiet_event_loads_nothing_heavy():
    program = """
import sys
from dot_reflex import Supervisor, ToolCall, ToolResult
run = Supervisor(settings=False).start("Look.")
run.observe(ToolCall("1", "bash", {"command": "ls"})), run.observe(ToolResult("1", "a.py"))
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"pydantic", "httpx", "typer", "rich", "asyncio", "yaml", "opentelemetry"}
