"""A scripted model on loopback. It speaks Chat Completions, Responses, Messages and Gemini, whole or streamed."""

import json
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Self

from ._script import Call, Fail, Request, Say
from ._wire import route_of

Line = Say | Fail | Call | str
Script = Iterable[Line] | Mapping[str, Iterable[Line]] | Callable[[Request], Line]

_RAN_OUT = Fail(400, "The script has no response left for this request.")


class ModelServer:
    """Answers each request with the script's next line, and keeps the requests. Use it in a `with` block.

    A script is a list of lines, a mapping from each model's name to its list, or a function of the request.
    A list that ends with a `Fail` goes on failing, as a provider that is down does.
    """

    def __init__(self, script: Script = ()) -> None:
        self.requests: list[Request] = []
        self._lock = threading.Lock()
        self.load(script)
        self._listener = _Listener(self)
        self.origin = f"http://127.0.0.1:{self._listener.server_port}"
        self.url = f"{self.origin}/v1"

    def load(self, script: Script) -> None:
        """Start a new script, and forget the requests so far."""
        self.requests = []
        self._next = script if callable(script) else _in_order(script)

    def __enter__(self) -> Self:
        threading.Thread(target=self._listener.accept_all, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._listener.hang_up()

    def _answer(self, request: Request) -> tuple[Say | Fail, int]:
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        line = self._next(request)
        request.reply = Say(line) if isinstance(line, str) else Say(calls=[line]) if isinstance(line, Call) else line
        return request.reply, number


def _in_order(script: Iterable[Line] | Mapping[str, Iterable[Line]]) -> Callable[[Request], Line]:
    queues = {name: deque(lines) for name, lines in (script if isinstance(script, Mapping) else {"": script}).items()}

    def next_line(request: Request) -> Line:
        queue = queues.get(request.model, queues.get(""))
        if not queue:
            return _RAN_OUT
        return queue[0] if len(queue) == 1 and isinstance(queue[0], Fail) else queue.popleft()

    return next_line


class _Listener(HTTPServer):
    """Blocks in `accept` rather than polling, so that closing it takes no time."""

    request_queue_size = 256

    def __init__(self, model: ModelServer) -> None:
        self.model = model
        self._sockets: set[socket.socket] = set()
        self._closed = False
        super().__init__(("127.0.0.1", 0), _Handler)

    def server_bind(self) -> None:
        self.socket.bind(self.server_address)  # the inherited one also looks the host's name up
        self.server_port = self.socket.getsockname()[1]

    def accept_all(self) -> None:
        with self.socket:
            while not self._closed:
                connection, address = self.socket.accept()
                if self._closed:
                    connection.close()
                    break
                self._sockets.add(connection)
                threading.Thread(target=self._serve, args=(connection, address), daemon=True).start()

    def hang_up(self) -> None:
        self._closed = True
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.server_port)).close()  # wakes `accept`
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self, connection: socket.socket, address: tuple[str, int]) -> None:
        with connection, suppress(OSError):
            self.finish_request(connection, address)
        self._sockets.discard(connection)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def do_POST(self) -> None:
        data = self._read_body()
        path = self.path.partition("?")[0]
        api, in_path = route_of(path)
        if api is None:
            return self._fail(Fail(404, f"The scripted model has no route {path}."))
        try:
            request = Request(path, dict(json.loads(data)) | in_path)
        except (ValueError, TypeError):
            return self._fail(Fail(400, "The body must be a JSON object."))
        reply, number = self.server.model._answer(request)
        if isinstance(reply, Fail):
            return self._fail(reply)
        whole = api.whole(reply, request.model, number)
        if request.body.get("stream"):
            return self._send(200, "text/event-stream", api.stream(whole), cut=reply.cut)
        return self._send(200, "application/json", json.dumps(whole), cut=reply.cut)

    def do_GET(self) -> None:
        self._fail(Fail(404, "The scripted model answers only POST."))

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _fail(self, fail: Fail) -> None:
        kind = "server_error" if fail.status >= 500 else "invalid_request_error"
        error = {"type": "error", "error": {"message": fail.message, "type": kind, "param": None, "code": None}}
        self._send(fail.status, "application/json", json.dumps(error))

    def _send(self, status: int, kind: str, text: str, *, cut: bool = False) -> None:
        body = text.encode()
        head = f"HTTP/1.1 {status} Scripted\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + (body[: len(body) * 3 // 5] if cut else body))
        self.close_connection |= cut
