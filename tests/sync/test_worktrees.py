"""Work in another worktree, and what a pass leaves on record, through the whole of a catch-up."""

import shutil
import time

import pytest

from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING, PASSING
from tests.support.repos import Sandbox


def caught_up(root):
    workspace = Workspace(str(root))
    workspace.catch_up()
    return workspace


def rows(cli, cwd="."):
    return {item["kind"]: item for item in cli.json("list", cwd=cwd) if item["kind"] != "work"}


@pytest.mark.parametrize("place", ["../rates", ".claude/worktrees/rates"])
def test_work_counts_in_the_worktree_where_it_was_done(shop, cli, home, place):
    shop.git("worktree", "add", "-qb", "rates", place)
    there = Sandbox((shop.root / place).resolve())
    path = there.write("shop/tax.py", "RATE = 1\n")
    log = ClaudeLog(home, shop.root, start=time.time()).prompt().edit(str(path))
    log.bash(f"cd {place} && pytest", FAILING, 1)
    assert rows(cli) == {}
    found = rows(cli, place)
    assert (found["failure"]["branch"], found["gap"]["files"]) == ("rates", ["shop/tax.py"])
    log.bash("pytest", PASSING)
    assert rows(cli, place).keys() == {"failure", "gap"}
    log.bash(f"cd {there.root} && pytest", PASSING)
    assert rows(cli, place) == {}


def test_what_a_pass_covered_and_a_committed_weakening_outlive_the_cache_and_logs(shop, cli, home):
    shop.git("checkout", "-qb", "rates")
    shop.write("shop/tax.py", "RATE = 1\n")
    shop.commit()
    caught_up(shop.root)
    shop.write("tests/test_cart.py", "")
    shop.commit()
    ClaudeLog(home, shop.root, branch="rates", start=time.time() + 1).bash("pytest -q", PASSING)
    covered = caught_up(shop.root).sync.covered()
    assert {one.path: (one.blob, one.command, one.source) for one in covered} == {
        path: (shop.git("rev-parse", f"HEAD:{path}").strip(), "pytest -q", "claude-code")
        for path in ("shop/tax.py", "tests/test_cart.py")
    }
    shutil.rmtree(home / ".claude")
    for file in (shop.root / ".git/cockpit").glob("index.db*"):
        file.unlink()
    assert caught_up(shop.root).sync.covered() == covered
    assert rows(cli)["gap"]["key"] == "weakened:tests/test_cart.py"
    shop.git("checkout", "main", "--", "tests/test_cart.py")
    assert "weakened:tests/test_cart.py" not in [item["key"] for item in cli.json("list")]
