import os
import sys
import time

import pytest

from cockpit.agents.claude_code import records
from cockpit.cli import command
from cockpit.sync import backfill, logs
from cockpit.workspace.overview import overview
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING

SLICE, END = 40_000, 10_000
TYPE_ERROR = "shop/a.py:1: error: Bad  [misc]\nFound 1 error in 1 file"


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    """Small slices, and the size of every line that gets parsed."""
    monkeypatch.setattr(logs, "SLICE_BYTES", SLICE)
    sizes, parse = [], records.decode
    monkeypatch.setattr(records, "decode", lambda line: sizes.append(len(line)) or parse(line))
    return sizes


@pytest.fixture
def log(home, shop):
    return ClaudeLog(home, shop.root, start=time.time() - 800).prompt("Fix the discount")


def pad(log, kilobytes):
    for _ in range(kilobytes // 2):
        log.read("shop/cart.py", "x" * 600)
    return log


def first_look(shop):
    workspace = Workspace(str(shop.root))
    workspace.catch_up(0)
    return workspace


def live(workspace, kind):
    return [item for item in workspace.items if item.kind == kind and item.live]


@pytest.mark.parametrize("kilobytes", [100, 1000])
def test_the_first_look_shows_the_end_of_a_log_of_any_size(shop, log, parsed, kilobytes):
    pad(log.bash("mypy shop", TYPE_ERROR, 1), kilobytes).bash("mypy shop", "Success: no issues")
    log.bash("pytest -q", FAILING, 1).edit("shop/tax.py").reply(tokens=123_000)
    workspace = first_look(shop)
    shown, brief = overview(workspace), workspace.brief().text
    assert shown.catching_up and shown.sessions[0].context.tokens == 123_000
    for words in ("still being read", "Fix the discount", "test_discount", "tax.py"):
        assert words in brief
    assert live(workspace, "gap") and len(live(workspace, "failure")) == 1
    assert sum(parsed) < 2 * END


def test_a_backlog_behind_a_followed_session_is_skipped_too(shop, workspace, log):
    log.bash("mypy shop", TYPE_ERROR, 1)
    workspace.catch_up()
    pad(log, 200).bash("pytest -q", FAILING, 1).reply(tokens=99_000)
    workspace.catch_up(0)
    assert workspace.sync.behind and workspace.sync.sessions()[0].context.tokens == 99_000
    assert len(live(workspace, "failure")) == 2


def test_the_first_screen_follows_the_log_from_one_process_to_the_next(shop, log):
    pad(log, 400).bash("pytest -q", FAILING, 1)
    assert [item.attempts for item in live(first_look(shop), "failure")] == [1]
    log.bash("pytest -q", FAILING, 1)
    assert [item.attempts for item in live(first_look(shop), "failure")] == [2]
    log.bash("pytest -q", PASSING).reply(tokens=77_000)
    workspace = first_look(shop)
    assert workspace.sync.behind and live(workspace, "failure") == []
    assert workspace.sync.sessions()[0].context.tokens == 77_000


def test_the_full_reading_has_the_last_word(shop, log):
    pad(log.compact().bash("pytest -q", FAILING, 1).bash("pytest -q", PASSING), 100)
    log.reply("All tests pass.").bash("mypy shop", TYPE_ERROR, 1)
    workspace = first_look(shop)
    assert ["no test was run" in gap.title for gap in live(workspace, "gap")] == [True]
    workspace.catch_up()
    assert live(workspace, "gap") == [] and "still being read" not in workspace.brief().text
    (failure,) = live(workspace, "failure")
    assert failure.attempts == 1 and failure.evidence[-1].line > 40
    assert workspace.sync.sessions()[0].context.compactions == 1


def test_a_long_session_on_another_branch_does_not_hold_up_this_ones(home, shop, log):
    log.bash("pytest -q", FAILING, 1)
    os.utime(log.path, (log.now, log.now))
    other = ClaudeLog(home, shop.root, branch="other", start=time.time() - 400)
    pad(other.prompt("Something else"), 400).bash("mypy shop", TYPE_ERROR, 1)
    workspace = first_look(shop)
    workspace.catch_up(0)
    assert workspace.sync.behind
    assert [work.title for work in live(workspace, "work")] == ["Fix the discount"]
    assert ["test_discount" in item.title for item in live(workspace, "failure")] == [True]


def test_a_slice_is_bounded_however_many_subagents_there_are(shop, log, parsed):
    for number in range(20):
        child = pad(log.subagent(f"a{number}"), 30).bash("pytest -q", FAILING, 1)
        log.now = child.now
    log.bash("pytest -q", PASSING)
    workspace = first_look(shop)
    while workspace.sync.behind:
        parsed.clear()
        workspace.catch_up(0)
        assert sum(parsed) < 3 * SLICE
    assert live(workspace, "failure") == []


def test_a_line_too_long_to_hold_hides_nothing_around_it(shop, log, monkeypatch):
    monkeypatch.setattr("cockpit.agents.tail.MAX_LINE", 50_000)
    log.bash("mypy shop", TYPE_ERROR, 1).read("big.log", "x" * 200_000)
    log.bash("pytest -q", FAILING, 1).reply(tokens=55_000)
    workspace = first_look(shop)
    assert workspace.sync.sessions()[0].context.tokens == 55_000
    workspace.catch_up()
    assert len(live(workspace, "failure")) == 2


def test_the_index_forgets_sessions_whose_logs_are_gone(home, shop):
    now = time.time()
    workspace, sizes, kept = Workspace(str(shop.root), clock=lambda: now), [], []
    workspace.catch_up()
    for week in range(70):
        now += 7 * 86400
        log = ClaudeLog(home, shop.root, start=now - 60).prompt(f"Task {week}. Never use mocks.")
        kept.append(log.edit("shop/cart.py").bash("pytest -q", PASSING).reply())
        if len(kept) > 4:
            kept.pop(0).path.unlink()
        workspace.catch_up(ask_git=False)
        query = "SELECT sum(length(value)), count(*), (SELECT count(*) FROM events) FROM state"
        sizes.append(workspace.store.index.db.execute(query).fetchone())
    assert all(late <= early * 1.02 for early, late in zip(sizes[60], sizes[-1], strict=True))


def old_sessions(home, shop, count):
    for number in range(count):
        old = ClaudeLog(home, shop.root, start=time.time() - 9000 * (number + 1))
        pad(old.prompt(f"Add the report called {'abcdefgh'[number] * 5}"), 30).reply()
        os.utime(old.path, (old.now, old.now))


def test_a_command_that_changes_an_item_reads_no_log_and_loses_none(cli, log, parsed):
    pad(log, 100).bash("pytest -q", FAILING, 1)
    name = cli.json("add", "work", "Round the totals")["id"]
    for words in (("edit", name, "--pin"), ("close", name), ("reopen", name), ("undo",)):
        assert cli.json(*words)
    assert parsed == []
    assert len(cli.json("list", "failure")) == 1


def test_a_long_read_shows_its_progress_on_a_terminal(cli, log, monkeypatch):
    pad(log, 200)
    monkeypatch.setattr(command, "QUIET_SECONDS", 0)
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True)
    *drawn, wiped, rest = cli("list").stderr.split("\r")[1:]
    shares = [int(line.removeprefix("Reading the agents' logs… ").rstrip("% ")) for line in drawn]
    assert shares == sorted(shares) and shares[0] < 50 < shares[-1]
    assert wiped.isspace() and "Reading" not in rest


def test_a_full_read_takes_longer_steps_among_more_sessions(home, shop, log, monkeypatch):
    old_sessions(home, shop, 8)
    monkeypatch.setattr(backfill, "_SESSIONS_FOR_A_SLICE", 1)
    shares, workspace = [], Workspace(str(shop.root))
    workspace.on_progress = shares.append
    workspace.catch_up()
    assert len(shares) == 2 and not workspace.sync.behind
    assert len({one for task in workspace.sync.tasks.all() for one in task.sessions}) == 9


def test_the_first_look_reads_less_of_the_past_the_more_logs_it_had_to_find(home, shop, log):
    log.bash("pytest -q", FAILING, 1)
    for number in range(2100):
        old = ClaudeLog(home, shop.root, start=time.time() - 9000 - number).prompt()
        os.utime(old.path, (old.now, old.now))
    workspace = first_look(shop)
    assert live(workspace, "failure") and workspace.sync.behind
    assert [task.sessions for task in workspace.sync.tasks.all()] == [(log.session,)]
