"""`install --strict`: a hook that cannot run blocks the call."""

import json
import subprocess
import sys

import pytest

from dot_reflex._hooks._installing._hook_files import HOOK_FILES, installed_in
from dot_reflex.adapters._hook_protocol.model import PROGRAMS


def entries(name, project):
    table = json.loads(HOOK_FILES[name].path(project).read_text())
    return {event: entry for event, [(_, entry)] in installed_in(table).items()}


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("claude-code", "onFailure", {"PreToolUse": "block", "PreSkillShellCommand": "block"}),
        ("cursor", "failClosed", {"preToolUse": True}),
    ],
)
def test_only_calls_fail_closed(cli, project, name, key, expected):
    cli("install", name, "--strict")
    assert {event: entry[key] for event, entry in entries(name, project).items() if key in entry} == expected
    assert "and strict" in cli("doctor")[1]


@pytest.mark.parametrize("name", PROGRAMS)
def test_strictness_lasts_until_it_is_taken_back(cli, project, tmp_path, name):
    plugins = {"openclaw": "user/.openclaw/openclaw.json", "opencode": "project/.opencode/plugins/dot-reflex.js"}
    path = tmp_path / plugins[name] if name in plugins else HOOK_FILES[name].path(project)
    cli("install", name)
    lenient = path.read_text()
    for way_back in (["--no-strict"], ["--observe"]):
        cli("install", name, "--strict")
        assert path.read_text() != lenient
        assert "already installed" in cli("install", name)[1]
        cli("install", name, *way_back)
        cli("install", name)
        assert path.read_text() == lenient
    assert cli("install", name, "--strict", "--observe")[0] == 1
    cli("install", name, "--strict")
    cli("uninstall", name)
    assert not path.exists()


@pytest.mark.parametrize(("words", "expected"), [([], (0, "{}\n")), (["--strict"], (2, ""))])
def test_a_hook_that_cannot_be_imported(words, expected):
    script = "import sys; sys.modules['dot_reflex._hooks'] = None; from dot_reflex.cli import main; main()"
    command = [sys.executable, "-c", script, "hook", "codex", *words]
    done = subprocess.run(command, input="{}", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == expected
