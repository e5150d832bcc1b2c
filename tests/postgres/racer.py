"""One replica of the race: `racer.py URL FOLDER NAME SLOT RUNS`. What it did is noted where a kill leaves it."""

import json
import logging
import os
import random
import sys
from contextlib import suppress

from dot_reflex import Approval, Message, ReflexError, Supervisor, ToolCall, ToolResult
from dot_reflex.stores import PostgresStore

STEPS = 2
CLOSING = ToolCall("close", "close_account")  # every replica is handed this very call
url, folder, name, slot, count = sys.argv[1:]
logging.disable()
store = PostgresStore(url, connections=2, wait=60)
supervisor = Supervisor(
    settings=False, store=store, ask="pause", approve={"tools": [CLOSING.tool]}, limits={"steps": STEPS}
)
log = os.open(f"{folder}/{name}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
chance = random.Random(name)


def did(*what):
    os.write(log, f"{json.dumps(what)}\n".encode())


def refund(number):
    run = supervisor.start(key=f"refunds {number}", labels={"kind": "refunds"})
    call = ToolCall(name, "issue_refund", {"order": name}, effect="external_write")
    if run.observe(call).directive == "proceed":
        did("paid", run.id)
        run.observe(ToolResult(name, f"Refund {name} was made."))
    return run


def close_the_account(number):
    run = supervisor.start(key=f"closing {number}", labels={"kind": "closing"})
    verdict = run.observe(CLOSING)
    if verdict.directive != "pause":
        verdicts = [verdict]
    else:
        twins = [supervisor.resume(run.id) for _ in range(2)]
        store.answer(verdict.question.id, True, by=name)
        ways = [lambda it: it.poll(), lambda it: it.observe(CLOSING), lambda it: it.observe(Approval("close", True))]
        verdicts = (chance.choice(ways)(twin) for twin in twins)
    for verdict in verdicts:
        if verdict.directive == "proceed":
            did("closed", run.id)
    return run


store.check_writable()
print(flush=True)
sys.stdin.read()
# Four of the eight meet on each run, and which four changes. One that is new takes up where the others are.
for number in range(max(len(store.runs()) - 8, 0), int(count)):
    if (number // 2 + int(slot)) % 8 >= 4:
        continue
    with suppress(ReflexError):
        run = (refund if number % 2 else close_the_account)(number)
        run.observe(Message("agent", f"{name} was here"))
        run.save()
        did("stored", run.id, f"{name} was here")
