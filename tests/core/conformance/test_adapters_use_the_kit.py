import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

from dot_reflex import adapters

ON_THE_KIT = ["aider", "autogen", "crewai", "google_adk", "langgraph", "openai_agents", "openhands", "pydantic_ai"]


@pytest.mark.parametrize("name", ON_THE_KIT)
def test_an_adapter_imports_only_public_names_and_builds_no_approval(name):
    package, imported = f"dot_reflex.adapters.{name}", set()
    for file in (Path(adapters.__file__).parent / name).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                imported |= {f"{source}.{alias.name}" for alias in node.names}
    ours = {path for path in imported if path.startswith("dot_reflex.") and not path.startswith(package)}
    assert "dot_reflex.kit.needs_extra" in ours
    assert [path for path in ours if "._" in path or path.endswith(".Approval")] == []
