"""Docs, rules and skills that were not written for this router."""

import pytest

from dot_reflex.context import _unwanted
from dot_reflex.context._catalog import load_catalog
from dot_reflex.context._factory import from_settings
from routing_project import picked, write, write_doc, write_skill

PLAIN = "# Billing\n\nHow invoices are sent.\n\nMore.\n"


def only_entry(root):
    (entry,) = load_catalog(str(root)).entries
    return entry


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        "Billing\n=======\nHow *invoices*\nare [sent](a.md).",
        "---\ntitle: Billing\ndescription: How invoices are sent.\n---\n# Other\n\nText",
        "---\ntitle: Billing\npaths: {a: b}\n---\nHow invoices are sent.",
        '+++\ntitle = "Billing"\n+++\nHow invoices are sent.',
        "---\ntags: [a\n---\n" + PLAIN,
        "<!-- a note -->\n```sh\n# no heading\n```\n" + PLAIN,
        "import Tabs from '@theme/Tabs'\n\n" + PLAIN,
        "# Billing\n[![CI](a.svg)](b) ![](c)\n\n- [Start](#start)\n\n| a |\n|---|\n\n## Start\nHow invoices are sent.",
        "# Billing\n- How invoices\n- are sent.",
    ],
    ids=range(11),
)
def test_a_doc_is_known_by_its_opening(tmp_path, content):
    write(tmp_path / "a.md", content)
    assert only_entry(tmp_path).summary == "Billing: How invoices are sent."


def test_a_marked_doc_comes_first_and_a_setting_keeps_to_those(tmp_path):
    write(tmp_path / "docs/invoices.md", PLAIN)
    guide, strict = (from_settings(table, str(tmp_path)) for table in ({}, {"ordinary_docs": False}))
    assert guide.point("resend the invoice", [], []).message.endswith('"Billing: How invoices are sent."')
    assert picked(strict, "resend the invoice") == []
    write_doc(tmp_path / "docs/money.md", "Billing", "Sending invoices")
    assert picked(guide, "resend the invoice")[0] == "docs/money.md"
    assert picked(strict, "resend the invoice") == ["docs/money.md"]


@pytest.mark.parametrize(
    "path",
    ["AGENTS.md", "a/CLAUDE.md", "CHANGELOG.md", ".claude/commands/a.md", "tests/fixtures/a.md", "pdf/forms/a.md"],
)
def test_what_is_no_guidance_is_skipped_unless_it_asks(tmp_path, path):
    write_skill(tmp_path / "pdf")
    write(tmp_path / path, PLAIN)
    assert list(load_catalog(str(tmp_path)).skipped) == [path]
    write_doc(tmp_path / path)
    assert len(load_catalog(str(tmp_path)).entries) == 2


def test_past_the_limit_only_marked_docs_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(_unwanted, "MOST_ORDINARY", 1)
    for path in ("a.md", "b/c.md"):
        write(tmp_path / path, PLAIN)
    write_doc(tmp_path / "b/d.md")
    catalog = load_catalog(str(tmp_path))
    assert ([entry.path for entry in catalog.entries], list(catalog.skipped)) == (["a.md", "b/d.md"], ["b/c.md"])


@pytest.mark.parametrize(
    "fields",
    [
        "description: Edit PDFs. Use when: a form is given",
        "description: Edit PDFs.\n  Use when: a form is given\nmetadata:\n  a: b",
        "description:\n  Edit PDFs. Use when: a form is given",
        'description: "Edit PDFs. Use when: a form is given"\nargument-hint: [file] [page]',
    ],
)
def test_a_skill_with_frontmatter_that_is_not_quite_yaml(tmp_path, fields):
    write(tmp_path / "s/SKILL.md", f"---\nname: pdf\n{fields}\n---\n")
    assert only_entry(tmp_path)[1:4] == ("pdf", "s/SKILL.md", "Edit PDFs. Use when: a form is given")


@pytest.mark.parametrize(
    "fields",
    [
        'paths:\n  - "**/*.{ts,tsx}"\n  - src/**',
        "paths:\n  - **/*.ts\n  - **/*.tsx\n  - ./src/**",
        "description:\nglobs: **/*.ts,**/*.tsx, src/**\nalwaysApply: false",
        "globs: [**/*.{ts, tsx}, src/**]",
        'globs: "**/*.ts", "**/*.tsx", "src/**"',
    ],
)
def test_globs_as_people_write_them(tmp_path, fields):
    write(tmp_path / ".cursor/rules/a.mdc", f"---\n{fields}\n---\n")
    assert only_entry(tmp_path).globs == ("**/*.ts", "**/*.tsx", "src/**")


def test_globs_that_would_never_end_are_bounded(tmp_path):
    write(tmp_path / "a.md", f"---\npaths: ['{'*a' * 30}b', '{'{a,b}' * 40}', '\\']\n---\n")
    assert len(only_entry(tmp_path).globs) == 100
    assert picked(from_settings({}, str(tmp_path)), "a" * 200 + ".c") == []


@pytest.mark.parametrize("folder", [".agents/skills", ".claude/skills"])
def test_the_users_own_skills(tmp_path, user_home, folder):
    guide = from_settings({}, str(tmp_path))
    assert picked(guide, "fill in this pdf") == []
    file = write_skill(user_home / folder / "pdf")
    write_doc(user_home / folder / "pdf/notes.md", "PDF")
    assert f'"{file}"' in guide.point("fill in this pdf", [], []).message
    assert picked(from_settings({"user_skills": False}, str(tmp_path)), "fill in this pdf") == []
    write_skill(tmp_path / "deep/in/the/project/a/b/c/d/pdf")
    assert only_entry(tmp_path).path.startswith("deep/")
