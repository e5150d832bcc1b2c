import codecs
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dot_reflex._decoding import decode
from dot_reflex._host._settings import load_settings
from dot_reflex._host._settings._checking import KEYS
from dot_reflex._model._errors import InputError
from dot_reflex._model._settings import Limits, Patterns, Settings

DENY = '[deny]\ncommands = ["café *"]\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    (tmp_path / "project" / "src").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("DOT_REFLEX_SETTINGS", raising=False)
    return Path.cwd()


def named(text, name="reflex.toml", **overrides):
    Path(name).write_text(text)
    return load_settings(name, overrides)


def test_every_field_has_a_key():
    assert KEYS.keys() - {"version"} == set(Settings._fields) - {"source"}
    for name, keys in KEYS.items():
        if isinstance(keys, dict):
            assert keys.keys() == set(getattr(Settings(), name)._fields)


def test_no_file_gives_the_defaults():
    assert load_settings(None, {}) == Settings()
    assert named("version = 1")._replace(source=None) == Settings()


def test_a_file_is_found_upwards_as_far_as_the_repository(project):
    (project.parent / "reflex.toml").write_text(DENY)
    assert load_settings(None, {}, start="src").source is None
    (project / "pyproject.toml").write_text('[tool.dot-reflex.deny]\ntools = "send"')
    (project / "src" / "pyproject.toml").write_text('[project]\ndependencies = ["dot-reflex==1"]\nbroken')
    assert load_settings(None, {}, start="src").deny.tools == ("send",)
    (project / "reflex.toml").write_text(DENY)
    assert load_settings(None, {}, start="src").source == str(project / "reflex.toml")
    assert load_settings(False, {}) == Settings()


def test_the_search_starts_at_the_workspace(project):
    (project / "src" / "reflex.toml").write_text(DENY)
    assert load_settings(None, {"workspace": Path("src")}).deny.commands == ("café *",)


def test_the_environment_names_a_file_and_its_workspace_is_relative_to_it(project, monkeypatch):
    (project / "src" / "mine.toml").write_text('workspace = ".."\nchecks = "make test"')
    monkeypatch.setenv("DOT_REFLEX_SETTINGS", "src/mine.toml")
    loaded = load_settings(None, {})
    assert (loaded.workspace, loaded.checks) == (str(project), ("make test",))
    assert load_settings(False, {}) == Settings()


def test_overrides_win_and_restrictions_add_up():
    text = """checks = ["a"]
        context = true
        mode = "observe"
        redact = ["a"]
        allow.commands = ["a"]
        deny.commands = ["a"]
        approve.tools = ["a"]
        effects = {a = "read", b = "read"}
        limits = {steps = 5, retries = 3, tokens = 1e6}"""
    model = object()
    loaded = named(
        text,
        checks="b",
        context=False,
        mode=None,
        models=model,
        redact=re.compile("b", re.IGNORECASE),
        allow={"commands": "b"},
        deny={"commands": ["b", "a"], "paths": Path("b")},
        approve=Patterns(tools=("b",)),
        effects={"b": "edit"},
        limits={"steps": None},
    )
    assert (loaded.checks, loaded.context, loaded.mode, loaded.models) == (("b",), None, "observe", (model,))
    assert (loaded.redact, loaded.allow.commands, loaded.approve.tools) == (("a", "(?i)b"), ("b",), ("a", "b"))
    assert loaded.deny == Patterns(commands=("b", "a"), paths=("b",))
    assert (loaded.effects, loaded.limits) == ({"a": "read", "b": "edit"}, Limits(retries=3, tokens=10**6))


