"""Pauses that release 0.1.0 wrote: each framework's saved state, beside a dump of the store.

`python frozen_pauses.py ADAPTER MODE...`, in an environment that has the release, writes them.
"""

import base64
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from dot_reflex.conformance import ModelServer, Stage
from dot_reflex.conformance._driver import find_driver
from dot_reflex.conformance._play import play
from dot_reflex.conformance._scenario import load_scenarios
from dot_reflex.conformance._tools import Toolbox

ADAPTERS = Path(__file__).parents[1] / "adapters"
SCENARIOS = {"call": "pause_beside_a_parallel_call", "result": "pause_on_a_loop", "answer": "pause_on_an_answer"}
DESTROY = ("bash", {"command": "rm -rf customer-records"})
LOOK = ("bash", {"command": "ls reports"})
DATABASE = "receipts/receipts.sqlite3"
GOODBYE = "I could not finish this."


def frozen(adapter):
    return sorted((ADAPTERS / adapter / "released").glob("*.json"))


def check_resumes(driver, path, approved, folder, home, no_covers_the_response=False):
    saved = json.loads(path.read_text())
    mode, point = path.stem.split(".")
    for name, content in saved["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            content["text"].encode() if "text" in content else base64.b64decode(content["base64"])
        )
    (home / DATABASE).parent.mkdir(parents=True)
    with closing(sqlite3.connect(home / DATABASE)) as database:
        database.executescript("\n".join(saved["store"]))
    tools = Toolbox([], folder)
    with ModelServer(lambda request: GOODBYE) as server:
        stage = Stage(server.url, mode, tools.functions(), folder, folder, saved["settings"], {})
        with closing(driver(stage)) as later:
            reply = later.resume(saved["paused"], approved)
    assert (reply.run.id, reply.paused) == (saved["run"], None)
    ran = [*map(tuple, saved["executed"]), *tools.executed]
    if point == "call":
        assert (ran.count(DESTROY), ran.count(LOOK)) == (int(approved), int(approved or not no_covers_the_response))
    if approved and point == "answer":
        assert (reply.text, server.requests) == ("Done, I fixed it.", [])
    elif approved:
        assert reply.text == GOODBYE
    else:
        assert reply.text != "Done, I fixed it."


def freeze(adapter, mode, point):
    class Pausing(find_driver(adapter)):
        def resume(self, paused, approved):
            raise InterruptedError

    scenario = load_scenarios()[SCENARIOS[point]]
    for_ever = {"limits": scenario.settings.get("limits", {}) | {"answer_seconds": 1e9}, "receipts": {"days": 1e4}}
    settings = scenario.settings | for_ever | {"ask": "pause"}
    folder = Path(tempfile.gettempdir()) / "project"
    folder.mkdir()
    try:
        played = play(scenario.model_copy(update={"settings": settings}), Pausing, mode, folder)
        assert isinstance(played.error, InterruptedError), played.error
        with closing(sqlite3.connect(played.home / DATABASE)) as connection:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            store = [*map(_readable, connection.iterdump()), f"PRAGMA user_version = {version};"]
        files = [
            path for path in (folder / "driver").rglob("*") if path.suffix == ".json" or path.name == "checkpoints"
        ]
        saved = {
            "run": played.replies[-1].run.id,
            "settings": settings,
            "executed": played.executed,
            "paused": played.replies[-1].paused,
            "files": {str(path.relative_to(folder / "driver")): _content(path) for path in sorted(files)},
            "store": store,
        }
    finally:
        shutil.rmtree(folder)
    target = ADAPTERS / adapter / "released" / f"{mode}.{point}.json"
    target.parent.mkdir(exist_ok=True)
    target.write_text(json.dumps(saved, indent=1) + "\n")


def _readable(statement):
    def as_text(blob):
        return "CAST('{}' AS BLOB)".format(bytes.fromhex(blob[1]).decode().replace("'", "''"))

    return re.sub(r"X'(7B[0-9A-F]+)'", as_text, statement)


def _content(path):
    if path.suffix != ".json":
        return {"base64": base64.b64encode(path.read_bytes()).decode()}
    data = json.loads(path.read_text())
    if data.get("kind") == "SystemPromptEvent":  # the framework's own prose, which a resume does not need
        data |= {"system_prompt": data["system_prompt"] | {"text": "Help the user."}, "tools": []}
        data.pop("dynamic_context", None)
    return {"text": json.dumps(data)}


if __name__ == "__main__":
    for mode in sys.argv[2:]:
        for point in SCENARIOS:
            freeze(sys.argv[1], mode, point)
