"""For a real coding CLI that runs as a server, and for the log that one leaves."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def serving(box, program, *words):
    """A client of the program, which is given a free port of the loopback address as its last word."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = box.home / "server.log"
    command, options = [box.tools / program, *words, str(port)], {"cwd": box.project, "env": box.environment}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):

        def answers():
            assert server.poll() is None, log.read_text()[-3000:]
            with suppress(httpx.TransportError):  # OpenCode never answers a request that comes too early
                return client.get("/api/none", timeout=2)

        try:
            wait_for(answers)
            yield client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def assert_same_run(box, log):
    """The program's own log gives the turn that the hooks recorded."""

    def of(type):
        return [event for event in log.events if event.type == type]

    assert [(task.text, task.trusted) for task in of("task")] == [(box.events("task")[0]["text"], True)]
    assert [call.arguments for call in of("tool_call")] == [call["arguments"] for call in box.events("tool_call")]
    assert [(result.exit_code, result.status == "blocked") for result in of("tool_result")] == [
        (result.get("exit_code"), result.get("status") == "blocked") for result in box.events("tool_result")
    ]
    assert of("completion")[-1].text == box.events("completion")[-1]["text"]
    assert [message for message in of("message") if message.role == "user"] == []
