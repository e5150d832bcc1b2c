import os
import subprocess
import sys
import time

import pytest

from dot_reflex.context import _catalog, _discovery, _tree
from dot_reflex.context._catalog import load_catalog
from routing_project import write, write_doc, write_skill


def paths(root):
    return sorted(entry.path for entry in load_catalog(str(root)).entries)


def settle(root):
    """A cache that is trusted, because nothing in it changed within the clock's last tick."""
    load_catalog(str(root))
    while any(_tree.settled_stamp(str(path)) == _tree.UNSETTLED for path in [root, *root.rglob("*")]):
        time.sleep(0.01)
    load_catalog(str(root))


PLAIN = "---\nsummary: Café notes\nread_when:\n  - one, two\n  - 3\n---\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "\ufeff" + PLAIN,
        "\n" + PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("  - ", "- "),
        PLAIN.replace(" ", "\xa0"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        '--- \nsummary: >\n  Café\n  notes\nread_when: ["one, two", 3]\ndate: 2024-13-45\n---\n',
        PLAIN + "é" * 3_000_000,
    ],
    ids=["plain", "bom", "blank", "crlf", "unindented", "nbsp", "utf-16", "cp1252", "folded", "huge"],
)
def test_frontmatter_as_people_write_it(tmp_path, content):
    write(tmp_path / "a.md", content)
    (entry,) = load_catalog(str(tmp_path)).entries
    assert (entry.about, entry.when) == ("Café notes", ("one, two", "3"))


