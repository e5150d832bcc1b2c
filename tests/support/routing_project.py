"""A small project with docs and skills, for the router's tests."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "core" / "context" / "samples"
TERSE_SETS = ("data-team", "firmware", "game-studio", "cloud-ops", "ml-research", "mobile-app")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def write_doc(file, summary="Rotating the kerberos keytab", *when):
    return write(file, f"---\nsummary: {json.dumps(summary)}\nread_when: {json.dumps(when or [summary])}\n---\nBody\n")


def write_skill(folder, description="Fill in PDF forms"):
    header = f"name: {json.dumps(folder.name)}\ndescription: {json.dumps(description)}"
    return write(folder / "SKILL.md", f"---\n{header}\n---\n")


def sample_rows(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text().splitlines()]


def write_sample(root, name):
    for row in sample_rows(f"{name}/skills.jsonl"):
        if "read_when" in row:
            write_doc(root / row["name"], row["description"], *row["read_when"])
        else:
            write_skill(root / ".claude" / "skills" / row["name"], row["description"])
    return root


def picked(guide, text, history=(), already=()):
    pointer = guide.point(text, history, already)
    return [pick.partition(":")[2] for pick in pointer.picks] if pointer else []


def score(guide, name):
    """The share of right first picks, and of silence on prompts that need nothing."""
    cases = sample_rows(f"{name}/cases.jsonl")
    right = [picked(guide, case["prompt"])[:1] == case["skills"] for case in cases if case["skills"]]
    unrelated = sample_rows("unrelated.jsonl") + [case for case in cases if not case["skills"]]
    silent = [not picked(guide, row["prompt"]) for row in unrelated if not row.get("not_skills")]
    return sum(right) / len(right), sum(silent) / len(silent)
