"""The items of one checkout. Read them freely; change them inside an `action`."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from cockpit.base.clock import iso
from cockpit.base.files import Lock, has_locks
from cockpit.model.items import Item, Kind, differences, fields_of, item_record
from cockpit.repo.checkout import find_checkout
from cockpit.store.index import Index
from cockpit.store.item_files import LOCAL, Difference, FileKey, ItemFiles, generation_of, kind_of
from cockpit.store.journal import Actor, Journal, JournalChange, JournalEntry, OutsideEdit
from cockpit.store.paths import StorePaths
from cockpit.store.proposals import Files, Proposal, Proposals
from cockpit.store.state import StateKey
from cockpit.store.view import LocalOverrides, View, build_view, retired_by

if TYPE_CHECKING:
    from cockpit.store.writer import Writer

_LISTING = StateKey[int]("item files")
"""The `generation_of` the item files as they were last read."""


class Store:
    """`timeout` is the seconds to wait for a lock. If not `cached`, `index.db` is left alone."""

    def __init__(
        self, paths: StorePaths, clock: Callable[[], float], timeout: float, *, cached: bool = True
    ) -> None:
        self._cached = cached
        self.paths = paths
        self.clock = clock
        self.can_write_local = writable = paths.prepare_local()
        self.lock = Lock(paths.in_local("lock"), timeout)
        self.journal = Journal(paths.in_local("journal.jsonl") if writable else None)
        self.index = self._open_index(timeout)
        self._overrides = LocalOverrides(paths.for_worktree("marks.json"), writable=writable)
        self.proposals = Proposals(paths.in_local("proposals.json"), writable=writable)
        self.proposals.file.reload()
        self._item_files = ItemFiles(paths, self.index, writable=writable)
        self._view: View | None = None
        self._items: tuple[View, tuple[Item, ...]] | None = None
        self._listed: int | None = None

    def _open_index(self, timeout: float) -> Index:
        path, scope = self.paths.in_local("index.db"), self.paths.worktree or ""
        if not (self._cached and self.can_write_local):
            return Index(None, scope, timeout)
        try:
            if os.path.exists(path) and os.path.getsize(path):
                return Index(path, scope, timeout)
            with self.lock:
                return Index(path, scope, timeout)
        except sqlite3.OperationalError:
            # SQLite cannot share a file without locks. The index is a cache, so memory will do.
            if not os.path.exists(path) or has_locks(path):
                raise
            return Index(None, scope, timeout)

    @property
    def view(self) -> View:
        """The same object until something changes."""
        if self._view is None:
            self._view = build_view(
                self._item_files, self._overrides, self.proposals, self.paths.worktree
            )
        return self._view

    @property
    def files(self) -> Files:
        """As they are on disk, with no override or proposal applied."""
        return self._item_files.files

    def item_in(self, key: FileKey, text: str) -> Item | None:
        """What that file would hold, with this text."""
        item, path = self._item_files.parse(key, text).item, self._item_files.shown_path(key)
        return item and item._replace(path=path, local=key[0] == LOCAL)

    def with_overrides(self, item: Item) -> Item:
        return self._overrides.applied_to(item)

    def keep_proposal(self, proposal: Proposal) -> None:
        """Call it holding the lock."""
        self.proposals.put(proposal)
        self._view = None

    @property
    def items(self) -> tuple[Item, ...]:
        """All of them, oldest first. The same object until one changes."""
        view = self.view
        if self._items is None or self._items[0] is not view:
            items = tuple(view.items.values())
            if retired := retired_by(items):
                items = tuple(
                    item._replace(status="superseded") if item.id in retired else item
                    for item in items
                )
            self._items = view, items
        return self._items[1]

    def find(self, id_prefix: str) -> Item:
        item_id = self.view.find(id_prefix).id
        return next(item for item in self.items if item.id == item_id)

    @property
    def generation(self) -> str:
        """The same in any process, until an item changes."""
        return f"{self._listed} {self._overrides.file.stamp} {self.proposals.stamp}"

    def shared_generation(self) -> int:
        """As `item_files.shared_generation`, but of the files as they were last read."""
        files = self._item_files.files.items()
        return generation_of({key: file.stamp for key, file in files if key[0] != LOCAL})

    def has_changed(self) -> bool:
        return generation_of(self._item_files.on_disk()) != self._listed

    def refresh(self) -> None:
        """Takes in whatever has changed on disk, and journals what cockpit did not do itself."""
        if self._overrides.file.reload() | self.proposals.file.reload():
            self._view = None
        item_files = self._item_files
        on_disk = item_files.on_disk()
        listed = generation_of(on_disk)
        if listed == (self._listed if item_files.loaded else self.index.get(_LISTING)):
            self._listed = listed
            return
        self._view = None
        with self.lock, self.index.transaction():
            found = [
                change for key in item_files.stale(on_disk) if (change := item_files.reread(key))
            ]
            # To a new index every file is new, which is no change to record.
            if found and self.index.get(_LISTING) is not None:
                self.record("outside", "change files", tuple(_outside_changes(found, item_files)))
            self._note_listing()
            self._end_outdated_proposals()

    def read_kinds(self, *kinds: Kind) -> tuple[Item, ...]:
        """For a store that is not `cached`: reads only those items, and takes no lock."""
        for key in self._item_files.on_disk():
            if kind_of(key) in kinds:
                self._item_files.reread(key)
        return tuple(self.view.items.values())

    def _end_outdated_proposals(self) -> None:
        """One that a branch switch has hidden is left: its change comes back with the branch."""
        self.proposals.file.reload()
        for one in self.proposals:
            here = one.key[0] in (self._item_files.own, LOCAL) and not one.ended
            outdated = here and not one.matches(self.files)
            if outdated and one.branch == find_checkout(self.paths.root).branch():
                self.keep_proposal(one._replace(ended=True))

    def _note_listing(self) -> None:
        files = self._item_files.files
        self._listed = generation_of({key: file.stamp for key, file in files.items()})
        self.index.put(_LISTING, self._listed)

    @contextlib.contextmanager
    def action(
        self,
        actor: Actor,
        name: str,
        *,
        author: str | None = None,
        reverses: str | None = None,
    ) -> Iterator["Writer"]:
        """One whole action: under the lock, on the files as they now are, and journalled."""
        from cockpit.store.writer import Writer  # start-up cost: most hooks only read

        with self.lock:
            self.refresh()
            writer = Writer(
                self.paths,
                self._item_files,
                self._overrides,
                self.proposals,
                self.view,
                observing=actor == "observed",
            )
            try:
                with self.index.transaction():
                    yield writer
                    if writer.wrote:
                        self._note_listing()
            finally:
                # What was written before an error is still journalled, so that it can be undone.
                if writer.wrote:
                    self._view = None
                writer.finish()
                if writer.changes or reverses:
                    self.record(actor, name, tuple(writer.changes), author, reverses)

    def record(
        self,
        actor: Actor,
        action: str,
        changes: tuple[JournalChange, ...] = (),
        author: str | None = None,
        reverses: str | None = None,
        *,
        session: str | None = None,
        detail: str | None = None,
    ) -> None:
        entry_id, time, worktree = os.urandom(6).hex(), iso(self.clock()), self.paths.worktree
        self.journal.append(
            JournalEntry(
                entry_id, time, actor, action, changes, author, worktree, reverses, session, detail
            )
        )
        if actor != "observed" or any(change.kind == "failure" for change in changes):
            # It grows, since two writes within one tick of the clock would leave the same time.
            with contextlib.suppress(OSError), open(self.paths.revision, "ab") as file:
                file.write(b".")


def _outside_changes(found: list[Difference], item_files: ItemFiles) -> Iterator[JournalChange]:
    # By id, so that a renamed or moved file is one change and not a removal.
    before = {one.before.id: (one.before, one) for one in found if one.before}
    after = {one.after.id: (one.after, one.key) for one in found if one.after}

    def edit_of(key: FileKey, present_key: FileKey) -> OutsideEdit:
        return OutsideEdit(*key, _changed_at(item_files.path(present_key)), time.time())

    for item_id, (old, one) in before.items():
        new, key = after.pop(item_id, (None, one.key))
        changed = differences(old, new._asdict()) if new else None
        was = item_record(old) if changed is None else fields_of(old, changed)
        kind, title, edit = (new or old).kind, (new or old).title, edit_of(one.key, key)
        yield JournalChange(item_id, kind, title, was, changed, old.path, one.text, sighting=edit)
    for new, key in after.values():
        fields, edit = item_record(new), edit_of(key, key)
        yield JournalChange(new.id, new.kind, new.title, None, fields, new.path, sighting=edit)


def _changed_at(path: str) -> float:
    """When the file last changed or moved; for one that is gone, when its folder did."""
    try:
        facts = os.lstat(path)
    except OSError:
        return _changed_at(os.path.dirname(path)) if os.path.dirname(path) != path else 0.0
    return max(facts.st_mtime, facts.st_ctime)
