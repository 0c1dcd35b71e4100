"""Creates, changes, moves and removes item files, and notes each change for the journal."""

import os
import re
import zlib
from collections.abc import Mapping
from typing import Any

from cockpit.base.encoding import SavedText
from cockpit.base.errors import CockpitError
from cockpit.base.files import (
    UnreadableError,
    cannot_write,
    move,
    stamp,
    write_atomically,
)
from cockpit.model.items import WORKTREE_KINDS, Evidence, Item, differences, fields_of, item_record
from cockpit.store.item_files import LOCAL, MAX_ITEM_BYTES, FileKey, ItemFile, ItemFiles, kind_of
from cockpit.store.journal import JournalChange
from cockpit.store.markdown.layout import find_conflict
from cockpit.store.markdown.writer import item_text
from cockpit.store.paths import KIND_FOLDERS, StorePaths, item_file_name, random_id
from cockpit.store.proposals import Proposal, Proposals
from cockpit.store.view import LOCAL_FIELDS, LocalOverrides, View

# These move with every observation. Journalling them would bury what people look for.
_BOOKKEEPING = frozenset(("seen", "evidence", "session"))
_MAY_NAME_PATHS = ("title", "body", "next", "check", "command", "error", "area", "workaround")


class Writer:
    """While `observing`, changes to shared items become overrides, so no tracked file changes."""

    def __init__(
        self,
        paths: StorePaths,
        item_files: ItemFiles,
        overrides: LocalOverrides,
        proposals: Proposals,
        view: View,
        *,
        observing: bool,
    ) -> None:
        self.view = view
        self.changes: list[JournalChange] = []
        self.wrote = False
        self._paths = paths
        self._item_files = item_files
        self._overrides = overrides
        self._proposals = proposals
        self._observing = observing
        self._overrode = False

    def create(self, item: Item, text: str | None = None) -> Item:
        """An item with no id is given one. `text` brings back a file as it was."""
        while not item.id or item.id in self.view.items:
            item = item._replace(id=random_id(item.kind))
        if item.local and item.kind in WORKTREE_KINDS:
            item = item._replace(worktree=self._paths.worktree)
        key = self._key_for(item, item_file_name(item.id, item.title))
        text = text or item_text(item)
        created = self._write(key, SavedText(""), text, item)
        self.view.items[item.id], self.view.files[item.id] = created, [key]
        self._journal(created, None, item_record(created), None, text)
        return created

    def update(self, item: Item, wanted: Mapping[str, Any], text: str | None = None) -> Item:
        """Changes those fields, `local` and `kind` included. `text` is the file to end up with."""
        changes = differences(item, wanted)
        if not changes and text is None:
            return item
        if item.id in self.view.proposals:
            if self._observing:
                return item
            self.decline(item.id)
        keys = self.view.files[item.id]
        for copy in keys[1:]:
            self._update_file(copy, None, {n: changes[n] for n in changes.keys() - {"local"}}, None)
        keys[0], before, after = self._update_file(keys[0], item.id, changes, text)
        if changes.get("local"):
            self._write_overrides(keys[0], item, changes)
        updated = self.view.items[item.id] = self._shown(keys[0])._replace(id=item.id)
        journalled = changes.keys() - _BOOKKEEPING if self._observing else changes.keys()
        if journalled or (before != after and not self._observing):
            self._journal(
                updated, fields_of(item, journalled), fields_of(updated, journalled), before, after
            )
        return updated

    def remove(self, item: Item) -> None:
        if item.id in self.view.proposals:
            self.decline(item.id)
        keys = self.view.files.pop(item.id)
        text = self.text_of(keys[0]).text
        for key in keys:
            self._unlink(key)
        del self.view.items[item.id]
        self._journal(item, item_record(item), None, text, None)

    def propose(
        self, item: Item, changes: Mapping[str, Any], time: float, branch: str | None
    ) -> None:
        """Leaves the file alone, and replaces any earlier request for the same item."""
        earlier = self.view.proposals.get(item.id)
        if earlier and earlier.in_file:
            self.decline(item.id)
        key = self.view.files[item.id][0]
        kept = self._item_files.files[key].item or item
        self.view.proposals[item.id] = Proposal(
            key, kept, kept._replace(**changes), None, time, None, branch
        )
        self._proposals.put(self.view.proposals[item.id])
        self.wrote = True

    def decline(self, item_id: str) -> None:
        """Puts the person's file back."""
        proposal = self.view.proposals.pop(item_id)
        if proposal.text is not None:
            moved_to = proposal.present(self._item_files.files)[0]
            self._write(proposal.key, SavedText(""), proposal.text, proposal.kept)
            if moved_to != proposal.key:
                self._unlink(moved_to)
        self._proposals.drop(proposal)
        self.wrote = True

    def accept_file(self, item_id: str) -> Item:
        """Lets the agent's file stand, and journals the change as this action's."""
        proposal, old = self.view.proposals.pop(item_id), self.view.items.pop(item_id)
        key, new = proposal.present(self._item_files.files)
        del self.view.files[item_id]
        self._proposals.drop(proposal)
        self.wrote = True
        if new is None or new.id != item_id:
            self._journal(old, item_record(old), None, proposal.text, None)
        if new is None:
            return old
        self._overrides.clear(new.id)
        self._overrode = True
        self.view.items[new.id], self.view.files[new.id] = new, [key]
        text, changes = self.text_of(key).text, proposal.changes
        if new.id == item_id:
            self._journal(new, fields_of(old, changes), changes, proposal.text, text)
        else:
            self._journal(new, None, item_record(new), None, text)
        return new

    def text_of(self, key: FileKey) -> SavedText:
        for proposal in self.view.proposals.values():
            if proposal.key == key and proposal.text is not None:
                return SavedText(proposal.text)
        path = self._item_files.shown_path(key)
        try:
            saved = self._item_files.load(key)
        except UnreadableError as error:
            raise CockpitError(f"Cannot change {path}: {error}") from error
        if saved is None:
            raise CockpitError(f"{path} has just been removed.", "Run `cockpit list` again.")
        return saved

    def parse(self, key: FileKey, text: str) -> ItemFile:
        return self._item_files.parse(key, text)

    def finish(self) -> None:
        if self._overrode:
            self._overrides.file.save(durable=not self._observing)

    def _update_file(
        self, key: FileKey, item_id: str | None, changes: Mapping[str, Any], text: str | None
    ) -> tuple[FileKey, str, str]:
        saved, file = self.text_of(key), self._item_files.files[key]
        old = file.item
        if old is None or (file.damaged and text is None and not self._observing):
            path = self._item_files.shown_path(key)
            raise CockpitError(f"Cannot change {path} until it is mended: {file.complaints[0]}")
        local = changes.get("local", old.local)
        overridden = set() if local else LOCAL_FIELDS.intersection(changes)
        if self._observing and (not local or file.damaged):
            overridden = set(changes)
        new = old._replace(**{name: changes[name] for name in changes.keys() - overridden})
        target = key
        if (new.local, new.kind) != (old.local, old.kind):
            belongs = new.local and new.kind in WORKTREE_KINDS
            new = new._replace(worktree=self._paths.worktree if belongs else None)
            target = self._key_for(new, key[1].rpartition("/")[2])
        if text is not None:
            new = self.parse(target, text).item or new
        elif new != old:
            if item_id not in (None, old.id):  # a copy, which now parts from its original
                new = new._replace(id=item_id, key=None)
            text = self._patched(key, saved, old, new)
        if text is not None and (text != saved.text or target != key):
            self._write(target, saved, text, new, moved_from=key)
        if not local and (overridden or new.id in self._overrides):
            self._overrides.set(new, {n: changes[n] for n in changes.keys() - {"local", "kind"}})
            self._overrode = self.wrote = True
        return target, saved.text, saved.text if text is None else text

    def _write_overrides(self, key: FileKey, item: Item, changes: Mapping[str, Any]) -> None:
        """A local item has none, so they go into the file of one that has just become local."""
        if names := self._overrides.names(item.id) - changes.keys():
            self._update_file(key, item.id, fields_of(item, names), None)
        self._overrides.clear(item.id)
        self._overrode = True

    def _patched(self, key: FileKey, saved: SavedText, old: Item, new: Item) -> str:
        if saved.text == item_text(old):
            return item_text(new)
        from cockpit.store.markdown.patch import patch  # imports PyYAML

        changes = differences(old, new._replace(kind=old.kind, local=old.local)._asdict())
        try:
            # The id is always written, since one that derives from the path would not last.
            text = patch(saved.text, {**changes, "id": new.id}, saved.line_end)
            result = self.parse(key, text).item
        except UnreadableError:
            result = None
        if result != new._replace(kind=kind_of(key), path="", local=False):
            raise CockpitError(
                f"Cannot change {old.path} without disturbing the rest of it.", "Edit it by hand."
            )
        return text

    def _key_for(self, item: Item, name: str) -> FileKey:
        self._paths.folder_to_write(item.kind, local=item.local)
        place, folder = LOCAL if item.local else self._item_files.own, KIND_FOLDERS[item.kind]
        while os.path.lexists(self._item_files.path((place, f"{folder}/{name}"))):
            name = name.removesuffix(".md") + "-2.md"
        return place, f"{folder}/{name}"

    def _write(
        self,
        key: FileKey,
        saved: SavedText,
        text: str,
        item: Item,
        moved_from: FileKey | None = None,
    ) -> Item:
        path, content = self._item_files.path(key), saved.encode(text)
        if len(content) > MAX_ITEM_BYTES:
            raise CockpitError(
                f"An item may take {MAX_ITEM_BYTES // 1024:,} KiB, and this one takes more.",
                "Keep the long text in a file of its own, and point to it.",
            )
        if find_conflict(text):
            raise CockpitError(
                "That text would be read as a merge conflict.", "Put it in a ``` code fence."
            )
        if moved_from and moved_from != key:
            # Changed in place and then renamed, so that a kill never leaves two of it.
            self._save(self._item_files.path(moved_from), content)
            move(self._item_files.path(moved_from), path)
            self._item_files.forget(moved_from)
        else:
            self._save(path, content)
        pristine = text == item_text(item)
        file = ItemFile("", item) if pristine else self.parse(key, text)
        self._item_files.remember(key, file._replace(stamp=stamp(path)), text)
        return self._shown(key)

    def _save(self, path: str, content: bytes) -> None:
        write_atomically(path, content, durable=not self._observing)
        self.wrote = True

    def _unlink(self, key: FileKey) -> None:
        try:
            os.unlink(self._item_files.path(key))
        except OSError as error:
            raise cannot_write(self._item_files.path(key), error) from error
        self.wrote = True
        self._item_files.forget(key)

    def _shown(self, key: FileKey) -> Item:
        item = self._item_files.files[key].item
        assert item is not None, "a file that was just written holds an item"
        return self._overrides.applied_to(item)

    def _journal(
        self,
        item: Item,
        before: dict[str, Any] | None,
        after: dict[str, Any] | None,
        old_text: str | None,
        new_text: str | None,
    ) -> None:
        if self._observing:
            old_text = new_text = None
        became = None if new_text is None else checksum(new_text)
        self.changes.append(
            JournalChange(
                item.id, item.kind, item.title, before, after, item.path, old_text, became
            )
        )


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def for_sharing(item: Item) -> dict[str, Any]:
    """The changes that move a local item to `.cockpit/`."""
    wanted: dict[str, Any] = {name: without_home(getattr(item, name)) for name in _MAY_NAME_PATHS}
    wanted["evidence"] = tuple(Evidence(*map(without_home, one)) for one in item.evidence)
    return differences(item, wanted) | {"local": False, "worktree": None}


def without_home(value: Any) -> Any:
    home = os.path.expanduser("~").rstrip(os.sep)
    if not (home and isinstance(value, str) and home in value):
        return value
    return re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w.-])", "~", value)
