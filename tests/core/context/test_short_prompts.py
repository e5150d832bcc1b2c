"""Prompts as people type them."""

import pytest

from dot_reflex.context._factory import from_settings
from routing_project import TERSE_SETS, picked, score, write_doc, write_sample, write_skill


@pytest.fixture
def guide(shop):
    write_skill(shop / "release", "Cut a release: set the version, write the changelog and publish")
    write_skill(shop / "sheets", "Edit Excel workbooks")
    write_skill(shop / "reviewer", "Look over a pull request")
    return from_settings({}, str(shop))


@pytest.mark.parametrize("name", TERSE_SETS)
def test_most_terse_prompts_find_their_entry(tmp_path, name):
    right, silent = score(from_settings({}, str(write_sample(tmp_path, name))), name)
    assert right >= 0.7
    assert silent >= 0.9


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("cut a release", "release"),
        ("celery is stuck", "docs/jobs.md"),
        ("alembci is broken", "docs/migrations.md"),
        ("fix the tailwnd", "docs/style.md"),
        ("vuln report", "docs/security.md"),
        ("pyalembic", "docs/migrations.md"),
        ("look at StripeClient", "docs/payments.md"),
        ("open q3.xlsx", "sheets"),
        ("PR 88 pls", "reviewer"),
    ],
)
def test_a_few_words_that_name_one_entry(guide, prompt, wanted):
    assert picked(guide, prompt)[:1] == [wanted]


@pytest.mark.parametrize(
    ("about", "prompt"),
    [
        ("Translations", "support Finnish"),
        ("Accessibility", "try it with a screen reader"),
        ("Payments", "paypal is broken"),
        ("Timeouts", "it timed out"),
        ("Filesystems", "the file system"),
    ],
)
def test_a_term_of_its_topic_or_its_word_in_two(tmp_path, about, prompt):
    write_doc(tmp_path / "a.md", about)
    write_doc(tmp_path / "b.md", "Kerberos")
    assert picked(from_settings({}, str(tmp_path)), prompt) == ["a.md"]


def test_an_entry_with_the_word_itself_beats_one_on_its_topic(tmp_path):
    write_doc(tmp_path / "a.md", "Payments")
    write_doc(tmp_path / "b.md", "PayPal")
    assert picked(from_settings({}, str(tmp_path)), "paypal is broken")[0] == "b.md"


def test_a_long_prompt_touches_topics_in_passing(tmp_path):
    write_doc(tmp_path / "a.md", "Translations")
    prompt = "it is for a Finnish one of ours, so do what you can with it as it is now"
    assert picked(from_settings({}, str(tmp_path)), prompt) == []


def test_a_word_of_everyday_editing_counts_against_an_entry_without_it(shop):
    write_doc(shop / "a.md", "Currency conversion and rounding")
    guide = from_settings({}, str(shop))
    assert picked(guide, "look at the rounding") == ["a.md"]
    assert picked(guide, "rename the rounding helper variable") == []
    write_doc(shop / "a.md", "Renaming the rounding helpers and their variables")
    assert picked(guide, "rename the rounding helper variable") == ["a.md"]


@pytest.mark.parametrize(("about", "prompt"), [("Products", "production"), ("Animation", "animals")])
def test_words_that_only_look_alike(tmp_path, about, prompt):
    write_doc(tmp_path / "a.md", about)
    assert picked(from_settings({}, str(tmp_path)), prompt) == []


def test_the_same_word_is_not_enough_in_a_long_prompt_on_something_else(guide):
    prompt = "For Sunday I am making a soup of leeks, potatoes and celery, and wonder which wine and cheese suit it"
    assert picked(guide, prompt) == []


@pytest.mark.parametrize("yes", ["yes, do that", "Yes please!", "go ahead", "sounds good", "y"])
@pytest.mark.parametrize(
    "history",
    [
        [("agent", "Shall I write the Alembic migration?")],
        [("agent", "That needs an Alembic migration. Want me to go ahead?")],
        [("agent", "Should I write the Alembic migration? It will not take long.")],
        [("user", "we need an Alembic migration"), ("agent", "I see what is missing. Shall I start?")],
    ],
    ids=["question", "before the question", "question first", "the user's own words"],
)
def test_a_yes_stands_for_the_last_exchange(guide, history, yes):
    assert picked(guide, yes, history) == ["docs/migrations.md"]


def test_only_a_yes_to_an_offer_does(guide):
    offer = [("agent", "One way is an Alembic migration.")]
    assert picked(guide, "yes, do that", offer) == ["docs/migrations.md"]
    assert [picked(guide, reply, offer) for reply in ("ok", "no, don't do that", "yes but not now")] == [[]] * 3
    assert picked(guide, "ok, deploy to staging", offer) == ["docs/deploy.md"]


@pytest.mark.parametrize(
    "warning",
    [
        "Do not use for Tableau or printed posters.",
        "DO NOT USE FOR: printed posters, Tableau (use the other skill). USE FOR: sales.",
        "Don’t use this skill when working in Tableau.",
        "Not for Tableau dashboards.",
        "It should not be used for\nprinted posters or\nTableau.",
        "Never use for:\n- printed posters\n- Tableau",
    ],
)
def test_what_a_description_rules_out(tmp_path, warning):
    write_skill(tmp_path / "dashboards", f"Build dashboards in Looker. {warning}")
    guide = from_settings({}, str(tmp_path))
    assert picked(guide, "build a dashboard") == ["dashboards"]
    assert picked(guide, "build a dashboard in tableau") == []
    write_doc(tmp_path / "bi.md", "Tableau")
    assert picked(guide, "build a dashboard in tableau") == ["bi.md"]


@pytest.mark.parametrize(
    ("warning", "prompt"),
    [
        ("Do not use for non-Looker dashboards.", "a looker dashboard"),
        ("Do not use for Tableau (see Metabase).", "a looker dashboard like the metabase one"),
        ("Do not use for Tableau.", "a looker dashboard for this\n```\nimport tableau\n```"),
        ("Do not use for Tableau; use for Metabase too.", "a metabase dashboard"),
    ],
)
def test_what_it_does_not_rule_out(tmp_path, warning, prompt):
    write_skill(tmp_path / "dashboards", f"Build dashboards in Looker. {warning}")
    assert picked(from_settings({}, str(tmp_path)), prompt) == ["dashboards"]
