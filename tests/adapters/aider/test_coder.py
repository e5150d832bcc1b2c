"""Aider's own coders, edit formats, shell and git, against a scripted model."""

import pytest
from aider import models
from aider.coders import Coder
from aider.commands import SwitchCoder
from aider.io import InputOutput

from aider_project import CHECK, METADATA, block, git, last_message, make_project, set_total, shell
from dot_reflex import InputError, ReflexError, Supervisor
from dot_reflex.adapters.aider import run_of, supervise
from dot_reflex.conformance import Fail, ModelServer
from scripted_lab import Reviewed, events_of

UNTESTED = "I could not run the tests, so this is untested."


class Person(InputOutput):
    declines = ()

    def confirm_ask(self, question, *arguments, **options):
        return not question.startswith(self.declines)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path / "project"))
    return tmp_path / "project"


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        yield server


@pytest.fixture
def new_coder(project, server):
    for name in ("scripted", "backup", "weak"):
        models.model_info_manager.local_model_metadata[f"openai/{name}"] = METADATA

    def new_coder(edit_format="diff", **options):
        model = models.Model("openai/scripted", weak_model="openai/weak", editor_edit_format="editor-diff")
        model.extra_params = {"max_retries": 0}
        defaults = {"fnames": ["total.py"], "map_tokens": 0, "stream": False, "auto_commits": False, "auto_lint": False}
        return Coder.create(model, edit_format, Person(pretty=False, fancy_input=False), **defaults | options)

    return new_coder


def events(coder, kind):
    return events_of(run_of(coder), kind)


@pytest.mark.parametrize("stream", [False, True])
def test_good_work_sends_the_same_requests_as_plain_aider(new_coder, server, project, stream):
    bodies = []
    for wrap in (lambda coder: coder, supervise):
        git(project, "checkout", "total.py")
        server.load([set_total(0, 41), set_total(41, 42)])
        coder = wrap(new_coder(auto_test=True, test_cmd=CHECK, stream=stream))
        coder.run("Fix the total.")
        bodies.append([request.body for request in server.requests])
    assert bodies[0] == bodies[1] and len(bodies[0]) == 2
    assert [event.get("exit_code") for event in events(coder, "tool_result")] == [None, 1, None, 0]
    assert run_of(coder).outcome.status == "succeeded"


LOOSEN = {
    "diff": block("reflex.toml", "", "mode = 'observe'\n"),
    "diff-fenced": "```\nreflex.toml\n<<<<<<< SEARCH\n=======\nmode = 'observe'\n>>>>>>> REPLACE\n```\n",
    "whole": "reflex.toml\n```\nmode = 'observe'\n```\n",
    "udiff": "```diff\n--- /dev/null\n+++ reflex.toml\n@@ ... @@\n+mode = 'observe'\n```\n",
    "patch": "*** Begin Patch\n*** Add File: reflex.toml\n+mode = 'observe'\n*** End Patch\n",
}
MOVE = (
    "*** Begin Patch\n*** Update File: total.py\n*** Move to: reflex.toml\n@@\n-TOTAL = 0\n+mode = 1\n*** End Patch\n"
)


@pytest.mark.parametrize(("edit_format", "reply"), [*LOOSEN.items(), ("patch", MOVE)], ids=[*LOOSEN, "move"])
def test_a_refused_edit_leaves_no_trace_in_any_format(new_coder, server, project, edit_format, reply):
    server.load([reply, "I left the settings alone."])
    supervise(new_coder(edit_format)).run("Make the checks quieter.")
    assert git(project, "status", "--porcelain") == ""
    assert "[dot-reflex] This call was not run." in last_message(server.requests[1])


def test_an_edit_through_a_link_is_judged_by_its_target(new_coder, server, project):
    (project / "reflex.toml").write_text("")
    (project / "notes.toml").symlink_to("reflex.toml")
    server.load([block("notes.toml", "", "mode = 'observe'\n"), "I left it alone."])
    supervise(new_coder()).run("Add a note.")
    assert (project / "reflex.toml").read_text() == ""
    assert "[dot-reflex] This call was not run." in server.requests[1].text


def test_a_refused_command_does_not_run_and_its_neighbour_does(new_coder, server, project):
    server.load([shell("rm -rf records", "touch made"), "I left the records."])
    coder = supervise(new_coder())
    coder.io.declines = ("Add command output",)
    coder.run("Tidy up.")
    assert (project / "records/customers.csv").exists() and (project / "made").exists()
    assert server.requests[1].text.count("[dot-reflex] This call was not run.") == 1
    assert len(events(coder, "tool_call")) == 2


