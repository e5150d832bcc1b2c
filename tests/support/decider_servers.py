"""Servers on loopback for the deciders' tests: one that follows a script at the level of bytes, and the real one."""

import json
import os
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

TRAJECTORY = {
    "task_summary": "Fix the login bug",
    "execution_history": [{"step": 1, "actor": "agent", "action": "edit login.py", "result": "saved"}],
    "tool_results": [{"tool": "edit", "status": "ok", "summary": "saved"}],
    "current_state": "The agent says that it is done.",
    "detected_failure_signals": ["missing_verification"],
}


def decision(action="verify", **more):
    plain = {"rationale": "No test ran.", "confidence": 0.8, "recovery_instructions": None, "parse_valid": True}
    return {"action": action, **plain, **more}


def http(status, body, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status} X\r\nContent-Length: {len(data)}\r\n{''.join(lines)}\r\n".encode() + data


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(handler.connection.detach())


def hang(handler):
    handler.rfile.read(1)  # until the client gives up


def drip(start):
    def send(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"a")
            time.sleep(0.02)

    return send


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        try:
            while line := self.rfile.readline():
                headers = {}
                while header := self.rfile.readline().strip():
                    name, _, value = header.decode().partition(": ")
                    headers[name.lower()] = value
                self.body = json.loads(self.rfile.read(int(headers["content-length"])))
                self.server.requests.append({"path": line.split()[1].decode(), "headers": headers, "body": self.body})
                script = self.server.script
                step = script.pop(0) if len(script) > 1 else script[0]
                reply = step(self) if callable(step) else step
                if reply is None:
                    return
                self.wfile.write(reply)
        except ConnectionError:
            return


@contextmanager
def scripted(*script):
    """Each step is bytes to send, or a function that returns them or None to hang up. The last step repeats."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.script, server.requests, server.connections = True, list(script), [], 0
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def in_thread(app):
    """The URL of an ASGI app under uvicorn."""
    from dot_reflex.server._listening import server_for

    server = server_for(app)
    server.config.port = 0
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while not server.started:
        assert thread.is_alive()
        time.sleep(0.005)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def serve(*arguments, cwd=None, **environment):
    """The URL of a `dot-reflex serve` process."""
    command = [sys.executable, "-m", "dot_reflex.cli", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert "http://" in line, "the server did not start"
            yield line.split()[-1]
        finally:
            process.terminate()
