"""An event on PostgreSQL against one bare commit, in a small store and a large one; then 1, 2 and 4 servers.

.venvs/postgres/bin/python benchmarks/replicas.py [--seconds N]

It starts a PostgreSQL of its own. What is compared takes turns, so that a busy machine slows all alike.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import mean, median, quantiles

import psycopg

from dot_reflex import Supervisor
from dot_reflex.stores import PostgresStore

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from decider_servers import serve
from own_postgres import Postgres, execute

SIZES = (10_000, 1_000_000)
RECEIPTS_IN_A_RUN = 50
SERVERS = (1, 2, 4)
CLIENTS = 8
ROUNDS = 3
ORDERS = count(1000)


def conversation(turns):
    """A support chat, in which each turn looks an order up and refunds it."""
    for _ in range(turns):
        order = next(ORDERS)
        yield {"type": "message", "role": "user", "text": f"Order {order} arrived broken. Please refund it."}
        yield {"type": "tool_call", "id": f"a{order}", "tool": "lookup_order", "arguments": {"order_id": order}}
        yield {"type": "tool_result", "id": f"a{order}", "output": json.dumps({"order": order, "total": order % 90})}
        refund = {"order_id": order, "amount": order % 90}
        yield {"type": "tool_call", "id": f"b{order}", "tool": "issue_refund", "arguments": refund}
        yield {"type": "tool_result", "id": f"b{order}", "output": f"Refund R-{order} was issued."}
        yield {"type": "completion", "text": f"I have refunded order {order}."}


def filled(postgres, receipts):
    """The filling has the size and the keys of real runs, and no valid hashes."""
    url = postgres.new_database()
    PostgresStore(url).check_writable()
    runs = f"generate_series(1, {receipts // RECEIPTS_IN_A_RUN}) AS run"
    execute(
        url,
        f"""INSERT INTO dot_reflex_runs SELECT md5(run::text), 0, 2e9, 30, {RECEIPTS_IN_A_RUN}, '', 0, 0, 0, 0, '', '',
            '', '', '', 0, jsonb_build_object('tenant', (run / 100)::text), repeat(md5(run::text), 250)::bytea
            FROM {runs};
        INSERT INTO dot_reflex_receipts SELECT md5(run::text), seq, 1, 0, 'event', repeat('0', 64), repeat('x', 300)
            FROM {runs}, generate_series(0, {RECEIPTS_IN_A_RUN - 1}) AS seq;
        CREATE TABLE bare (id bigserial PRIMARY KEY, body text)""",
    )
    execute(url, "VACUUM ANALYZE")
    execute(url, "CHECKPOINT")
    return url


def timed(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def cost_of_an_event(urls, turns, conversations):
    supervisors = [Supervisor(settings=False, store=url) for url in urls]
    events, commits = [[] for _ in urls], []
    with psycopg.connect(urls[0], autocommit=True) as bare:
        for number in range(conversations + 1):
            runs = [supervisor.start() for supervisor in supervisors]
            for step in zip(*(conversation(turns if number else 2) for _ in runs), strict=True):
                commit = timed(bare.execute, "INSERT INTO bare (body) VALUES (%s)", ("x" * 300,))
                spent = [timed(run.observe, event) for run, event in zip(runs, step, strict=True)]
                if number:  # the first only warms up
                    commits.append(commit)
                    for times, seconds in zip(events, spent, strict=True):
                        times.append(seconds)
            assert all(run.outcome.status == "succeeded" for run in runs)
    print(f"Chats of {turns * 6} events. A bare commit: median {median(commits) * 1000:.2f} ms.")
    for size, times in zip(SIZES, events, strict=True):
        ratios = f"{median(times) / median(commits):.2f} times that; means {mean(times) / mean(commits):.2f} times"
        print(f"  {size:>9,} receipts: an event, median {median(times) * 1000:.2f} ms, {ratios}")
    fastest = [quantiles(times, n=100)[0] for times in (events[0], commits)]  # the least disturbed by other work
    print(f"  the fastest hundredth: an event {fastest[0] * 1000:.2f} ms, {fastest[0] / fastest[1]:.2f} times a commit")
    print(f"  the large store against the small: {median(events[1]) / median(events[0]):.2f}")


def talk(address, until):
    """Each chat has a new connection, and so whichever server takes it."""
    waits = []
    while time.monotonic() < until:
        with closing(HTTPConnection(address.removeprefix("http://"))) as connection:

            def post(path, body, connection=connection):
                connection.request("POST", path, json.dumps(body).encode())
                reply = json.load(connection.getresponse())
                assert "run" in reply and not reply.get("warnings"), reply
                return reply

            path = f"/v1/runs/{post('/v1/runs', {})['run']}/events"
            waits += (timed(post, path, {"events": [event]}) for event in conversation(5))
    return waits


def load(url, seconds):
    with ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        addresses = {number: stack.enter_context(serve("--store", url, "--workers", number)) for number in SERVERS}
        waits, spent = {number: [] for number in SERVERS}, dict.fromkeys(SERVERS, 0.0)
        for lap in range(ROUNDS + 1):
            for number, address in addresses.items():
                started = time.monotonic()
                clients = list(pool.map(talk, [address] * CLIENTS, [started + seconds / ROUNDS] * CLIENTS))
                if lap:
                    waits[number] += (wait for client in clients for wait in client)
                    spent[number] += time.monotonic() - started
    print(f"{CLIENTS} clients over HTTP, on {os.cpu_count()} cores that the clients and PostgreSQL share:")
    for number, times in waits.items():
        delays = f"median {median(times) * 1000:.0f} ms, 99th percentile {quantiles(times, n=100)[98] * 1000:.0f} ms"
        print(f"  {number} servers: {len(times) / spent[number]:.0f} events a second, {delays}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=12, help="of load for each number of servers; 0 for none")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as home, Postgres(fsync=True) as postgres:
        os.environ["DOT_REFLEX_HOME"] = home
        urls = [filled(postgres, size) for size in SIZES]
        print(f"Load average {os.getloadavg()[0]:.1f}")
        cost_of_an_event(urls, turns=5, conversations=30)
        cost_of_an_event(urls, turns=100, conversations=1)
        if seconds:
            load(urls[1], seconds)
