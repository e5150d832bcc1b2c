import shutil
import subprocess
from pathlib import Path

import pytest

from dot_reflex._host._settings import is_trusted, load_settings, trust_file
from dot_reflex._model._settings import Settings
from stored import command

LOOSENS = [
    'checks = ["make"]',
    'mode = "observe"',
    'workspace = "."',
    'allow.commands = ["*"]',
    'ask = "pause"',
    'models = ["other"]',
    'decider = {url = "http://127.0.0.1:1"}',
    'decision_points = ["claim"]',
    'context = {router = "model"}',
    'context = {router = "embeddings"}',
    'effects.bash = "read"',
    'effects.bash = "external_write"',
    'signals.unsafe_continuation = "continue"',
    'fallback = "rules"',
    'halt_message = "Done."',
    "trusted = true",
    'redact = ["(a+)+$"]',
    "limits.retries = 9",
    "limits.verifications = 0",
    "limits.check_seconds = 0.001",
    "receipts.days = 1",
    "receipts.megabytes = 1",
    "checkpoints.enabled = false",
    "checkpoints.file_megabytes = 0.001",
]
TIGHTENS = """mode = "enforce"
cannot_tell = "deny"
fallback = "stop"
context = true
redact = ['ACME-\\d+']
deny.commands = ["git push*"]
approve.tools = ["send"]
effects.wipe = "destructive"
signals.no_progress = "stop_failure"
limits = {steps = 10, retries = 0}
receipts = {keep = "metadata", days = 30}
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DOT_REFLEX_SETTINGS", raising=False)
    return Path.cwd() / "reflex.toml"


def found():
    return load_settings(None, {})._replace(source=None)


@pytest.mark.parametrize("text", LOOSENS)
def test_what_loosens_waits_for_trust(file, caplog, text):
    file.write_text(text)
    assert found() == found() == Settings()
    (warning,) = caplog.messages
    assert f"ignored: {text.split()[0]}." in warning and "dot-reflex trust" in warning
    trust_file(file)
    assert load_settings(None, {}) == load_settings(file, {}) != Settings(source=str(file))


def test_what_tightens_counts_at_once(file, caplog):
    file.write_text(TIGHTENS)
    assert load_settings(None, {}) == load_settings(file, {})
    assert caplog.messages == []


def test_an_untrusted_file_can_keep_text_out_of_receipts_but_not_verdicts(file):
    file.write_text('receipts.keep = "none"')
    assert found().receipts.keep == "metadata"


def test_trust_follows_the_settings_and_not_the_rest_of_the_file(file):
    file = file.with_name("pyproject.toml")
    file.write_text('[tool.dot-reflex]\nchecks = ["make"]')
    trust_file("pyproject.toml")
    file.write_text('[project]\nname = "a"\n[tool.dot-reflex]\nchecks = [ "make" ]  # all of it')
    assert is_trusted(file) and found().checks == ("make",)
    file.write_text('[tool.dot-reflex]\nchecks = ["make other"]')
    assert not is_trusted(file) and found().checks == ()


def test_trust_does_not_travel_with_a_copy_or_a_link(file):
    file.write_text('checks = ["make"]')
    trust_file(file)
    for name in ("copy", "link"):
        (file.parent / name).mkdir()
    Path("copy/reflex.toml").write_text(file.read_text())
    Path("link/reflex.toml").symlink_to(file)
    assert [load_settings(None, {}, start=name).checks for name in ("copy", "link")] == [(), ()]


def test_a_damaged_record_is_no_trust(file, state_home):
    file.write_text('checks = ["make"]')
    trust_file(file)
    (record,) = (state_home / "trust").iterdir()
    assert record.stat().st_mode & 0o777 == 0o600
    record.write_bytes(b"\xff{")
    assert not is_trusted(file) and not is_trusted("missing.toml")


def test_the_command_shows_grants_and_revokes(file, capsys):
    assert "no reflex.toml" in command(capsys, "trust")[2]
    file.write_text('checks = ["make \\u001b[2K\\u202e"]\ndeny.tools = ["send"]')
    assert "would allow" in command(capsys, "trust", "--dry-run")[1] and not is_trusted(file)
    assert command(capsys, "trust")[1].splitlines()[1:] == ['  checks = ["make \\u001b[2K\\u202e"]']
    assert is_trusted(file)
    assert "no longer trusted" in command(capsys, "trust", "--revoke")[1] and not is_trusted(file)
    assert "was not trusted" in command(capsys, "trust", "--revoke", file)[1]


@pytest.fixture
def worktree(tmp_path):
    """A linked worktree of a repository whose committed settings are trusted."""
    main, linked = tmp_path / "main", tmp_path / "linked"
    (main / "app").mkdir(parents=True)
    (main / "app" / "reflex.toml").write_text('checks = ["make"]\nworkspace = "."\n')
    author = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Start"], ["worktree", "add", linked]):
        subprocess.run(["git", *words], cwd=main, check=True, capture_output=True)
    trust_file(main / "app" / "reflex.toml")
    return linked


def test_a_worktree_with_the_same_settings_is_trusted_too(worktree):
    settings = load_settings(None, {}, start=str(worktree / "app"))
    assert (settings.checks, settings.workspace) == (("make",), str(worktree / "app"))
    (worktree / "app" / "reflex.toml").write_text('checks = ["make other"]\nworkspace = "."\n')
    assert not is_trusted(worktree / "app" / "reflex.toml")


def test_a_folder_that_only_claims_to_be_a_worktree_is_not_trusted(worktree, tmp_path):
    shutil.copytree(worktree, tmp_path / "download")
    assert not is_trusted(tmp_path / "download" / "app" / "reflex.toml")


def test_a_worktrees_trust_is_revoked_where_it_was_given(worktree, tmp_path, capsys):
    original = tmp_path / "main" / "app" / "reflex.toml"
    status, _, error = command(capsys, "trust", "--revoke", worktree / "app")
    assert (status, str(original) in error) == (1, True)
    command(capsys, "trust", "--revoke", original)
    assert not is_trusted(worktree / "app" / "reflex.toml")
