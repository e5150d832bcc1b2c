"""A tool loop with no framework, on the public `Run` alone. It is the reference for what each directive means."""

import json
from collections.abc import Generator
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from ... import Approval, Completion, Event, Message, ModelError, Run, ToolCall, ToolResult, Verdict
from .._driver import Driver, Reply, Stage
from .._scenario import PRIMARY
from .._tools import chat_tools

Json = dict[str, Any]
Flow = Generator[Event, Verdict, Reply]


class PlainLoopDriver(Driver):
    """The loop is a generator that yields events and is sent verdicts, so that one loop serves sync and async."""

    adapter = "plain_loop"
    modes = ("sync", "async")
    found_by = "session"

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.tools = {tool.__name__: tool for tool in stage.tools}
        self.connection = HTTPConnection(urlsplit(stage.url).netloc, timeout=30)
        self.shared = self.supervisor() if stage.supervised else None
        self.run: Run | None = None
        self.messages: list[Json] = []
        self.calls: list[Json] = []  # asked for by the model and not yet settled
        self.steers: list[str] = []
        self.usage: dict[str, Any] | None = None

    def send(self, text: str) -> Reply:
        if self.shared and not self.run:
            self.run = self.shared.start(key=self.stage.session)
        self.messages.append({"role": "user", "content": text})
        return self._drive(self._loop_from(Message("user", text)))

    def resume(self, paused: str, approved: bool) -> Reply:
        assert self.shared
        run_id, question, self.messages, self.calls, self.steers = json.loads(paused)
        self.run = self.shared.resume(run_id)
        return self._drive(self._loop_from(Approval(question, approved)))

    def close(self) -> None:
        self.connection.close()
        super().close()

    def _loop_from(self, first: Event) -> Flow:
        verdict = yield first
        if self.calls:  # the approval was for a call, which is observed again below
            verdict = Verdict()
        elif (
            isinstance(first, Approval) and self.messages[-1]["role"] == "assistant" and verdict.directive == "proceed"
        ):
            return Reply(self.messages[-1]["content"], self.run)
        while verdict.directive not in ("halt", "pause"):
            if verdict.directive != "proceed" and verdict.message:
                self.steers.append(verdict.message)
            if self.calls:
                verdict = yield from self._settle(self.calls[0])
                continue
            self.messages += [{"role": "user", "content": steer} for steer in self.steers]
            self.steers = []
            try:
                message = self._ask()
            except ConnectionError as error:
                verdict = yield ModelError(str(error))
                if verdict.directive not in ("switch", "halt", "pause"):
                    raise
                continue
            self.messages.append(message)
            self.calls = list(message.get("tool_calls", ()))
            verdict = Verdict() if self.calls else (yield Completion(message["content"], usage=self._spent()))
            if not self.calls and verdict.directive == "proceed":
                return Reply(message["content"], self.run)
        if verdict.question:
            state = [verdict.question.run, verdict.question.id, self.messages, self.calls, self.steers]
            return Reply(run=self.run, paused=json.dumps(state))
        return Reply(verdict.message, self.run)

    def _settle(self, call: Json) -> Generator[Event, Verdict, Verdict]:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        verdict = yield ToolCall(call["id"], name, arguments, usage=self._spent())
        if verdict.directive == "pause":
            return verdict
        result = ToolResult(call["id"], verdict.message, status="blocked")
        if verdict.directive == "proceed":
            try:
                result = ToolResult(call["id"], self.tools[name](**arguments))
            except Exception as error:
                result = ToolResult(call["id"], f"{type(error).__name__}: {error}", status="error")
        self.calls.remove(call)
        self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.output})
        after = yield result
        return verdict if verdict.directive == "halt" else after

    def _ask(self) -> Json:
        tools = chat_tools(self.stage.tools)
        body = {"model": (self.run and self.run.model) or PRIMARY, "messages": self.messages, "tools": tools}
        self.connection.request("POST", "/v1/chat/completions", json.dumps(body).encode())
        response = self.connection.getresponse()
        answer = json.load(response)
        if response.status != 200:
            raise ConnectionError(f"HTTP {response.status}: {answer['error']['message']}")
        usage = answer["usage"]
        self.usage = {
            "input_tokens": usage["prompt_tokens"],
            "output_tokens": usage["completion_tokens"],
            "model": answer["model"],
        }
        return dict(answer["choices"][0]["message"])

    def _spent(self) -> dict[str, Any] | None:
        usage, self.usage = self.usage, None
        return usage

    def _drive(self, flow: Flow) -> Reply:
        try:
            event = next(flow)
            while True:
                event = flow.send(self._observe(event))
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        finally:
            if self.run:
                self.run.close()

    def _observe(self, event: Event) -> Verdict:
        if self.run is None:
            return Verdict()
        return self.wait(self.run.aobserve(event)) if self.stage.mode == "async" else self.run.observe(event)