def test_an_exception_in_the_file_does_not_undo_an_override():
    loaded = named('deny.paths = ["keys/", "!keys/"]', deny={"paths": "keys/"})
    assert loaded.deny.paths == ("!keys/", "keys/")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('# chekcs = 1\nchekcs = ["a"]', 2, "unknown setting 'chekcs'; did you mean 'checks'?"),
        ("[limits]\nsteps = 1\nretry = 1", 3, "did you mean 'limits.retries'?"),
        ("[limits]\nmax_steps = 1", 2, "did you mean 'limits.steps'?"),
        ("steps = 1", 1, "did you mean 'limits.steps'?"),
        ("\n[limit]\nsteps = 1", 2, "did you mean 'limits'?"),
        ('cannot-tell = "deny"', 1, "did you mean 'cannot_tell'?"),
        ('[deny]\ntools = []\nchecks = ["a"]', 3, "belongs at the top level"),
        ("zzzz = 1", 1, "the keys are version, mode"),
        ('source = "a"', 1, "unknown setting"),
        ('mode = "observ"', 1, "did you mean 'observe'?"),
        ('[effects]\n"a.b" = "read"\nsend = "write"', 3, "effects.send must be one of"),
        (
            "[receipts]\nmegabytes = 1\n[checkpoints]\nmegabytes = 0",
            4,
            "checkpoints.megabytes must be a number above 0",
        ),
        ("\nlimits = {steps = true}", 2, "limits.steps must be a whole number above 0, not true"),
        ("limits.retries = 1\nlimits.replans = 1.5", 2, "whole number"),
        ("limits.cost = nan", 1, "must be a number"),
        ("limits.check_seconds = 1e12", 1, "at most"),
        ('limits.steps = "10"', 1, "not '10'"),
        ('deny = ["rm"]', 1, "deny must be a table with keys from commands, tools, paths, hosts"),
        ('checks = [["pytest", "-q"]]', 1, "must be a string"),
        ('checks = [" "]', 1, "not empty"),
        ('redact = ["("]', 1, "not a regular expression"),
        ('\nredact = ["\\d"]', 2, "'single quotes'"),
        ("version = 2", 1, "the only settings format"),
        ('mode =\xa0"observe"', 1, "no-break space"),
        ("mode = observe", 1, "not valid TOML"),
        ('\nchecks = ["a",\n', 2, "not valid TOML"),
    ],
)
def test_a_mistake_is_one_line_with_its_place(project, text, line, cause):
    with pytest.raises(InputError) as raised:
        named(text)
    assert str(raised.value).startswith(f"{project / 'reflex.toml'}:{line}: ") and cause in str(raised.value)


def test_a_mistake_in_pyproject_has_its_line():
    with pytest.raises(InputError, match=r"pyproject.toml:4: mode must"):
        named("[tool.other]\nmode = 1\n[tool.dot-reflex]\nmode = 1", "pyproject.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a = " + "[" * 5000, "nested"), ("#" * 2**21, "1 MB"), ("a = " + "9" * 5000, "TOML")],
    ids="abc",
)
def test_limits_on_a_file(text, cause):
    with pytest.raises(InputError, match=cause):
        named(text)


@pytest.mark.parametrize("file", ["missing.toml", "src", True, {"checks": []}, "a\0"])
def test_a_named_file_must_be_a_file(file):
    with pytest.raises(InputError):
        load_settings(file, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_may_be_saved_in_any_unicode_form(project, encoding, newline):
    for mark in ("\ufeff",) if "32" in encoding else ("\ufeff", ""):
        (project / "reflex.toml").write_bytes((mark + DENY.replace("\n", newline)).encode(encoding))
        assert load_settings(None, {}).deny.commands == ("café *",)


def test_bytes_that_are_not_text_never_turn_a_rule_into_another(project):
    (project / "reflex.toml").write_bytes(DENY.encode("cp1252"))
    with pytest.raises(InputError, match=r":2: .*UTF-8"):
        load_settings(None, {})
    (project / "reflex.toml").write_bytes("# café\nchecks = []".encode("cp1252"))
    assert load_settings(None, {}).checks == ()


def test_decoding_never_raises():
    assert [decode(data) for data in (b"", b"a\xff", codecs.BOM_UTF16_LE + b"a\0b")] == ["", "a\ufffd", "a\ufffd"]
    assert decode(b"text with one \0 in it") == "text with one \0 in it"


INNER = sorted({inner for keys in KEYS.values() if isinstance(keys, dict) for inner in keys})
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.binary(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(INNER) | st.integers(), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.sampled_from(sorted(KEYS)), VALUES)
def test_any_value_is_taken_or_refused_in_one_line(key, value):
    try:
        assert isinstance(load_settings(False, {key: value}), Settings)
    except InputError as error:
        assert key in str(error) and "\n" not in str(error)


def test_a_quiet_start_imports_nothing_heavy(project):
    (project / "pyproject.toml").write_text('[project]\ndependencies = ["dot-reflex>=0.1"]')
    script = """import sys
before = set(sys.modules)
from dot_reflex._redaction._redactor import Redactor
from dot_reflex._host._settings import load_settings
from dot_reflex._stores._sqlite import SqliteStore
SqliteStore(load_settings(None, {}).receipts).append("run", [("note", Redactor().value({"text": "ls -l"}))])
print(*set(sys.modules) - before)"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "sqlite3" in loaded
    assert not {"tomllib", "logging", "pathlib", "difflib", "pydantic", "subprocess", "tempfile"} & set(loaded)


def test_the_page_names_every_key_and_its_example_loads():
    page = (Path(__file__).parents[3] / "docs" / "settings.md").read_text()
    assert [key for key in (*KEYS, *INNER) if f"`{key}`" not in page and f"`[{key}]`" not in page] == []
    assert named(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]).limits.steps == 500
