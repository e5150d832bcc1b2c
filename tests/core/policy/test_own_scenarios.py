"""`dot-reflex test`, and `replay` with the user's own supervisor."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from acting import Agent
from dot_reflex import InputError, Supervisor
from dot_reflex.cli._app import run
from dot_reflex.conformance import check_policy
from dot_reflex.stores import MemoryStore

EXAMPLE = Path(__file__).parents[3] / "examples/support_service"
OWN = """
from dot_reflex import Supervisor

def make():
    return Supervisor(rules=[{"tool": "issue_refund", "when": lambda labels: labels["tenant"] == "a", "at_most": 1}])
"""


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "own_policy.py").write_text(OWN)

    def call(*words):
        with pytest.raises(SystemExit) as ended:
            run(list(map(str, words)))
        return ended.value.code or 0, capsys.readouterr().out

    return call


def test_the_examples_scenarios_pass_with_its_rules_and_fail_without(cli, tmp_path):
    status, output = cli("test", EXAMPLE, "--settings", EXAMPLE / "reflex.toml")
    assert (status, output.splitlines()[-1]) == (0, "4 passed, 0 failed")
    status, output = cli("test", EXAMPLE / "scenarios.yaml", "--junit", "out/report.xml")
    assert status == 1 and "step 2: issue_refund: it ran, and must not" in output
    (suite,) = ElementTree.parse(tmp_path / "out/report.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("4", "4", 4)


SCENARIOS = """
scenarios:
  - name: "one for tenant a \\e[31m"
    labels: {tenant: a}
    steps:
      - together:
          - {call: issue_refund, with: {amount: 1}}
          - {call: issue_refund, with: {amount: 2}, runs: false, on_call: {directive: block}}
  - name: none with stricter settings
    labels: {tenant: b}
    settings: {deny: {tools: [issue_refund]}}
    steps: [{user: Pay me.}, {call: issue_refund, with: {}, runs: false}, {answer: I cannot do that.}]
    outcome: unverified
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scenarios_run_against_a_supervisor_in_python(cli, tmp_path, encoding):
    (tmp_path / "s.yml").write_text(SCENARIOS, encoding, newline="\r\n")
    status, output = cli("test", ".", "--supervisor", "own_policy:make", "--junit", "r.xml")
    assert (status, "\x1b" in output) == (0, False), output
    assert len(ElementTree.parse(tmp_path / "r.xml").findall(".//testcase")) == 2


@pytest.mark.parametrize(("when", "warns"), [("args.amout > 100", True), ("args.amount > 100", False)])
def test_a_rule_that_holds_only_for_a_misspelt_argument_draws_a_warning(tmp_path, caplog, when, warns):
    file = tmp_path / "large.yaml"
    file.write_text("scenarios: [{name: large, steps: [{call: issue_refund, with: {amount: 500}, runs: false}]}]")
    assert check_policy(Supervisor(rules=[{"tool": "issue_refund", "when": when}]), file) == {"large": []}
    assert ("could not be evaluated: args.amout is missing" in caplog.text) == warns


def test_a_test_touches_neither_the_store_nor_the_approvers_nor_the_checks(tmp_path):
    store, told = MemoryStore(), []
    own = {"store": store, "ask": told.append, "on_question": told.append, "checks": [lambda *_: told.append(1)]}
    supervisor = Supervisor(settings=False, mode="observe", rules=[{"tool": "pay", "then": "ask"}], **own)
    (tmp_path / "s.yaml").write_text("""
scenarios:
  - name: waits
    steps:
      - {call: write_file, with: {path: a.py, content: x = 1}}
      - {call: pay, with: {}, runs: false, on_call: {directive: proceed, signals: [regression], says: [hello]}}
      - answer: Done.
    outcome: failed
""")
    faults = check_policy(supervisor, tmp_path / "s.yaml")["waits"]
    words = ("the directive is pause, not proceed", "no signal regression", "'hello' is not in", "not failed")
    assert all(part in fault for part, fault in zip(words, faults, strict=True)), faults
    assert (store.runs(), told) == ([], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "needs a list"),
        ("scenarios: [", "not valid YAML"),
        ("scenarios: [7]", "scenario 1"),
        ("scenarios: [{name: a, steps: []}]", "no steps"),
        ("scenarios: [{name: a, steps: [hello]}]", "list of tables"),
        ("scenarios: [{name: a, steps: [{user: hi}, {call: b, with: {}, run: false}]}]", "step 2: run: Extra"),
        ("scenarios: [{name: a, files: {b: c}, steps: [{user: hi}]}]", "`files` is only"),
        ("scenarios: [&a {name: a, steps: [{user: hi}]}, *a]", "same name"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, words):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"s\.yaml: .*{words}"):
        check_policy(Supervisor(settings=False), tmp_path / "s.yaml")


def test_replay_shows_what_a_new_rule_would_have_done(cli):
    for tenant in "ab":
        agent = Agent("Refund my orders.", start={"labels": {"tenant": tenant}})
        for amount in (1, 2):
            agent.call("issue_refund", {"amount": amount}, "Paid.")
        agent.run.close()

    def denials(*words):
        status, output = cli("replay", "--json", *words)
        assert status == 0
        return [[verdict["event"] for verdict in json.loads(line)["verdicts"]] for line in output.splitlines()]

    assert denials("--since", "7d") == [[], []]
    assert denials("--since", "7d", "--supervisor", "own_policy:make") == [[3], []]
    assert denials("--label", "tenant=b", "--supervisor", "own_policy:make") == [[]]
    cli("receipts", "export", "--label", "tenant=a", "-o", "a.jsonl")
    assert denials("a.jsonl", "--supervisor", "own_policy:make") == [[3]]
    assert "no stored run" in cli("replay", "--since", "2999-01-01")[0]
    assert "not a Supervisor" in cli("replay", "a.jsonl", "--supervisor", "os:sep")[0]
