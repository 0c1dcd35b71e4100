import contextlib
import time

from cockpit.base.clock import DAY
from cockpit.store.undo import UNDO
from cockpit.workspace.workspace import Workspace
from tests.support.claude_log import ClaudeLog
from tests.support.outputs import FAILING


def days_later(root, days):
    workspace = Workspace(str(root), clock=lambda: time.time() + days * DAY)
    workspace.editor.add("note", f"Day {days}")
    workspace.catch_up()
    return contextlib.closing(workspace)


def failures(workspace):
    return [item for item in workspace.items if item.kind == "failure"]


def fail(home, shop, workspace):
    log = ClaudeLog(home, shop.root, start=time.time() - 60).prompt().bash("pytest -q", FAILING, 1)
    workspace.catch_up()
    return log


def test_a_finding_that_a_check_closed_goes_after_three_months(home, shop, workspace):
    fail(home, shop, workspace).edit("shop/cart.py").bash("pytest -q", "1 passed in 0.01s")
    workspace.catch_up()
    with days_later(shop.root, 80) as later:
        assert [item.status for item in failures(later)] == ["closed"]
    with days_later(shop.root, 100) as later:
        assert not failures(later)


def test_a_finding_that_a_person_closed_stays_and_can_still_be_undone(home, shop, workspace):
    fail(home, shop, workspace)
    workspace.editor.close(failures(workspace)[0].id)
    with days_later(shop.root, 100) as later:
        later.editor.reverse(UNDO)
        later.editor.reverse(UNDO)
        assert [item.status for item in failures(later)] == ["open"]


def test_a_removed_worktree_leaves_only_its_items(shop, tmp_path):
    def scopes(workspace):
        return {row[0] for row in workspace.store.index.db.execute("SELECT scope FROM state")}

    for name in ("gone", "kept"):
        shop.git("worktree", "add", "-q", str(tmp_path / name))
        with days_later(tmp_path / name, 0) as linked:
            linked.editor.add("rule", f"From {name}", private=True)
    shop.git("worktree", "remove", "--force", str(tmp_path / "gone"))
    with days_later(shop.root, 1) as main:
        assert scopes(main) == {"", "kept"}
        assert {"From gone", "From kept"} < {item.title for item in main.items}
    generations = shop.root.glob(".git/cockpit/worktrees/*/generations")
    assert [folder.parent.name for folder in generations] == ["kept"]
