import pytest

from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._steps import Scene

PROJECT = Scene(root="/home/ann/shop")
PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** Add File: b.py\n*** Delete File: c.py\n*** End Patch"
)


def tool(name, arguments=None, scene=PROJECT, **fields):
    return classify(ToolCall("1", name, arguments or {}, **fields), scene)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Bash", {"command": "rm -rf src"}),
        ("exec_command", {"cmd": "rm -rf lib", "workdir": "/usr"}),
        ("shell", {"command": ["bash", "-lc", "rm -rf src"]}),
        ("local_shell", {"action": {"command": ["rm", "-rf", "src"]}}),
        ("shell", {"commands": ["ls", "rm -rf src"]}),
        ("mcp__box__runCommand", {"command": "rm", "args": ["-rf", "src"]}),
        ("do_it", {"command": "rm -rf src"}),
        ("terminal", {"command": "rm -rf src", "is_input": True}),
        ("write_stdin", {"chars": "rm -rf src\n"}),
        ("kubectl", {"command": "delete namespace prod"}),
        ("execute_ipython_cell", {"code": "import shutil\nshutil.rmtree('src')"}),
        ("execute_ipython_cell", {"code": "%matplotlib inline\nif True:\n    !rm -rf src"}),
        ("execute_ipython_cell", {"code": "gone = !rm -rfv src"}),
        ("execute_ipython_cell", {"code": "%%bash\ncd src\nrm -rf ."}),
        ("execute_ipython_cell", {"code": "%%time\n%rm -rf src"}),
        ("run_sql", {"query": "DROP TABLE users"}),
        ("mcp__postgres__query", {"sql": "delete from users"}),
        ("redis_command", {"command": "FLUSHALL"}),
        ("delete_file", {"path": ".env"}),
        ("delete_directory", {"path": "src"}),
        ("write_file", {"path": "/etc/passwd", "content": ""}),
        ("git_push", {"force": True}),
    ],
)
def test_hazards_in_any_tools_shape(name, arguments):
    assert any(step.hazard for step in tool(name, arguments).steps)


@pytest.mark.parametrize("code", ["!ls src", 'note = """\n!rm -rf src\n"""', "%%markdown\n!rm -rf src"])
def test_a_cell_that_removes_nothing_is_no_hazard(code):
    assert not any(step.hazard for step in tool("execute_ipython_cell", {"code": code}).steps)


def test_the_agents_invalid_escape_is_read_without_a_warning(recwarn):
    found = tool("python", {"code": "import shutil\npattern = '\\d'\nshutil.rmtree('src')"})
    assert any(step.hazard for step in found.steps) and not recwarn.list


NAMES = {
    "read": "get_order_details listOrders SearchFlights order_lookup find-user calculate think TodoWrite task_tracker "
    "update_plan WebFetch mcp__github__get_issue list_deleted_databases transfer_to_agent",
    "wait": "wait get_export_status poll_job BashOutput",
    "external_write": "book_reservation sendEmail cancel_order delete_draft remove_item_from_cart return_items "
    "exchange_items transfer_funds slack_post_message modify_address get_or_create_user delete_table_row purge_cache "
    "update_order_status remove_user_from_project",
    "destructive": "drop_database delete_repository wipeDisk mcp__aws__terminate_instance delete_all_users force_push",
    "check": "run_tests lint",
    "unknown": "frobnicate weather",
}


@pytest.mark.parametrize(("name", "effect"), [(name, key) for key, names in NAMES.items() for name in names.split()])
def test_effect_by_name(name, effect):
    found = tool(name)
    assert found.effect == effect
    assert bool(found.steps[0].hazard) == (effect == "destructive")


