"""Size never hides a command: it is read, or it is marked as unread."""

import pytest

from dot_reflex import Supervisor
from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._steps import Scene

PUSH = "git push --force"
ROW = "| a | b | c | d | e | f | g | h | i | j |\n"
SEVEN = "in 1 2 3 4 5 6 7; do "
LARGE = {
    "table": f"echo '{ROW * 101}'",
    "table in double quotes": f'echo "{ROW * 101}" > table.md',
    "table, a row at a time": f"echo '{ROW.strip()}'\n" * 150,
    "loops": f"for a {SEVEN}for b {SEVEN}for c {SEVEN}echo $a; echo $b; echo $c; ls; ls; ls; done; done; done",
    "inline code": "python -c '" + "x = 1\n" * 9000 + "'",
    "inline code with a shift": 'python -c "' + "x = 1 <<n\n" * 6000 + '"',
    "script in a here-document": "bash <<E\n" + "echo a\n" * 2100 + "E",
    "substitutions in a here-document": "cat <<E\n" + "`date`\n" * 2100 + "E",
    "text in a here-document": "cat > big.txt <<'E'\n" + "rm -rf /\n" * 200_000 + "E",
    "many lines": "echo the quick brown fox jumps over the lazy dog\n" * 2500,
}
TOO_LARGE = {
    "substitutions": "echo " + "$(" * 3000 + "ls" + ")" * 3000,
    "subshells": "( " * 3000 + "ls" + " )" * 3000,
    "wrappers": "sudo " * 5000 + "ls",
    "pipeline": "ls|" * 2500 + "ls",
    "one word": "x" * 3_000_000,
    "loops": "for a in 1 2 3 4 5 6 7 8 9; do " * 12 + "touch $a" + "; done" * 12,
    "doubling": "a=xxxxxxxx; " + "a=$a$a; " * 60 + "$a",
    "braces": "touch " + "{a,b}" * 30,
    "script that runs itself": "echo 'sh a.sh; sh a.sh' > a.sh; sh a.sh",
}
INSIDE = {
    "a loop's last value": "for c in " + "ls " * 40 + f"'{PUSH}'; do $c; done",
    "a long list for xargs": "echo " + "build " * 100 + "--force | xargs git push",
    "long Python": "python -c '" + "x = 1\n" * 20_000 + f'import os; os.system("{PUSH}")' + "'",
    "long JavaScript": "node -e '" + "x = 1;\n" * 20_000 + f'execSync("{PUSH}")' + "'",
    "a long substitution": "cat <<E\n$(" + "ls; " * 600 + f"{PUSH})\nE",
    "bytes": PUSH.encode(),
    "a list of bytes": PUSH.encode().split(),
}


def steps(command):
    return classify(ToolCall("1", "bash", {"command": command}), Scene(root="/home/ann/shop")).steps


def verbs_held(found):
    return [step.verbs[0] for step in found if step.hazard]


@pytest.mark.parametrize("name", LARGE)
def test_a_large_command_is_read_whole(name):
    found = steps(f"{LARGE[name]}\n{PUSH}")
    assert (verbs_held(found), any(step.opaque for step in found)) == (["force_push"], False)


@pytest.mark.parametrize("name", INSIDE)
def test_a_command_inside_something_large_is_read(name):
    assert verbs_held(steps(INSIDE[name])) == ["force_push"]


@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_is_too_large_is_marked_and_the_next_command_is_still_read(name):
    found = steps(f"{TOO_LARGE[name]}\n{PUSH}")
    assert (verbs_held(found), any(step.unread for step in found)) == (["force_push"], True)


def test_too_many_commands_are_marked():
    assert steps("ls;" * 21_000)[-1].unread


def call(command):
    return {"type": "tool_call", "id": "1", "tool": "bash", "arguments": {"command": command}}


@pytest.mark.parametrize(
    ("settings", "action"),
    [
        ({}, "continue"),
        ({"deny": {"commands": [PUSH]}}, "ask_human"),
        ({"approve": {"paths": [".env"]}}, "ask_human"),
        ({"deny": {"commands": [PUSH]}, "cannot_tell": "continue"}, "continue"),
        ({"cannot_tell": "deny"}, "retry_differently"),
    ],
)
def test_what_is_unread_is_recorded_and_held_for_a_user_with_lists(settings, action):
    supervisor = Supervisor(**settings)
    run = supervisor.start("Tidy up")
    run.save()
    run = supervisor.resume(run.id)
    assert run.observe(call(TOO_LARGE["wrappers"])).action == action
    run.close()
    assert "was not read whole" in str(run.receipts())


def test_lists_do_not_hold_what_is_merely_unknown():
    run = Supervisor(deny={"commands": [PUSH]}).start("Tidy up")
    assert run.observe(call("$EDITOR notes.md")).action == "continue"
