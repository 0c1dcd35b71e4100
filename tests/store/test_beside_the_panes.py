"""People and git go on changing files while the panes are open."""

import os

from cockpit.base.errors import CockpitError
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING
from tests.support.repos import Sandbox
from tests.tui.driving import note, panes


async def test_an_item_written_by_hand_survives_a_save_from_the_panes(shop, cli):
    async with panes(shop) as user:
        await user.press("r")
        await user.type("From the panes")
        note(shop, "rules", "r-1", "By hand")
        await user.press("enter")
        await user.saved()
    assert {item["title"] for item in cli.json("list")} == {"By hand", "From the panes"}


async def test_pull_and_switch_go_through_and_gits_index_is_left_alone(home, shop, cli, tmp_path):
    cli("init")
    log = ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1)
    [failure] = cli.json("list", "failure")
    cli("confirm", failure["id"])
    shop.commit()
    partner = Sandbox(tmp_path / "partner")
    shop.git("clone", "-q", ".", str(partner.root))
    partner.cockpit("edit", failure["id"], "--title", "Reworded there")
    partner.commit()
    async with panes(shop) as user:
        index = (shop.root / ".git/index").read_bytes()
        os.utime(shop.root / "shop/tax.py", (1, 1))  # a plain `git status` would refresh the index
        log.bash("pytest", FAILING, 1).reply()
        await user.settle()
        assert (shop.root / ".git/index").read_bytes() == index
        shop.git("pull", "-q", "--ff-only", str(partner.root))
        await user.sees("Reworded there")
        shop.git("switch", "-qc", "older", "HEAD~")
        await user.settle()
        assert "Reworded there" not in user.text and shop.git("status", "--porcelain") == ""


async def test_a_look_that_finds_nothing_new_draws_nothing(home, shop, monkeypatch):
    log = ClaudeLog(home, shop.root).prompt().reply()
    async with panes(shop, clock=lambda now=log.now: now) as user:
        drawn = []
        monkeypatch.setattr(user.app, "_display", lambda screen, update: drawn.append(update))
        for _ in range(3):
            await user.settle()
        assert not any(drawn)
        log.bash("pytest", FAILING, 1)
        await user.until(lambda: any(drawn))


async def test_brackets_in_a_title_are_shown_as_they_are_in_rows_and_messages(shop):
    titles = ("[/", "test_x[a-b]", '{"a": [true, false]}')
    for number, title in enumerate(titles):
        note(shop, "work", f"w-{number}", title)
    async with panes(shop) as user:
        assert all(title in user.text for title in titles)
        for title in titles:
            user.app.screen.key_bar.flash(title)
            user.app.ui.show_error(CockpitError(title))
            await user.pilot.pause()
            assert title in user.text.splitlines()[-1] and title in user.toasts
