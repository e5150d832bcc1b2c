"""The embeddings router with the real model, which the first run downloads."""

import pytest
from huggingface_hub import hf_hub_download

from dot_reflex.context._embeddings import Embedder, loaded
from dot_reflex.context._factory import from_settings
from dot_reflex.context._options import Options
from routing_project import TERSE_SETS, picked, score, write, write_doc, write_sample, write_skill

BY_MEANING = "what dishes could I cook for a vegan dinner?"


@pytest.fixture
def root(tmp_path):
    return write_sample(tmp_path, "assistant")


def blended(root, **table):
    return from_settings({"router": "embeddings", "user_skills": False, **table}, str(root))


@pytest.mark.parametrize("name", ["web-shop", "assistant", *TERSE_SETS])
def test_it_finds_most_entries_and_stays_quiet(tmp_path, name):
    right, silent = score(blended(write_sample(tmp_path, name)), name)
    assert right >= {"web-shop": 1, "assistant": 0.95, "firmware": 0.87, "mobile-app": 0.7}.get(name, 0.8)
    assert silent >= 0.9


def test_it_beats_the_lexical_router_where_few_words_are_shared(tmp_path):
    write_sample(tmp_path, "school")
    assert score(blended(tmp_path), "school")[0] >= score(from_settings({}, str(tmp_path)), "school")[0] + 0.15


def test_it_needs_no_shared_word_and_suggests_once(root):
    assert picked(from_settings({}, str(root)), BY_MEANING) == []
    assert picked(blended(root), BY_MEANING) == ["recipe-finder"]
    assert picked(blended(root), BY_MEANING, already=["skill:recipe-finder"]) == []


def test_guides_in_one_process_share_the_loaded_model(root, monkeypatch):
    loads, original = [], Embedder.__init__
    monkeypatch.setattr(Embedder, "__init__", lambda self, model: loads.append(model) or original(self, model))
    loaded.cache_clear()
    assert [picked(blended(root), BY_MEANING) for _ in range(2)] == [["recipe-finder"]] * 2
    assert loads == [Options().embedding_model]


def test_only_new_entries_are_embedded_and_a_damaged_cache_is_rebuilt(root, state_home, monkeypatch):
    def in_a_new_process():
        loaded.cache_clear()
        return picked(blended(root), BY_MEANING)

    in_a_new_process()
    embedded, original = set(), Embedder._embed
    monkeypatch.setattr(Embedder, "_embed", lambda self, texts: embedded.update(texts) or original(self, texts))
    write_doc(root / "keys.md", "Kerberos")
    in_a_new_process()
    assert embedded == {BY_MEANING, "keys: Kerberos", "keys: Kerberos Kerberos", "Kerberos"}
    (cache,) = state_home.rglob("vectors-*")
    cache.write_bytes(cache.read_bytes()[:-7])
    assert in_a_new_process() == ["recipe-finder"]


@pytest.mark.parametrize("noise", ["\ud800 \x00", "```\n" + "x = 1\n" * 50_000 + "```", "again " * 400], ids=range(3))
def test_odd_and_long_prompts(root, noise):
    assert picked(blended(root), f"Merge these PDF files and fill in the form. {noise}") == ["pdf"]


def test_a_model_in_a_folder(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "onnx").mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        (folder / name).symlink_to(hf_hub_download(Options().embedding_model, name))
    assert picked(blended(root, embedding_model=str(folder)), BY_MEANING) == ["recipe-finder"]


def test_the_lexical_router_answers_if_the_model_does_not_load(root, caplog):
    assert picked(blended(root, embedding_model=str(root)), "merge these PDFs") == ["pdf"]
    assert "the embedding model did not load" in caplog.text


def test_meaning_does_not_bring_in_a_skill_that_rules_the_prompt_out(tmp_path):
    write_skill(tmp_path / "charts", "Build dashboards and charts in Looker. Do not use for Tableau.")
    assert picked(blended(tmp_path), "build a sales dashboard") == ["charts"]
    assert picked(blended(tmp_path), "build a sales dashboard in tableau") == []


def test_an_ordinary_doc_is_found_by_meaning_and_yields_to_a_marked_one(tmp_path):
    write(tmp_path / "docs/a.md", "# Translations\n\nHow to add a language to the app.")
    assert picked(blended(tmp_path), "support french and german") == ["docs/a.md"]
    write_doc(tmp_path / "docs/b.md", "Translations", "Adding a language to the app")
    assert picked(blended(tmp_path), "support french and german")[0] == "docs/b.md"


def test_a_yes_stands_for_the_offer(root):
    history = [("user", "I have guests tonight"), ("agent", "Shall I look for some vegan dishes to cook?")]
    assert picked(blended(root), "yes, do that", history) == ["recipe-finder"]
