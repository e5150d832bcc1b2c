"""OpenTelemetry GenAI traces. Each request repeats the history, so only what follows the model's last words is new."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ...._model._errors import InputError
from ...._model._event_log import as_text
from .._fields import word
from .._model import Log, NotALogError, Row, Source
from .._outputs import Output, content_output
from .._transcript import Transcript
from .otel_messages import Said, messages_of
from .otel_spans import Span, holds_spans, spans_in

_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type")
_REQUESTS = ("chat", "generate_content", "text_completion", "completion", "LLM")
_TOOL_RUNS = ("execute_tool", "TOOL")
_KEYS = {
    "conversation": ("gen_ai.conversation.id", "session.id"),
    "tool": ("gen_ai.tool.name", "tool.name"),
    "id": ("gen_ai.tool.call.id", "tool.id"),
    "arguments": ("gen_ai.tool.call.arguments", "tool_arguments", "input.value"),
    "result": ("gen_ai.tool.call.result", "tool_response", "output.value"),
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
}
_STRUCTURED_ANSWER = "final_result"  # a tool that is never run
_NO_CONTENT = (
    "these spans hold no messages and no tools' arguments. Record with content switched on, which in most "
    "instrumentations is OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and on spans and not in logs"
)


def claims(source: Source) -> bool:
    return any(holds_spans(row.data) for row in source.rows[:50])


def conversations_in(source: Source) -> dict[str, Callable[[], Log]]:
    """A trace is a run, unless it names a conversation, which then joins its traces."""
    spans: list[Span] = []
    collector = Transcript()
    collector.read(source.rows, lambda entry: spans.extend(spans_in(entry)))
    faults = collector.log("").faults
    steps = sorted((span for span in spans if _kind(span) in (*_REQUESTS, *_TOOL_RUNS)), key=lambda span: span.start)
    if not steps:
        raise InputError(faults[0]) if faults else NotALogError("this trace holds no span of a model or a tool")
    names: dict[str, str] = {}
    for span in sorted(spans, key=lambda span: span.start):  # a sub-agent's conversation starts later
        if name := _fact(span, "conversation"):
            names.setdefault(span.trace, str(name))
    runs = defaultdict(list)
    for span in steps:
        runs[names.get(span.trace, span.trace)].append(span)
    return {name: partial(_read, steps, faults) for name, steps in runs.items()}


def _kind(span: Span) -> str:
    return next(filter(None, (word(span.attributes, key) for key in _KIND_KEYS)), "")


def _fact(span: Span, name: str) -> Any:
    return next((span.attributes[key] for key in _KEYS[name] if key in span.attributes), None)


class _Request(NamedTuple):
    span: Span
    position: int  # how many messages it sent
    news: list[Said]
    reply: Said | None


def _request(span: Span) -> _Request:
    try:
        sent, replies = messages_of(span, "input"), messages_of(span, "output")
    except InputError as error:
        raise InputError(f"span {span.id}: {error}") from None
    known = max((index + 1 for index, said in enumerate(sent) if said.role == "assistant"), default=0)
    return _Request(span, len(sent), sent[known:], replies[0] if replies else None)


def _read(spans: list[Span], faults: tuple[str, ...]) -> Log:
    requests = {span.id: _request(span) for span in spans if _kind(span) in _REQUESTS}
    # A framework and its provider's client may each record the same request.
    requests = {id: each for id, each in requests.items() if not getattr(requests.get(each.span.parent), "reply", None)}
    tools = [span for span in spans if _kind(span) in _TOOL_RUNS]
    if not any(each.news or each.reply for each in requests.values()) and not any(
        _fact(span, "arguments") is not None for span in tools
    ):
        raise InputError(_NO_CONTENT)
    reader = _Reader(list(requests.values()), tools)
    moments = [(each.span.start, 1, each.span) for each in requests.values()] + [(span.end, 0, span) for span in tools]
    rows = [Row(f"span {span.id}", {"span": span}) for *_, span in sorted(moments, key=lambda moment: moment[:2])]
    reader.transcript.read(rows, lambda row: reader.step(row["span"], requests.get(row["span"].id)))
    log = reader.transcript.log("OpenTelemetry")
    return replace(log, faults=faults + log.faults)


class _Reader:
    def __init__(self, requests: list[_Request], tools: list[Span]) -> None:
        self.transcript = Transcript()
        self.open: list[tuple[str, str]] = []  # each call's key and tool
        self.last_news: tuple[int, list[Said]] | None = None
        self.busy_until = 0.0  # the main agent waits for a tool, so a request before then is a sub-agent's
        self.ends: defaultdict[str, list[float]] = defaultdict(list)  # when each id's results were known
        for span in tools:
            self.ends[str(_fact(span, "id"))].append(span.end)
        for request in requests:
            for id, _ in (result for said in request.news for result in said.results):
                self.ends[str(id)].append(request.span.start)

    def step(self, span: Span, request: _Request | None) -> None:
        is_nested = (span.start if request else span.end) < self.busy_until
        self.transcript.agent = (word(span.attributes, "gen_ai.agent.name") or "sub-agent") if is_nested else None
        if request:
            self._sent(request)
            self._replied(span, request.reply)
        else:
            self._tool_ran(span)

    def _sent(self, request: _Request) -> None:
        transcript = self.transcript
        if self.last_news == (request.position, request.news):  # the request before failed, and this is its retry
            return
        self.last_news = None if request.reply else (request.position, request.news)
        transcript.at(request.span.start or None)
        results = [result for said in request.news for result in said.results]
        for id, content in results:
            self._close(id, None, content_output(content))
        text = "\n".join(said.text for said in request.news if said.role == "user" and said.text)
        if text and results:
            transcript.harness(text)
        elif text and not transcript.agent:  # a sub-agent's prompt is in the call that started it
            transcript.user(text)

    def _replied(self, span: Span, reply: Said | None) -> None:
        transcript = self.transcript
        transcript.at(span.end or None)
        transcript.spend({name: _fact(span, name) for name in ("input_tokens", "output_tokens")})
        if reply is None:
            if span.error is not None:
                transcript.model_error(span.error)
            return
        transcript.say(reply.text)
        for id, tool, arguments in reply.calls:
            if tool == _STRUCTURED_ANSWER:
                transcript.say(as_text(arguments))
                continue
            self.open.append((transcript.call(id, tool, arguments), tool))
            if id and not transcript.agent:
                ended = min((time for time in self.ends[str(id)] if time >= span.end), default=0)
                self.busy_until = max(self.busy_until, ended)

    def _tool_ran(self, span: Span) -> None:
        id, tool, content = _fact(span, "id"), str(_fact(span, "tool") or ""), _fact(span, "result")
        if self._key_of(id, tool) is None:  # the request that asked for it is not in the trace
            self.transcript.at(span.start or None)
            self.open.append((self.transcript.call(id, tool, _fact(span, "arguments")), tool))
        elif content is None and span.error is None and len(self.ends[str(id)]) > 1:
            return  # the next request has the result
        self.transcript.at(span.end or None)
        if span.error is None:
            self._close(id, tool, content_output(content))
        else:
            self._close(id, tool, Output(span.error if content is None else as_text(content), status="error"))

    def _key_of(self, id: Any, tool: str | None) -> tuple[str, str] | None:
        """With no id, the oldest open call of that tool, or of any."""
        if id not in (None, ""):
            return next((call for call in self.open if call[0] == str(id)), None)
        return next((call for call in self.open if tool in (None, call[1])), None)

    def _close(self, id: Any, tool: str | None, output: Output) -> None:
        if call := self._key_of(id, tool):
            self.open.remove(call)
            agent, self.transcript.agent = self.transcript.agent, None  # a result is its call's agent's
            self.transcript.result(call[0], output)
            self.transcript.agent = agent
