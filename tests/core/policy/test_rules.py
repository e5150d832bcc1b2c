"""Rules, as a support desk would set them."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from acting import Agent
from dot_reflex import Approval, InputError, Supervisor, ToolCall, ToolResult
from dot_reflex._flow._control import RunControl
from dot_reflex.stores import MemoryStore

LARGE = {"tool": "issue_refund", "when": "args.amount > 100"}
LOOK_FIRST = {"tool": "issue_refund", "requires": {"tool": "lookup_order", "same": ["order_id"]}}
THREE = {"tool": "issue_refund", "at_most": 3}


def desk(*rules, **settings):
    return Agent("Help the customer.", rules=rules, **settings)


def refund(agent, order="A1", amount=10, **result):
    """Whether it ran."""
    ran = []
    agent.call("issue_refund", {"order_id": order, "amount": amount}, does=lambda: ran.append(1), **result)
    return bool(ran)


def refund_call(id, amount=10, **more):
    return ToolCall(id, "issue_refund", {"order_id": id, "amount": amount, **more})


@pytest.mark.parametrize("when", ["args.amount > 100", "args['amount'] > 100.0", lambda args: args["amount"] > 100])
def test_a_limit_holds_for_every_type_of_amount(when):
    for amount in (101, 100.5, Decimal("5000"), "5000", "5", None, [5], {"value": 5}, float("nan"), 10**30, object()):
        assert not refund(desk(LARGE | {"when": when}), amount=amount), amount
    for amount in (100, 99.5, Decimal("20")):
        assert refund(desk(LARGE | {"when": when}), amount=amount), amount


@pytest.mark.parametrize(
    ("when", "arguments", "runs"),
    [
        ("args.force == true", {"force": "true"}, False),
        ("args['account'] in [1, 2]", {"account": "1"}, False),
        ("args.to.zip == '10115'", {"to": {"zip": 10115}}, False),
        ("args.currency == 'BTC'", {"currency": ["BTC"]}, False),
        ("args.zip != '10115'", {"zip": "10115"}, True),
        ("args.a > 1 && args.a < 2.5", {"a": 3}, True),
        ("args.kind == 'card' && args.id == 5", {"kind": "cash", "id": "x"}, True),
        ("has(args.force) && args.force", {"context": object()}, True),
        ("dyn(args.id) == 5", {"id": "x"}, True),
        ("args.items.exists(item, item.price > 9)", {"items": [{"price": 1}, {"price": "50"}]}, False),
        ("!args.to.lowerAscii().endsWith('@acme.com')", {"to": "Kim@ACME.com"}, True),
        ("!args.to.lowerAscii().endsWith('@acme.com')", {"to": "kim@other.com"}, False),
        ("args.flag", {"flag": 0}, False),
        (lambda args: None, {}, False),
        (lambda tool, agent: (tool, agent) != ("pay", ""), {}, True),
        (lambda call: call.arguments["a"] > 1, {"a": 1}, True),
    ],
)
def test_a_value_of_another_type_than_the_rule_expects_cannot_be_evaluated(when, arguments, runs):
    verdict = desk({"tool": "pay", "when": when}).run.observe(ToolCall("1", "pay", arguments))
    assert (verdict.directive == "proceed") == runs, verdict.message


def test_a_denial_says_what_is_wrong_and_what_to_do():
    agent = desk(LARGE | {"message": "Offer store credit."}, ask=lambda question: True)
    verdict = agent.tell(refund_call("1", "5000"))
    assert (verdict.directive, verdict.question) == ("block", None)
    for words in ("args.amount > 100", "args.amount is text, not a number", "Offer store credit.", "tell the user"):
        assert words in verdict.message


def test_rules_see_labels_the_agent_and_tools_of_an_mcp_server():
    rule = {"tool": "issue_*", "when": "labels.tenant == 'trial' || agent == 'triage'"}
    for tenant, name, runs in (("trial", None, False), ("paid", "triage", False), ("paid", "billing", True)):
        run = desk(rule, start={"labels": {"tenant": tenant}}).run
        assert (run.observe(ToolCall("1", "mcp__shop__issue_refund", agent=name)).directive == "proceed") == runs


def test_requires_needs_a_success_with_the_same_values():
    agent = desk(LOOK_FIRST)
    assert not refund(agent)
    assert "lookup_order" in agent.verdicts[-1].message and "order_id" in agent.verdicts[-1].message
    agent.call("lookup_order", {"order_id": "A1"}, "No such order", status="error")
    agent.call("lookup_order", {"order_id": "B2"}, "two lamps")
    agent.tell(ToolCall("unfinished", "lookup_order", {"order_id": "A1"}))
    assert not refund(agent)
    agent.tell(ToolResult("unfinished", "a chair"))
    agent.hears("Go on.")
    assert refund(agent)
    assert not refund(agent, None)


def test_nothing_unredacted_is_stored(state_home):
    rule = {"tool": "send", "requires": {"tool": "verify", "same": "to"}, "when": lambda args: int(args["to"]) > 0}
    agent = desk(rule)
    agent.call("verify", {"to": "kim@example.org"})
    assert agent.call("send", {"to": "kim@example.org"}).directive == "proceed"
    assert agent.call("send", {"to": "lee@example.org"}).directive == "block"
    assert [file for file in state_home.rglob("*") if file.is_file() and b"@example.org" in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("result", "counts"),
    [
        ({"output": "Refunded."}, True),
        ({"output": "", "status": "timeout"}, True),
        ({"output": "ReadTimeout: timed out", "status": "error"}, True),
        ({"output": "Card declined", "status": "error"}, False),
        ({"output": '{"ok": false}'}, False),
    ],
)
def test_at_most_counts_all_but_known_failures(result, counts):
    agent = desk(THREE | {"at_most": 1})
    assert refund(agent, **result)
    agent.hears("And the other order?")
    assert refund(agent, "B2") != counts


def test_at_most_counts_calls_under_way_and_only_those_that_its_condition_selects():
    run = desk(THREE | {"when": "args.amount > 5"}).run
    directives = [
        run.observe(refund_call(str(id), amount)).directive for id, amount in enumerate([1, 9, 9, 1, 9, 9, 1])
    ]
    assert directives == ["proceed"] * 5 + ["block", "proceed"]


def test_approvals_that_wait_together_cannot_pass_a_limit():
    run = desk(LARGE | {"then": "ask"}, THREE, ask="pause").run
    questions = [run.observe(refund_call(str(id), 500)).question for id in range(5)]
    answers = [run.observe(Approval(question.id, True)).directive for question in questions]
    assert answers == ["proceed"] * 3 + ["block"] * 2
    assert (run.question, run.outcome) == (None, None)


def test_a_denial_outranks_a_question_and_a_users_permission():
    asked = []
    rules = ({"tool": "bash", "then": "ask"}, {"tool": "bash", "when": "args.command.contains('--force')"})
    agent = Agent("Run git push --force origin main.", rules=rules, ask=asked.append, trusted=True)
    assert [agent.bash("git push --force origin main").directive for _ in range(6)].count("proceed") == 0
    assert asked == []


@pytest.mark.parametrize("today", [{"rules": [LARGE]}, {"deny": {"tools": ["issue_refund"]}}])
@pytest.mark.parametrize("going_on", ["again", "poll", "approval", "approved already", "new call"])
def test_what_is_denied_today_binds_a_resumed_run(today, going_on):
    store, call = MemoryStore(), refund_call("1", 500, to="kim@example.org")
    run = desk(approve={"tools": ["issue_refund"]}, ask="pause", store=store).run
    question = run.observe(call).question
    store.answer(question.id, True)
    if going_on == "approved already":
        assert run.poll().directive == "proceed"
    run = Supervisor(settings=False, store=store, **today).resume(run.id)
    events = {"approval": Approval(question.id, True), "new call": refund_call("2", 500)}
    verdict = run.poll() if going_on == "poll" else run.observe(events.get(going_on, call))
    assert (verdict.directive, verdict.question) == ("block", None)


def test_a_limit_added_today_counts_earlier_calls_and_a_supervisor_without_it_cannot_shed_it():
    agent = desk()
    assert refund(agent, "A") and refund(agent, "B")
    agent.run.save()
    agent.run = Supervisor(settings=False, rules=[THREE]).resume(agent.run.id)
    assert refund(agent, "C")
    agent.run = Supervisor(settings=False).resume(agent.run.id)
    assert not refund(agent, "D")


def test_a_function_comes_from_the_supervisor_that_resumes_and_applies_if_it_is_missing():
    rule = LARGE | {"when": lambda args: args["amount"] > 100}
    agent = desk(rule)
    assert refund(agent, "A")
    agent.run = Supervisor(settings=False, rules=[rule]).resume(agent.run.id)
    assert refund(agent, "B") and not refund(agent, "C", 500)
    agent.run = Supervisor(settings=False).resume(agent.run.id)
    assert not refund(agent, "D")


class Failing(MemoryStore):
    is_down = False

    def write_run(self, write):
        if self.is_down:
            raise OSError("down")
        return super().write_run(write)

    def write_question(self, old, new):
        if self.is_down:
            raise OSError("down")
        return super().write_question(old, new)


def test_with_the_store_down_only_calls_under_a_rule_are_refused_and_they_do_not_count():
    store = Failing()
    agent = desk(THREE | {"at_most": 1}, store=store)
    agent.call("lookup_order", {"order_id": "A"})
    store.is_down = True
    assert not refund(agent, "A")
    assert agent.call("lookup_order", {"order_id": "B"}, "a lamp").directive == "proceed"
    store.is_down = False
    assert refund(agent, "B")


def test_with_the_store_down_a_rule_refuses_and_opens_no_question_that_nobody_could_find():
    store = Failing()
    agent = desk({"tool": "issue_refund", "then": "ask"}, store=store, ask="pause")
    store.is_down = True
    verdict = agent.call("issue_refund", {"order_id": "A"})
    assert (verdict.directive, verdict.question, agent.run.outcome) == ("block", None, None)
    store.is_down = False
    assert agent.call("issue_refund", {"order_id": "A"}).directive == "pause"
    assert len(agent.supervisor.pending()) == 1


def test_with_its_past_lost_only_calls_under_a_rule_are_refused():
    agent = desk(THREE)
    RunControl(agent.run).note_lost_past()
    assert not refund(agent)
    assert agent.call("send_email", {"body": "Sorry"}).directive == "proceed"


FILE = '# ours\n[[{0}rules]]\ntool = "a"\nwhen = "args.x > 1"\n\n[[{0}rules]]\ntool = "b"\n{1}\n'


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('when = "args.amount >"', "Syntax error"),
        ('when = "arg.amount > 1"', "undeclared reference"),
        ('when = "args.to.endswith(1)"', "endswith"),
        ('when = "size(tool)"', "not true or false"),
        ('then = "block"', "one of deny, ask"),
        ("at_most = -1", "from 0 up"),
        ("atmost = 1", "did you mean 'at_most'"),
        ('requires = { same = ["id"] }', "needs a tool"),
    ],
)
def test_a_bad_rule_names_its_line(tmp_path, line, words):
    for name, prefix in (("reflex.toml", ""), ("pyproject.toml", "tool.dot-reflex.")):
        (tmp_path / name).write_text(FILE.format(prefix, line))
        with pytest.raises(InputError, match=rf"{name}:8: .*{words}"):
            Supervisor(settings=tmp_path / name)


def test_a_bad_rule_in_an_inline_list_names_its_line(tmp_path):
    (tmp_path / "r.toml").write_text('rules = [\n  { tool = "a" },\n  { tool = "b", when = "1 +" },\n]\n')
    with pytest.raises(InputError, match=r"r\.toml:3: rules\.2\.when"):
        Supervisor(settings=tmp_path / "r.toml")


async def later(args):
    return True


@pytest.mark.parametrize("rules", [THREE, [{"at_most": 1}], [LARGE | {"when": later}], [LARGE | {"when": max}]])
def test_bad_rules_in_python(rules):
    with pytest.raises(InputError, match="rule"):
        Supervisor(settings=False, rules=rules)


def test_rules_count_in_a_file_that_is_not_trusted_and_add_to_those_given(tmp_path, monkeypatch):
    (tmp_path / "reflex.toml").write_text('[[rules]]\ntool = "issue_refund"\nwhen = "args.amount > 100"\n')
    monkeypatch.chdir(tmp_path)
    agent = desk(THREE | {"at_most": 1}, settings=None)
    assert [refund(agent, "A", 500), refund(agent, "B"), refund(agent, "C")] == [False, True, False]


def test_the_evaluator_is_loaded_only_for_an_expression():
    program = """
import json, sys
from dot_reflex import Supervisor, ToolCall
Supervisor(settings=False, rules=json.loads(sys.argv[1])).start("Go.").observe(ToolCall("1", "issue_refund"))
print("cel_expr_python" in sys.modules)
"""
    for rules, loaded in (([THREE], b"False"), ([LARGE], b"True")):
        assert subprocess.check_output([sys.executable, "-c", program, json.dumps(rules)]).strip() == loaded


def test_without_the_evaluator_only_an_expression_is_refused(monkeypatch):
    monkeypatch.delitem(sys.modules, "dot_reflex._policy._expressions", raising=False)
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    with pytest.raises(InputError, match="needs cel-expr-python"):
        desk(LARGE)
    assert not refund(desk(LARGE | {"when": lambda args: args["amount"] > 100}), amount=500)
