"""The reference names every command, option and setting, and nothing that does not exist."""

import re
import shlex
import subprocess
import sys
import tomllib

import pytest
import typer

from dot_reflex._host._settings._checking import KEYS
from dot_reflex._model._settings import Settings
from dot_reflex.cli._app import COMMANDS, _build
from dot_reflex.cli._audiences import AUDIENCE_OF
from dot_reflex.client._factory import KEY_TYPES as DECIDER_KEYS
from dot_reflex.context._options import _KEYS as CONTEXT_KEYS
from manual import PAGES, blocks

TABLES = {name: keys for name, keys in KEYS.items() if isinstance(keys, dict)}
TABLES |= {"decider": DECIDER_KEYS, "context": CONTEXT_KEYS}
EXPLAINED_IN = {"decider": "model.md", "context": "context.md"}


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from leaves(inner, (*words, name))


@pytest.fixture(scope="module")
def commands():
    return dict(leaves(typer.main.get_command(_build(list(COMMANDS)))))


def test_help_lists_every_command_under_its_audience():
    assert AUDIENCE_OF.keys() == COMMANDS.keys(), "place each command in cli/_audiences.py"
    plain = {"PYTHONIOENCODING": "utf-8"}  # and no variable that forces colour, as CI's do
    shown = subprocess.check_output([sys.executable, "-m", "dot_reflex.cli", "--help"], env=plain, encoding="utf-8")
    panels = re.findall(r"^╭─ (.+?) ─(.*?)^╰", shown, re.DOTALL | re.MULTILINE)
    assert {name: title for title, body in panels for name in re.findall(r"^│ (\w+)", body, re.M)} == AUDIENCE_OF
    assert [title for title, _ in panels] == ["Options", *dict.fromkeys(AUDIENCE_OF.values())]


def test_the_page_has_every_command_with_its_options(commands):
    listed = {}
    for section in PAGES["commands.md"].read_text().split("\n## "):
        for name, row in re.findall(r"^\| \[?`([a-z]+(?: [a-z]+)?)(.*)", section, re.MULTILINE):
            listed[name] = (section.splitlines()[0], set(re.findall(r"`(--[\w-]+)`", row)))
    assert listed == {
        name: (
            AUDIENCE_OF.get(name.split()[0]),
            {flag for each in command.params for flag in each.opts if flag[:2] == "--" and not each.hidden},
        )
        for name, command in commands.items()
    }


@pytest.mark.parametrize("page", PAGES)
def test_shell_examples_use_real_commands_and_options(page, commands):
    script = "".join(blocks(page, "sh") + blocks(page, "console")).replace("\\\n", "")
    for line in re.findall(r"(?:^|[$|&] |=\S+ )dot-reflex ([^|&\n]+)", script, re.MULTILINE):
        words = shlex.split(line, comments=True)
        command = commands.get(" ".join(words[:2])) or commands[words[0]]
        known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert {word.strip("[]").partition("=")[0] for word in words if re.match(r"\[?--?\w", word)} <= known, line


@pytest.mark.parametrize("table", TABLES)
def test_every_key_of_a_table_is_explained(table):
    pages = {"settings.md", EXPLAINED_IN.get(table, "settings.md")}
    text = "".join(PAGES[page].read_text() for page in pages)
    assert [key for key in TABLES[table] if not re.search(rf"`{key}(`| = )", text)] == []


def test_the_defaults_on_the_page_are_the_real_ones():
    table, compared = Settings(), 0
    for row in PAGES["settings.md"].read_text().splitlines():
        if heading := re.match(r"\| `\[(\w+)\]` key \|", row):
            table = getattr(Settings(), heading[1], None)
        elif cells := re.match(r'\| (`[\w`, ]+`) \| `?(\d[\d.]*|true|false|"\w+")`? \|', row):
            for key in set(re.findall(r"\w+", cells[1])) & set(getattr(table, "_fields", ())):
                assert getattr(table, key) == tomllib.loads(f"value = {cells[2]}")["value"], key
                compared += 1
    assert compared > 20
