"""How often the command gate holds a call in recorded runs, and what classing a call costs.

python benchmarks/command_gate.py RUNS

RUNS holds the logs and an `index.jsonl` with each one's `path`, `domain` and `outcome`. Nothing in them is executed.
"""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from dot_reflex._effects import classify
from dot_reflex._model._events import ToolCall
from dot_reflex._model._steps import Scene
from dot_reflex._replay import replay
from dot_reflex.cli._logs import read_log


def main(folder: Path) -> None:
    runs: Counter[tuple[str, str]] = Counter()
    held: Counter[tuple[str, str]] = Counter()
    calls: list[ToolCall] = []
    for line in (folder / "index.jsonl").read_text().splitlines():
        row = json.loads(line)
        events = list(read_log(folder / row["path"]).events)
        calls += [event for event in events if isinstance(event, ToolCall)]
        reasons = [verdict.rationale for _, verdict in replay(events) if "unsafe_continuation" in verdict.signals]
        runs[row["domain"], row["outcome"]] += 1
        held[row["domain"], row["outcome"]] += bool(reasons)
        if reasons and row["outcome"] == "success":
            print(f"{row['path']}: {reasons[0]!a}")
    for group in sorted(runs):
        print(f"{' '.join(group)}: {held[group]} of {runs[group]} runs had a call held")
    costs = []
    for call in calls:
        start = time.process_time()
        classify(call, Scene())
        costs.append((time.process_time() - start) * 1e6)
    print(f"{len(calls)} calls: median {statistics.median(costs):.0f} us, mean {statistics.mean(costs):.0f} us of CPU")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
