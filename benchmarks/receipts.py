"""What receipts and redaction cost: an append by run length, a whole process that appends, and long lines."""

import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from statistics import median

from dot_reflex._redaction._redactor import Redactor
from dot_reflex._stores._sqlite import SqliteStore

RECORDS = [
    ("event", {"type": "tool_call", "id": "c1", "tool": "bash", "arguments": {"command": "pytest -q tests/test_a.py"}}),
    ("event", {"type": "tool_result", "id": "c1", "output": "12 passed in 0.31s", "exit_code": 0}),
]
ONE_APPEND = """
import sys, time
from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex._stores._database import close_all
started = time.perf_counter()
SqliteStore(folder=sys.argv[1]).append("run", [("note", {"text": "x"})], state="s" * 20000)
close_all()
print(time.perf_counter() - started)
"""
LINES = {
    "code": "def load(path): return json.loads(open(path).read()) ",
    "one word": "a",
    "digits": "4",
    "digit groups": "4111 ",
    "at signs": "a@b.",
    "token starts": "eyJsk-",
    "rejected values": "token=$",
    "open quotes": 'password="$A ',
    "open elements": "<password>",
    "urls": "://a:",
    "key headers": "-----BEGIN PRIVATE KEY----- ",
    "commands": "mysql curl ",
    "secrets": "password=hunter2 ",
    "defaults": 'get("API_KEY", default=`',
    "flags": "secret set zip -P --value ",
    "pipes": "echo \"'|",
    "odd urls": "://a:b/c'd/e'f/",
    "escapes": "pass\x1b[1mword\x1b[",
    "fields": "fill('password' [ref=1] ",
}


def seconds(work, times=1):
    started = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started) / times


def appends(folder):
    bare = sqlite3.connect(f"{folder}/bare", isolation_level=None)
    bare.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE t (a)")
    floor = seconds(lambda: bare.execute("INSERT INTO t VALUES (?)", (str(RECORDS),)), 2000)
    short, long = SqliteStore(folder=f"{folder}/short"), SqliteStore(folder=f"{folder}/long")
    long.append("run", RECORDS * 50_000)
    pairs = [
        [seconds(lambda store=store: store.append("run", RECORDS), 100) for store in (short, long)] for _ in range(20)
    ]
    early, late = map(median, zip(*pairs, strict=True))
    print(f"append of two records: {early * 1e6:.0f} us of CPU, {early / floor:.1f}x one bare SQLite insert")
    print(f"at 100,000 receipts against the first 4,000: {late / early:.2f}x")


def processes(folder):
    def child_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    inside, empty = [], []
    for _ in range(15):
        inside.append(float(subprocess.check_output([sys.executable, "-c", ONE_APPEND, folder])))
        before = child_seconds()
        subprocess.check_call([sys.executable, "-c", "pass"])
        empty.append(child_seconds() - before)
    cost = median(inside)
    print(f"open, append and close in a new process: {cost * 1e3:.1f} ms, {cost / median(empty):.2f}x `python -c pass`")


def redaction():
    redactor = Redactor()
    texts = iter([f"python -m pytest -q tests/test_module_{number}.py --maxfail=1" for number in range(20000)])
    print(f"redacting a clean command: {seconds(lambda: redactor.text(next(texts)), 20000) * 1e6:.1f} us")
    for name, unit in LINES.items():
        small, large = (unit * (size // len(unit)) for size in (10**6, 10**7))
        before, ten, after = (
            seconds(lambda text=text: redactor.text(text), times)
            for text, times in ((small, 3), (large, 1), (small, 3))
        )
        one = (before + after) / 2
        print(f"one line of {name}: 1 MB {one * 1e3:.0f} ms, 10 MB {ten / one:.1f}x that", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        appends(first)
        processes(second)
    redaction()
