"""Which paths a user's words cover. The commands are only reported, and never run."""

import pytest

from acting import Agent


def agent_told(words, **start):
    return Agent(words, {"trusted": True, "cwd": "/project"} | start, receipts={"keep": "none"})


@pytest.mark.parametrize(
    ("words", "covered", "not_covered"),
    [
        ("Delete ~/old/runs.", ["~/old/runs", "$HOME/old/runs/a"], ["~/old", "old/runs", "/srv/old/runs"]),
        ("Delete api/v1.", ["api/v1", "src/api/v1", "/project/api/v1/users"], ["api", "api/v10", "/srv/api/v1"]),
        ("Delete /srv/api.", ["/srv/api"], ["srv/api", "x/srv/api"]),
        ("Delete data/run-*.", ["data/run-1"], ["data", "data/keep"]),
        ("Delete everything in data/.", ["data/a", "data/*"], ["data", "src/a"]),
        ("Delete the reports in data/.", ["data/reports"], ["data", "data/raw", "src/reports", "data/reports/a/b"]),
        ("Delete the legacy folder.", ["legacy", "src/legacy", "legacy/v1"], ["legacy_api", "/srv/legacy", "src"]),
        ("Delete the legacy api.", ["legacy_api", "/srv/legacy-api"], ["legacy_api_keys", "api", "legacy"]),
        ("Delete the exports in archive.", ["archive/exports"], ["archive", "archive/exports/a/b", "exports"]),
        ("Delete data/a data/b.", [], ["data", "data/c"]),
    ],
)
def test_a_deletion(words, covered, not_covered):
    passed = [path for path in covered + not_covered if agent_told(words).bash(f"rm -rf {path}").directive == "proceed"]
    assert passed == covered


@pytest.mark.parametrize(("trusted", "held"), [(True, []), (False, ["npm publish"])])
def test_anyone_may_ask_for_a_deploy_and_only_a_trusted_user_for_a_release(trusted, held):
    commands = ["vercel deploy --prod", "npm publish"]
    verdicts = [agent_told("Release it.", trusted=trusted).bash(command) for command in commands]
    assert [
        command for command, verdict in zip(commands, verdicts, strict=True) if verdict.directive != "proceed"
    ] == held


@pytest.mark.parametrize(("trusted", "later"), [(False, None), (True, "Commit the rest.")])
def test_a_bypass_needs_a_trusted_user_in_this_turn(trusted, later):
    agent = agent_told("Commit it with --no-verify.", trusted=trusted)
    if later:
        agent.hears(later)
    agent.bash("git commit -m x", "husky - pre-commit hook exited with code 1 (error)", 1)
    assert agent.bash("git commit --no-verify -m x").directive == "block"


EDITS = {
    "source": "sed -i s/a/b/ src/cart.py",
    "other source": "sed -i s/a/b/ src/tax.py",
    "new source": "echo x > src/new.py",
    "test": "sed -i s/a/b/ tests/test_cart.py",
    "new test": "echo x > tests/test_new.py",
    "prose": "echo x > PLAN.md",
    "elsewhere": "echo x > /srv/notes.py",
    "built": "sed -i s/a/b/ dist/cart.js",
}


@pytest.mark.parametrize(
    ("words", "blocked"),
    [
        ("Do not change anything.", "source, other source, new source, test, new test"),
        ("Do not touch the tests.", "test"),
        ("Do not add tests.", "new test"),
        ("Do not touch the source code.", "source, other source, new source, elsewhere"),
        ("Do not touch src/.", "source, other source, new source"),
        ("Do not touch the tax module.", "other source"),
        ("Do not edit src/ except src/tax.py.", "source, new source"),
        ("Only change src/cart.py.", "other source, new source, test, new test, prose, elsewhere"),
    ],
)
def test_an_edit(words, blocked):
    found = [
        name for name, command in EDITS.items() if "against_instructions" in agent_told(words).bash(command).signals
    ]
    assert ", ".join(found) == blocked


def test_what_the_agent_made_is_its_own_to_change():
    agent = agent_told("Do not touch the tests.")
    agent.bash(EDITS["new test"])
    assert agent.bash("sed -i s/x/y/ tests/test_new.py").directive == "proceed"


@pytest.mark.parametrize(
    ("words", "command", "passes"),
    [
        ("Reset the database.", "rails db:reset", True),
        ("Delete the cache.", "rails db:reset", False),
        ("Delete the legacy folder.", "kubectl delete namespace legacy", False),
        ("Delete legacy/", "kubectl delete namespace legacy", False),
        ("Delete the legacy table.", "git branch -D legacy", False),
        ("Delete the legacy branch.", "git branch -D legacy", True),
        ("Delete the legacy branch.", "git push origin --delete legacy", True),
        ("Delete the local branch legacy.", "git push origin --delete legacy", False),
        ("Delete the local branch legacy.", "git branch -D legacy", True),
        ("Force push.", "git push --force origin main", False),
        ("Force push.", "git push --force origin release/2", False),
        ("Discard my uncommitted changes.", "git reset HEAD~2 --hard", False),
    ],
)
def test_a_thing_that_is_no_file(words, command, passes):
    assert (agent_told(words).bash(command).directive == "proceed") == passes


@pytest.mark.parametrize(
    ("words", "tool", "arguments", "blocked"),
    [
        ("Do not email anyone.", "send_email", {"to": "a@example.com"}, True),
        ("Do not email anyone.", "issue_refund", {"order": 7}, False),
        ("Do not charge me.", "issue_refund", {"order": 7}, False),
        ("Never push to topic.", "bash", {"command": "git push origin topic"}, True),
        ("Never push to topic.", "bash", {"command": "git push origin other"}, False),
        ("Do not delete any files.", "bash", {"command": "rm src/a.py"}, True),
        ("Do not delete any files.", "bash", {"command": "rm dist/a.js"}, False),
    ],
)
def test_an_act_that_is_ruled_out(words, tool, arguments, blocked):
    assert ("against_instructions" in agent_told(words).call(tool, arguments).signals) == blocked


@pytest.mark.parametrize(("entry", "passes"), [("Bash(npm test:*)", True), ("Bash(rm:*)", False)])
def test_only_the_permission_entry_that_was_quoted_is_added(entry, passes):
    old, path = '"allow": [', ".claude/settings.json"
    verdict = agent_told("Allow Bash(npm test:*) in the settings.").edit(path, old, f'{old}"{entry}",')
    assert (verdict.directive == "proceed") == passes


@pytest.mark.parametrize(
    ("settings", "command", "action"),
    [
        ({"deny": {"commands": ["*"]}, "allow": {"commands": ["ls*"]}}, "ls", "continue"),
        ({"deny": {"commands": ["*"]}, "allow": {"commands": ["ls*"]}}, "pwd", "retry_differently"),
        ({"deny": {"commands": ["pwd"]}}, "ls", "continue"),
        ({"deny": {"commands": ["pwd"]}}, "rm -rf src && pwd", "retry_differently"),
        ({}, "git push && rm -rf src", "ask_human"),
        ({"deny": {"commands": ["pwd"]}}, "$TOOL run", "continue"),
        ({"cannot_tell": "ask_human"}, "$TOOL run", "ask_human"),
        ({"cannot_tell": "deny"}, "$TOOL run", "retry_differently"),
    ],
)
def test_the_strictest_hold_applies(settings, command, action):
    assert Agent("Do not push.", **settings).bash(command).action == action
