"""OpenTelemetry GenAI traces."""

import json
from datetime import datetime

import pytest

from dot_reflex import InputError
from dot_reflex.cli._app import run
from recorded import json_lines, outline, read, written
from sample_sessions import OTEL, request, said, span, tool_span

OUTLINE = [
    ("task", "Cancel order 7"),
    ("model_error", "Overloaded"),
    ("agent", "Looking."),
    ("ask", {"q": "May I?"}),
    ("agent", "Yes."),
    ("result", "Yes.", None, None),
    ("cancel_order", {"id": 7}),
    ("result", "It has shipped", None, "error"),
    ("answer", "It cannot be cancelled."),
]


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(typed, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def otlp(spans, structured=False):
    def converted(span):
        values = {k: json.loads(v) if structured and "messages" in k else v for k, v in span["attributes"].items()}
        times = {edge: datetime.fromisoformat(span[f"{edge}_time"]).timestamp() for edge in ("start", "end")}
        return {
            "traceId": span["context"]["trace_id"],
            "spanId": span["context"]["span_id"],
            **{f"{edge}TimeUnixNano": f"{time:.0f}000000000" for edge, time in times.items()},
            "attributes": typed(values)["kvlistValue"]["values"],
            "status": {"code": 2, "message": span["status"]["description"]} if "status" in span else {},
        }

    return {"resourceSpans": [{"scopeSpans": [{"spans": list(map(converted, spans))}]}]}


FORMS = {
    "console": "".join(json.dumps(each, indent=4) + "\n" for each in OTEL),
    "a span on each line": OTEL,
    "a list": json.dumps(OTEL[::-1]),
    "OTLP": otlp(OTEL),
    "OTLP with structured messages": otlp(OTEL, structured=True),
    "a collector's batches": [otlp(OTEL[:3]), otlp(OTEL[3:])],
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_a_trace_reads_the_same_however_it_was_exported(tmp_path, content):
    log = read(tmp_path, content)
    assert (outline(log), log.warnings) == (OUTLINE, [])
    assert [event.agent for event in log.events if event.agent] == ["sub-agent"]
    assert sum((event.usage or {}).get("input_tokens", 0) for event in log.events) == 40
    assert not log.events[0].trusted


def flattened(sent, reply, names, call):
    sides = zip(names, (sent, [reply]), strict=True)
    attributes = {}
    for prefix, messages in sides:
        for index, message in enumerate(messages):
            fields = {key: value for key, value in message.items() if key != "tool_calls"}
            for tool_call in message.get("tool_calls", ()):
                fields |= {call[0]: tool_call["id"]} | {call[1] + k: v for k, v in tool_call["function"].items()}
            attributes |= {prefix.format(index) + key: value for key, value in fields.items()}
    return attributes


def as_openllmetry(sent, reply):
    names = ("gen_ai.prompt.{}.", "gen_ai.completion.{}.")
    return {
        "attributes": flattened(sent, reply, names, ("tool_calls.0.id", "tool_calls.0.")) | {"llm.request.type": "chat"}
    }


def as_openinference(sent, reply):
    names = ("llm.input_messages.{}.message.", "llm.output_messages.{}.message.")
    call = ("tool_calls.0.tool_call.id", "tool_calls.0.tool_call.function.")
    return {"attributes": flattened(sent, reply, names, call) | {"openinference.span.kind": "LLM"}}


def as_events(sent, reply):
    bodies = [(f"gen_ai.{message['role']}.message", message) for message in sent] + [
        ("gen_ai.choice", {"message": reply})
    ]
    events = [{"name": name, "attributes": {"gen_ai.event.content": json.dumps(body)}} for name, body in bodies]
    return {"attributes": {"gen_ai.operation.name": "chat"}, "events": events}


@pytest.mark.parametrize("form", [as_openllmetry, as_openinference, as_events])
def test_other_conventions_for_messages(tmp_path, form):
    earlier = [{"role": role, "content": "Earlier."} for role in ("user", "assistant") * 5]
    chat = [
        *earlier,
        {"role": "user", "content": "Cancel order 7"},
        {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "cancel", "arguments": '{"id": 7}'}}]},
        {"role": "tool", "tool_call_id": "a", "content": "Cancelled"},
        {"role": "assistant", "content": "Done."},
    ]
    spans = [span(str(n), n, n + 1, {}) | form(chat[:n], chat[n]) for n in (11, 13)]
    assert outline(read(tmp_path, spans)) == [
        ("task", "Cancel order 7"),
        ("cancel", {"id": 7}),
        ("result", "Cancelled", None, None),
        ("answer", "Done."),
    ]


def test_a_request_that_two_libraries_record_counts_once(tmp_path):
    inner = [
        each | {"context": {"trace_id": "t", "span_id": f"in{n}"}, "parent_id": each["name"]}
        for n, each in enumerate(OTEL)
    ]
    assert outline(read(tmp_path, [*OTEL, inner[1], inner[6]])) == OUTLINE


def test_tools_alone_are_read_and_a_result_that_was_not_recorded_is_unseen(tmp_path):
    tool = tool_span("a", 0, 1, "refund")
    tool["attributes"]["gen_ai.tool.call.arguments"] = '{"id": 7}'
    call, result = read(tmp_path, tool).events
    assert (call.arguments, result.unseen) == ({"id": 7}, True)


def test_each_trace_is_a_run_unless_a_conversation_joins_them(tmp_path, capsys):
    spans = [
        request(id, n * 2, [said("user", id)], said("assistant", "Hello."), trace=id) for n, id in enumerate("abc")
    ]
    for each in spans[1:]:
        each["attributes"]["gen_ai.conversation.id"] = "chat"
    path = written(tmp_path, spans)
    for options in (["--json"], []):
        with pytest.raises(SystemExit):
            run(["replay", str(path), *options])
    first, second, summary = capsys.readouterr().out.split("\n", 2)
    assert [(line["path"], line["events"]) for line in map(json.loads, (first, second))] == [
        (f"{path}#a", 2),
        (f"{path}#chat", 4),
    ]
    assert "2 runs" in summary


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"gen_ai.operation.name": "chat"}, "Record with content switched on"),
        ({"http.request.method": "GET"}, "no span of a model or a tool"),
        ({"gen_ai.operation.name": "chat", "gen_ai.input.messages": '[{"role": "us'}, "span a: .* limit on length"),
    ],
)
def test_a_trace_that_shows_no_work_is_refused_with_the_cause(tmp_path, attributes, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, span("a", 0, 1, attributes))


def test_an_export_that_is_cut_off_gives_what_it_holds(tmp_path):
    for text in (FORMS["console"], json_lines(OTEL)):
        log = read(tmp_path, text[:-60])
        assert (outline(log), len(log.warnings)) == (OUTLINE[:-1], 1)
