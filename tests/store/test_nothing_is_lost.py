"""The repo changes under cockpit: it is created, moved or deleted, or the index goes."""

import os
import shutil
import time

import pytest

from cockpit.base.errors import CockpitError
from tests.support.claude_log import ClaudeLog
from tests.support.hooks import told_at_start
from tests.support.outputs import FAILING, PASSING
from tests.tui.driving import panes


def titles(items):
    return sorted(item["title"] for item in items)


def test_git_init_keeps_private_items_the_journal_and_the_hooks(shop, cli, home):
    shutil.rmtree(shop.root / ".git")
    cli("init", "--agent", "claude-code", "--yes")
    cli("add", "rule", "Kept", "--private")
    cli("add", "rule", "Undone", "--private")
    shop.git("init", "-q")
    assert titles(cli.json("list", "rule")) == ["Kept", "Undone"]
    cli("undo")
    assert titles(cli.json("list", "rule")) == ["Kept"]
    assert "Kept" in told_at_start(shop)
    assert not list(home.rglob("r-*.md"))
    assert cli("uninit", "--yes").returncode == 0
    assert not (shop.root / ".claude/settings.local.json").exists()


async def test_open_panes_follow_git_init(shop, cli):
    shutil.rmtree(shop.root / ".git")
    cli("add", "rule", "Before", "--private")
    async with panes(shop) as user:
        shop.git("init", "-q")
        await user.press("r")
        await user.type("After")
        await user.press("enter")
        await user.saved()
    assert titles(cli.json("list", "rule")) == ["After", "Before"]
    assert "After" in shop.read(".git/cockpit/journal.jsonl")


@pytest.mark.parametrize("what", [".", ".git"])
async def test_panes_say_that_the_repo_has_moved_and_write_nothing_there(shop, tmp_path, what):
    gone = shop.root / what
    async with panes(shop) as user:
        gone.rename(tmp_path / "moved")
        await user.sees("has moved or gone")
        await user.pilot.press("r")
        await user.pilot.pause()
        await user.pilot.press(*"Typed", "enter")
        with pytest.raises(CockpitError, match="has moved or gone"):
            await user.settle()
        await user.sees("Typed")
    assert not gone.exists()
    assert not (shop.root / ".cockpit").exists()


def rebuild_index(shop):
    for file in (shop.root / ".git/cockpit").glob("index.db*"):
        file.unlink()


def test_rebuilding_the_index_keeps_a_gap_of_many_committed_files(shop, cli):
    cli("status")
    for number in range(70):
        shop.write(f"shop/part{number}.py", "PART = 1\n")
    cli("status")
    shop.commit()
    assert titles(cli.json("list", "gap")) == ["70 files changed, no test run since"]
    rebuild_index(shop)
    assert titles(cli.json("list", "gap")) == ["70 files changed, no test run since"]


def test_rebuilding_the_index_keeps_an_edit_committed_long_ago_until_tests_pass(shop, cli, home):
    shop.write("shop/tax.py", "RATE = 0.21\n")
    log = ClaudeLog(home, shop.root).prompt().edit("shop/tax.py")
    cli("status")
    shop.commit()
    before = titles(cli.json("list", "gap"))
    assert before == ["tax.py changed, no test run since"]
    shop.git("reflog", "expire", "--expire=now", "--all")
    rebuild_index(shop)
    assert titles(cli.json("list", "gap")) == before
    log.now += 4000
    log.bash("pytest", PASSING)
    rebuild_index(shop)
    assert cli.json("list", "gap") == []


def test_only_a_changed_file_costs_the_import_of_the_decoder(shop, cli, home):
    def imports():
        return shop.cockpit("status", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    cli("add", "rule", "Café")
    log = ClaudeLog(home, shop.root).prompt().bash("pytest", FAILING, 1)
    cli("status")
    log.bash("pytest", FAILING, 1)
    assert "bs4" not in imports()
    shop.write(".cockpit/rules/new.md", "# By hand\n")
    assert "bs4" in imports()


@pytest.mark.parametrize("put_back", [False, True])
def test_a_stored_gap_keeps_its_committed_files_with_no_snapshot(shop, cli, home, put_back):
    """As at the first run after an upgrade from 0.1, which wrote none."""
    path = shop.write("shop/tax.py", "RATE = 0.21\n")
    log = ClaudeLog(home, shop.root, start=time.time() - 600).prompt().edit("shop/tax.py")
    os.utime(path, (log.now - 1, log.now - 1))
    before = titles(cli.json("list", "gap"))
    assert before == ["tax.py changed, no test run since"]
    shop.git("restore", ".") if put_back else shop.commit()
    shop.git("reflog", "expire", "--expire=now", "--all")
    (snapshot,) = (shop.root / ".git/cockpit").rglob("*changes.json")
    snapshot.unlink()
    rebuild_index(shop)
    assert titles(cli.json("list", "gap")) == ([] if put_back else before)
