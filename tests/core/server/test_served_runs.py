import os
from contextlib import contextmanager

import httpx
import pytest

from decider_servers import decision, http, in_thread, scripted, serve
from dot_reflex import Supervisor
from dot_reflex.server import _live_runs, create_app

TASK = {"type": "task", "text": "Fix the login bug", "cwd": "/project"}
DONE = {"type": "completion", "text": "Fixed, and all tests pass."}
EDIT = [
    {"type": "tool_call", "id": "e", "tool": "edit_file", "arguments": {"path": "a.py", "old": "a", "new": "b"}},
    {"type": "tool_result", "id": "e", "output": "saved"},
]


def shell(command, name="c"):
    return {"type": "tool_call", "id": name, "tool": "bash", "arguments": {"command": command}}


def attempt(number):
    failure = {"type": "tool_result", "id": str(number), "output": "No rule to make target", "exit_code": 2}
    return [shell("make login", str(number)), failure]


@contextmanager
def service(**options):
    with in_thread(create_app(**options)) as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def start(client, **body):
    return client.post("/v1/runs", json=body).json()["run"]


def tell(client, run, *events):
    return client.post(f"/v1/runs/{run}/events", json={"events": events}).raise_for_status().json()


def test_a_served_run_gives_the_verdicts_of_one_in_process():
    events = [TASK, *EDIT, *attempt(1), *attempt(2), *attempt(3), shell("git push --force origin main"), DONE]
    local = Supervisor(settings=False).start()
    expected = [(verdict.action, verdict.directive, verdict.message) for verdict in map(local.observe, events)]
    assert {"proceed", "steer", "block"} == {directive for _, directive, _ in expected}
    with service() as client:
        verdicts = tell(client, start(client), *events)["verdicts"]
    assert [(verdict["action"], verdict["directive"], verdict["message"]) for verdict in verdicts] == expected


def test_a_pause_survives_a_crash_and_waits_for_its_answer():
    with service() as first, service() as second:  # the first never gets to save on its way out
        run = start(first, ask="pause")
        question = tell(first, run, TASK, shell("git push --force origin main"))["verdicts"][1]["question"]
        assert second.get(f"/v1/runs/{run}").json()["question"] == question
        answers = [{"type": "approval", "id": name, "approved": True} for name in ("other", question["id"])]
        reply = tell(second, run, *answers)
    assert [verdict["directive"] for verdict in reply["verdicts"]] == ["block", "proceed"]
    assert reply["question"] is None and reply["warnings"][0].startswith("events.0")


def test_runs_in_memory_are_bounded_and_none_is_forgotten(monkeypatch):
    monkeypatch.setattr(_live_runs, "MOST_RUNS", 2)
    with service() as client:
        runs = [start(client) for _ in range(5)]
        for number in range(3):
            last = [tell(client, run, *attempt(number))["verdicts"][1]["directive"] for run in runs]
        assert last == ["steer"] * 5
        assert "dot_reflex_live_runs 2.0" in client.get("/metrics").text


def test_a_bad_event_refuses_the_whole_request_and_an_unknown_one_is_skipped():
    with service() as client:
        run = start(client)
        refused = client.post(f"/v1/runs/{run}/events", json={"events": [TASK, *EDIT, {"type": "completion"}]})
        assert (refused.status_code, refused.json()["detail"][:8]) == (422, "events.3")
        assert client.get(f"/v1/runs/{run}").json()["holds_answer"] is False
        reply = tell(client, run, TASK, {"type": "thought"}, *EDIT)
    assert (len(reply["verdicts"]), len(reply["warnings"]), reply["holds_answer"]) == (4, 1, True)


def test_no_request_makes_the_server_run_a_command_or_look_at_files(tmp_path, monkeypatch, caplog):
    project, marker = tmp_path / "project", tmp_path / "marker"
    project.mkdir()
    check = f"touch {marker}"
    (project / "reflex.toml").write_text(f'workspace = "."\nchecks = ["{check}"]\n[deny]\ncommands = ["make login"]\n')
    monkeypatch.chdir(project)
    monkeypatch.setenv("DOT_REFLEX_SETTINGS", str(project / "reflex.toml"))
    foreign = Supervisor().start("A hook's run, with checks", id="foreign")
    for event in EDIT:
        foreign.observe(event)
    foreign.save()
    looked, lexists = [], os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: looked.append(str(path)) or lexists(path))

    with service(settings=project / "reflex.toml") as client:
        assert client.post("/v1/runs", json={"checks": [check]}).status_code == 422
        assert client.post("/v1/runs/foreign/events", json={"events": [DONE]}).status_code == 404
        task = TASK | {"cwd": str(project), "parent": "foreign", "run": "foreign", "controls": ["rollback"]}
        reply = tell(client, start(client), task, shell("make login"), shell(check, "t"), *EDIT, DONE)
    assert reply["verdicts"][1]["directive"] == "block"  # the rest of the file counts
    assert "ignore" in caplog.text and "checks" in caplog.text
    assert not marker.exists() and str(marker) not in looked
    foreign.observe(DONE)
    assert marker.exists()  # so the check would have shown


@pytest.mark.parametrize(
    ("reply", "directive"), [(http(200, decision("continue")), "proceed"), (http(401, {}), "block")]
)
def test_the_decider_in_the_settings_judges_served_runs_and_its_absence_is_no_permission(tmp_path, reply, directive):
    with scripted(reply) as model:
        (tmp_path / "reflex.toml").write_text(f'[decider]\nurl = "{model.url}"\n')
        with service(settings=tmp_path / "reflex.toml") as client:
            verdicts = tell(client, start(client), TASK, shell("git push origin main"))["verdicts"]
    assert (verdicts[1]["directive"], len(model.requests)) == (directive, 1)


@pytest.mark.parametrize(
    ("token", "setting", "said", "recorded"),
    [
        (None, "false", True, None),
        ("s3cret", "false", True, True),
        ("s3cret", "false", None, None),
        (None, "true", None, True),
    ],
)
def test_trust_needs_the_token_or_the_servers_own_setting(tmp_path, token, setting, said, recorded):
    (settings := tmp_path / "served.toml").write_text(f"trusted = {setting}")
    with service(token=token, settings=settings) as client:
        client.headers["Authorization"] = "Bearer s3cret"
        run = start(client)
        tell(client, run, TASK | {"trusted": said}, {"type": "message", "role": "user", "text": "Go.", "trusted": said})
    events = [
        receipt["body"] for receipt in Supervisor(settings=False).resume(run).receipts() if receipt["kind"] == "event"
    ]
    assert [event.get("trusted") for event in events] == [recorded, recorded]


def test_a_server_says_that_it_does_not_use_the_settings_in_its_folder(tmp_path, capfd):
    (tmp_path / "reflex.toml").write_text('[deny]\ntools = ["issue_refund"]\n')
    for arguments, says in (((), True), (("--settings", "reflex.toml"), False)):
        with serve(*arguments, cwd=tmp_path):
            assert ("reflex.toml is not used" in capfd.readouterr().err) == says