def test_a_hint_may_be_one_string_or_hold_a_colon(tmp_path):
    write(tmp_path / "a.md", "---\nsummary: s\nread_when: always\n---\n")
    write(tmp_path / "b.md", "---\nsummary: s\nread_when:\n- You see: timeout\n---\n")
    assert [entry.when for entry in load_catalog(str(tmp_path)).entries] == [("always",), ("You see: timeout",)]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.md", "---\nread_when: x\nsummary: [a\n---\n", "invalid YAML on line 4"),
        ("a.md", "---\nread_when: x\n---\n", "summary is missing"),
        ("a.md", "---\nsummary: s\nread_when: []\n---\n", "read_when is missing"),
        ("a.md", "---\nsummary: [s]\nread_when: x\n---\n", "summary must be text"),
        ("a.md", "---\nsummary: s\nread_when: x\n", "no closing"),
        ("a.md", "---\nread_when: " + "[" * 3000 + "\n---\n", "invalid YAML"),
        ("a\x1b[2J.md", PLAIN, "cannot be shown"),
        ("s/SKILL.md", "# Title\n", "no frontmatter"),
        ("s/SKILL.md", "---\nname: s\n---\n", "description is missing"),
        ("s/SKILL.md", "---\n- s\n---\n", "not a table"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_skipped_and_named(tmp_path, name, content, reason):
    write(tmp_path / name, content)
    write_doc(tmp_path / "good.md")
    assert paths(tmp_path) == ["good.md"]
    assert reason in load_catalog(str(tmp_path)).broken[name]


def test_other_markdown_is_neither_listed_nor_broken(tmp_path):
    write(tmp_path / "post.md", "---\nsummary: [a blog post\n---\n")
    write(tmp_path / "noise.md", bytes(range(256)))
    write(tmp_path / "manual/SKILL.md", "---\nname: m\ndescription: d\ndisable-model-invocation: true\n---\n")
    os.mkfifo(tmp_path / "pipe.md")
    catalog = load_catalog(str(tmp_path))
    assert (paths(tmp_path), catalog.broken) == ([], {})
    assert sorted(catalog.skipped) == ["manual/SKILL.md", "noise.md", "post.md"]


def test_skills_of_every_cli_are_found_once_each(tmp_path):
    for folder in (".claude/skills/a", ".agents/skills/a", ".gemini/skills/b", ".github/skills/deep/c"):
        write_skill(tmp_path / folder)
    assert sorted(entry.name for entry in load_catalog(str(tmp_path)).entries) == ["a", "b", "c"]


def test_what_is_ignored_is_what_git_ignores(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    write(tmp_path / ".git/info/exclude", "mine.md\n")
    write(tmp_path / ".gitignore", "private/\n*.draft.md\n/app/top.md\n!private/back.md\n\\\n[\n")
    write(tmp_path / "app/docs/.gitignore", "!keep.draft.md\n/local.md\n")
    names = "a mine top docs/top private/back docs/x.draft docs/keep.draft docs/local docs/b/local docs/build/c"
    for name in names.split():
        write_doc(tmp_path / "app" / f"{name}.md")
    for root in (tmp_path, tmp_path / "app"):
        listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.md"], cwd=root, text=True)
        assert paths(root) == sorted(listed.split())
        assert len(paths(root)) == 5


def test_a_project_inside_an_ignored_folder_keeps_its_docs(tmp_path):
    write(tmp_path / ".git/HEAD", "")
    write(tmp_path / ".gitignore", "*\n")
    write_doc(tmp_path / "project/a.md")
    assert paths(tmp_path / "project") == ["a.md"]


def test_dependencies_and_build_output_are_skipped(tmp_path):
    for folder in ("node_modules/x", "a/.venv", "dist", "vendor", ".claude/worktrees/w/docs"):
        write_doc(tmp_path / folder / "a.md")
    assert paths(tmp_path) == []


def test_links_lead_only_to_skills_and_never_in_circles(tmp_path):
    root = tmp_path / "project"
    write_doc(tmp_path / "outside/a.md")
    write_skill(tmp_path / "shared")
    skills = write_skill(root / ".claude/skills/own").parent.parent
    (skills / "shared").symlink_to(tmp_path / "shared")
    (skills / "own/skills").symlink_to(skills)
    (root / "outside").symlink_to(tmp_path / "outside")
    (root / "self.md").symlink_to(root / "self.md")
    assert paths(root) == [".claude/skills/own/SKILL.md", ".claude/skills/shared/SKILL.md"]


def test_a_home_folder_is_searched_for_skills_only(user_home):
    write_skill(user_home / ".claude/skills/a")
    write_doc(user_home / "projects/x/a.md")
    write_doc(user_home / ".local/share/a.md")
    assert paths(user_home) == [".claude/skills/a/SKILL.md"]


def test_a_huge_tree_is_cut_short_after_its_docs(tmp_path, monkeypatch):
    monkeypatch.setattr(_discovery, "MOST_FOLDERS", 10)
    for number in range(30):
        (tmp_path / f"a{number}").mkdir()
    write_doc(tmp_path / "docs/deep/a.md")
    assert paths(tmp_path) == ["docs/deep/a.md"]
    assert load_catalog(str(tmp_path)).cut_short


def test_a_missing_root_is_empty_until_it_appears(tmp_path):
    assert paths(tmp_path / "later") == []
    write_doc(tmp_path / "later/a.md")
    assert paths(tmp_path / "later") == ["a.md"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda root: write_doc(root / "docs/new/b.md"), ["docs/a.md", "docs/new/b.md"]),
        (lambda root: write_doc(root / "docs/plain.md"), ["docs/a.md", "docs/plain.md"]),
        (lambda root: (root / "docs/a.md").unlink(), []),
        (lambda root: (root / "docs").rename(root / "moved"), ["moved/a.md"]),
        (lambda root: write(root / ".gitignore", ""), ["docs/a.md", "hidden/c.md"]),
        (lambda root: write(root / "docs/.gitignore", "a.md"), []),
    ],
)
def test_a_warm_cache_notices(tmp_path, change, expected):
    write_doc(tmp_path / "docs/a.md")
    write_doc(tmp_path / "hidden/c.md")
    write(tmp_path / "docs/plain.md", "<!-- nothing yet -->")
    write(tmp_path / ".gitignore", "hidden/")
    settle(tmp_path)
    change(tmp_path)
    assert paths(tmp_path) == expected


def test_an_edit_that_keeps_size_and_time_is_noticed(tmp_path):
    before = write_doc(tmp_path / "a.md", "old").stat()
    settle(tmp_path)
    os.utime(write_doc(tmp_path / "a.md", "new"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_catalog(str(tmp_path)).entries[0].about == "new"


def test_only_what_changed_is_read_again(shop, monkeypatch):
    settle(shop)
    read, original = [], _catalog._read
    monkeypatch.setattr(_catalog, "_read", lambda root, path, why: read.append(path) or original(root, path, why))
    write_doc(shop / "docs/auth.md")
    load_catalog(str(shop))
    assert read == ["docs/auth.md"]


def test_a_warm_prompt_imports_nothing_heavy_even_after_source_files_change(shop):
    write(shop / "rule.md", "---\npaths: '*.py'\n---\n")
    settle(shop)
    write(shop / "main.py", "")
    program = f"""
import sys
from dot_reflex.context._factory import from_settings
assert from_settings({{}}, {str(shop)!r}).point("the Stripe webhook in main.py", [], [])
print(*{{"yaml", "pathspec", "markdown_it", "httpx", "numpy", "logging", "dot_reflex.client"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:999], lambda old: old.replace(b"auth", b"evil")])
def test_a_damaged_cache_is_rebuilt(shop, state_home, damage):
    settle(shop)
    expected = paths(shop)
    (cache,) = state_home.rglob("catalog-*")
    cache.write_bytes(damage(cache.read_bytes()))
    assert paths(shop) == expected


def test_a_cache_that_cannot_be_written_costs_only_time(shop, state_home):
    write(state_home, "a file, not a folder")
    assert len(paths(shop)) == 14


def test_processes_share_the_cache_while_docs_change(shop, state_home):
    program = f"""
import os
from dot_reflex.context._catalog import load_catalog
for _ in range(15):
    os.utime({str(shop / "docs/auth.md")!r})
    assert len(load_catalog({str(shop)!r}).entries) == 14
"""
    workers = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert len(list((state_home / "context/cache").iterdir())) == 1
