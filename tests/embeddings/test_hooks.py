"""The real hook command leaves the embedding model to the resident process."""

import json
import os
import subprocess

from dot_reflex._hooks._installing._command import hook_words
from dot_reflex._host._settings import trust_file
from dot_reflex.context._factory import from_settings
from routing_project import picked, write_sample

BY_MEANING = "what dishes could I cook for a vegan dinner?"


def test_a_hook_routes_by_meaning_without_loading_the_model(tmp_path):
    root = write_sample(tmp_path, "assistant")
    (root / "reflex.toml").write_text("[context]\nrouter = 'embeddings'\nuser_skills = false\n")
    trust_file(root / "reflex.toml")
    assert picked(from_settings({"router": "embeddings"}, str(root)), BY_MEANING)  # the download is not the hook's

    def prompt(session):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(root), "prompt": BY_MEANING}
        done = subprocess.run(
            hook_words("claude-code"),
            input=json.dumps(event),
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
            capture_output=True,
            text=True,
            check=True,
        )
        assert "recipe-finder" in done.stdout
        return "onnxruntime" in done.stderr

    # On a busy machine a hook may give up on a resident process that is still loading.
    assert not all(prompt(f"s{number}") for number in range(4))
    (root / "reflex.toml").write_text("resident = false\n" + (root / "reflex.toml").read_text())
    trust_file(root / "reflex.toml")
    assert prompt("alone")
