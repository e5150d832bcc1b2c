"""A mistake in the settings file takes no restriction away."""

import pytest

DENY = '[deny]\ncommands = [\n  "npm publish*",\n  "make deploy",\n]\n'
DESTROY = "rm -rf customer-records"


def in_a_new_session(agent):
    agent.common["session_id"] += "+"
    return agent.prompt().get("systemMessage", "")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        f"mode = observe\n{DENY}",
        f'checks = ["pytest"\n{DENY}',
        f'halt_message = """never closed\n{DENY}',
        f"{DENY}[limits\nsteps = 5\n",
        f"{DENY}[limits]\nsteps = 5\nsteps = 6\n",
        f"{DENY}paths = [.env]\n",
        f"{DENY}pahts = ['.env']\n",
        f"{DENY}=======\n",
        "[deny]\ncommands = ['make deploy']\n[deny]\ncommands = ['npm publish*']\n",
        "<<<<<<< HEAD\nmode = 'enforce'\n=======\ndeny.commands = ['npm publish*', 'make deploy']\n>>>>>>> main\n",
        f"{DENY}tools = 3\n",
    ],
)
def test_an_intact_deny_list_outlasts_a_mistake_elsewhere(agent, text, newline):
    agent.settings(text.replace("\n", newline), trusted=False)
    assert "reflex.toml:" in in_a_new_session(agent)
    assert [agent.decision(command) for command in ("npm publish", "make deploy", "make")] == ["deny", "deny", None]


def test_so_does_one_in_a_broken_pyproject(agent, project):
    ours = DENY.replace("[deny]", "[tool.dot-reflex.deny]")
    (project / "pyproject.toml").write_text(f"[project]\nname = shop\n[deny]\ncommands = ['make']\n{ours}")
    assert [agent.decision(command) for command in ("npm publish", "make")] == ["deny", None]


def test_a_broken_file_loosens_nothing(agent):
    agent.settings("mode = 'observe'\nsteps = \n[allow]\ncommands = ['rm *']\n", trusted=False)
    assert agent.decision(DESTROY) == "deny"


def test_the_last_good_settings_stand_in_for_a_broken_file(agent, cli):
    agent.settings(f"checks = ['exit 1']\ncannot_tell = 'deny'\n{DENY}")
    in_a_new_session(agent)
    agent.settings("cannot_tell = 'continue'\n[approve]\ntools = ['Send']\n[deny\n", trusted=False)
    assert "its last good settings apply" in in_a_new_session(agent)
    assert [agent.decision(call) for call in ("npm publish", ("Send", {}), "eval $JOB")] == ["deny"] * 3
    agent.edit()
    agent.stop()
    assert [check["status"] for check in agent.events("check")] == ["failed"]


def test_the_last_good_settings_need_trust_as_the_file_did(agent, cli):
    agent.settings(f"allow.commands = ['rm *']\n{DENY}")
    in_a_new_session(agent)
    agent.settings("broken", trusted=False)
    in_a_new_session(agent)
    assert agent.decision(DESTROY) is None
    cli("trust", "--revoke", "reflex.toml")
    in_a_new_session(agent)
    assert (agent.decision(DESTROY), agent.decision("npm publish")) == ("deny", "deny")


def test_a_resumed_session_keeps_its_deny_list_when_the_file_has_broken(agent):
    agent.settings(DENY, trusted=False)
    agent.prompt()
    agent.settings(DENY[:-3], trusted=False)
    agent.send("SessionStart", source="resume")
    assert agent.decision("npm publish") == "deny"
