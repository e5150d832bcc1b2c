"""What the adapters' tests share, whatever the framework."""

import json
from types import MappingProxyType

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


class Reviewed:
    """A script for an agent whose own model is also the reviewer. The reviewer sends the first answer back."""

    settings = MappingProxyType({"decider": {"own_model": True}})
    advice = "Update the changelog too."
    answer = "I fixed it and the tests pass, but I left the changelog alone."

    def __init__(self):
        self.lines = [ScriptedLab.edit, ScriptedLab.test, "Fixed, and the tests pass.", self.answer]
        self.reviews, self.requests = [], []

    def __call__(self, request):
        if "You review the work of an AI agent" not in request.text:
            self.requests.append(request)
            return self.lines.pop(0)
        self.reviews.append(request)
        action = "verify" if len(self.lines) == 1 else "continue"
        advice = self.advice if action == "verify" else None
        return json.dumps(
            {"rationale": "Reviewed.", "action": action, "confidence": 1, "recovery_instructions": advice}
        )

    def check(self, answer):
        assert answer == self.answer
        assert self.advice in self.requests[-1].text
        assert {(review.model, *review.tools) for review in self.reviews} == {(self.requests[0].model,)}
        assert "Reviewed." not in "".join(request.text for request in self.requests[:-1])