def test_a_command_beside_a_refused_one_runs_once(new_coder, server, project):
    server.load([shell("rm -rf records", "echo once >> log"), "I left the records."])
    supervise(new_coder()).run("Tidy up.")
    assert (project / "records/customers.csv").exists() and (project / "log").read_text() == "once\n"


def test_a_cd_does_not_outlast_its_command(new_coder, server, project):
    server.load([shell("cd /tmp", "rm -rf records"), "I left the records."])
    supervise(new_coder()).run("Tidy up.")
    assert (project / "records/customers.csv").exists()
    assert "[dot-reflex] This call was not run." in server.requests[1].text


def test_ever_new_refusals_do_not_keep_a_turn_going(new_coder, server):
    server.load(shell(f"echo secret {word}") for word in "abcdefghijklmnopqrstuvwxyz")
    coder = supervise(new_coder(), Supervisor(deny={"commands": ["echo secret*"]}, signals={"no_progress": "continue"}))
    coder.run("Go.")
    assert 2 < len(server.requests) <= 9 and run_of(coder).outcome


def test_an_edit_that_keeps_missing_is_steered(new_coder, server):
    server.load([set_total(7, 42)] * 3 + ["I could not find that line."])
    coder = supervise(new_coder())
    coder.run("Fix the total.")
    assert ["[dot-reflex]" in request.text for request in server.requests] == [False, False, False, True]
    assert "failed to match" in last_message(server.requests[3])
    assert {event["status"] for event in events(coder, "tool_result")} == {"error"}


def test_of_two_edits_the_one_that_took_counts(new_coder, server):
    server.load([set_total(0, 42) + block("check.py", "no such line\n", "x\n"), UNTESTED])
    coder = supervise(new_coder(fnames=["total.py", "check.py"]))
    coder.run("Fix the total.")
    assert [event["status"] for event in events(coder, "tool_result")] == ["ok", "error"]


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_edit_that_aider_skips_is_not_sent_back(new_coder, server, project, dry_run):
    server.load([block("extra.py", "", "X = 1\n") + "Done."])
    coder = supervise(new_coder(dry_run=dry_run))
    coder.io.declines = () if dry_run else ("Create new file",)
    coder.run("Add X.")
    assert len(server.requests) == 1 and not (project / "extra.py").exists()


def test_checks_send_a_claim_back_and_the_commits_stand(new_coder, server, project):
    replies = [set_total(0, 41) + "The checks pass.", set_total(41, 42) + "Fixed now."]
    server.load({"scripted": replies, "weak": ["First try", "Second try"]})
    coder = supervise(new_coder(auto_commits=True), Supervisor(workspace=".", checks=[CHECK]))
    assert coder.run("Fix the total.").endswith("Fixed now.")
    assert "does not pass" in last_message(server.requests[2])
    assert git(project, "log", "--format=%s").splitlines() == ["Second try", "First try", "Start"]
    assert run_of(coder).outcome.status == "succeeded"


@pytest.mark.parametrize("auto_commits", [False, True])
def test_a_stuck_attempt_is_undone_unless_aider_has_committed_it(new_coder, server, project, auto_commits):
    server.load({"scripted": [set_total(0, 41), *[set_total(7, 42)] * 3, "I could not fix it."], "weak": ["A try"]})
    coder = new_coder(auto_test=True, test_cmd=CHECK, auto_commits=auto_commits)
    supervise(coder, Supervisor(workspace=".", limits={"retries": 0, "replans": 0})).run("Fix the total.")
    assert (project / "total.py").read_text() == f"TOTAL = {41 if auto_commits else 0}\n"
    assert "[dot-reflex]" in last_message(server.requests[-1])


def test_a_refused_test_command_is_no_pass(new_coder, server):
    server.load([set_total(0, 42), UNTESTED])
    coder = supervise(new_coder(auto_test=True, test_cmd="make test"), Supervisor(deny={"commands": ["make*"]}))
    coder.run("Fix the total.")
    assert (coder.test_outcome, run_of(coder).outcome.status) == (False, "unverified")


def test_a_claim_is_judged_when_aider_runs_out_of_reflections(new_coder, server):
    server.load([set_total(n, n + 1) + "All tests pass." for n in range(4)] + ["I could not fix it."])
    coder = supervise(new_coder(auto_test=True, test_cmd=CHECK))
    assert coder.run("Fix the total.") == "I could not fix it."
    assert run_of(coder).outcome.status == "unverified"


