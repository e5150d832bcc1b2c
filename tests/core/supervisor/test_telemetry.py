import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from acting import Agent, Always
from dot_reflex._host import _telemetry


@pytest.fixture
def sdk(monkeypatch):
    """The real SDK. Its global providers can be set only once in a process, so the lookups are patched."""
    spans, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    meters = MeterProvider(metric_readers=[reader])
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    monkeypatch.setattr(metrics, "get_meter", meters.get_meter)
    _telemetry._instruments.cache_clear()
    yield provider, spans, reader
    _telemetry._instruments.cache_clear()


def counts(reader, name, attribute):
    found = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    points = next(metric for metric in found if metric.name == name).data.data_points
    return {point.attributes[attribute]: point.value for point in points}


def test_verdicts_become_spans_and_counts(sdk):
    provider, spans, reader = sdk
    with provider.get_tracer("app").start_as_current_span("agent") as parent:
        agent = Agent("private task", decider=Always("continue"))
        agent.bash("git push --force private-remote")
        agent.answer("private answer")
    held, answered, _ = spans.get_finished_spans()
    assert held.parent.span_id == parent.get_span_context().span_id
    assert dict(held.attributes) == {
        "dot_reflex.run": agent.run.id,
        "dot_reflex.point": "call",
        "dot_reflex.signals": ("unsafe_continuation",),
        "dot_reflex.decider": "Always",
        "dot_reflex.proposed_action": "continue",
        "dot_reflex.action": "ask_human",
        "dot_reflex.directive": "block",
        "dot_reflex.enforced": True,
        "gen_ai.tool.name": "bash",
        "gen_ai.tool.call.id": "c0",
    }
    assert "private" not in answered.to_json()
    assert counts(reader, "dot_reflex.verdicts", "dot_reflex.action") == {"ask_human": 1, "continue": 1}
    assert counts(reader, "dot_reflex.signals", "dot_reflex.signal") == {"unsafe_continuation": 1}
    assert counts(reader, "dot_reflex.outcomes", "dot_reflex.outcome") == {"succeeded": 1}


def test_faults_are_counted(sdk):
    Agent(decider=Always("nonsense")).fails()
    assert counts(sdk[2], "dot_reflex.faults", "dot_reflex.where") == {"the decider": 1}


def test_a_broken_processor_does_not_change_a_verdict(sdk):
    class Broken(SpanProcessor):
        def on_end(self, span):
            raise RuntimeError

    sdk[0].add_span_processor(Broken())
    assert Agent("Over to you.").answer().action == "stop_successfully"
