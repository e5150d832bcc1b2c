"""A checkpoint after a one-file edit, against `git status` in the same tree.

python benchmarks/checkpoints.py [--files 20000] [--rounds 21]
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dot_reflex._model._settings import Checkpoints
from dot_reflex._workspace import Workspace

TARGET = 3


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(action: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    action()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def measure(root: Path, files: int, rounds: int) -> float:
    def git(*arguments: str) -> None:
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=root, check=True, stdout=subprocess.DEVNULL)

    paths = [root / f"package{n // 1000}" / f"module{n // 25}" / f"file{n}.py" for n in range(files)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" * 60)
    (root / ".gitignore").write_text("*.log\n")
    time.sleep(2.1)  # both sides re-read files that are as new as their index
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "files")):
        git(*command)

    def start(run: str) -> Workspace:
        workspace = Workspace(str(root), run, Checkpoints())
        print(f"start of the {run} run: {timed(lambda: workspace.checkpoint('start'))[0]:.2f} s")
        return workspace

    start("first")
    workspace = start("second")
    actions: dict[str, Callable[[], object]] = {
        "git status": lambda: git("status"),
        "checkpoint": lambda: workspace.checkpoint("edit"),
        "verified checkpoint": lambda: workspace.checkpoint("edit", verified=True),
        "scan before a call": lambda: workspace.begin_call("call"),
    }
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in actions}
    for number in range(rounds):
        for name, action in actions.items():
            paths[number * 37 % files].write_text(f"{name} {number}\n")
            samples[name].append(timed(action))
    medians = {name: [statistics.median(part) for part in zip(*found, strict=True)] for name, found in samples.items()}
    base_wall, base_cpu = medians["git status"]
    for name, (wall, cpu) in medians.items():
        print(f"{name:20} {wall * 1000:6.1f} ms  {wall / base_wall:.2f}x wall  {cpu / base_cpu:.2f}x CPU")
    return float(medians["checkpoint"][0] / base_wall)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DOT_REFLEX_HOME"] = os.path.join(folder, "state")
        ratio = measure(Path(folder, "tree"), options.files, options.rounds)
    if ratio > TARGET:
        raise SystemExit(f"a checkpoint costs {ratio:.2f} times `git status`; the target is {TARGET}")


if __name__ == "__main__":
    main()
