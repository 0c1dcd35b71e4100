"""Prune, restore, import and the like, and trouble in the background."""

import sqlite3
import threading

from cockpit.sync.service import Sync
from tests.tui.driving import files, note, panes
from tests.tui.story import FAILED


async def test_prune_retires_only_what_stays_ticked(shop):
    paths = [note(shop, "gaps", f"g-{n}", f"Old {n}", branch="gone") for n in (1, 2)]
    async with panes(shop) as user:
        await user.press("K")
        await user.sees("[x] Old 2")
        await user.click("[x] Old 1")
        await user.press("enter")
        await user.sees("Retired 1 item")
    assert ["status: closed" in path.read_text() for path in paths] == [False, True]


async def test_an_item_whose_file_was_removed_is_restored(shop, cli):
    cli("add", "work", "Refunds")
    shop.git("clean", "-fdxq")
    async with panes(shop) as user:
        await user.press("u")
        await user.sees("[x] work: Refunds")
        await user.press("enter")
        await user.saved()
        await user.press("u")
        assert "Nothing is lost" in user.text
    assert "# Refunds" in files(shop, "work")[0]


async def test_imported_rules_are_confirmed_together(shop):
    shop.write("AGENTS.md", "# Rules\n\n- Never use floats for money.\n- Always run the tests.\n")
    shop.write("TODO.md", "- [ ] Ship refunds\n")
    async with panes(shop) as user:
        await user.press("I")
        await user.sees("[x] TODO.md")
        await user.press("j", "space", "enter")
        await user.sees("Imported 2 items")
        assert all("status: proposed" in text for text in files(shop, "rules"))
        await user.press("R", "*", "a")
    assert ["status: open" in text for text in files(shop, "rules")] == [True, True]
    assert not files(shop, "work")


async def test_a_change_that_cannot_be_undone_is_passed_over(shop, cli):
    first, second = note(shop, "work", "w-1", "One"), note(shop, "work", "w-2", "Two")
    cli("close", "w-1")
    cli("close", "w-2")
    second.unlink()
    async with panes(shop) as user:
        await user.press("z")
        assert "no longer here" in user.toasts
        await user.press("U", "z")
    assert "status: closed" not in first.read_text()


async def test_a_long_catch_up_shows_progress_and_can_be_stopped(shop, log, monkeypatch):
    finish, step = threading.Event(), Sync.step

    def endless(watch, **options):
        step(watch, **options)
        if not finish.is_set():
            watch.behind, watch.progress = True, 0.42

    async with panes(shop) as user:
        monkeypatch.setattr(Sync, "step", endless)
        log.reply()
        try:
            await user.sees("reading logs 42%")
            await user.pilot.press("ctrl+x")
            await user.sees("stopped reading at 42%")
            log.bash("pytest -q", FAILED, 1)
            await user.app.ui.backend.ask(lambda workspace: None)
            await user.pilot.pause(0.3)
            assert "test_refund_rounding" not in user.text
        finally:
            finish.set()
        await user.pilot.press("ctrl+x")
        await user.sees("test_refund_rounding")


async def test_an_error_in_the_index_costs_only_that_action(shop, log):
    async with panes(shop) as user:
        app = user.app
        app.ui.spawn(app.ui.backend.ask(lambda ws: ws.store.index.db.execute("SELECT * FROM lost")))
        await user.until(lambda: "it is only a cache" in user.toasts)
        log.bash("pytest -q", FAILED, 1)
        await user.sees("test_refund_rounding")


async def test_an_error_in_the_index_while_looking_is_shown_until_it_passes(shop, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    async with panes(shop) as user:
        with monkeypatch.context() as patch:
            patch.setattr("cockpit.workspace.poller.overview", full)
            note(shop, "work", "w-1", "Refunds")
            await user.sees("Cannot catch up")
        await user.settle()
        assert "Refunds" in user.text
        assert "Cannot catch up" not in user.text
