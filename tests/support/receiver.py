"""A loopback server that takes Apprise's JSON notices."""

import json
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver:
    def __init__(self):
        self.url, self.notices, self.may_answer = "", queue.Queue(), threading.Event()
        self.may_answer.set()

    def next(self):
        """The title and the text."""
        notice = self.notices.get(timeout=180)
        return notice["title"], notice["message"]


@contextmanager
def receiving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            receiver.notices.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            receiver.may_answer.wait(180)
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"json://127.0.0.1:{server.server_port}/private-path?rto=180"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.may_answer.set()
            server.shutdown()
