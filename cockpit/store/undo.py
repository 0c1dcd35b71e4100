"""Undo and redo, worked out from the journal so that they survive a restart."""

from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import Item, differences, field_values, item_from
from cockpit.repo.git import run_git
from cockpit.store.item_files import shared_place
from cockpit.store.journal import Actor, JournalChange, JournalEntry
from cockpit.store.paths import SHARED_FOLDER
from cockpit.store.proposals import is_persons
from cockpit.store.store import Store
from cockpit.store.view import LOCAL_FIELDS
from cockpit.store.writer import Writer, checksum

UNDO, REDO, SKIP = "undo", "redo", "skip undo"
_SKIP_HINT = "Change it by hand, or pass over this step with `cockpit undo --skip`."

# A later observation of these is no reason to refuse.
_INCIDENTAL = LOCAL_FIELDS | {"path", "seen", "evidence", "attempts", "session"}


def reverse_last(store: Store, actor: Actor, how: str, author: str | None) -> JournalEntry:
    """Undoes, redoes or passes over the actor's last action in this worktree, and returns it."""
    with store.lock:
        done, undone = _stacks(store, actor)
        stack = undone if how == REDO else done
        if not stack:
            raise CockpitError(f"There is nothing to {REDO if how == REDO else UNDO}.")
        entry, original = stack[-1]
        store.refresh()
        if how != SKIP:
            _check_unchanged(entry, dict(store.view.items), original, how)
        with store.action(actor, how, author=author, reverses=entry.id) as writer:
            for change in reversed(entry.changes if how != SKIP else ()):
                _reverse(writer, change)
        return original


_Stack = list[tuple[JournalEntry, JournalEntry]]
"""The entry to reverse, and the action as the person first made it."""


def _stacks(store: Store, actor: Actor) -> tuple[_Stack, _Stack]:
    done: _Stack = []
    undone: _Stack = []
    for entry in store.journal.entries(actor=actor):
        if entry.worktree != store.paths.worktree:
            continue
        source, target = (undone, done) if entry.action == REDO else (done, undone)
        if entry.reverses is None:
            if entry.changes:
                done.append((entry, entry))
                undone.clear()
        elif entry.changes or entry.action == SKIP:
            original = source.pop()[1] if source else entry
            if entry.action != SKIP:
                target.append((entry, original))
    return done, undone


def _check_unchanged(
    entry: JournalEntry, items: dict[str, Item], original: JournalEntry, how: str
) -> None:
    for change in reversed(entry.changes):
        current = items.pop(change.id, None)
        if change.after is None:
            cause = "it exists again" if current else ""
        elif current is None:
            cause = "it is no longer here"
        else:
            whole = change.before is None
            expected = item_from(change.after)._asdict() if whole else field_values(change.after)
            changed = sorted(differences(current, expected).keys() - _INCIDENTAL)
            cause = f"its {' and '.join(changed)} changed since" if changed else ""
            items[change.id] = current._replace(**field_values(change.before or {}))
        if current and not cause and entry.actor == "agent" and _was_adopted(current, change):
            cause = "a person has confirmed it since"
        if cause:
            raise CockpitError(
                f"Cannot {how} `{original.action}` on {change.id}: {cause}.",
                _SKIP_HINT if how == UNDO else "",
            )


def _was_adopted(item: Item, change: JournalChange) -> bool:
    """Whether a rule or decision that an agent was free to edit is now a person's."""
    return change.before is not None and item.source == "agent" and is_persons(item)


def _reverse(writer: Writer, change: JournalChange) -> None:
    if change.after is None and change.before is not None:
        writer.create(item_from(change.before), change.text)
        return
    item = writer.view.items[change.id]
    if change.before is None:
        writer.remove(item)
        return
    untouched = checksum(writer.text_of(writer.view.files[item.id][0]).text) == change.checksum
    if not (untouched or change.before):  # it changed no field, but only a comment or the like
        raise CockpitError(
            f"Cannot reverse an edit to {item.path}, which has changed since.", _SKIP_HINT
        )
    writer.update(item, field_values(change.before), change.text if untouched else None)


class Lost(NamedTuple):
    """An item that the journal remembers and the disk has lost, as after `git clean`."""

    item: Item
    text: str | None
    """Its file, if cockpit saw it just before it went."""


def lost_items(store: Store) -> list[Lost]:
    """Oldest first. What git has in some commit is not lost, only on another branch.

    The main checkout also answers for the worktrees that have been removed.
    """
    paths, view = store.paths, store.view
    present = {*view.items, *view.aliases}
    damaged = {problem.path for problem in view.problems}

    def belongs_here(item: Item, worktree: str | None) -> bool:
        if worktree is None or paths.worktree is not None:
            return worktree == paths.worktree
        return not (paths.has_worktree(worktree) or is_accepted_copy(item))

    gone = [
        lost
        for item_id, (lost, worktree) in _last_known(store).items()
        if item_id not in present and lost.item.path not in damaged
        if belongs_here(lost.item, worktree)
    ]
    committed = _committed_paths(paths.root) if gone else set()
    return [lost for lost in gone if lost.item.path not in committed]


def _last_known(store: Store) -> dict[str, tuple[Lost, str | None]]:
    """By id, each item that nobody deleted through cockpit, and the worktree that held it."""
    known: dict[str, tuple[Lost, str | None]] = {}
    for entry in store.journal.entries():
        for change in entry.changes if entry.actor != "observed" else ():
            last = known.pop(change.id, None)
            if change.before is not None and change.after is not None:
                if last:
                    changed = last[0].item._replace(**field_values(change.after))
                    known[change.id] = Lost(changed, None), last[1]
                    if "local" in change.after:
                        moved = changed._replace(path=change.path)
                        known[change.id] = Lost(moved, None), entry.worktree
            elif record := change.after or (change.before if entry.actor == "outside" else None):
                item, worktree = item_from(record), entry.worktree
                # A linked worktree may be the first to see a change in the main checkout.
                if change.sighting and change.sighting.place == shared_place(None):
                    item = item._replace(path=f"{SHARED_FOLDER}/{change.sighting.name}")
                    worktree = None
                known[change.id] = Lost(item, change.text), worktree
    return known


def _committed_paths(root: str) -> set[str]:
    options = ("--branches", "--remotes", "--format=", "--name-only", "-z")
    names = run_git(root, "log", *options, "--", SHARED_FOLDER)
    return {name.strip() for name in (names or b"").decode(errors="replace").split("\0")}
