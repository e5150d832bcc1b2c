import gzip
import json
import os

import pytest

from dot_reflex import InputError
from dot_reflex.cli._logs import _text_files, find_logs, read_log
from recorded import answer, json_lines, read, shell, task, written

EVENTS = [task("Zähle\u2028die Dateien"), *shell("1", "ls", "α β"), answer("Zwei.")]
TEXT = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
SAVED_AS = {
    "bom": TEXT.encode("utf-8-sig"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "blank lines": ("\n" + TEXT.replace("\n", "\n \n")).encode(),
    "indented": ("  " + TEXT.replace("\n", "\n  ")).encode(),
    "no final newline": TEXT.rstrip().encode(),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be without a mark": TEXT.encode("utf-16-be"),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip of utf-16": gzip.compress(TEXT.encode("utf-16")),
    "joined gzip members": b"".join(gzip.compress(f"{line}\n".encode()) for line in TEXT.split("\n")),
    "one list": json.dumps(EVENTS).encode(),
    "a list with an item on each line": ("[\n" + ",\n".join(map(json.dumps, EVENTS)) + "\n]").encode(),
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, data):
    log = read(tmp_path, data)
    assert log.events == read(tmp_path, EVENTS).events
    assert (log.count, log.warnings) == (4, [])


def test_a_last_line_cut_at_any_byte_is_left_out_with_a_warning(tmp_path):
    last = '{"type": "completion", "text": "é \\ud83d\\ude00\\n", "delivered": true, "time": -1.5e+3, "agent": null}'
    for size in range(1, len(last.encode())):
        log = read(tmp_path, TEXT.encode() + last.encode()[:size])
        assert log.count == 4
        assert log.warnings == [f"{tmp_path / 'run.log'}: line 5: the last line is cut off, and was left out"]


def test_a_cut_off_gzip_stream_gives_what_it_holds(tmp_path):
    data = gzip.compress(json_lines([task("t"), *(answer(os.urandom(50).hex()) for _ in range(100))]).encode())
    log = read(tmp_path, data[: len(data) // 2])
    assert 30 < log.count < 70
    assert "gzip stream is cut off" in log.warnings[0]


def test_unknown_types_are_counted_and_warned_about_once(tmp_path):
    log = read(tmp_path, [task("t"), {"type": "heartbeat"}, {"type": "heartbeat"}, answer("a", mood="fine")])
    assert (log.count, log.indexes) == (4, [0, 3])
    assert log.warnings == [f"{tmp_path / 'run.log'}: line 2: unknown event type 'heartbeat', skipped (2 in all)"]


START = json_lines([task("t")])
BAD = {
    "": "the file is empty",
    "\n\nhello": "line 3: neither JSON nor an Aider history",
    "[]": "holds no events",
    "[1, 2]": "item 1: must be an object, not a number",
    '{"name": "x"}': "line 1: not a known log format",
    START + "{oops}\n" + START: "line 2: not valid JSON: Expecting property name",
    START + "{oops": "line 2: not valid JSON",
    START + '{"type": "ta\n' + START: "line 2: not valid JSON: it is cut off",
    '{"type": "task", "text": "t"\n' + START: "line 1: not valid JSON",
    START + "\n[1]\n": "line 3: must be an object, not a list",
    START + '{"text": "x"}\n': 'line 2: an event needs a "type"',
    START + '{"type": "tool_call", "id": "1"}\n': 'line 2: a tool_call event needs "tool"',
    START + '{"type": "completion", "text": 3}\n': 'line 2: "text" of a completion event must be a string',
    START + '{"type": "completion", "text": "", "time": NaN}\n': 'line 2: "time"',
    START + '{"n": ' + "9" * 5000 + "}\n": "line 2: a number has too many digits",
    START + '{"a":' * 101 + "1" + "}" * 101: "line 2: nested more than 100 levels deep",
    "[" * 200_000: "line 1: nested more than 100 levels deep",
    '{"type": "task", "text": "t", "version": 2}': 'line 1: "version" of a task event must be 1',
    '{\n "messages": [\n  {"role": "user"': "line 3: not valid JSON: it is cut off",
    '{"messages": [{"role": "user", "content": "x"}, {"role": "robot"}]}': 'message 2: unknown role "robot"',
    '{"messages": [{"role": "assistant", "tool_calls": 3}]}': 'message 1: "tool_calls" must be a list of objects',
    '{"messages": []}\n{"messages": []}\n': "line 2: a second run starts here",
    '{"schema_version": "ATIF-v2.0", "steps": [{}]}': "ATIF-v2.0 is not a version",
    gzip.compress(START.encode())[:10] + b"\xff" * 20: "damaged gzip data",
    b"\x89PNG\r\n\x1a\n\x00\x00": "line 1: neither JSON",
}


@pytest.mark.parametrize(("content", "cause"), BAD.items(), ids=[f"{n}" for n in range(len(BAD))])
def test_bad_input_is_one_line_with_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError) as caught:
        read(tmp_path, content)
    message = str(caught.value)
    assert message.startswith(f"{tmp_path / 'run.log'}: ")
    assert cause in message
    assert "\n" not in message


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jsonl: No such file"):
        read_log(tmp_path / "gone.jsonl")
    with pytest.raises(InputError, match="no logs in this folder"):
        read_log(tmp_path)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    path = written(tmp_path, "")
    os.truncate(path, _text_files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        read_log(path)


def test_decompression_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(_text_files, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB once decompressed"):
        read(tmp_path, gzip.compress(b" " * 2**23) + b"damage that is never reached")


def test_an_output_of_ten_megabytes_is_kept_whole(tmp_path):
    assert len(read(tmp_path, [task("t"), *shell("1", "cat x", "[" * 10**7)]).events[2].output) == 10**7


def test_a_folder_means_the_logs_in_it(tmp_path):
    for name in ("b.jsonl", "a/z.json.gz", ".aider.chat.history.md", "notes.md", ".git/x.json"):
        written(tmp_path, EVENTS, name)
    written(tmp_path, {"name": "site", "type": "module"}, "package.json")
    written(tmp_path, {"kind": "MessageEvent", "source": "user"}, "talk/events/event-00000-0123abcd.json")
    found = {os.path.relpath(item.path, tmp_path): list(item.runs()) for item in find_logs([str(tmp_path)])}
    assert list(found) == [".aider.chat.history.md", "b.jsonl", "package.json", "a/z.json.gz", "talk"]
    assert [name for name, runs in found.items() if not runs] == ["package.json"]
