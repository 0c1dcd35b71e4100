"""What each item file says, reading only those that have changed."""

import marshal
import os
import sqlite3
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from cockpit.base.encoding import SavedText, decode
from cockpit.base.files import UnreadableError, read_bytes, stamp
from cockpit.model.items import Evidence, Item, Kind
from cockpit.store.index import Index
from cockpit.store.listing import LOCAL, FileKey, folders_by_place, list_files, own_place
from cockpit.store.places import KIND_FOLDERS, SHARED_FOLDER, Places

MAX_ITEM_BYTES = 1024 * 1024

_KINDS = {folder: kind for kind, folder in KIND_FOLDERS.items()}


class ItemFile(NamedTuple):
    stamp: str
    item: Item | None
    complaints: tuple[str, ...] = ()
    damaged: bool = False


class Difference(NamedTuple):
    key: FileKey
    before: Item | None
    after: Item | None
    text: str | None
    """The file as it was."""


class Catalogue:
    def __init__(self, places: Places, index: Index) -> None:
        self._places = places
        self._index = index
        self._folders = folders_by_place(places)
        self.own = own_place(places)

    @cached_property
    def files(self) -> dict[FileKey, ItemFile]:
        """As last read, by any process."""
        query = "SELECT name, stamp, reading FROM files WHERE place = ?"
        return {
            (key := (place, name.decode(errors="surrogateescape"))): self._unpacked(key, *row)
            for place in self._folders
            for name, *row in self._index.db.execute(query, (place,))
        }

    @property
    def loaded(self) -> bool:
        return "files" in vars(self)

    def path(self, key: FileKey) -> str:
        return os.path.join(self._folders[key[0]], *key[1].split("/"))

    def shown_path(self, key: FileKey) -> str:
        if key[0] == self.own:
            return f"{SHARED_FOLDER}/{key[1]}"
        return self._places.shown(self.path(key))

    def on_disk(self) -> dict[FileKey, str]:
        return list_files(self._folders)

    def stale(self, on_disk: Mapping[FileKey, str]) -> list[FileKey]:
        """The files that are new, changed or gone since they were last read."""
        files = self.files
        changed = [key for key, now in on_disk.items() if key not in files or files[key][0] != now]
        return changed + [key for key in files if key not in on_disk]

    def reread(self, key: FileKey) -> Difference | None:
        """Brings one file up to date. Says what changed, unless another process saw it first."""
        current = stamp(self.path(key))
        row = self._index.db.execute(
            "SELECT stamp, reading, text FROM files WHERE place = ? AND name = ?", _row_key(key)
        ).fetchone()
        known = self._unpacked(key, row[0], row[1]) if row else None
        if known and known.stamp == current:
            self.files[key] = known
            return None
        try:
            saved = self.load(key)
            found = saved and self.parse(key, saved.text)
        except UnreadableError as error:
            saved, found = None, ItemFile("", None, (str(error),), True)
        if found:
            self.remember(key, found._replace(stamp=current), saved and saved.text)
        else:
            self.forget(key)
        before, after = known and known.item, self.files[key].item if found else None
        return Difference(key, before, after, row and row[2]) if before != after else None

    def load(self, key: FileKey) -> SavedText | None:
        content = read_bytes(self.path(key), MAX_ITEM_BYTES)
        if content is None:
            return None
        query = "SELECT text FROM files WHERE place = ? AND name = ?"
        row = self._index.db.execute(query, _row_key(key)).fetchone()
        unchanged = row and row[0] is not None and row[0].encode() == content
        return SavedText(row[0]) if unchanged else decode(content)

    def parse(self, key: FileKey, text: str) -> ItemFile:
        from cockpit.store.markdown.reading import read_item  # imports PyYAML

        return ItemFile("", *read_item(text, kind_of(key), key[1]))

    def remember(self, key: FileKey, file: ItemFile, text: str | None) -> None:
        # Marshal loads 10,000 items in a quarter of JSON's time. Only cockpit writes the index.
        item = file.item
        evidence = tuple((*one,) for one in item.evidence) if item else ()
        fields = item and (*item[:-3], evidence)
        reading = marshal.dumps((fields, file.complaints, file.damaged))
        self._index.db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
            (*_row_key(key), file.stamp, reading, text),
        )
        self.files[key] = self._unpacked(key, file.stamp, reading)

    def forget(self, key: FileKey) -> None:
        self._index.db.execute("DELETE FROM files WHERE place = ? AND name = ?", _row_key(key))
        self.files.pop(key, None)

    def _unpacked(self, key: FileKey, file_stamp: str, reading: bytes) -> ItemFile:
        """An item's last three fields are its evidence, its path and whether it is local."""
        try:
            fields, complaints, damaged = marshal.loads(reading)
            if fields and fields[-1]:
                fields = (*fields[:-1], tuple(map(Evidence._make, fields[-1])))
            item = fields and Item._make((*fields, self.shown_path(key), key[0] == LOCAL))
        except (ValueError, TypeError, EOFError) as error:
            raise sqlite3.DatabaseError("a row is damaged") from error
        return ItemFile(file_stamp, item, complaints, damaged)


def kind_of(key: FileKey) -> Kind:
    return _KINDS[key[1].partition("/")[0]]


def _row_key(key: FileKey) -> tuple[str, bytes]:
    # A file's name need not be valid UTF-8, and SQLite's text must be.
    return key[0], key[1].encode(errors="surrogateescape")
