"""Eight processes race on 200 runs, while some are killed and the server crashes."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from dot_reflex.stores import PostgresStore
from own_postgres import execute

RUNS, REPLICAS, AT_MOST = 200, 8, 2
KILLS, CRASH = (20, 50, 80, 130, 160), 100  # after this many runs


def test_no_limit_is_passed_no_approval_is_used_twice_and_no_receipt_is_lost(postgres, url, tmp_path):
    store, pipes = PostgresStore(url), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    racer = [sys.executable, Path(__file__).with_name("racer.py"), url, tmp_path]
    replicas = [
        subprocess.Popen([*racer, f"replica-{number}", str(number % REPLICAS), str(RUNS)], **pipes)
        for number in range(REPLICAS + len(KILLS))
    ]
    try:
        assert all(replica.stdout.readline() for replica in replicas)
        racing, spare = replicas[:REPLICAS], replicas[REPLICAS:]
        for replica in racing:
            replica.stdin.close()
        for mark in sorted([*KILLS, CRASH]):
            while execute(url, "SELECT count(*) FROM dot_reflex_runs")[0][0] < mark:
                assert all(replica.poll() in (None, 0) for replica in racing)
                time.sleep(0.25)
            if mark == CRASH:
                postgres.crash()
                postgres.start()
            else:
                racing.pop(0).kill()
                racing.append(spare.pop(0))
                racing[-1].stdin.close()
        assert [replica.wait() for replica in racing] == [0] * REPLICAS
    finally:
        for replica in replicas:
            replica.kill()
            replica.wait()

    done = [json.loads(line) for file in tmp_path.glob("*.jsonl") for line in file.read_text().splitlines()]
    paid, closed = (Counter(run for what, run, *_ in done if what == wanted) for wanted in ("paid", "closed"))
    assert store.verify() == dict.fromkeys(run.id for run in store.runs()) and len(store.runs()) == RUNS
    assert (max(paid.values()), max(closed.values())) == (AT_MOST, 1)
    assert [row for row in done if row[0] == "broke"] == []
    assert len({tuple(row) for row in done if row[0] == "paid"}) == paid.total()  # no one call was let through twice
    # A process may be killed between its verdict and its note, so each kill can hide one.
    assert paid.total() >= RUNS // 2 * AT_MOST - len(KILLS) and closed.total() >= RUNS // 2 - len(KILLS)
    texts = {run.id: Counter(each["body"].get("text") for each in store.receipts(run.id)) for run in store.runs()}
    acknowledged = [texts[run][text] for what, run, text in (row for row in done if row[0] == "stored")]
    assert len(acknowledged) > RUNS * 3 and min(acknowledged) == 1
