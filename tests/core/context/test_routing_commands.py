import io
import json
import subprocess
import sys

import pytest

from dot_reflex.cli import main
from dot_reflex.context import _log
from routing_project import write, write_skill

REQUEST = {
    "messages": [{"type": "assistant", "text": "Hello"}, {"type": "user", "text": "deploy to staging"}],
    "registry": {
        "docs": [{"path": "deploy.md", "summary": "Deploying to staging", "read_when": ["releasing"]}],
        "skills": [{"name": "pdf", "description": "Fill in PDF forms"}],
    },
    "session": {"docs_read": [], "skills_used": None},
    "metadata": {},
}


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments, stdin=b""):
        content = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        monkeypatch.setattr(sys, "argv", ["dot-reflex", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def route(command):
    def run(request=REQUEST, *arguments):
        status, out, err = command("route", *arguments, stdin=request)
        assert (status, out.count("\n")) == (0, 1)
        return json.loads(out), err

    return run


@pytest.fixture
def config(user_home):
    return user_home / ".config/reflex/config.yaml"


def test_route_as_a_process_needs_no_key():
    command = [sys.executable, "-m", "dot_reflex.cli", "route"]
    done = subprocess.run(command, input=json.dumps(REQUEST), capture_output=True, text=True)
    reply = json.loads(done.stdout)
    assert (done.returncode, done.stderr, list(reply)) == (0, "", ["reasoning", "docs", "skills"])
    assert (reply["docs"], reply["skills"]) == (["deploy.md"], [])


@pytest.mark.parametrize(
    "change",
    [
        {"session": {"docs_read": ["deploy.md"]}},
        {"registry": None},
        {"messages": []},
        {"messages": [{"type": "tool_result", "text": "deploy to staging"}, {"type": "thinking", "text": "deploy"}]},
    ],
)
def test_route_picks_nothing_quietly(route, change):
    reply, err = route(REQUEST | change)
    assert (reply["docs"], reply["skills"], err) == ([], [], "")


@pytest.mark.parametrize(
    "bad", [b"", b"{", b"\xff", b"[" * 5000, [], {"messages": "x"}, {"registry": {"docs": [1]}}], ids=range(7)
)
def test_bad_input_gives_empty_lists_and_one_line(route, bad):
    reply, err = route(bad)
    assert reply == {"docs": [], "skills": []}
    assert err.startswith("dot-reflex: ") and err.count("\n") == 1


def test_route_reads_the_existing_file_then_the_named_one(route, endpoint, config, tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", "from-variable")
    write(config, f"provider:\n  base_url: {endpoint.url}\n  model: a\n  api_key: stored\n  api_key_env: MINE\n")
    extra = write(tmp_path / "extra.yaml", "provider: {model: b, responses_api: false}")
    endpoint.text = '{"reasoning": "forms", "docs": ["nope.md"], "skills": ["pdf"]}'
    assert route(REQUEST, "--config", extra) == ({"reasoning": "forms", "docs": [], "skills": ["pdf"]}, "")
    (request,) = endpoint.requests
    assert (request["path"], request["key"]) == ("/v1/chat/completions", "Bearer from-variable")
    assert request["body"]["model"] == "b"


def test_route_reports_a_failed_model_and_still_answers(route, endpoint, config):
    write(config, f"provider: {{base_url: '{endpoint.url}'}}")
    endpoint.status = 500
    reply, err = route()
    assert reply["docs"] == ["deploy.md"]
    assert "HTTP 500" in err


@pytest.mark.parametrize("content", ["provider:\n  api_key: hunter2: [", "- a", "provider: {model: [1]}"])
def test_a_malformed_file_is_skipped_with_a_warning(route, config, content):
    write(config, content)
    reply, err = route()
    assert reply["docs"] == ["deploy.md"]
    assert str(config) in err and "hunter2" not in err


def test_config_set_show_and_reset(command, config):
    write(config, "other: kept\n")
    assert command("config", "set", "api-key", "-", stdin=b"hunter2\n")[0] == 0
    command("config", "set", "model", "small")
    command("config", "set", "api", "chat")
    assert config.read_text() == "other: kept\nprovider:\n  api_key: hunter2\n  model: small\n  responses_api: false\n"
    assert config.stat().st_mode & 0o777 == 0o600
    shown = command("config", "show")[1]
    assert "small" in shown and "hunter2" not in shown
    command("config", "reset")
    assert "gpt-5.2" in command("config", "show")[1]


def test_config_set_refuses_bad_values_and_never_overwrites_a_broken_file(command, config):
    assert "choose from" in command("config", "set", "colour", "x")[0]
    assert "must be an http" in command("config", "set", "base-url", "x")[0]
    write(config, "a: b: c")
    assert "not valid YAML" in command("config", "set", "model", "x")[0]
    assert config.read_text() == "a: b: c"


def test_context_list_names_broken_files_and_feeds_route(command, route, shop):
    write(shop / "bad.md", "---\nread_when: x\n---\n")
    write_skill(shop / ".claude/skills/pdf", "[red]Forms\x1b[2J")
    status, out, _ = command("context", "list", shop)
    assert status == 0
    assert "skill   pdf (.claude/skills/pdf/SKILL.md): [red]Forms\nbroken  bad.md: summary is missing" in out
    registry = json.loads(command("context", "list", shop, "--json")[1])
    assert route(REQUEST | {"registry": registry})[0]["docs"] == ["docs/deploy.md"]
    assert "is not a folder" in command("context", "list", shop / "missing")[0]


def test_logs_show_the_latest_choices_without_the_messages(command, route, state_home, monkeypatch):
    assert command("logs")[1] == "Nothing has been routed yet.\n"
    monkeypatch.setattr(_log, "_LARGEST_BYTES", 1000)
    for _ in range(12):
        route()
    route(REQUEST | {"registry": {}})
    chosen, skipped = command("logs", "--last", 2)[1].splitlines()
    assert " ok lexical " in chosen and "deploy.md" in chosen and " skipped " in skipped
    kept = "".join(file.read_text() for file in state_home.glob("context/log*"))
    assert "staging" not in kept and len(kept) < 2600


def test_a_newer_log_is_a_clear_error(command, state_home):
    write(state_home / "context/log.jsonl", '{"cut\n{"version": 2, "result": {}}\n')
    assert "newer dot-reflex" in command("logs")[0]


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_route_replies_when_its_errors_cannot_be_written(redirection):
    command = ["/bin/sh", "-c", f'"$0" -m dot_reflex.cli route {redirection}', sys.executable]
    done = subprocess.run(command, input=b"not JSON", capture_output=True)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"docs": [], "skills": []})


@pytest.mark.parametrize("name", ["api-key-env", "model"])
def test_a_key_is_not_stored_where_it_would_be_shown(command, config, name):
    key = "ghp_" + "aB3dE5fG7hJ9" * 3
    assert "looks like a key" in command("config", "set", name, key)[0]
    assert not config.exists()
    assert not command("config", "set", name, "OPENROUTER_API_KEY")[0]


def test_context_list_says_what_was_left_out_under_the_projects_settings(command, tmp_path):
    write(tmp_path / "a.md", "---\npaths: src/**\n---\n# Billing\n\nInvoices.")
    write(tmp_path / "CHANGELOG.md", "# Changes")
    assert command("context", "list", tmp_path)[1].splitlines() == [
        "doc     a.md (ordinary; for src/**): Billing: Invoices.",
        "skipped CHANGELOG.md: it is a record or a notice",
    ]
    write(tmp_path / "reflex.toml", "context.ordinary_docs = false")
    out = command("context", "list", tmp_path)[1]
    assert "skipped a.md: it has no read_when" in out and "Nothing to suggest" in out


def test_context_why_shows_scores_words_and_exclusions(command, shop):
    write_skill(shop / "stripe-refund", "Refund a Stripe charge. Not for webhooks.")
    status, out, _ = command("context", "why", "stripe refund webhook\x1b[2J", shop)
    verdict, _, *rows = out.splitlines()
    assert not status and "\x1b" not in out and verdict.startswith("Picked: docs/payments.md.")
    assert [row[0] for row in rows] == [" ", "*"]
    assert rows[0].endswith('stripe-refund (shares stripe, refund; not for "webhooks")')
    assert float(rows[0].split()[0]) > float(rows[1].split()[1]) > 1
    assert command("context", "why", "hello", shop)[1] == "Picked: nothing. Nothing is close enough.\n"


def test_doctor_says_what_is_indexed(command, tmp_path, monkeypatch):
    def said():
        return [line for line in command("doctor")[1].splitlines() if "context: " in line]

    monkeypatch.chdir(tmp_path)
    assert said()[0].startswith("ok    context: off")
    write(tmp_path / "reflex.toml", "context = true")
    assert said()[0].startswith("FAULT context: there is nothing to suggest")
    write(tmp_path / "a.md", "# Billing")
    write(tmp_path / "LICENSE.md", "# MIT")
    write(tmp_path / "s/SKILL.md", "# No frontmatter")
    counts, broken = said()
    assert counts.startswith("ok") and "ordinary docs: 1, skills: 0, files skipped: 1, broken: 1" in counts
    assert broken == "FAULT context: s/SKILL.md is not indexed: it has no frontmatter"
