import json

import pytest

from dot_reflex import InputError
from dot_reflex._model._event_log import log_form, parse_event
from recorded import read
from sample_logs import AIDER, JSON_SAMPLES, PRIVATE
from sample_sessions import GEMINI, OPENCODE, OTEL

ALL = JSON_SAMPLES | {"Gemini CLI": GEMINI, "OpenCode": OPENCODE, "OpenTelemetry": OTEL}
SAMPLES = pytest.mark.parametrize("sample", ALL.values(), ids=ALL)
GONE = object()


def damaged(value):
    """Copies of `value` with one part, at any depth, gone or of another type."""
    yield from (GONE, None, 7, "x", [[]], {"a": {}})
    if isinstance(value, dict):
        for key, item in value.items():
            for other in damaged(item):
                yield {k: v for k, v in (value | {key: other}).items() if v is not GONE}
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for other in damaged(item):
                yield [v for v in (*value[:index], other, *value[index + 1 :]) if v is not GONE]


def assert_valid_or_refused(folder, text):
    try:
        log = read(folder, text)
    except InputError as error:
        assert str(error).startswith(str(folder))
        assert "\n" not in str(error)
    else:
        assert [parse_event(log_form(event)) for event in log.events] == log.events


@SAMPLES
def test_reasoning_never_becomes_an_event(tmp_path, sample):
    assert PRIVATE in json.dumps(sample)
    assert PRIVATE not in repr(read(tmp_path, sample).events)


@SAMPLES
def test_damage_to_any_field_gives_valid_events_or_one_line(tmp_path, sample):
    for copy in damaged(sample):
        if copy is not GONE:
            assert_valid_or_refused(tmp_path, json.dumps(copy))


def test_an_aider_history_cut_anywhere_gives_valid_events_or_one_line(tmp_path):
    for size in range(len(AIDER)):
        assert_valid_or_refused(tmp_path, AIDER[:size])
