"""What the docs and skills router has to suggest."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ..._host._extras import install_command
from ..._model._errors import InputError
from .._context import TOO_LARGE, Project, counted
from ._finding import Finding


def context_findings(folder: Path) -> Iterator[Finding]:
    try:
        project = Project(folder)
    except InputError:
        return  # reported with the settings
    if not project.is_on:
        yield Finding("off; `context = true` in reflex.toml points the agent at the project's docs and skills")
        return
    catalog = project.catalog()
    report = f"{counted(catalog)}; `dot-reflex context list` names each"
    if len(catalog.entries):
        yield Finding(f"the {project.options.router} router; {report}")
    else:
        yield Finding(f"there is nothing to suggest; {report}", "add a Markdown doc or a skill, or turn context off")
    for path, error in list(catalog.broken.items())[:5]:
        yield Finding(f"{path} is not indexed: {error}", "correct the file")
    if catalog.cut_short:
        yield Finding(*TOO_LARGE.split("; "))
    if project.options.router == "embeddings" and not all(map(find_spec, ("onnxruntime", "tokenizers"))):
        yield Finding("the embeddings router is not installed", f"run `{install_command('embeddings')}`")