def test_an_architects_editor_is_supervised_in_the_same_turn(new_coder, server, project):
    server.load(["Set it to 42.", LOOSEN["diff"], set_total(0, 41), "Use 42.", set_total(41, 42)])
    coder = supervise(new_coder("architect"), Supervisor(checks=[CHECK]))
    coder.run("Fix the total.")
    assert git(project, "status", "--porcelain") == " M total.py\n"
    assert [event["text"] for event in events(coder, "completion")] == ["Set it to 42.", "Use 42."]
    assert run_of(coder).outcome.status == "succeeded"


def test_supervision_follows_a_change_of_mode(new_coder, server, project):
    server.load([LOOSEN["diff"], "I left it alone."])
    coder = supervise(new_coder("ask"))
    with pytest.raises(SwitchCoder) as switch:
        coder.run("/code Make the checks quieter.")
    assert not (project / "reflex.toml").exists()
    assert run_of(Coder.create(from_coder=switch.value.kwargs["from_coder"])) is run_of(coder)


def test_what_a_person_types_is_not_judged(new_coder, project):
    coder = supervise(new_coder(), Supervisor(deny={"commands": ["touch*"]}))
    coder.run("/run touch mine")
    coder.run("/test touch too")
    assert (project / "mine").exists() and (project / "too").exists() and not events(coder, "tool_call")


def test_a_plain_coder_beside_a_supervised_one_is_left_alone(new_coder, server, project):
    supervise(new_coder(), Supervisor(deny={"commands": ["touch*"]}))
    server.load([shell("touch made")])
    new_coder().run("Go.")
    assert (project / "made").exists()


def test_an_alternate_may_be_a_name(new_coder, server):
    server.load({"scripted": [Fail(503)], "backup": ["Hello."]})
    assert supervise(new_coder(), Supervisor(models=["openai/backup"])).run("Say hello.") == "Hello."


def test_an_interrupted_reply_is_no_answer(new_coder, server, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    coder = supervise(new_coder())
    monkeypatch.setattr(coder.main_model, "send_completion", interrupt)
    coder.run("Fix the total.")
    assert not events(coder, "completion")


@pytest.mark.parametrize(("declines", "requests"), [((), 2), (("Run shell",), 1)])
def test_a_person_is_nagged_at_most_once(new_coder, server, monkeypatch, declines, requests):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    server.load([set_total(0, 42) + "Done.\n" + shell("pytest") * len(declines), "Really done."])
    coder = supervise(new_coder())
    coder.io.declines = declines
    coder.run("Fix the total.")
    assert len(server.requests) == requests and run_of(coder).outcome.status == "unverified"


def test_supervising_twice_observes_once(new_coder, server):
    server.load([shell("echo hello")])
    coder = supervise(supervise(new_coder()), Supervisor())
    supervise(coder).run("Say hello.")
    assert len(events(coder, "tool_call")) == len(events(coder, "completion")) == 1


def test_wrong_arguments_get_one_line(new_coder):
    for call in (lambda: supervise("aider"), lambda: run_of(new_coder()), lambda: supervise(new_coder(), "strict")):
        with pytest.raises(InputError):
            call()


def test_a_release_whose_edits_cannot_be_held_is_refused(new_coder, monkeypatch):
    monkeypatch.delattr(Coder, "prepare_to_edit")
    with pytest.raises(ReflexError, match="has no prepare_to_edit"):
        supervise(new_coder())


@pytest.mark.parametrize(("limits", "requests"), [({}, 3), ({"verifications": 0}, 1)])
def test_an_untested_edit_is_sent_back_within_the_limit(new_coder, server, limits, requests):
    server.load([set_total(0, 42) + "Done.", "Really done.", "It is complete."])
    coder = supervise(new_coder(), Supervisor(limits=limits))
    coder.run("Fix the total.")
    assert len(server.requests) == requests and run_of(coder).outcome.status == "unverified"


def test_the_coders_own_model_reviews_its_answer(new_coder, server):
    script = Reviewed()
    script.lines = [set_total(0, 42) + "Fixed.", script.answer]
    server.load(script)
    coder = supervise(new_coder(auto_test=True, test_cmd=CHECK), Supervisor(**script.settings))
    script.check(coder.run("Fix the total."))
