"""What a quiet hook costs as a whole process, beside `python -c pass`: early and late, with checkpoints, with docs."""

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

from dot_reflex._hooks._answering import Exchange, Options
from dot_reflex._hooks._installing._command import hook_words
from dot_reflex._host._settings import trust_file
from dot_reflex._stores._database import close_all

WORDS = [f"{a}{b}{c}" for a in ("ta", "ri", "mo", "ke", "su", "la") for b in "bdgnpv" for c in ("an", "el", "ix", "or")]


class Session:
    """Ordinary work that never repeats itself: reads, searches, edits and test runs, in turns of 50 events."""

    def __init__(self, name: str, project: Path) -> None:
        self.name, self.project, self.count = name, project, 0
        self.random = random.Random(name)

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(WORDS, k=count))

    def event(self, name: str, **fields: object) -> bytes:
        common = {"session_id": self.name, "cwd": str(self.project), "permission_mode": "default"}
        return json.dumps(common | {"hook_event_name": name} | fields).encode()

    def prompt(self) -> bytes:
        return self.event("UserPromptSubmit", prompt=f"Please have a look at {self.words(6)}.")

    def call(self, kind: int = 0) -> tuple[bytes, bytes]:
        self.count += 1
        path, text = f"src/module_{self.count}.py", "\n".join(self.words(10) for _ in range(15))
        tool, arguments, output = (
            ("Bash", {"command": f"grep -n {self.words(1)} {path} | head -20"}, {"stdout": text}),
            ("Read", {"file_path": str(self.project / path)}, {"file": {"content": text}}),
            ("Write", {"file_path": str(self.project / path), "content": text}, {"type": "create", "filePath": path}),
            ("Bash", {"command": "pytest -q"}, {"stdout": f"{self.count} passed in 0.31s"}),
        )[kind]
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call_{self.count}"}
        return self.event("PreToolUse", **call), self.event("PostToolUse", **call, tool_response=output)

    def advance(self, events: int) -> "Session":
        """In this process, which leaves the same state as a process for each event would."""
        for _ in range(events // 50):
            calls = [event for index in range(24) for event in self.call(index % 4)]
            for data in (
                self.prompt(),
                *calls,
                self.event("Stop", last_assistant_message=f"I changed {self.words(3)}."),
            ):
                assert not Exchange(data, Options("claude-code")).judged()
        Exchange(self.prompt(), Options("claude-code")).judged()
        return self


def write_docs(project: Path, count: int) -> None:
    words = Session("docs", project).words
    (project / "reflex.toml").write_text("context = true\n")
    for index in range(count):
        path = project / "docs" / f"area_{index % 20}" / f"page_{index}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nsummary: {words(12)}\nread_when: [{words(4)}, {words(4)}]\n---\n{words(200)}\n")


def timed(command: list[str], data: bytes = b"", *, quiet: bool = True) -> tuple[float, float]:
    """Milliseconds on the clock, and on the processor. The resident process's share shows only on the clock."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=data, capture_output=True, check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert not done.stderr, done.stderr
    assert not quiet or done.stdout in (b"", b"{}\n"), done.stdout
    return wall * 1000, (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def write_tracked(project: Path) -> None:
    """As `install` leaves a git project: with checkpoints on."""
    (project / "src").mkdir(parents=True)
    for index in range(200):
        (project / "src" / f"file_{index}.py").write_text(f"VALUE = {index}\n")
    (project / "reflex.toml").write_text('workspace = "."\n')
    trust_file(project / "reflex.toml")
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", *words.split()], cwd=project, check=True)


def measure(folder: Path, options: argparse.Namespace) -> dict[str, list[tuple[float, float]]]:
    for name in ("plain", "documented", "alone"):
        (folder / name / ".git").mkdir(parents=True)
    write_docs(folder / "documented", options.docs)
    write_tracked(folder / "tracked")
    (folder / "alone" / "reflex.toml").write_text("resident = false\n")
    late = Session("late", folder / "plain").advance(options.events)
    early = [Session(f"early{index}", folder / "plain").advance(50) for index in range(options.rounds)]
    alone, tracked = (Session(name, folder / name).advance(50) for name in ("alone", "tracked"))
    routed = Session("routed", folder / "documented")
    close_all()  # as between real hooks, this process does not hold the store open
    time.sleep(3)  # the router does not trust the times of files that were written just now
    hook = hook_words("claude-code")
    timed(hook, routed.prompt(), quiet=False)  # it starts the resident process
    samples: dict[str, list[tuple[float, float]]] = {}
    for young in early:
        cases = {"python -c pass": timed([sys.executable, "-c", "pass"])}
        for label, events in (
            ("grep, event 50", young.call()),
            (f"grep, event {options.events:,}", late.call()),
            ("grep, resident = false", alone.call()),
            ("grep, with checkpoints", tracked.call()),
            ("write, with checkpoints", tracked.call(2)),
            (f"read, {options.docs:,} docs", routed.call(1)),
        ):
            for kind, data in zip(("call", "result"), events, strict=True):
                cases[f"{label}: {kind}"] = timed(hook, data)
        cases[f"prompt, {options.docs:,} docs"] = timed(hook, routed.prompt(), quiet=False)
        for name, sample in cases.items():
            samples.setdefault(name, []).append(sample)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("rounds", 40), ("events", 5000), ("docs", 1000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DOT_REFLEX_HOME"] = os.path.join(folder, "state")
        samples = measure(Path(folder), parser.parse_args())
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in samples.items()
    }
    bare = medians["python -c pass"]
    print(f"{'medians, interleaved':<34}{'clock':>16}{'the hook, processor':>22}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:<34}{wall:7.1f} ms {wall / bare[0]:4.1f}x {cpu:12.1f} ms {cpu / bare[1]:4.1f}x")


if __name__ == "__main__":
    main()
