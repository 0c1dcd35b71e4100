"""The figures shown for a log that repeats itself, is huge, or cannot be read."""

import pytest

from cockpit.agents.tail import MAX_LINE
from cockpit.model.events import CommandRan, ContextMeasured
from tests.agents.reading import found_in
from tests.support.claude_log import ClaudeLog


@pytest.mark.parametrize("optional", [{"requestId": "req_1"}, {}])
def test_a_reply_in_several_rows_counts_once_and_keeps_its_tool_call(home, shop, optional):
    log = ClaudeLog(home, shop.root).prompt()
    log.common |= optional
    log.assistant({"type": "text", "text": "Testing."}, id="msg_1")
    call = {"type": "tool_use", "id": "call_1", "name": "Bash", "input": {"command": "pytest"}}
    log.assistant(call, id="msg_1").result("call_1", "1 passed")
    assert [one.tokens for one in found_in(log.path, ContextMeasured)] == [20_000]
    assert [one.command for one in found_in(log.path, CommandRan)] == ["pytest"]


def test_the_last_figure_of_a_huge_log_is_shown(home, shop, cli):
    log = ClaudeLog(home, shop.root).prompt().reply()
    with log.path.open("r+b") as file:  # a hole, which takes no room on the disk
        file.seek(8 * MAX_LINE)
        file.write(b"\n")
    log.reply(tokens=123_000)
    assert cli.json("status")["sessions"][0]["context"]["tokens"] == 123_000


def test_a_figure_that_cannot_be_read_is_unknown_and_never_zero(home, shop, cli):
    log = ClaudeLog(home, shop.root).prompt()
    log.assistant({"type": "text", "text": "Done."}, usage={"input_tokens": "many"})
    assert cli.json("status")["sessions"][0]["context"]["tokens"] is None
