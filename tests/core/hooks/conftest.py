import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from dot_reflex._hooks._answering import Exchange, read_options
from dot_reflex._hooks._installing._command import hook_words
from dot_reflex._hooks._prompts import _AGENT_SHELLS, _UNATTENDED
from dot_reflex._host._settings import trust_file
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.cli._app import run


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project, an empty home, and no coding CLI on the path. No test here runs an agent's command."""
    for name in ("project/.git", "user", "bin"):
        (tmp_path / name).mkdir(parents=True)
    for tool in ("git", "sleep", "bash"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    programs = ("CLAUDE", "CODEX", "COPILOT", "GEMINI", "OPENCLAW", "OH_", "XDG_CONFIG", "GIT_")
    for name in [name for name in os.environ if name.startswith(programs)]:
        monkeypatch.delenv(name)
    for name in (*_UNATTENDED, *_AGENT_SHELLS):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit status and what it printed."""

    def call(*words):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            run(list(words))
        code = ended.value.code
        return (1, code) if isinstance(code, str) else (code or 0, capsys.readouterr().out)

    return call


class Agent:
    """Sends events in Claude Code's shapes, to this process or to the real command."""

    def __init__(self, project):
        self.project, self.words, self.ids = project, ["claude-code"], count()
        self.common = {"session_id": "s", "cwd": str(project), "permission_mode": "dontAsk"}
        self.apart, self.stderr, self.popen = False, "", {}
        self.kills_residents, self.command = False, None

    def settings(self, text, trusted=True):
        (self.project / "reflex.toml").write_text(text)
        if trusted:
            trust_file(self.project / "reflex.toml")

    def data(self, name, **fields):
        return json.dumps(self.common | {"hook_event_name": name} | fields).encode()

    def raw(self, data):
        if not self.apart:
            return Exchange(data, read_options(self.words)).judged()
        for resident in self.residents() if self.kills_residents else ():
            with suppress(ProcessLookupError):
                os.killpg(resident, signal.SIGKILL)
        command = self.command or hook_words(self.words[0]) + self.words[1:]
        done = subprocess.run(command, input=data, capture_output=True, timeout=100, **self.popen)
        self.stderr = done.stderr.decode()
        assert (done.returncode, "Traceback" in self.stderr) == (0, False), self.stderr
        return json.loads(done.stdout)

    def residents(self, workers=False):
        """The ids of the resident processes that this test's hooks started, or else of their workers."""
        folder, found = os.fsencode(os.path.join(os.environ["DOT_REFLEX_HOME"], "resident")), []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                id = int(process.name)
                if folder in (process / "cmdline").read_bytes() and (os.getpgid(id) != id) == workers:
                    found.append(id)
        return found

    def send(self, name, **fields):
        return self.raw(self.data(name, **fields))

    def prompt(self, text="Fix the total.", **fields):
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def before(self, what):
        tool, arguments = ("Bash", {"command": what}) if isinstance(what, str) else what
        self.call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call{next(self.ids)}"}
        return self.send("PreToolUse", **self.call)

    def decision(self, what):
        return self.before(what).get("hookSpecificOutput", {}).get("permissionDecision")

    def passes(self, what, output="ok"):
        assert self.before(what) == {}
        return self.send("PostToolUse", **self.call, tool_response={"stdout": output})

    def fails(self, what="cat prices.csv"):
        assert self.before(what) == {}
        return self.send("PostToolUseFailure", **self.call, error="Exit code 1\nError: it is not a text file")

    def edit(self):
        return self.passes(("Write", {"file_path": str(self.project / "total.py"), "content": "TOTAL = 42\n"}))

    def stop(self, text="Done.", **fields):
        return self.send("Stop", last_assistant_message=text, **fields)

    def recorded(self, kind):
        store = SqliteStore()
        return [each["body"] for run in store.runs() for each in store.receipts(run.id) if each["kind"] == kind]

    def events(self, type):
        return [event for event in self.recorded("event") if event["type"] == type]

    def python(self, code):
        return f"{sys.executable} -S -c '{code}'"


@pytest.fixture
def agent(project):
    return Agent(project)
