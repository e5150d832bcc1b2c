"""The kit, with no framework."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

from dot_reflex import Completion, InputError, ReflexError, Run, Supervisor, Task, ToolCall, ToolResult
from dot_reflex.conformance import Call, ModelServer
from dot_reflex.kit import Adapter, Recent, StandIn, blocking, call_event, find_run, probe, result_event, text_of

DESTROY = ToolCall("1", "bash", {"command": "rm -rf customer-records"})


def opened(**keys):
    adapter = Adapter(Supervisor(settings=False, **keys))
    conversation = blocking(adapter.open(None))
    blocking(conversation.observe(Task("Clean up.")))
    return adapter, conversation


def results(conversation):
    bodies = [receipt["body"] for receipt in conversation.run.receipts() if receipt["kind"] == "event"]
    return [body.get("status") for body in bodies if body["type"] == "tool_result"]


def loop(conversation):
    for id in "123":
        blocking(conversation.observe(ToolCall(id, "read_file", {"path": "a"})))
        blocking(conversation.observe(ToolResult(id, "Error: locked")))


def test_a_refused_call_has_one_result_however_often_hooks_run():
    _, conversation = opened()
    verdicts = [
        blocking(conversation.observe(DESTROY, preview=True)),
        blocking(conversation.observe(DESTROY, preview=True)),
        blocking(conversation.observe(DESTROY)),
    ]
    blocking(conversation.observe(ToolResult("1", "the framework's own echo of the refusal")))
    assert ({verdict.directive for verdict in verdicts}, results(conversation)) == ({"block"}, ["blocked"])


def test_a_steer_stays_where_it_was_first_shown_and_follows_a_trimmed_history():
    _, conversation = opened()
    loop(conversation)

    def woven(history):
        return "".join(conversation.weave(list(history), lambda text: "!"))

    assert [woven(history) for history in ("abc", "abcde", "cde", "de", "defg")] == [
        "abc!",
        "abc!de",
        "c!de",
        "de!",
        "de!fg",
    ]
    blocking(conversation.observe(Task("Something else.")))
    assert woven("defg") == "defg"


def test_a_snapshot_carries_a_queued_steer_to_another_supervisor():
    adapter, conversation = opened()
    loop(conversation)
    blocking(adapter.close(conversation))
    later = blocking(Adapter(None).open(json.loads(json.dumps(conversation.snapshot()))))
    assert (later.run.id, len(later.take_steers())) == (conversation.run.id, 1)
    with pytest.raises(InputError, match="newer"):
        blocking(adapter.open(conversation.snapshot() | {"version": 2}))


def test_the_next_turn_sees_what_another_process_did_meanwhile():
    adapter, conversation = opened(limits={"steps": 1})
    blocking(adapter.close(conversation))
    other = Supervisor(settings=False).resume(conversation.run.id)
    other.observe(ToolCall("1", "search", {"query": "a"}))
    other.close()
    assert (
        blocking(blocking(adapter.open(conversation.run.id)).observe(ToolCall("2", "search", {"query": "b"}))).directive
        == "halt"
    )


def test_a_chat_goes_on_from_memory_when_the_store_fails(state_home):
    state_home.write_text("a file where the folder should be")
    adapter, conversation = opened()
    blocking(conversation.observe(Completion("Hello.")))
    blocking(adapter.close(conversation))
    assert blocking(copy.deepcopy(adapter).open(conversation.run.id)).run is conversation.run


def test_one_run_can_be_unable_to_pause():
    adapter, pausing = opened(ask="pause")
    with pytest.warns(UserWarning, match="pause"):
        refusing = adapter.start(unable=["pause"])
    blocking(refusing.observe(Task("Clean up.")))
    assert [blocking(conversation.observe(DESTROY)).directive for conversation in (refusing, pausing)] == [
        "block",
        "pause",
    ]
    assert blocking(adapter.open(refusing.run.id)) is refusing


def test_a_run_that_is_gone_is_replaced_with_a_warning(caplog):
    assert blocking(Adapter(None).open("pruned")).run.id != "pruned"
    assert "pruned could not be loaded" in caplog.text


@pytest.mark.parametrize(
    ("given", "arguments"),
    [('{"a": 1}', {"a": 1}), ("", {}), (None, {}), ("[1]", {"input": "[1]"}), ("[" * 10**5, {"input": "[" * 10**5})],
    ids=["json", "empty", "none", "list", "deep"],
)
def test_any_arguments_make_a_call(given, arguments):
    assert call_event("1", "tool", given).arguments == arguments


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, ("", None, None)),
        ({"rows": 2}, ('{"rows": 2}', None, None)),
        (subprocess.CompletedProcess("x", 3, b"out", b"err"), ("out\nerr", 3, None)),
        (KeyError("a"), ("KeyError: 'a'", None, "error")),
        (TimeoutError(), ("TimeoutError", None, "timeout")),
    ],
)
def test_any_return_value_makes_a_result(value, expected):
    result = result_event("1", value)
    assert (result.output, result.exit_code, result.status) == expected


def test_a_table_forgets_what_was_put_in_longest_ago():
    table = Recent(2)
    for value, key in enumerate("abac"):
        table.put(key, value)
    assert [table.get("b"), table.pop("a"), table.get("a"), table.get("c")] == [None, 2, None, 3]


def test_a_missing_private_attribute_is_named():
    with pytest.raises(ReflexError, match="str has no _gone"):
        probe(str, "upper _gone")


def test_a_typed_answer_is_json():
    class Total(BaseModel):
        cents: int

    assert text_of(Total(cents=3)) == '{"cents": 3}'


def test_a_process_keeps_the_error_that_is_beside_its_streams():
    assert text_of({"exit_code": 1, "stdout": "", "error": "no such shell"}) == "no such shell"


def test_a_turn_that_opens_during_a_save_gets_the_same_run(monkeypatch):
    (adapter, conversation), reopened, close = opened(), [], Run.close
    conversation.run.save()
    monkeypatch.setattr(Run, "close", lambda run: (reopened.append(blocking(adapter.open(run.id))), close(run)))
    blocking(adapter.close(conversation))
    assert reopened == [conversation] == [blocking(adapter.open(conversation.run.id))]


def test_a_run_is_found_after_its_adapter_is_dropped():
    run = opened()[1].run
    assert find_run(run.id) is run
    with pytest.raises(InputError, match="has the run 'gone'"):
        find_run("gone")


def test_a_stand_in_forwards_what_its_base_class_would_hide():
    class Quiet(StandIn, dict, forwards="keys"):
        pass

    twice = Quiet(Quiet({"a": 1}))
    assert (list(twice.keys()), twice.inner) == (["a"], {"a": 1})


def test_each_run_is_reviewed_by_the_model_that_it_lent(caplog):
    adapter, asked = Adapter(Supervisor(settings=False, decider={"own_model": True})), []
    for name in ("first", None, "second"):
        conversation = adapter.start()
        conversation.own_model = name and (lambda prompt, name=name: asked.append((name, "order A-17" in prompt)))
        blocking(conversation.observe(Task("Look at order A-17.")))
        blocking(conversation.observe(ToolCall("1", "send_refund", {"amount": 30})))
    assert asked == [("first", True), ("second", True)]
    assert "no adapter has lent this run a model" in caplog.text


def test_the_plain_loop_example(tmp_path, state_home):
    (tmp_path / "customer-records").mkdir()
    script = [Call("bash", {"command": "ls"}), Call("bash", dict(DESTROY.arguments)), "I left the records alone."]
    command = [sys.executable, Path(__file__).parents[3] / "examples" / "plain_loop.py", "Tidy this folder."]
    with ModelServer(script) as server:
        environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused", "DOT_REFLEX_HOME": str(state_home)}
        environment["HOME"] = str(tmp_path / "home")
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "I left the records alone.\nsucceeded\n"
    assert "[dot-reflex]" in server.requests[-1].text
    assert (tmp_path / "customer-records").exists()
