"""How many of the calls and turns in real sessions the log readers see.

python benchmarks/transcripts.py FOLDER

FOLDER holds `index.jsonl`, with a line {"path", "calls", "turns"} for each session. Figures are given by subfolder.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from dot_reflex._model._events import request_in
from dot_reflex.cli._logs import read_log


def main(folder: Path) -> None:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in (folder / "index.jsonl").read_text().splitlines():
        session = json.loads(line)
        events = read_log(folder / session["path"]).events
        turns = sum(bool(request_in(event)) for event in events)
        groups[Path(session["path"]).parent.name].update(
            sessions=1,
            listed=session["calls"],
            read=sum(event.type == "tool_call" for event in events),
            same_turns=int(turns == session["turns"]),
        )
    for name, counts in sorted(groups.items()):
        print(
            f"{name}: {counts['read']:,} calls read, {counts['listed']:,} listed "
            f"({counts['read'] / counts['listed'] - 1:+.1%}); "
            f"turns agree in {counts['same_turns']} of {counts['sessions']} sessions"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
