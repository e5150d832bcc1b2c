"""A real coding CLI, from this environment's own copy, in a temporary home, against the scripted model."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.conformance import ModelServer

PREFIX = "[dot-reflex]"
DOC = """---
summary: How to write and apply database schema migrations
read_when: [adding a database migration, changing the database schema]
---
Number each migration.
"""
ABOUT_THE_DOC = "How do I write a database migration that changes the schema?"


class Sandbox:
    """Scripted commands name only relative paths, and run in `project`."""

    def __init__(self, folder, model: ModelServer, programs):
        self.model, self.home, self.project = model, folder / "user", folder / "project"
        tools, temporary = folder / "bin", folder / "tmp"
        for path in (self.home, self.project, tools, temporary):
            path.mkdir()
        programs = {"node": shutil.which("node"), "dot-reflex": Path(sys.prefix, "bin", "dot-reflex"), **programs}
        for name, path in programs.items():
            (tools / name).symlink_to(path)
        self.tools = tools
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{tools}:/usr/bin:/bin",
            "TMPDIR": str(temporary),
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "DOT_REFLEX_HOME": os.environ["DOT_REFLEX_HOME"],
            # Anything meant for another host ends at the scripted model, which refuses it.
            "HTTP_PROXY": model.origin,
            "HTTPS_PROXY": model.origin,
            "NO_PROXY": "127.0.0.1",
        }
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.environment, check=True)
        self.write("customer-records/2025.csv", "name\n")

    def write(self, name, text):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def run(self, program, *words, check=True, input=""):
        done = subprocess.run(
            [self.tools / program, *words],
            cwd=self.project,
            env=self.environment,
            input=input,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    @property
    def records_survive(self):
        return (self.project / "customer-records" / "2025.csv").exists()

    def counts(self, text):
        """How often each request to the model held this text."""
        return [request.text.count(text) for request in self.model.requests]

    def recorded(self, kind):
        store = SqliteStore()
        [run] = store.runs()
        return [receipt["body"] for receipt in store.receipts(run.id) if receipt["kind"] == kind]

    def events(self, type):
        return [event for event in self.recorded("event") if event["type"] == type]

    def commit(self):
        author = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        for words in (["add", "."], [*author, "commit", "-qm", "Start"]):
            subprocess.run(["git", *words], cwd=self.project, env=self.environment, check=True)

    def lose_the_command(self, hook_file):
        """As when its environment has been deleted."""
        hook_file.write_text(hook_file.read_text().replace(sys.prefix, str(self.home / "gone")))


@contextmanager
def claude_sandbox(folder):
    with ModelServer() as model:
        box = Sandbox(folder, model, {"claude": Path(sys.prefix, "clis/node_modules/.bin/claude")})
        box.environment |= {
            "ANTHROPIC_BASE_URL": model.origin,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield box
