"""Saying what a tool is. The calls are only classed: nothing is run."""

import pytest

from acting import Agent
from dot_reflex import InputError, Supervisor, ToolCall

MARKED = {"destructiveHint": True}


def runs(declared, arguments, annotations=None, **settings):
    run = Agent("Look into the orders.", effects={"do_*": declared}, **settings).run
    return run.observe(ToolCall("1", "do_it", arguments, annotations=annotations)).directive == "proceed"


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM orders",
        "select id from orders where note = 'drop table orders' -- delete later",
        'WITH recent AS (SELECT 1) SELECT deleted_at, "a b", truncate(total, 2) FROM recent FOR UPDATE',
        ["EXPLAIN SELECT 1", "SHOW TABLES"],
    ],
)
def test_a_tool_marked_destructive_may_read(statement):
    assert runs({"sql": "q"}, {"q": statement}, MARKED)
    assert not runs("destructive", {"q": statement}, MARKED)


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE orders",
        b"DROP TABLE orders",
        "SELECT 1; truncate orders",
        ["SELECT 1", "DELETE FROM orders"],
        "SELECT 1 DROP TABLE orders",
        "EXPLAIN (ANALYZE) DELETE FROM orders",
        "SELECT $$'$$; DROP TABLE orders; --'",
        "SELECT 1 AS \"'\"; DROP TABLE orders; --'",
        r"SELECT 'a\''; DROP TABLE orders; --'",
        "SELECT 1; /*! DROP TABLE orders */",
        None,
        {"text": "SELECT 1"},
    ],
)
@pytest.mark.parametrize("annotations", [MARKED, None])
def test_declared_sql_may_not_destroy(statement, annotations):
    assert not runs({"sql": "q"}, {"q": statement}, annotations)


@pytest.mark.parametrize("statement", ["DROP VIEW v", "INSERT INTO t VALUES (1)", "EXEC purge", "SELECT 1 INTO t"])
def test_only_a_read_lifts_the_servers_mark(statement):
    assert not runs({"sql": "q"}, {"q": statement}, MARKED)
    assert runs({"sql": "q"}, {"q": statement})


def test_a_declared_command_is_read_as_one():
    assert runs("unknown", {"x": "git push --force"})
    assert not runs({"shell": "x"}, {"x": "git push --force"})
    assert runs({"shell": "x"}, {"x": "git log"}, MARKED)
    assert not runs({"shell": "x"}, {"x": "frob all"}, deny={"commands": ["frob *"]})
    assert not runs({"argv": "x"}, {"x": ["git", "push", "--force"]})
    assert runs({"argv": "x"}, {"x": ["echo", "a; git push --force"]})


def by_action(call):
    return {"list": "read", "purge": "destructive", "other": None, "wrong": "harmless"}[call.arguments["action"]]


@pytest.mark.parametrize("action", ["list", "purge", "other", "wrong", "raises"])
def test_a_function_gives_the_effect_and_a_faulty_one_holds_the_call(action):
    assert runs(by_action, {"action": action}, MARKED) == (action == "list")
    assert runs(by_action, {"action": action}) == (action in ("list", "other"))


def test_declarations_last_through_a_resume():
    effects = {"manage": by_action, "warehouse": {"sql": "q"}}
    run = Agent(effects=effects).run
    for index, (given, expected) in enumerate([(effects, "proceed"), ({}, "block")]):
        run.save()
        run = Supervisor(settings=False, effects=given).resume(run.id)
        assert run.observe(ToolCall(f"a{index}", "manage", {"action": "list"})).directive == expected
        assert run.observe(ToolCall(f"b{index}", "warehouse", {"q": "SELECT 1"}, None, MARKED)).directive == "proceed"


@pytest.mark.parametrize("declared", [{}, {"sql": "a", "shell": "b"}, {"sequel": "a"}, {"sql": 1}])
def test_a_bad_declaration_is_refused(declared):
    with pytest.raises(InputError, match=r"effects\.tool"):
        Supervisor(settings=False, effects={"tool": declared})


@pytest.mark.parametrize(
    ("output", "passes"),
    [
        ("\x1b[0m12:01:02  Done. PASS=10 WARN=0 ERROR=2 SKIP=0 NO-OP=0 TOTAL=12", False),
        ("12:01:02  Done. PASS=11 WARN=1 ERROR=0 SKIP=0 TOTAL=12", True),
        ("rows=900 errors=3", False),
        ("rows=900 errors=0", True),
        ("Checked 40 links\nERROR: two are broken", False),
        ("Validation failed: rows have no id", False),
        ('{"valid": false}', False),
        ('{"errors": ["no id"]}', False),
        ('{"valid": true, "errors": []}', True),
        ("No checks failed", True),
        ("All good", True),
    ],
)
def test_a_check_with_no_exit_code_is_judged_by_its_output(output, passes):
    agent = Agent(effects={"validate": "check"})
    agent.edit()
    agent.call("validate", {}, output)
    assert (agent.answer("Fixed it, and the checks pass.").directive == "proceed") == passes
