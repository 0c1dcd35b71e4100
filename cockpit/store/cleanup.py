"""Clears the local folder of what only cockpit wrote and nothing will ask for again."""

import os

from cockpit.base.clock import DAY, iso
from cockpit.model.items import Item
from cockpit.store.item_files import shared_place
from cockpit.store.paths import StorePaths
from cockpit.store.state import Key
from cockpit.store.store import Store

CLOSED_FINDING_DAYS = 90
_LAST_DAY = Key[float]("last cleanup")
# What a worktree derives. Its items, overrides and checkpoints outlive it.
_DERIVED = ("activity", "brief.json", "generations", "skip.json", "summary.json")
# 0.1 derived these, and they may hold text that it failed to redact.
_OBSOLETE = ("last-brief.md", "shapes.json", "trail", "triggers.json")


def tidy_daily(store: Store) -> None:
    """Call it holding the lock."""
    today = store.clock() // DAY
    if store.can_write_local and store.index.get(_LAST_DAY) != today:
        store.index.put(_LAST_DAY, today)
        _remove_old_findings(store)
        _forget_removed_worktrees(store)
        _delete(store.paths, _OBSOLETE)


def _remove_old_findings(store: Store) -> None:
    before = iso(store.clock() - CLOSED_FINDING_DAYS * DAY)
    old = {item.id for item in store.view.items.values() if _has_expired(item, before)}
    if not old:
        return
    for entry in store.journal.entries():
        if entry.actor != "observed":
            old.difference_update(change.id for change in entry.changes)
    with store.action("observed", "expire") as writer:
        for item_id in sorted(old.intersection(writer.view.items)):
            writer.remove(writer.view.items[item_id])


def _has_expired(item: Item, before: str) -> bool:
    if item.live or not item.local or item.source != "observed" or not item.seen:
        return False
    valued = item.workaround or item.confirmed or item.corrected or item.private or item.brief
    return not valued and max(item.seen, item.closed or "") < before


def _forget_removed_worktrees(store: Store) -> None:
    local, db = store.paths.local, store.index.db
    for (name,) in db.execute("SELECT DISTINCT scope FROM state WHERE scope != ''").fetchall():
        if os.path.exists(os.path.join(os.path.dirname(local), "worktrees", name)):
            continue
        with store.index.transaction():
            db.execute("DELETE FROM state WHERE scope = ?", (name,))
            db.execute("DELETE FROM events WHERE scope = ?", (name,))
            db.execute("DELETE FROM files WHERE place = ?", (shared_place(name),))
        _delete(store.paths._replace(worktree=name), _DERIVED + _OBSOLETE)


def _delete(paths: StorePaths, names: tuple[str, ...]) -> None:
    for path in map(paths.for_worktree, names):
        if os.path.isfile(path):
            os.unlink(path)
        elif os.path.isdir(path):
            import shutil  # start-up cost

            shutil.rmtree(path, ignore_errors=True)
