"""How often a cascade would ask its model, and whether it asks where the rules are wrong.

python benchmarks/judging.py FOLDER...

A folder with `index.jsonl` holds real sessions, a line {"path"} for each. One with `expected.jsonl` holds labelled
logs, as tests/core/judging/incidents does. The model here only counts its questions and agrees with the rules.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from dot_reflex import Rules, Supervisor
from dot_reflex._replay import replay
from dot_reflex.cli._logs import read_log
from dot_reflex.client import Cascade


class Counting:
    def __init__(self) -> None:
        self.asked = 0

    def predict(self, trajectory: dict) -> dict:
        self.asked += 1
        return Rules().predict(trajectory)


def judged(path: Path) -> list[tuple[str, str, int]]:
    """Each event's type, its verdict, and how many times the model was asked about it."""
    model, steps = Counting(), []
    for event, verdict in replay(read_log(path).events, Supervisor(settings=False, decider=Cascade(model))):
        steps.append((event.type, verdict.action, model.asked))
        model.asked = 0
    return steps


def rows(listing: Path) -> list[dict]:
    return [json.loads(line) for line in listing.read_text(encoding="utf-8").splitlines()]


def on_sessions(folder: Path) -> str:
    events, asked, most = Counter[str](), Counter[str](), 0
    for row in rows(folder / "index.jsonl"):
        for kind, _, questions in judged(folder / row["path"]):
            events[kind] += 1
            asked[kind] += questions
            most = max(most, questions)
    about_calls = asked.total() - asked["completion"]
    return (
        f"{about_calls:,} questions in {events['tool_call']:,} calls ({about_calls / events['tool_call']:.1%}); "
        f"{asked['completion']:,} in {events['completion']:,} answers; at most {most} for one event"
    )


def on_cases(folder: Path) -> str:
    cases, missed, asked = rows(folder / "expected.jsonl"), 0, 0
    for case in cases:
        steps = judged(folder / case["path"])[case["from"] :]
        first = next((action for _, action, _ in steps if action != "continue"), "continue")
        if first in ("continue", "stop_successfully") and {"continue", "stop_successfully"}.isdisjoint(case["any_of"]):
            missed += 1
            asked += any(questions for _, _, questions in steps)
    return f"the rules let {missed} faults pass in {len(cases)} logs, and the model is asked about {asked} of them"


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        print(f"{folder.name}: {(on_sessions if (folder / 'index.jsonl').exists() else on_cases)(folder)}")
