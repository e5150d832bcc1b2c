"""Accuracy and speed of the local routers.

    python benchmarks/routing.py accuracy DATA [DATA ...]    needs the embeddings extra, bm25s and PyStemmer
    python benchmarks/routing.py speed

DATA holds unrelated.jsonl (`prompt`) and a folder for each set, with skills.jsonl (`name`, `description`, and
`read_when` for a doc) and cases.jsonl (`prompt`, `skills`, `not_skills`). A case with neither list should
get no pick, and counts under "own silence".
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dot_reflex.context._conversation import request_for
from dot_reflex.context._entries import DOC, SKILL, Entry
from dot_reflex.context._factory import make_router
from dot_reflex.context._index import Index
from dot_reflex.context._options import Options

COLUMNS = ("top-1", "precision", "recall", "silence", "own silence", "avoided", "small top-1", "small silence")
SMALL_SIZES = (1, 3, 10)


def rows(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]


def read_entries(folder):
    entries = (
        Entry(
            DOC if "read_when" in row else SKILL, row["name"], "", row["description"], tuple(row.get("read_when", ()))
        )
        for row in rows(folder / "skills.jsonl")
    )
    return list({entry.id: entry for entry in entries}.values())


def ours(name):
    router = make_router(Options(name))

    def build(entries):
        index = Index.of(entries)

        def pick(prompt):
            choice = router.choose(index, request_for(prompt, (), (), Options().limit))
            if choice.error:
                sys.exit(choice.error)
            return [entry.name for entry in choice.picks]

        return pick

    return build


def bm25_scorer(entries):
    import bm25s
    import Stemmer

    def tokens(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)

    def best(prompt):
        words = tokens([prompt])[0]
        scores = model.get_scores(words) if words else [0]
        position = max(range(len(scores)), key=scores.__getitem__)
        return float(scores[position]), entries[position].name

    stemmer, model = Stemmer.Stemmer("english"), bm25s.BM25()
    model.index(tokens([" ".join((entry.name, entry.about, *entry.when)) for entry in entries]), show_progress=False)
    return best


def bm25(threshold):
    def build(entries):
        best = bm25_scorer(entries)
        return lambda prompt: [name for score, name in [best(prompt)] if score > threshold]

    return build


def quiet_threshold(sets, unrelated):
    """The lowest BM25 threshold that is silent on 90% of the unrelated prompts in every set."""
    scorers = [bm25_scorer(entries) for entries, _ in sets.values()]
    return max(sorted(best(prompt)[0] for prompt in unrelated)[-(len(unrelated) // 10) - 1] for best in scorers)


def share(values):
    values = list(values)
    return sum(values) / len(values) if values else None


def measure(build, entries, cases, unrelated):
    pick, positive = build(entries), [case for case in cases if case["skills"]]
    results = [(pick(case["prompt"]), case["skills"]) for case in positive]
    return (
        share(bool(picks) and picks[0] in wanted for picks, wanted in results),
        share(name in wanted for picks, wanted in results for name in picks),
        share(name in picks for picks, wanted in results for name in wanted),
        share(not pick(prompt) for prompt in unrelated),
        share(not pick(case["prompt"]) for case in cases if not (case["skills"] or case.get("not_skills"))),
        share(set(case["not_skills"]).isdisjoint(pick(case["prompt"])) for case in cases if case.get("not_skills")),
        *measure_small(build, entries, positive, unrelated),
    )


def measure_small(build, entries, cases, unrelated):
    """Each case again in projects of a few entries: its own, and others drawn from the set."""
    chance, right, silent = random.Random(0), [], []
    for case in cases:
        own = [entry for entry in entries if entry.name in case["skills"]][:1]
        others = [entry for entry in entries if entry not in own]
        for size in SMALL_SIZES:
            pick = build(own + chance.sample(others, min(size - len(own), len(others))))
            right.append(any(name in case["skills"] for name in pick(case["prompt"])[:1]))
            silent.append(not pick(chance.choice(unrelated)))
    return share(right), share(silent)


def accuracy(folders):
    for folder in folders:
        unrelated = [row["prompt"] for row in rows(folder / "unrelated.jsonl")]
        sets = {
            file.parent.name: (read_entries(file.parent), rows(file)) for file in sorted(folder.glob("*/cases.jsonl"))
        }
        routers = {
            "BM25, always picks": bm25(0),
            "BM25, 90% silent": bm25(quiet_threshold(sets, unrelated)),
            "lexical": ours("lexical"),
            "embeddings": ours("embeddings"),
        }
        print(f"\n{'router':<20}{'set':<16}", *(f"{column:>13}" for column in COLUMNS))
        for router, build in routers.items():
            table = {name: measure(build, *data, unrelated) for name, data in sets.items()}
            table["mean"] = [share(v for v in column if v is not None) for column in zip(*table.values(), strict=True)]
            for name, figures in table.items():
                cells = ("-" if figure is None else f"{figure:.3f}" for figure in figures)
                print(f"{router:<20}{name:<16}", *(f"{cell:>13}" for cell in cells), flush=True)


def write_docs(root, count):
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfglmnprstaeiou", k=7)) for _ in range(5000)]
    for number in range(count):
        file = root / "docs" / f"area{number % 50}" / f"page{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        summary, *hints = (" ".join(chance.choices(words, k=10)) for _ in range(4))
        file.write_text(f"---\nsummary: {summary}\nread_when: {json.dumps(hints)}\n---\n")
    return f"Please look into {summary}"


def children_seconds():
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def speed(root):
    prompt = write_docs(root, 1000)
    guide, edit = f"from_settings({{}}, {str(root)!r})", "Activity(None, [], ['src/page7.py'], '', True)"
    point = f"assert {guide}.point({prompt!r}, [], [])"
    programs = {
        "python -c pass": "pass",
        "shared imports": "import dot_reflex._model._ports, dot_reflex._redaction._redactor",  # a hook has these
        "route, 1,000 docs": f"from dot_reflex.context._factory import from_settings; {point}",
        "after an edit": "from dot_reflex.context._factory import from_settings; "
        f"from dot_reflex._model._ports import Activity; assert {guide}.point_after({edit}, [])",
    }
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    samples = {name: [] for name in programs}
    time.sleep(0.1)  # files this new are read again on the next prompt
    for _ in range(21):
        for name, program in programs.items():
            before = children_seconds()
            subprocess.run([sys.executable, "-c", program], check=True)
            samples[name].append(children_seconds() - before)
    base = statistics.median(samples["python -c pass"][1:])
    for name, (first, *rest) in samples.items():
        middle = statistics.median(rest)
        print(f"{name:<20}{middle * 1000:7.1f} ms {middle / base:5.2f}x   (first run {first * 1000:.0f} ms)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("accuracy").add_argument("data", nargs="+", type=Path)
    commands.add_parser("speed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.command == "speed":
            os.environ["HOME"] = scratch  # the user's own skills are left out
        os.environ["DOT_REFLEX_HOME"] = os.path.join(scratch, "state")
        if options.command == "accuracy":
            accuracy(options.data)
        else:
            speed(Path(scratch, "project"))


if __name__ == "__main__":
    main()
