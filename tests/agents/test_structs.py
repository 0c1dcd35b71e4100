import json
import subprocess
import sys

import pytest

from cockpit.agents.claude_code.records import decode
from cockpit.agents.registry import logs_at
from cockpit.model.events import UserSaid
from tests.agents.reading import only, read_on

PROMPT = {"type": "user", "sessionId": "s", "cwd": "/repo", "message": {"content": "fix it"}}
CODEX_HEAD = {"type": "session_meta", "payload": {"id": "t", "cwd": "/repo"}}


def log_of(tmp_path, line):
    path = tmp_path / "log.jsonl"
    path.write_bytes(line + b"\n")
    return logs_at(str(path))[0]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb"fix \ud83d", "fix \ufffd"),
        (rb"\ude00 fix", "\ufffd fix"),
        (rb"\ud83d\ude00 \ud83d", "\U0001f600 \ufffd"),
        (b"fix \xed\xa0\xbd", "fix \ufffd\ufffd\ufffd"),
        (b"fix \xff", "fix \ufffd"),
        (b"fix\tit", "fix\tit"),
    ],
)
def test_a_broken_character_costs_no_more_than_itself(tmp_path, written, read):
    line = json.dumps(PROMPT).encode().replace(b"fix it", written)
    events, _, reader = read_on(log_of(tmp_path, line))
    assert (only(UserSaid, events), reader.skipped_lines) == ([UserSaid(read)], 0)


@pytest.mark.parametrize(
    "odd",
    [
        {"uuid": 7},
        {"gitBranch": None},
        {"isMeta": "no"},
        {"origin": []},
        {"compactMetadata": {"preTokens": 10**30}},
        {"unknown": "\ud83d"},
        {"message": {"id": {}, "usage": 1, "content": [None, {"type": 3, "text": "fix it"}]}},
    ],
    ids=ascii,
)
def test_a_wrong_type_in_one_field_does_not_lose_the_record(tmp_path, odd):
    events, _, reader = read_on(log_of(tmp_path, json.dumps(PROMPT | odd).encode()))
    assert (only(UserSaid, events), reader.skipped_lines) == ([UserSaid("fix it")], 0)


@pytest.mark.parametrize("uuid", [b'"u"', b"7"], ids=["well typed", "repaired"])
@pytest.mark.parametrize(
    ("written", "details"),
    [
        (b'{"stdout": "ok"}', {"stdout": "ok"}),
        (b'{"stdout": "a\xffb"}', {"stdout": "a\ufffdb"}),
        (rb'{"stdout": "a\ud83d"}', {"stdout": "a\ud83d"}),
        (b'{"stdout": "a\tb"}', {"stdout": "a\tb"}),
        (b'"Error: Exit code 1"', {}),
        (b"null", {}),
    ],
)
def test_a_result_that_is_decoded_late_survives_the_same_faults(uuid, written, details):
    assert decode(b'{"uuid": %s, "toolUseResult": %s}' % (uuid, written)).details() == details


def test_a_count_may_be_written_as_a_float():
    record = decode(b'{"compactMetadata": {"preTokens": 158300.0}}')
    assert repr(record.compact_metadata.pre_tokens) == "158300"


@pytest.mark.parametrize(
    "line", [b"", b"[1]", b"{broken}", b'{"a":' + b"[" * 100_000], ids=range(4)
)
def test_a_line_that_is_no_object_is_no_record(line):
    assert decode(line) is None


@pytest.mark.parametrize("read_before", [False, True])
@pytest.mark.parametrize("record", [PROMPT, CODEX_HEAD], ids=["claude-code", "codex"])
def test_only_a_process_with_a_line_to_read_loads_msgspec(tmp_path, record, read_before):
    log = log_of(tmp_path, json.dumps(record).encode())
    cursor = read_on(log)[1] if read_before else None
    script = (
        "import json, sys; from cockpit.agents import registry\n"
        "log = registry.logs_at(sys.argv[1])[0]\n"
        "list(registry.log_source(log.agent).reader(log, json.loads(sys.argv[2])).read())\n"
        "print('msgspec' in sys.modules)"
    )
    command = [sys.executable, "-c", script, log.path, json.dumps(cursor)]
    assert subprocess.check_output(command, text=True).strip() == str(not read_before)


def test_codex_records_survive_the_same_faults(tmp_path):
    said = {"type": "user_message", "message": "fix \ud83d", "phase": 3, "info": []}
    records = (CODEX_HEAD, {"type": "event_msg", "ordinal": "x", "payload": said})
    events, _, reader = read_on(log_of(tmp_path, "\n".join(map(json.dumps, records)).encode()))
    assert (only(UserSaid, events), reader.skipped_lines) == ([UserSaid("fix \ufffd")], 0)
