import json
import os
import time

from tests.support.claude_log import ClaudeLog
from tests.support.setting_up import run


def problems(shop):
    return [one["message"] for one in run(shop, "status", "--json").json["problems"]]


def append(log, records):
    log.path.parent.mkdir(parents=True, exist_ok=True)
    with log.path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def test_a_log_in_an_unknown_format_is_reported_until_a_newer_one_reads(shop, home):
    log = ClaudeLog(home, shop.root)
    append(log, [{"who": who, "text": "Hello"} for who in ("user", "assistant")])
    os.utime(log.path, (time.time() - 60,) * 2)
    [message] = problems(shop)
    assert "cannot read this log's format" in message
    assert message in str(run(shop, "doctor", "--json").json)
    ClaudeLog(home, shop.root).prompt().reply()
    assert problems(shop) == []


def test_a_log_that_grows_and_gives_no_event_is_reported_until_it_does(shop, home):
    log = ClaudeLog(home, shop.root).prompt().reply()
    append(log, [{"type": "progress"}] * 100)
    assert problems(shop) == []
    append(log, [{"type": "turn.v9", "text": "Hello"}] * 30)
    assert "can read no event" in problems(shop)[0]
    log.prompt()
    assert problems(shop) == []


def test_a_log_with_only_bookkeeping_is_no_problem(shop, home):
    append(ClaudeLog(home, shop.root), [{"type": "file-history-snapshot", "messageId": "a"}] * 40)
    assert problems(shop) == []


def test_a_session_that_called_a_hook_and_left_no_log_is_reported(shop, home, workspace):
    log = ClaudeLog(home, shop.root)
    workspace.sync.expect_log("claude-code", log.session, str(log.path), 0)
    workspace.catch_up()
    assert "cannot find or read its log" in problems(shop)[0]
    log.prompt()
    assert problems(shop) == []
