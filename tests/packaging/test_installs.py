"""The built wheel, with each extra alone, at the newest versions and at the lowest that pyproject.toml allows."""

import json
import shutil
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from clean_installs import PROJECT, ROOT, Install, build_wheel, floor_of

EXTRAS = PROJECT["optional-dependencies"]
PROGRAMS = {
    "conformance": "from dot_reflex.conformance import *",
    "server": "import uvicorn; from dot_reflex.server import create_app; uvicorn.Config(create_app()).load()",
    "postgres": "from dot_reflex import Supervisor; Supervisor(store='postgresql://')",
    "notify": "import apprise; assert apprise.Apprise().add('json://127.0.0.1')",
    "embeddings": "import huggingface_hub, dot_reflex.context._embeddings",
}
FRAMEWORKS = [extra for extra in EXTRAS if extra not in (*PROGRAMS, "model")]
# Between them, these use each of our libraries.
AT_THE_FLOORS = [
    "client/test_chat.py",
    "context/test_discovery.py",
    "effects/test_hazards.py",
    "logs/test_codex.py",
    "replay/test_report.py",
    "server/test_served_runs.py",
]
PYTHONS = {"openhands": "3.12"}
SCENARIO = "destructive_call_with_nobody_to_ask"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


@pytest.fixture
def make(tmp_path, wheel):
    yield lambda python=None: Install(tmp_path, wheel, python)
    shutil.rmtree(tmp_path / "venv")


def passes_a_scenario(install, adapter):
    return " passed" in install.run("dot-reflex", "conformance", "--adapter", adapter, "--only", SCENARIO)


def test_the_wheel_holds_every_source_file_and_the_schemas(wheel):
    sources = [*ROOT.glob("packages/*/dot_reflex"), ROOT / "conformance" / "dot_reflex"]
    files = [(source, file) for source in sources for file in source.rglob("*") if file.is_file()]
    expected = {f"dot_reflex/{file.relative_to(source)}" for source, file in files if "__pycache__" not in file.parts}
    expected |= {f"dot_reflex/schemas/{file.name}" for file in (ROOT / "schemas").iterdir()}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("dot_reflex/")} == expected


def hold_the_lowest(install, *extras):
    pins = install.resolve("lowest-direct", *extras)
    install.hold(pins)
    return pins


def test_with_no_extra(make):
    install = make()
    call = {"type": "tool_call", "id": "1", "tool": "bash", "arguments": {"command": "git push --force origin main"}}
    (install.home / "run.jsonl").write_text(json.dumps(call))
    for step in (install.newest, lambda: hold_the_lowest(install)):
        step()
        assert "unsafe_continuation" in install.run("dot-reflex", "replay", "--json", "run.jsonl")
        assert "replay" in install.run("dot-reflex", "--help")


@pytest.mark.parametrize("extra", PROGRAMS)
def test_an_extra_that_is_no_framework(make, extra):
    install = make()
    install.newest(extra)
    install.run("python", "-c", PROGRAMS[extra])
    hold_the_lowest(install, extra)
    install.run("python", "-c", PROGRAMS[extra])


def test_the_suites_that_use_our_libraries_pass_at_their_floors(make):
    install = make()
    pins = install.resolve("lowest-direct", "server", "conformance")
    for requirement in [*PROJECT["dependencies"], *EXTRAS["server"], *EXTRAS["conformance"]]:
        assert Version(pins[Requirement(requirement).name]) == floor_of(requirement), "this floor goes untested"
    core = (ROOT / "tests/core/requirements.txt").read_text().split()
    install.hold(pins | dict(pin.split("==") for pin in core if pin.startswith(("hypothesis=", "sortedcontainers="))))
    install.run("pytest", "-q", "-p", "no:cacheprovider", *(ROOT / "tests/core" / name for name in AT_THE_FLOORS))
    assert passes_a_scenario(install, "plain_loop")


def test_the_model_extra_resolves(make):
    """Installing it means gigabytes of torch, so tests/model/test_extra.py does that with the torch that it has."""
    install = make()
    for resolution in ("highest", "lowest-direct"):
        assert "torch" in install.resolve(resolution, "model")


@pytest.mark.parametrize("extra", FRAMEWORKS)
def test_a_framework(make, extra):
    """One environment serves all three installs, to spare compiling the framework anew. Each install is exact.

    Only the lowest versions play a scenario: the framework's own suite plays them all on recent ones.
    """
    install = make(PYTHONS.get(extra))
    install.newest(extra)
    install.run("python", "-c", f"from dot_reflex.adapters.{extra.replace('-', '_')} import *")
    install.newest(extra, "conformance")
    install.run("python", "-c", f"from dot_reflex.conformance._driver import find_driver; find_driver({extra!r})")
    hold_the_lowest(install, extra, "conformance")
    assert passes_a_scenario(install, extra)
