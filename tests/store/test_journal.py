"""The journal stays small, and `undo`, `restore` and live sessions do not notice."""

import os
import random

import pytest

from cockpit.store.journal import compact
from cockpit.store.store import _LISTING
from cockpit.store.undo import UNDO, lost_items


def observe(workspace, count, size=200):
    for _ in range(count):
        workspace.store.record("observed", "tell", session="s", detail="x" * size)


def test_a_catch_up_compacts_a_large_journal_and_undo_still_goes_all_the_way_back(workspace):
    first = workspace.editor.add("rule", "EU regions only")
    workspace.editor.edit(first.id, title="UK regions only")
    for _ in range(3):
        observe(workspace, 50, 100_000)
        workspace.catch_up()
        assert os.path.getsize(workspace.store.journal.path) < 2_300_000
    workspace.editor.reverse(UNDO)
    assert [item.title for item in workspace.items] == ["EU regions only"]
    workspace.editor.reverse(UNDO)
    assert not workspace.items


def test_an_offset_gives_all_that_came_after_it_however_often_it_is_compacted(workspace):
    journal, offsets = workspace.store.journal, {}
    for number in range(12):
        observe(workspace, 10)
        offsets[number] = journal.size()
        workspace.store.record("person", str(number))
        if number % 3 == 2:
            size = journal.size()
            compact(journal, 1000)
            assert journal.size() == size
    for number, offset in offsets.items():
        later = [int(entry.action) for entry in journal.entries(offset, "person")]
        assert later[number - 12 :] == list(range(number, 12))
    assert [entry.action for entry in journal.entries(offsets[11])] == ["11"]
    assert not list(journal.entries(journal.size()))


@pytest.mark.parametrize("seed", range(4))
def test_restore_finds_the_same_after_many_changes_from_outside(shop, workspace, seed):
    chance, store = random.Random(seed), workspace.store
    workspace.catch_up()
    for _ in range(80):
        name, status = f".cockpit/work/{chance.randrange(4)}.md", chance.choice(("open", "blocked"))
        if chance.random() < 0.2:
            (shop.root / name).unlink(missing_ok=True)
        else:
            shop.write(name, f"---\nstatus: {status}\n---\n# Step {chance.randrange(3)}\n")
        store.refresh()
    # With the index gone too, only the journal's changes say what the files held.
    for path in shop.root.glob(".cockpit/work/*"):
        path.unlink()
    store.index.drop(_LISTING)
    store.refresh()
    lost, size = lost_items(store), os.path.getsize(store.journal.path)
    compact(store.journal, 0)
    assert len(lost) == 4
    assert lost_items(store) == lost
    assert os.path.getsize(store.journal.path) < size / 3


def test_restore_passes_over_an_item_that_came_back_meanwhile(shop, workspace, cli):
    rule = cli.json("add", "rule", "EU regions only")
    text = shop.read(rule["path"])
    (shop.root / rule["path"]).unlink()
    workspace.catch_up()
    assert [item.id for item in workspace.editor.lost()] == [rule["id"]]
    shop.write(rule["path"], text + "\nThe contract says so.\n")
    assert workspace.editor.restore([rule["id"]]) == []
    assert [one["body"] for one in cli.json("list", "rule")] == ["The contract says so."]
