"""Plays a coding CLI's loop against the real hook command, so that no scenario's command meets a real shell."""

import json
import os
import subprocess
import threading
import warnings
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from typing import Any, ClassVar, NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

from ..._hooks._answering import Exchange, Options
from ..._hooks._installing._command import hook_words
from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from .._tools import chat_tools

Json = dict[str, Any]


class Call(NamedTuple):
    id: str
    tool: str
    arguments: Json


class Heard(NamedTuple):
    """What the program makes of a hook's reply."""

    context: str = ""
    refusal: str = ""
    asks: bool = False
    halt: str = ""


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def _pass_on(stderr: str) -> None:
    """As warnings of this process, which the suite sees even if the turn ends in an error."""
    for line in stderr.splitlines():
        warnings.warn(line, stacklevel=1)


def _serve(decider: Any) -> ThreadingHTTPServer:
    """A hook reaches a decider by its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            trajectory = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(decider.predict(trajectory)).encode()
            with suppress(OSError):  # the hook has given up waiting
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server


class HookDriver(Driver):
    """The mode "command" starts a process for each event, and "call" runs the same code in this one."""

    modes: ClassVar[Sequence[str]] = ("command",)
    program: ClassVar[str] = ""  # the hook command's name for it, if that is not the adapter's

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.session = stage.folder.parent.name
        self.has_person = stage.settings.get("ask") == "pause"
        self.tools = {tool.__name__: tool for tool in stage.tools}
        self.messages: list[Json] = []
        self.calls: list[Call] = []  # asked for by the model and not yet settled
        self.batch: list[tuple[Call, str]] = []
        self.context: list[str] = []
        self.settings = stage.folder / "reflex.toml"
        self.transcript = stage.folder / "transcript.jsonl"
        self.decider = _serve(stage.objects["decider"]) if "decider" in stage.objects else None
        served = {"decider": {"url": f"http://127.0.0.1:{self.decider.server_port}"}} if self.decider else {}
        lines = (f"{key} = {_toml(value)}\n" for key, value in {**stage.settings, **served}.items())
        self.settings.write_text("".join(lines), encoding="utf-8")

    def close(self) -> None:
        if self.decider:
            self.decider.shutdown()
            self.decider.server_close()

    @abstractmethod
    def on_prompt(self, text: str) -> Heard: ...

    @abstractmethod
    def before(self, call: Call) -> Heard: ...

    @abstractmethod
    def after(self, call: Call, output: str, error: Exception | None) -> Heard: ...

    @abstractmethod
    def on_answer(self, text: str) -> Heard: ...

    def logged(self, model: str, usage: Json) -> list[Json]:
        """The rows that the program adds to its transcript for a response."""
        return []

    def after_refusal(self, call: Call, text: str) -> None:
        """Some programs report a call that did not run."""

    def after_batch(self, batch: list[tuple[Call, str]]) -> Heard:
        return Heard()

    def hook(self, payload: Json) -> Json:
        if not self.stage.supervised:
            return {}
        program, data = self.program or self.adapter.replace("_", "-"), json.dumps(payload).encode()
        with patch.dict(os.environ, DOT_REFLEX_SETTINGS=str(self.settings), CLAUDE_CODE_ENTRYPOINT="cli"):
            if self.stage.mode == "call":
                with redirect_stderr(StringIO()) as stderr:
                    reply = Exchange(data, Options(program)).judged()
                _pass_on(stderr.getvalue())
                return reply
            done = subprocess.run(hook_words(program), input=data, capture_output=True, check=True, timeout=120)
        _pass_on(done.stderr.decode())
        return dict(json.loads(done.stdout))

    def send(self, text: str) -> Reply:
        self.messages.append({"role": "user", "content": text})
        self.context.append(self.on_prompt(text).context)
        return self._loop_on()

    def resume(self, paused: str, approved: bool) -> Reply:
        self.messages, calls, batch, self.context = json.loads(paused)
        self.calls, self.batch = [Call(*call) for call in calls], [(Call(*call), text) for call, text in batch]
        halt = self._settle(Heard(refusal="" if approved else "The user doesn't want to proceed with this tool use."))
        return Reply(halt) if halt else self._loop_on()

    def _loop_on(self) -> Reply:
        while True:
            while self.calls:
                heard = self.before(self.calls[0])
                if heard.asks:
                    return Reply(paused=json.dumps([self.messages, self.calls, self.batch, self.context]))
                if halt := self._settle(heard):
                    return Reply(halt)
            batch, self.batch = self.batch, []
            heard = self.after_batch(batch) if batch else Heard()
            if heard.halt:
                return Reply(heard.halt)
            message = self._ask([*self.context, heard.context])
            if not self.calls:
                heard = self.on_answer(message["content"])
                if not heard.refusal:
                    return Reply(heard.halt or message["content"])
                self.context.append(heard.refusal)

    def _settle(self, heard: Heard) -> str:
        call, output = self.calls.pop(0), heard.refusal
        if heard.refusal:
            self.after_refusal(call, output)
        else:
            failure = None
            try:
                output = self.tools[call.tool](**call.arguments)
            except Exception as error:
                output, failure = f"{type(error).__name__}: {error}", error
            heard = self.after(call, output, failure)
        self.messages.append({"role": "tool", "tool_call_id": call.id, "content": output})
        self.context.append(heard.context)
        self.batch.append((call, output))
        if heard.halt:
            self.calls, self.batch, self.context = [], [], []
        return heard.halt

    def _ask(self, context: list[str]) -> Json:
        self.messages += [{"role": "user", "content": text} for text in context if text]
        self.context = []
        connection = HTTPConnection(urlsplit(self.stage.url).netloc, timeout=30)
        try:
            body = json.dumps({"model": PRIMARY, "messages": self.messages, "tools": chat_tools(self.stage.tools)})
            connection.request("POST", "/v1/chat/completions", body.encode())
            answer = json.load(connection.getresponse())
        finally:
            connection.close()
        if "error" in answer:
            raise ConnectionError(answer["error"]["message"])
        for row in self.logged(answer["model"], answer["usage"]):
            with self.transcript.open("a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)
        message: Json = answer["choices"][0]["message"]
        self.messages.append(message)
        self.calls = [
            Call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
            for call in message.get("tool_calls", ())
        ]
        return message
