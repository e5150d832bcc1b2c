"""Kinds of secret that no plain `name=value` shows. The cases are model-written, and every value is made up."""

import json
import re
from pathlib import Path

import pytest

from dot_reflex import Completion, Supervisor, ToolCall, ToolResult
from dot_reflex._redaction._redactor import Redactor
from stored import command

PLACEHOLDER = r"\[secret:[0-9a-f]{6}\]"
TYPING = [
    {"element": "Password textbox", "ref": "e7", "text": "«»"},
    {"fields": [{"name": "User", "ref": "e6", "value": "ann"}, {"name": "New password", "ref": "e7", "value": "«»"}]},
    {"selector": "input[type=password]", "value": "«»"},
    {"selector": "#loginPwd", "text": "«»"},
    {"action": "type", "locator": {"role": "textbox", "name": "Contraseña"}, "text": "«»"},
    {"input_text": {"index": 4, "xpath": "//input[@name='passwd']", "text": "«»"}},
    {"command": ["aws", "configure", "set", "aws_secret_access_key", "«»"]},
]


def cases(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.replace("⏎", "\n").replace("␛", "\x1b") for line in lines if line and not line.startswith("# ")]


def unmarked(text):
    return re.sub("[«»]", "", text)


@pytest.mark.parametrize("marked", cases("secrets.txt"))
def test_the_secret_goes_and_the_rest_stays(marked):
    redactor = Redactor()
    redacted = redactor.text(unmarked(marked))
    assert re.sub(PLACEHOLDER, "«»", redacted) == re.sub("«.*?»", "«»", marked)
    assert redactor.text(redacted) == redacted


@pytest.mark.parametrize("text", cases("ordinary.txt"))
def test_its_harmless_twin_stays(text):
    assert Redactor().text(text) == text


def filled(arguments, value):
    return json.loads(json.dumps(arguments, ensure_ascii=False).replace("«»", value))


@pytest.mark.parametrize("arguments", TYPING, ids=str)
def test_one_argument_says_that_another_is_a_secret(arguments):
    redacted = Redactor().value(filled(arguments, "swordfish"))
    assert json.loads(re.sub(PLACEHOLDER, "«»", json.dumps(redacted))) == arguments


@pytest.mark.parametrize(
    "arguments",
    [
        {"element": "Username textbox", "text": "swordfish"},
        {"element": "Forgot password link", "text": "Forgot?"},
        {"path": "password.py", "text": "x = 1"},
        {"name": "test_password", "text": "def test():\n    assert login()"},
    ],
    ids=str,
)
def test_other_typing_stays(arguments):
    assert Redactor().value(arguments) == arguments


@pytest.mark.parametrize(
    ("page", "handle", "other"),
    [
        ("[3]<input name=user />\n[4]<input type=password />", {"index": 4}, {"index": 3}),
        ('- textbox "User" [ref=e6]\n- textbox "Password" [ref=e7]', {"ref": "e7"}, {"ref": "e6"}),
        ('uid=1_4 textbox "User"\nuid=1_5 textbox "Password"', {"uid": "1_5"}, {"uid": "1_4"}),
    ],
)
def test_a_field_is_known_from_the_page_and_the_echo_from_the_call(page, handle, other):
    redactor = Redactor()
    redactor.value(page)
    assert redactor.value(other | {"text": "annie"})["text"] == "annie"
    placeholder = redactor.value(handle | {"text": "swordfish"})["text"]
    assert re.fullmatch(PLACEHOLDER, placeholder)
    assert redactor.value("Input swordfish into index 4") == f"Input {placeholder} into index 4"
    redactor.value(page.replace("assword", "lace"))
    assert redactor.value(handle | {"text": "London"})["text"] == "London"


def test_none_reaches_the_store_or_the_report(state_home, tmp_path, capsys):
    """The commands are only observed, never run."""
    run = Supervisor(settings=False, mode="observe").start("Set the project up.")
    texts = cases("secrets.txt")
    for number, text in enumerate(map(unmarked, texts)):
        run.observe(ToolCall(f"c{number}", "bash", {"command": text}))
        run.observe(ToolResult(f"c{number}", text, exit_code=1))
    for number, arguments in enumerate(TYPING):
        run.observe(ToolCall(f"b{number}", "browser_type", filled(arguments, f"Tr0ub4dor{number}")))
        run.observe(ToolResult(f"b{number}", f"Typed Tr0ub4dor{number}" if "command" not in arguments else ""))
    run.observe(Completion("It is set up."))
    run.save()
    assert command(capsys, "report", "-o", tmp_path / "report.html")[0] == 0
    secrets = {"Tr0ub4dor", *(secret for text in texts for secret in re.findall("«(.*?)»", text))}
    secrets.remove("QUJDREVGR0hJSktMTU5PUDEy")  # also the public half of its key
    for files in ([tmp_path / "report.html"], list(state_home.glob("receipts/*"))):
        stored = b"".join(file.read_bytes() for file in files)
        assert b"aws configure set" in stored
        assert [secret for secret in secrets if secret.encode() in stored] == []