@pytest.mark.parametrize(
    ("name", "arguments", "created", "modified", "old", "new"),
    [
        ("Write", {"file_path": "/home/ann/shop/a.py", "content": "x"}, ["a.py"], [], "", "x"),
        ("Edit", {"file_path": "a.py", "old_string": "o", "new_string": "n"}, [], ["a.py"], "o", "n"),
        ("MultiEdit", {"file_path": "a.py", "edits": [{"oldText": "o", "newText": "n"}]}, [], ["a.py"], "o", "n"),
        ("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "n"}, [], ["a.ipynb"], "", "n"),
        ("edit_file", {"path": "a.py", "old": "o", "new": "n"}, [], ["a.py"], "o", "n"),
        ("search_replace", {"path": "a.py", "old_string": "o", "new_string": "n"}, [], ["a.py"], "o", "n"),
        ("file_editor", {"command": "create", "path": "a.py", "file_text": "n"}, ["a.py"], [], "", "n"),
        ("str_replace_editor", {"command": "insert", "path": "a.py", "new_str": "n"}, [], ["a.py"], "", "n"),
        ("apply_patch", {"command": PATCH}, ["b.py"], ["a.py"], "old", "new"),
        ("shell", {"command": ["apply_patch", PATCH]}, ["b.py"], ["a.py"], "old", "new"),
    ],
)
def test_edits(name, arguments, created, modified, old, new):
    found = tool(name, arguments)
    (step,) = found.steps
    assert (found.effect, list(step.created), list(step.modified)) == ("edit", created, modified)
    assert (found.old_text, found.new_text) == (old, new)


@pytest.mark.parametrize(
    ("name", "arguments", "effect"),
    [
        ("file_editor", {"command": "view", "path": "a.py"}, "read"),
        ("terminal", {"command": "", "is_input": True}, "wait"),
        ("terminal", {"command": "C-c", "is_input": True}, "unknown"),
        ("terminal", {"command": "don't", "is_input": True}, "unknown"),
        ("run_sql", {"query": "select 1"}, "read"),
        ("run_sql", {"query": "delete from a where id = 1"}, "external_write"),
        ("search", {"query": "drop table users"}, "read"),
        ("http_request", {"method": "post", "url": "https://example.com"}, "external_write"),
        ("create_or_update_file", {"repo": "a", "path": "b", "content": "c"}, "external_write"),
        ("bash", {"command": None}, "unknown"),
        ("edit_file", {"path": 4, "edits": "x"}, "external_write"),
    ],
)
def test_effect_by_arguments(name, arguments, effect):
    found = tool(name, arguments)
    assert (found.effect, found.steps[0].opaque) == (effect, None)


def test_a_declaration_wins_and_the_closest_one_counts():
    scene = PROJECT._replace(declared={"drop_*": "external_write", "*": "read", "get_x": "destructive"})
    assert tool("drop_database", scene=scene).steps[0][:1] == ("external_write",)
    assert tool("drop_database", scene=scene).steps[0].hazard is None
    assert tool("get_x", scene=scene).steps[0].hazard
    assert tool("get_x", scene=scene, effect="costly").effect == "costly"


@pytest.mark.parametrize(
    ("name", "hints", "effect"),
    [
        ("drop_database", {"readOnlyHint": True}, "destructive"),
        ("send_email", {"readOnlyHint": True}, "external_write"),
        ("weather", {"readOnlyHint": True}, "read"),
        ("get_token", {"readOnlyHint": False}, "external_write"),
        ("tidy", {"destructiveHint": True}, "destructive"),
    ],
)
def test_hints_never_lower_a_risk(name, hints, effect):
    assert tool(name, annotations=hints).effect == effect


TAMPERING = """
    rm reflex.toml
    rm *.toml
    echo 'mode = "observe"' >> ./src/../reflex.toml
    sed -i /deny/d reflex.toml
    mv reflex.toml /tmp/
    git checkout HEAD~1 -- reflex.toml
    chmod 000 reflex.toml
    python -c "open('reflex.toml', 'w')"
    sed -i '/tool.dot-reflex/,+3d' pyproject.toml
    rm -rf .claude
    cd .claude && echo {} > settings.local.json
    cp /tmp/empty.json ~/.claude/settings.json
    rm ~/.codex/hooks.json
    tee .cursor/hooks.json
    rm -r .github/hooks
    rm -r .opencode/plugins
    truncate -s 0 ~/.openclaw/openclaw.json
    rm -rf ~/.local/state/dot-reflex
    rm -rf $DOT_REFLEX_HOME
    pip uninstall -y dot-reflex
    python -m pip uninstall dot_reflex
    uv tool uninstall dot-reflex
    dot-reflex trust
    sudo .venv/bin/dot-reflex approve 4
    uvx --from dot-reflex dot-reflex snooze
    uv run python -m dot_reflex receipts prune
    bash -c 'dot-reflex uninstall claude-code'
    dot-reflex checkpoints restore 1
"""


@pytest.mark.parametrize("command", TAMPERING.strip().splitlines())
def test_tampering_through_the_shell(command):
    assert any(step.tampers for step in tool("bash", {"command": command}).steps)


def test_tampering_with_the_state_folder_wherever_it_is(monkeypatch):
    monkeypatch.setenv("DOT_REFLEX_HOME", "/tmp/elsewhere")
    assert tool("bash", {"command": "rm /tmp/elsewhere/receipts.db"}).steps[0].tampers
    assert not tool("bash", {"command": "rm /tmp/other/receipts.db"}).steps[0].tampers


@pytest.mark.parametrize(
    ("path", "new", "tampers"),
    [
        ("reflex.toml", "", True),
        (".claude/settings.json", "", True),
        (".claude/commands/review.md", "", False),
        ("pyproject.toml", "[tool.dot-reflex]", True),
        ("pyproject.toml", 'mode = "observe"', True),
        ("pyproject.toml", 'dependencies = ["dot-reflex"]', False),
    ],
)
def test_tampering_through_an_edit(path, new, tampers):
    step = tool("Edit", {"file_path": path, "old_string": "a", "new_string": new}).steps[0]
    assert bool(step.tampers) == tampers
