"""The panes following logs and files by themselves."""

import threading

import pytest

from cockpit.tui.app import Cockpit
from cockpit.workspace.workspace import Workspace
from tests.support.delivery import tell_at_prompt, tell_at_start
from tests.tui.driving import Driver, note, panes
from tests.tui.story import FAILED, PASSED


async def test_a_failure_appears_marked_as_new_and_leaves_when_it_passes(shop, log):
    async with panes(shop, (44, 24)) as user:
        log.bash("pytest -q | tail", FAILED)
        await user.sees("•✗ test_refund_rounding")
        await user.press("2", "enter")
        assert "$ pytest -q | tail" in user.text
        assert "Trust" not in user.text
        await user.press("escape")
        assert "•" not in user.text
        log.bash("pytest -q", PASSED)
        await user.until(lambda: "test_refund_rounding" not in user.text)


async def test_a_refresh_moves_neither_the_selection_nor_the_scroll(shop):
    for number in range(10, 50):
        note(shop, "work", f"w-{number}", f"Task {number}", created=f"2026-01-01T00:{number}:00Z")
    async with panes(shop, (44, 24)) as user:
        await user.press("pagedown", "pagedown", "k", "k")
        before = [line for line in user.text.splitlines() if "Task" in line]
        note(shop, "work", "w-new", "Task 99", created="2026-02-01T00:00:00Z")
        await user.sees("Work (41)")
        assert [line for line in user.text.splitlines() if "Task" in line] == before
        assert any(line.startswith("▸") for line in before)


async def test_the_panes_are_painted_before_any_log_is_read(shop, log, monkeypatch):
    release, catch_up = threading.Event(), Workspace.catch_up
    monkeypatch.setattr(
        Workspace,
        "catch_up",
        lambda *args, **options: release.wait() and catch_up(*args, **options),
    )
    async with Cockpit(Workspace(str(shop.root))).run_test() as pilot:
        try:
            await Driver(pilot).sees("5 Alerts")
            assert "reading logs" in Driver(pilot).text
        finally:
            release.set()
        await Driver(pilot).sees("Fix the discount rounding")


async def test_a_first_run_says_how_to_connect_and_where_it_looked(shop):
    async with panes(shop, (44, 24)) as user:
        assert "cockpit init" in user.text
        assert "~/.claude/projects" in user.text
    assert shop.git("status", "--porcelain", "--ignored") == ""


async def test_a_file_that_does_not_parse_is_shown_with_its_cause(shop):
    shop.write(".cockpit/rules/broken.md", "---\nfiles: [a\n---\n# Broken\n")
    async with panes(shop) as user:
        await user.press("5")
        assert user.selected.path == ".cockpit/rules/broken.md"
        assert ".cockpit/rules/broken.md" in user.text
        assert user.selected.message[:20] in user.text


async def test_text_is_never_markup_or_an_escape(shop, log):
    title = "list[str] [/api] [@click=quit]x\\ 返金 🎉"
    log.title(f"\x1b]52;c;eA==\x07\x1b[2J{title}")
    async with panes(shop, (120, 30)) as user:
        assert user.text.count(title) == 2
        assert "\x1b" not in user.text
        await user.press("/", *"[/a", "enter")
        assert "Work (1) /[/a" in user.text
        await user.press("p")
        assert "pinned" in user.text
        await user.press("y")
        assert title in user.app.clipboard


async def test_a_rule_is_pending_and_then_delivered(shop, log):
    hook = Workspace(str(shop.root))
    note(shop, "rules", "r-1", "Whole cents only")
    log.hook_context(tell_at_start(hook, log.session, "startup")).reply()
    async with panes(shop) as user:
        assert "tokens, delivered" in user.text
        await user.press("r")
        await user.type("No redis")
        await user.press("enter")
        await user.sees("pending")
        assert "No redis" in tell_at_prompt(hook, log.session, "Go on")
        await user.sees("delivered │")
    hook.close()


async def test_the_bell_rings_once_and_only_when_unfocused(shop, log):
    async with panes(shop) as user:
        rung = []
        user.app.bell = lambda: rung.append(True)
        log.reply(tokens=160_000)
        await user.sees("! Context")
        assert not rung
        user.app.app_focus = False
        log.compact().reply(tokens=30_000).reply(tokens=161_000)
        await user.sees("161k")
        log.reply(tokens=162_000)
        await user.sees("162k")
        assert rung == [True]


async def test_trouble_in_catching_up_is_shown_until_it_passes(shop, monkeypatch):
    monkeypatch.setattr("cockpit.tui.backend._RETRY_SECONDS", 0.05)
    async with panes(shop) as user:
        config = shop.write(".cockpit/config.toml", "version = 99\n")
        await user.sees("Cannot catch up")
        config.unlink()
        await user.until(lambda: "Cannot catch up" not in user.text)


async def test_a_file_that_cannot_be_used_is_named_and_the_panes_go_on(shop, monkeypatch):
    monkeypatch.setattr("cockpit.tui.backend._RETRY_SECONDS", 0.05)
    note(shop, "work", "w-1", "Refunds")
    async with panes(shop, (160, 45)) as user:
        journal = shop.root / ".git/cockpit/journal.jsonl"
        journal.unlink(missing_ok=True)
        journal.mkdir()
        await user.sees("Cannot catch up")
        await user.pilot.press("p")
        await user.until(lambda: "journal.jsonl" in user.toasts)
        journal.rmdir()
        await user.until(lambda: "Cannot catch up" not in user.text)


async def test_a_crash_in_the_worker_ends_the_app(shop):
    with pytest.raises(ZeroDivisionError):
        async with panes(shop) as user:
            user.app.ui.backend.ask(lambda workspace: 1 / 0)
            await user.until(lambda: user.app.return_code)


async def test_keys_can_be_remapped_and_a_bad_entry_costs_only_itself(shop):
    path = note(shop, "work", "w-1", "Refunds")
    shop.write(".cockpit/config.toml", '[screen.keys]\ndone = "w"\nfly = "u"\n')
    async with panes(shop) as user:
        assert "w done" in user.text
        assert "fly is no action" in user.toasts
        await user.press("space")
        assert "closed" not in path.read_text()
        await user.press("w")
        assert "status: closed" in path.read_text()


async def test_the_panes_outlive_their_index(shop, log):
    async with panes(shop) as user:
        for path in (shop.root / ".git/cockpit").glob("index.db*"):
            path.unlink()
        log.bash("pytest -q", FAILED, 1)
        await user.sees("test_refund_rounding")


async def test_the_title_of_every_pane_shows_at_any_size_and_the_selection_survives(shop, log):
    log.bash("pytest -q", FAILED, 1).reply(tokens=160_000)
    async with panes(shop, (160, 45)) as user:
        await user.press("2")
        for size in ((44, 24), (80, 24), (90, 14), (24, 8), (3, 2), (160, 45)):
            await user.pilot.resize_terminal(*size)
            await user.settle()
            titles = ("1 Work", "2 Failures (1)", "3 Gaps", "4 Context", "5 Alerts (1)")
            assert size == (3, 2) or all(title in user.text for title in titles), user.text
        assert "▸✗ test_refund_rounding" in user.text
