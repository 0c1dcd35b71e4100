"""The SQLite cache beside the files. It can be deleted at any time, and is then rebuilt."""

import contextlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator

from cockpit.base.errors import BusyError, CockpitError
from cockpit.base.files import stamp
from cockpit.base.version import CACHE_STAMP
from cockpit.store.state import StateKey, T, encode

# Cursors, the state that they led to and parsed items share it, so none outlives the others.
_VERSION = zlib.crc32(CACHE_STAMP.encode()) >> 1
_TABLES = """
CREATE TABLE IF NOT EXISTS files (
    place TEXT, name BLOB, stamp TEXT, parsed TEXT, text TEXT, PRIMARY KEY (place, name));
CREATE TABLE IF NOT EXISTS state (scope TEXT, name TEXT, value TEXT, PRIMARY KEY (scope, name));
CREATE TABLE IF NOT EXISTS events (
    scope TEXT, id TEXT, session TEXT, day INTEGER, PRIMARY KEY (scope, id)) WITHOUT ROWID;
"""


class Index:
    """With no `path` it lives in memory. `scope` keeps each worktree's state apart."""

    def __init__(self, path: str | None, scope: str, timeout: float) -> None:
        self.path = path
        self.scope = scope
        # The panes use it from their workers, one at a time.
        self.db = sqlite3.connect(
            path or ":memory:", timeout=timeout, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare()
        except sqlite3.Error:
            self.db.close()
            raise
        self._inode = self._current_inode()

    def _prepare(self) -> None:
        version = self.db.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, _VERSION):
            raise sqlite3.DatabaseError("made by another version")
        if version == 0:
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.executescript(f"BEGIN IMMEDIATE;{_TABLES}PRAGMA user_version={_VERSION};COMMIT")
        self.db.execute("PRAGMA synchronous = NORMAL")

    @property
    def replaced(self) -> bool:
        """Whether the file has been deleted, or made anew, since it was opened."""
        return self._current_inode() != self._inode

    def _current_inode(self) -> str:
        return stamp(self.path).rpartition(".")[2] if self.path else ""

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        return transaction(self.db)

    def version(self) -> int:
        """A number that changes whenever another process writes."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def get(self, key: StateKey[T]) -> T | None:
        row = self.db.execute(
            "SELECT value FROM state WHERE scope = ? AND name = ?", (self.scope, key.name)
        ).fetchone()
        try:
            data = json.loads(row[0]) if row else None
            return None if data is None else key.decode(data)
        except (ValueError, TypeError, AttributeError) as error:
            raise sqlite3.DatabaseError(f"the value of {key.name} is damaged") from error

    def put(self, key: StateKey[T], value: T) -> None:
        self.db.execute(
            "INSERT INTO state VALUES (?, ?, ?) ON CONFLICT (scope, name) "
            "DO UPDATE SET value = excluded.value WHERE value != excluded.value",
            (self.scope, key.name, encode(value)),
        )

    def drop(self, key: StateKey[T]) -> None:
        self.db.execute("DELETE FROM state WHERE scope = ? AND name = ?", (self.scope, key.name))


@contextlib.contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Within another, it simply joins that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def is_damage(error: sqlite3.Error) -> bool:
    """Whether starting the index afresh would cure this error."""
    return type(error) is sqlite3.DatabaseError or "no such table" in str(error)


def discard_index(path: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path + suffix)


def index_error(path: str, error: sqlite3.Error) -> CockpitError:
    if "locked" in str(error):
        return BusyError(f"Another program has locked {path}.", "Close it, or delete that file.")
    return CockpitError(
        f"Cannot use {path}: {error}.", "Check for free space, or delete it: it is only a cache."
    )
