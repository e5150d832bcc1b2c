"""Ask `dot-reflex serve` for its health, again and again, while it judges one tool result of 5 MB.

    python benchmarks/large_request.py

The server is a process of its own, so the waits include its threads' turns at the GIL. Needs the `server` extra.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx

RESULTS = {
    "a log": "".join(f"2026-01-01 12:00:00 INFO worker {number:07} took a job\n" for number in range(100_000)),
    "JSON rows": [{"id": number, "name": f"user{number}", "ok": True} for number in range(110_000)],
}


def timed(request, *arguments, **options):
    started = time.perf_counter()
    request(*arguments, **options).raise_for_status()
    return time.perf_counter() - started


def one_round(client, output):
    """How long the request took, and the longest wait for health meanwhile."""
    call = {"type": "tool_call", "id": "1", "tool": "bash", "arguments": {"command": "./export"}}
    body = json.dumps({"events": [call, {"type": "tool_result", "id": "1", "output": output}]})
    run = client.post("/v1/runs").json()["run"]
    with ThreadPoolExecutor(1) as pool:
        large, waits = pool.submit(timed, client.post, f"/v1/runs/{run}/events", content=body), []
        while not large.done():
            waits.append(timed(client.get, "/healthz"))
            time.sleep(0.01)
    return large.result(), max(waits)


def measure(url, rounds):
    with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
        one_round(client, "Loads what the server imports late.")
        print(f"health of an idle server: {median(timed(client.get, '/healthz') for _ in range(50)) * 1000:.1f} ms")
        for name, output in RESULTS.items():
            requests, waits = zip(*(one_round(client, output) for _ in range(rounds)), strict=True)
            print(
                f"{name}: the request takes {median(requests):.2f} s; the longest wait for health is "
                f"{median(waits) * 1000:.0f} ms ({min(waits) * 1000:.0f} to {max(waits) * 1000:.0f}), "
                f"{median(waits) / median(requests):.0%} of it"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    command = [sys.executable, "-m", "dot_reflex.cli", "serve", "--port", "0", "--body-megabytes", "8"]
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            command, env=os.environ | {"DOT_REFLEX_HOME": home, "DOT_REFLEX_TOKEN": ""}, stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            measure(server.stdout.readline().decode().split()[-1], rounds)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
