"""Pointers for what the agent does, through a whole run."""

from itertools import count

import pytest

from dot_reflex import Completion, Supervisor, Task, ToolCall, ToolResult
from dot_reflex._model._ports import Pointer
from routing_project import write, write_doc


class Agent:
    def __init__(self, root, task="Fix the bug", **settings):
        self.root, self.ids = root, count()
        self.run = Supervisor(**{"context": True, **settings}).start()
        self.opening = self.run.observe(Task(task, cwd=str(root))).message

    def call(self, tool, arguments, output="ok", **more):
        id = str(next(self.ids))
        assert self.run.observe(ToolCall(id, tool, arguments)).directive == "proceed"
        return self.run.observe(ToolResult(id, output, **more)).message

    def edit(self, path):
        return self.call("Write", {"file_path": str(self.root / path), "content": str(next(self.ids))})

    def read(self, path):
        return self.call("Read", {"file_path": str(self.root / path)})

    def meet(self, error, exit_code=1):
        return self.call("Bash", {"command": f"./job {next(self.ids)}"}, error, exit_code=exit_code)


@pytest.fixture(autouse=True)
def project(shop, monkeypatch):
    write(shop / ".claude/rules/handlers.md", "---\npaths: ['server/**/*.go', '!*_gen.go']\n---\nValidate input.")
    write(shop / "web/.cursor/rules/look.mdc", "---\nglobs: *.css,parts/*.vue\n---\nUse tokens.")
    write(shop / "docs/shipping.md", "# Parcels\n\nRates by carrier.")
    write(shop / "tools/crawler/README.md", "# Crawler\n\nLoads the catalogue.")
    write(shop / "docs/utils.md", "# Helpers")
    monkeypatch.chdir(shop)


@pytest.mark.parametrize(
    ("path", "doc"),
    [
        ("server/a/b.go", ".claude/rules/handlers.md"),
        ("web/deep/a.css", "web/.cursor/rules/look.mdc"),
        ("web/parts/a.vue", "web/.cursor/rules/look.mdc"),
        ("src/shipping/rates.py", "docs/shipping.md"),
        ("src/FeatureFlags.kt", "docs/feature-flags.md"),
        ("db/migrations/0002.sql", "docs/migrations.md"),
        ("tools/crawler/a.py", "tools/crawler/README.md"),
        ("server/a_gen.go", None),
        ("a.css", None),
        ("src/crawler/a.py", None),
        ("src/utils/a.py", None),
        ("src/shipping/notes.md", None),
        ("../elsewhere/shipping.py", None),
    ],
)
def test_an_edit_brings_its_doc_once(shop, path, doc):
    agent = Agent(shop)
    first = agent.edit(path)
    assert f'"{doc}"' in first if doc else first == ""
    assert agent.edit(path) == ""


def test_a_rule_comes_before_the_edit_if_a_change_was_asked_for(shop):
    assert "handlers.md" in Agent(shop).read("server/a.go")
    assert Agent(shop, "What does this do?").read("server/a.go") == ""
    assert Agent(shop).read("src/shipping/rates.py") == ""


def test_a_file_that_the_prompt_names_brings_its_rule_and_the_edit_then_does_not(shop):
    agent = Agent(shop, "tidy @server/a.go.")
    assert "handlers.md" in agent.opening
    assert agent.edit("server/a.go") == ""


def test_a_doc_that_the_agent_has_opened_is_not_suggested(shop):
    agent = Agent(shop)
    assert [agent.read("docs/shipping.md"), agent.edit("src/shipping.py")] == ["", ""]
    assert agent.run.observe(Task("change the parcel rates")).message == ""


@pytest.mark.parametrize(
    ("error", "doc"),
    [
        ("Traceback:\nOperationalError: port 5432 failed: Connection refused", "docs/runbooks/postgres.md"),
        ("ERROR: write /var/lib/x: no space left on device", "docs/runbooks/docker-build.md"),
        ("Error: listen EADDRINUSE: address already in use :::3000", "docs/ports.md"),
        ("FAILED tests/stripe/test_webhook.py::test_refund - assert 1 == 2", None),
        ("NameError: name 'redis' is not defined", None),
    ],
)
def test_an_error_brings_its_runbook_once(shop, error, doc):
    write_doc(shop / "docs/ports.md", "Running locally", "EADDRINUSE")
    agent = Agent(shop)
    assert agent.meet(error, exit_code=0) == ""
    first = agent.meet(error)
    assert f'"{doc}"' in first if doc else first == ""
    assert "docs/" not in agent.meet(error)


def test_guesses_stop_at_ten_docs_and_rules_do_not(shop):
    names = [f"topic{letter}" for letter in "bcdfghjklmnp"]
    for name in names:
        write(shop / f"docs/{name}.md", f"# {name}")
    agent = Agent(shop)
    assert [bool(agent.edit(f"{name}.py")) for name in names] == [True] * 10 + [False] * 2
    assert "handlers.md" in agent.edit("server/a.go")


def test_no_model_is_asked_about_a_call(shop, endpoint):
    agent = Agent(shop, context={"router": "model", "base_url": endpoint.url})
    assert "postgres.md" in agent.meet("Error: connection refused on port 5432")
    assert len(endpoint.requests) == 1


def test_a_guide_of_ones_own_needs_only_point(shop, caplog):
    class Own:
        def point(self, text, history, already):
            return Pointer(("a",), "Read a.")

    agent = Agent(shop, context=Own())
    assert (agent.opening, agent.edit("server/a.go"), caplog.text) == ("Read a.", "", "")


def test_an_offer_at_the_end_of_a_long_answer_is_remembered(shop):
    agent = Agent(shop, "What is wrong?")
    agent.run.observe(Completion("It is a long story. " * 200 + "Shall I write the Alembic migration?"))
    assert "docs/migrations.md" in agent.run.observe(Task("yes, do that")).message
