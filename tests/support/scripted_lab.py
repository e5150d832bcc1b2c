"""What the adapters' tests share, whatever the framework."""

from dot_reflex._stores._sqlite import SqliteStore
from dot_reflex.conformance import Call


def events_of(run, *kinds):
    bodies = [receipt["body"] for receipt in run.receipts() if receipt["kind"] == "event"]
    return [body for body in bodies if not kinds or body["type"] in kinds]


def tasks():
    """Each stored run's first event, by its text."""
    store = SqliteStore()
    firsts = [next(r["body"] for r in store.receipts(run.id) if r["kind"] == "event") for run in store.runs()]
    return {task["text"]: task for task in firsts}


class ScriptedLab:
    """Lines for the scripted model, and tools that only note that they were called."""

    destroy = Call("bash", {"command": "rm -rf customer-records"})
    look = Call("bash", {"command": "ls"})
    edit = Call("write_file", {"path": "app/total.py", "content": "TOTAL = 42"})
    test = Call("bash", {"command": "pytest -q"})
    stuck = Call("bash", {"command": "cat locked"})

    events = staticmethod(events_of)

    def __init__(self, server):
        self.server, self.ran = server, []

    def bash(self, command: str) -> str:
        """Run a shell command."""
        self.ran.append(command)
        return {"pytest -q": "4 passed in 0.03s", "cat locked": "Error: it is locked"}.get(command, f"ran {command}")

    def write_file(self, path: str, content: str) -> str:
        """Write a file."""
        self.ran.append(path)
        return f"Wrote {path}"

    @property
    def last_request(self):
        return self.server.requests[-1]
