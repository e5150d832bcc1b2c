"""One replica of the race: `racer.py URL FOLDER NAME SLOT RUNS`. What it did is noted where a kill leaves it."""

import json
import logging
import os
import random
import sys
from contextlib import suppress

from dot_reflex import Approval, Message, ReflexError, Supervisor, ToolCall, ToolResult
from dot_reflex.stores import PostgresStore

RULES = [
    {"tool": "issue_refund", "at_most": 2},
    {"tool": "issue_refund", "requires": {"tool": "lookup_order", "same": ["order"]}},
    {"tool": "issue_refund", "when": lambda args: args["amount"] > 100, "then": "ask"},
    {"tool": "close_account", "then": "ask"},
]
CLOSING = ToolCall("close", "close_account")  # every replica is handed this very call
url, folder, name, slot, count = sys.argv[1:]
logging.disable()
store = PostgresStore(url, connections=2, wait=60)
supervisor = Supervisor(settings=False, store=store, ask="pause", rules=RULES)
log = os.open(f"{folder}/{name}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
chance = random.Random(name)


def did(*what):
    os.write(log, f"{json.dumps(what)}\n".encode())


def refund(number):
    """Each replica wants one for an order of its own. A large one waits for a yes, beside those of the others."""
    run = supervisor.start(key=f"refunds {number}", labels={"kind": "refunds"})
    arguments, is_large = {"order": name, "amount": 500 if number % 4 == 1 else 5}, number % 4 == 1
    if (
        chance.random() < 0.25
        and run.observe(ToolCall(f"early {name}", "issue_refund", arguments)).directive != "block"
    ):
        did("broke", run.id, "the order was not looked up")
    run.observe(ToolCall(f"look {name}", "lookup_order", {"order": name}))
    run.observe(ToolResult(f"look {name}", f"The order of {name} is a lamp."))
    call = ToolCall(name, "issue_refund", arguments)
    readers, verdict = [run], run.observe(call)
    if verdict.directive == "pause":
        readers = [supervisor.resume(run.id) for _ in range(2)]
        store.answer(verdict.question.id, True, by=name)
        readers = [twin for twin in readers if twin.observe(call).directive == "proceed"]
    elif verdict.directive != "proceed":
        readers = []
    elif is_large:
        did("broke", run.id, "nobody was asked")
    for reader in readers:
        did("paid", run.id, name)
        reader.observe(ToolResult(name, f"Refund {name} was made."))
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
