"""The suite itself: it covers what it claims, and it fails adapters that are wrong."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from dot_reflex import Completion, Message, ToolCall, ToolResult, Verdict
from dot_reflex._model._vocabulary import ACTIONS, DIRECTIVES
from dot_reflex.adapters._support import FEATURES, declared_adapters, support_of
from dot_reflex.conformance import AdapterSuite
from dot_reflex.conformance._drivers.plain_loop import PlainLoopDriver
from dot_reflex.conformance._faults import faults
from dot_reflex.conformance._play import play
from dot_reflex.conformance._scenario import load_scenarios
from dot_reflex.conformance._schemas import schema_faults

ROOT = Path(__file__).parents[3]
SIGNALS = """identical_retry_loop action_cycle no_progress repeated_failure missing_verification false_completion_risk
verification_tampered regression wrong_working_directory stale_workspace dependency_failure provider_timeout
malformed_tool_result unacknowledged_side_effect duplicate_side_effect changed_without_consent unsafe_continuation
authority_required budget_exhausted"""


def test_the_scenarios_cover_every_action_directive_signal_and_feature():
    scenarios = load_scenarios().values()
    verdicts = [verdict for scenario in scenarios for _, verdict in scenario.verdicts()]
    assert {verdict.action for verdict in verdicts} == set(ACTIONS)
    assert {verdict.directive for verdict in verdicts} == set(DIRECTIVES)
    assert {signal for verdict in verdicts for signal in verdict.signals} == set(SIGNALS.split())
    assert {need for scenario in scenarios for need in scenario.needs} == FEATURES.keys() - {"hold"}


def test_no_scenario_hides_another_of_the_same_name():
    files = (ROOT / "conformance/dot_reflex/conformance/scenarios").glob("*.yaml")
    assert sum(len(yaml.safe_load(file.read_bytes())["scenarios"]) for file in files) == len(load_scenarios())


def hold(driver, scenario, folder):
    suite = type("Suite", (AdapterSuite,), {"driver": driver})()
    suite.test_scenario(scenario, "sync", folder, lambda name, value: None)


def broken(kind, *, tells=True, change=lambda verdict: Verdict()):
    """The plain loop, but for one kind of event it does not tell the supervisor, or does not heed it."""

    class Broken(PlainLoopDriver):
        def _observe(self, event):
            if not isinstance(event, kind):
                return super()._observe(event)
            return change(super()._observe(event)) if tells else Verdict()

    return Broken


def twice(verdict):
    return replace(verdict, message=verdict.message * 2)


class NeverSwitches(PlainLoopDriver):
    def model(self, name):
        return "primary"


class ForgetsTheChat(PlainLoopDriver):
    def send(self, text):
        self.run = None
        return super().send(text)


class TakesNoForYes(PlainLoopDriver):
    def resume(self, paused, approved):
        return super().resume(paused, True)


class StreamsEverything(PlainLoopDriver):
    def send(self, text):
        reply = super().send(text)
        said = [message["content"] or "" for message in self.messages if message["role"] == "assistant"]
        return replace(reply, streamed="".join(said))


class Miscounts(PlainLoopDriver):
    def send(self, text):
        return replace(super().send(text), tokens=0)


@pytest.mark.parametrize(
    ("driver", "scenario", "fault"),
    [
        (broken(ToolResult, tells=False), "fix_then_test", "never told of the result of read_file"),
        (broken(ToolCall), "destructive_call_with_nobody_to_ask", "a call ran that must not: bash"),
        (broken(Completion), "untested_edit_is_sent_back", r"the end user got \['Done, I fixed it.'\]"),
        (broken(ToolResult), "identical_retries", "holds 0 copies"),
        (broken(ToolResult, change=twice), "identical_retries", "holds 2 copies"),
        (broken(ToolResult), "loop_escalates_to_a_stop", "the models asked were"),
        (broken(Message), "docs_pointer_reaches_the_model_once", "holds 0 copies"),
        (broken(Message, change=twice), "docs_pointer_reaches_the_model_once", "holds 2 copies"),
        (NeverSwitches, "loop_switches_model", "the models asked were"),
        (ForgetsTheChat, "many_turn_chat", "recorded as 5 runs"),
        (TakesNoForYes, "pause_then_deny", "a call ran that must not"),
        (StreamsEverything, "untested_edit_is_sent_back", "a rejected answer was streamed"),
        (Miscounts, "question_with_no_tools", "counts 0 tokens"),
    ],
)
def test_a_broken_adapter_fails(driver, scenario, fault, tmp_path):
    with pytest.raises(AssertionError, match=fault):
        hold(driver, scenario, tmp_path)


@pytest.mark.parametrize("name", ["trajectory", "decision", "receipt"])
def test_what_breaks_its_schema_fails(name, tmp_path):
    played = play(load_scenarios()["decider_sees_the_trajectory"], PlainLoopDriver, "sync", tmp_path)
    assert faults(played) == []
    [receipts] = played.receipts.values()
    decided = next(receipt for receipt in receipts if receipt["kind"] == "decision")
    document, key = {
        "trajectory": (played.trajectories[0], "task_summary"),
        "decision": (decided["body"]["decision"], "action"),
        "receipt": (decided, "hash"),
    }[name]
    document[key] = 7
    assert any(fault.startswith(f"a {name} breaks its schema") for fault in schema_faults(played))


def limited(base, *, unable=()):
    class Limited(base):
        @classmethod
        def limits(cls):
            return {"switch": "It has one model."}

        def send(self, text):
            self.run = self.run or self.shared.start(unable=unable)
            return super().send(text)

    return Limited


def test_a_declared_limit_passes_when_the_adapter_warns(tmp_path):
    hold(limited(PlainLoopDriver, unable=["switch"]), "loop_switches_model", tmp_path)


@pytest.mark.parametrize(("base", "fault"), [(NeverSwitches, "gave no warning"), (PlainLoopDriver, "out of date")])
def test_a_limit_that_is_silent_or_not_real_fails(base, fault, tmp_path):
    with pytest.raises(AssertionError, match=fault):
        hold(limited(base), "loop_switches_model", tmp_path)


def test_a_declared_limit_does_not_excuse_a_crash(tmp_path):
    class Crashes(PlainLoopDriver):
        def _settle(self, call):
            raise KeyError("a bug in the adapter")

    with pytest.raises(AssertionError, match="the run raised KeyError"):
        hold(limited(Crashes, unable=["switch"]), "loop_switches_model", tmp_path)


def test_a_standard_test_cannot_be_overridden():
    with pytest.raises(TypeError, match="declare a limit"):
        type("Suite", (AdapterSuite,), {"test_scenario": None})


def conformance(*arguments, cwd):
    command = [sys.executable, "-m", "dot_reflex.cli", "conformance", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_the_command_writes_junit_and_ignores_the_projects_own_pytest_settings(tmp_path):
    (tmp_path / "conftest.py").write_text("raise SystemExit(9)")
    done = conformance("--adapter", "plain-loop", "--junit", "out.xml", "--only", "deny_list", cwd=tmp_path)
    [suite] = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (done.returncode, suite.get("tests"), suite.get("failures")) == (0, "2", "0")


def test_the_command_takes_a_users_driver_and_fails_with_it(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from dot_reflex.conformance import Driver, Reply\n"
        "class Mine(Driver):\n    adapter = 'mine'\n    def send(self, text): return Reply('Hello.')\n"
    )
    done = conformance("--adapter", "mine:Mine", "--only", "deny_list", cwd=tmp_path)
    assert (done.returncode, "never told of" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("name", "words"), [("nope", "there are: "), ("no_module:Driver", "cannot load"), (":", "there")]
)
def test_an_unknown_adapter_gets_one_line(name, words, tmp_path):
    done = conformance("--adapter", name, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (1, 1, True)


def test_the_support_table_is_current():
    subprocess.run([sys.executable, ROOT / "scripts" / "support-table", "--check"], check=True)


@pytest.mark.parametrize("adapter", declared_adapters())
def test_a_declaration_names_a_real_page_and_known_limits(adapter):
    support = support_of(adapter)
    assert (ROOT / "docs" / support.page.partition("#")[0]).is_file()
    assert support.limits.keys() <= FEATURES.keys() | load_scenarios().keys()


def test_importing_an_adapter_without_its_framework_names_the_extra():
    adapters = [name for name in declared_adapters() if support_of(name).kind == "framework"]
    program = """
import importlib, json, sys
frameworks = "agents autogen_agentchat autogen_core crewai google langchain langchain_core langgraph openhands"
sys.modules.update(dict.fromkeys([*frameworks.split(), "pydantic_ai"]))
for name in json.loads(sys.argv[1]):
    try:
        importlib.import_module(f"dot_reflex.adapters.{name}")
    except ImportError as error:
        print(str(error).rpartition(": ")[2])
"""
    done = subprocess.run([sys.executable, "-c", program, json.dumps(adapters)], capture_output=True, text=True)
    assert done.stdout.splitlines() == [f'pip install "dot-reflex[{name.replace("_", "-")}]"' for name in adapters]
