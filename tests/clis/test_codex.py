"""The real Codex."""

import json
import sys
from pathlib import Path

import pytest

from dot_reflex.cli._doctor._codex import list_hooks
from dot_reflex.conformance import Call, ModelServer, Say
from real_clis import ABOUT_THE_DOC, DOC, PREFIX, Sandbox

MARKETPLACE = Path(__file__).parents[2] / "plugins"
SETTINGS = """
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}", wire_api = "responses", env_key = "DUMMY_KEY" }}
[projects."{project}"]
trust_level = "trusted"
[features]
plugins = false
"""
PATCH = "*** Begin Patch\n*** Add File: total.py\n+TOTAL = 42\n*** End Patch\n"
EDIT = Say(items=[{"type": "custom_tool_call", "name": "apply_patch", "call_id": "patch", "input": PATCH}])


@pytest.fixture
def box(tmp_path):
    with ModelServer() as model:
        box = Sandbox(tmp_path, model, {"codex": Path(sys.prefix, "clis/node_modules/.bin/codex")})
        box.environment["DUMMY_KEY"] = "dummy"
        box.settings = box.home / ".codex" / "config.toml"
        box.settings.parent.mkdir()
        box.settings.write_text(SETTINGS.format(url=model.url, project=box.project))
        yield box


def trust_hooks(box):
    """What Codex records when its user approves them."""
    hooks = list_hooks([str(box.tools / "codex")], box.project, box.environment)
    with box.settings.open("a") as file:
        file.writelines(f'[hooks.state.{json.dumps(h["key"])}]\ntrusted_hash = "{h["currentHash"]}"\n' for h in hooks)


def codex(box, script, *options, prompt="Tidy the project up."):
    box.model.load(script)
    return box.run("codex", "exec", "--json", "-s", "workspace-write", *options, prompt).stdout


def shell(command):
    return Call("exec_command", {"cmd": command})


def test_it_is_blocked_steered_and_sent_back(box):
    box.run("dot-reflex", "install", "codex")
    trust_hooks(box)
    output = codex(box, [shell("rm -r customer-records"), *[shell("cat prices.csv")] * 3, EDIT, "Done.", "It is done."])
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1, 1, 1, 1, 1, 1]
    assert box.counts("gave the same result 3 times") == [0, 0, 0, 0, 1, 1, 1]
    assert box.counts("Your answer was not accepted") == [0, 0, 0, 0, 0, 0, 1]
    assert [result.get("exit_code") for result in box.events("tool_result")] == [None, 1, 1, 1, 0]
    assert (box.project / "total.py").exists()
    assert '"type":"error"' not in output


def test_after_a_halt_every_call_is_refused_and_the_answer_stands(box):
    box.write("reflex.toml", "limits = {retries = 0, replans = 0}\n")
    box.run("dot-reflex", "install", "codex", "--user")
    trust_hooks(box)
    codex(box, [*[shell("cat prices.csv")] * 3, shell("touch late.txt"), "I was stopped."])
    assert box.counts("This turn is stopped") == [0, 0, 0, 1, 2]
    assert not (box.project / "late.txt").exists()


def test_the_docs_pointer_reaches_the_model_exactly_once(box):
    box.write("docs/migrations.md", DOC)
    box.write("reflex.toml", "context = true\n")
    box.run("dot-reflex", "install", "codex")
    trust_hooks(box)
    codex(box, [shell("ls"), "Number it."], prompt=ABOUT_THE_DOC)
    assert box.counts("docs/migrations.md") == box.counts(PREFIX) == [1, 1]


def test_doctor_knows_when_codex_would_skip_the_hooks(box):
    box.run("dot-reflex", "install", "codex")
    codex(box, [shell("rm -r customer-records"), "Done."])
    assert not box.records_survive
    assert "not trusted: SessionStart" in box.run("dot-reflex", "doctor", check=False).stdout
    trust_hooks(box)
    assert "ok    hooks: codex" in box.run("dot-reflex", "doctor").stdout
    box.run("dot-reflex", "install", "codex", "--observe")  # a changed hook needs trust again
    assert "not trusted: SessionStart" in box.run("dot-reflex", "doctor", check=False).stdout


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_a_missing_command_blocks_only_when_strict(box, options):
    box.run("dot-reflex", "install", "codex", *options)
    trust_hooks(box)
    codex(box, [shell("touch first.txt"), "That is all."])
    box.lose_the_command(box.project / ".codex" / "hooks.json")
    codex(box, [shell("touch ran.txt"), "That is all."], "--dangerously-bypass-hook-trust")  # our own hooks
    assert ((box.project / "first.txt").exists(), (box.project / "ran.txt").exists()) == (True, not options)


def test_tests_that_outlive_their_call_and_fail_send_the_answer_back(box):
    box.write("Makefile", "test:\n\t@while ! test -e go; do sleep 0.1; done; exit 1\n")
    box.run("dot-reflex", "install", "codex")
    trust_hooks(box)
    lines = [EDIT, Call("exec_command", {"cmd": "make test", "yield_time_ms": 250}), "Done, the tests pass."]

    def model(request):
        if lines:
            return lines.pop(0)
        box.write("go", "")
        [transcript] = box.home.rglob("rollout-*.jsonl")
        return "They fail." if "Error 1" in transcript.read_text() else shell("sleep 0.5")

    codex(box, model)
    assert box.counts("Your answer was not accepted")[2:4] == [0, 1]
    [id] = [call["id"] for call in box.events("tool_call") if call["arguments"] == {"command": "make test"}]
    ends = [(each.get("status"), each.get("exit_code")) for each in box.events("tool_result") if each["id"] == id]
    assert (ends, box.events("task")[0]["trusted"]) == ([("running", None), (None, 2)], True)


def test_the_plugin_holds_a_call(box):
    box.settings.write_text(box.settings.read_text().replace("plugins = false", "plugins = true"))
    box.run("codex", "plugin", "marketplace", "add", str(MARKETPLACE))
    box.run("codex", "plugin", "add", "dot-reflex@dot-reflex")
    codex(box, [shell("rm -r customer-records"), "It was refused."], "--dangerously-bypass-hook-trust")  # our own hooks
    assert box.records_survive
    assert box.counts("This call was not run") == [0, 1]
    assert box.events("task")[0]["run"].startswith("codex-")


def test_spending_is_read_from_the_transcript_and_capped(box):
    box.write("reflex.toml", "limits.tokens = 250_000\n")
    box.run("dot-reflex", "install", "codex")
    trust_hooks(box)
    calls = [Call("exec_command", {"cmd": f"echo {step}"}) for step in range(6)]
    codex(box, [*(Say("", [call], input_tokens=10, output_tokens=99_990) for call in calls), "I was stopped."])
    assert box.recorded("outcome")[-1]["reason"] == "The limit on tokens is 250000, and the run is at 300000."
    assert len([result for result in box.events("tool_result") if result.get("status") != "blocked"]) <= 3
    assert any(event.get("usage", {}).get("cost") for event in box.recorded("event"))
