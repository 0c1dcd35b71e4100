import time

import pytest

from cockpit.base.clock import DAY
from cockpit.base.errors import CockpitError
from cockpit.checkpoints.pruning import PrunePlan
from cockpit.checkpoints.repository import expired_automatic


def end_session(clone, log):
    workspace = clone.open()
    workspace.checkpoints.save_automatic(log.session, "The session ended")
    return [one for one, reach in workspace.checkpoints.on_branch() if reach == "local"]


def test_an_automatic_checkpoint_stays_local_and_moves_nothing(ann):
    log = ann.work_on_discount()
    (kept,) = end_session(ann, log)
    assert kept.path.startswith(".git/cockpit/checkpoints/")
    assert (kept.message, kept.under("Failures")[0].text) == (
        "The session ended",
        "test_discount fails",
    )
    assert ann.shared_text() == ""
    assert ann.do("review", "--since", "1d")["checkpoints"] == []


def test_it_is_skipped_when_there_is_nothing_new_to_say(ann):
    assert end_session(ann, ann.log().prompt("hi").reply("Hello.")) == []
    log = ann.work_on_discount()
    saved = end_session(ann, log)
    assert len(saved) == 1 and end_session(ann, log) == saved
    log.edit("shop/cart.py")
    ann.do("checkpoint")
    assert len(end_session(ann, log)) == 1


def test_a_busy_day_keeps_only_its_newest_automatic_ones(ann):
    log = ann.work_on_discount()
    for number in range(7):
        kept = end_session(ann, log.edit(f"shop/part{number}.py"))
    assert len(kept) == 5
    assert "shop/part6.py" in kept[0].body


def test_thinning_keeps_each_recent_days_last():
    today = {f"today {hour}": 20 * DAY + hour for hour in range(6)}
    earlier = {"morning": 18 * DAY, "evening": 18 * DAY + 9, "long ago": 2 * DAY}
    assert expired_automatic(today | earlier, 20 * DAY + 10) == ["today 0", "morning", "long ago"]


def test_old_checkpoints_are_retired_only_where_git_can_restore_them(ann):
    def written(days_ago, commit=True):
        workspace = ann.open(clock=lambda: time.time() - days_ago * DAY)
        return workspace.checkpoints.share(workspace.checkpoints.draft(), commit=commit).checkpoint

    replaced, newest = written(50), written(40)
    written(60, commit=False)
    workspace = ann.open()
    plan = workspace.pruner.plan()
    assert [(one.id, why) for one, why in plan.checkpoints] == [
        (replaced.id, "50 days old, and discounts has a newer checkpoint")
    ]
    ann.do("add", "gap", "Refunds were never tried")
    workspace.catch_up()
    (gap,) = workspace.items
    with pytest.raises(CockpitError, match="has not outlived"):
        workspace.pruner.retire(PrunePlan([(gap, "")], [(newest, "")]))
    assert [one["id"] for one in ann.do("list", "gap")] == [gap.id]
    workspace.pruner.retire(plan)
    assert not (ann.root / replaced.path).exists()
    assert workspace.pruner.plan().checkpoints == []
    ann.git("restore", ".cockpit")
    assert (ann.root / replaced.path).exists()
