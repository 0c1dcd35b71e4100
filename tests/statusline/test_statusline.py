import json

import pytest

from cockpit.base.files import Lock
from cockpit.statusline import entry
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import run_hook
from tests.support.outputs import FAILING
from tests.support.setting_up import init


def payload(shop, tokens, window=200_000, percent=None, session="s1"):
    context = {"total_input_tokens": tokens, "context_window_size": window}
    context["used_percentage"] = percent
    return {"session_id": session, "cwd": str(shop.root), "context_window": context}


@pytest.fixture
def line(shop, monkeypatch, capfd):
    def line(*figures, **more):
        monkeypatch.setattr(entry, "read_payload", lambda: payload(shop, *figures, **more))
        monkeypatch.setenv("COCKPIT_DEBUG", "1")
        entry.main()
        return capfd.readouterr().out.removesuffix("\n")

    return line


@pytest.fixture
def log(home, shop, workspace):
    return ClaudeLog(home, shop.root, "s1").prompt()


def caught_up(workspace):
    workspace.catch_up()
    return workspace.sync.sessions()[0].context


def test_it_shows_context_failures_gaps_and_the_top_prompt(workspace, log, line):
    log.bash("pytest", FAILING, 1).reply(tokens=160_000)
    workspace.editor.add("gap", "Refunds are untested")
    caught_up(workspace)
    assert line(160_000) == (
        "context 160k of 167k (95%) · ✗ 1 failure · ? 1 gap"
        " · ! Context is 95% of the way to compaction"
    )
    assert line(9_000, percent=5, session="s2") == "context 9k (5%) · ✗ 1 failure · ? 1 gap"


def test_just_after_a_compaction_it_shows_no_zero_and_no_stale_warning(workspace, log, line):
    log.reply(tokens=160_000)
    caught_up(workspace)
    assert line(0) == "context unknown"


def test_with_no_summary_it_claims_no_clean_slate_and_writes_nothing(shop, line):
    assert line(123_456, 1_000_000, 31) == "context 123k (31%) · cockpit has not looked yet"
    assert not (shop.root / ".git/cockpit").exists()


def test_the_clients_window_is_used_and_remembered_once(workspace, log, line, monkeypatch):
    log.reply(tokens=150_000)
    assert caught_up(workspace).window == 200_000
    assert line(150_000, 1_000_000) == "context 150k of 967k (15%)"
    log.reply(tokens=151_000)
    assert caught_up(workspace).window == 1_000_000
    monkeypatch.setattr(entry, "_remember_window", None)
    assert line(151_000, 1_000_000) == "context 151k of 967k (15%)"


def test_use_above_the_clients_window_disproves_it(workspace, log, line, monkeypatch):
    monkeypatch.setattr(entry, "_remember_window", None)
    log.reply(tokens=150_000)
    caught_up(workspace)
    assert line(380_000, 200_000, 100).startswith("context 380k ·")
    log.reply(tokens=380_000)
    caught_up(workspace)
    assert line(380_000, 200_000, 100) == "context 380k of 967k (39%)"


def test_the_users_own_window_outranks_the_clients(shop, workspace, log, line, monkeypatch):
    monkeypatch.setattr(entry, "_remember_window", None)
    shop.write(".cockpit/config.toml", "[context]\nwindow = 500000\n")
    log.reply(tokens=100_000)
    caught_up(workspace)
    assert line(100_000) == "context 100k of 467k (21%)"


def test_a_locked_store_or_a_damaged_summary_costs_no_line(shop, workspace, log, line):
    log.reply(tokens=50_000)
    caught_up(workspace)
    with Lock(str(shop.root / ".git/cockpit/lock"), 1):
        assert line(50_000, 1_000_000).startswith("context 50k")
    shop.write(".git/cockpit/summary.json", "[1, 2")
    assert line(50_000).endswith("has not looked yet")


@pytest.mark.parametrize("stdin", ["", "\x00[", '{"session_id": "s", "cwd": "/no/such"}'])
def test_bad_input_is_never_an_error(shop, stdin):
    done = shop.cockpit("statusline", stdin=stdin)
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("context unknown")


def test_the_installed_line_opens_neither_a_log_nor_the_index(shop, workspace, log):
    init(shop, "--statusline")
    log.reply(tokens=50_000)
    caught_up(workspace)
    command = json.loads(shop.read(".claude/settings.local.json"))["statusLine"]["command"]
    traced = command.replace(" -I ", " -X importtime -I ").replace(" 2>/dev/null", "")
    done = run_hook(shop, json.dumps(payload(shop, 50_000)), traced)
    assert done.stdout == "context 50k of 167k (29%)\n"
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "json" in imported and not imported & {"sqlite3", "argparse", "cockpit.agents.jsonl"}


def test_it_follows_what_a_person_adds_and_closes(workspace, line):
    gap = workspace.editor.add("gap", "Refunds are untested")
    assert line(0) == "context unknown · ? 1 gap"
    workspace.editor.close(gap.id)
    assert line(0) == "context unknown"
