from pathlib import Path

from aider import models

from aider_project import METADATA, MODEL, make_project
from dot_reflex.adapters.aider import run_of
from dot_reflex.conformance import ModelServer
from manual import example, execute
from scripted_lab import events_of


def reply(request):
    return "Set the total" if "commit message" in request.text else "total.py\n```\nTOTAL = 42\n```\n"


def test_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path / "project"))
    monkeypatch.setitem(models.model_info_manager.local_model_metadata, MODEL, METADATA)
    code = example("aider.md", "Coder.create").replace("sonnet", MODEL).replace("app.py", "total.py")
    with ModelServer(reply) as server:
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        run = run_of(execute(code.replace("pytest -q", "grep 42 total.py"))["coder"])
    assert Path("total.py").read_text() == "TOTAL = 42\n"
    assert ([check["status"] for check in events_of(run, "check")], run.outcome.status) == (["passed"], "succeeded")
