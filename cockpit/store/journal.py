"""Who changed what, and when: one JSON line for each whole action."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import IO, Any, Literal, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import cannot_write, write_atomically

Actor = Literal["person", "agent", "observed", "outside"]
"""`outside` is whatever changed a file without cockpit: an editor, git, a sandboxed command."""

_COMPACT_FROM_BYTES = 4 * 1024 * 1024
_RECENT_BYTES = 2 * 1024 * 1024
_HEADER_BYTES = 64


class OutsideEdit(NamedTuple):
    """Where and when a file changed without cockpit, to be matched with the agents' logs."""

    place: str
    name: str
    saved: float
    seen: float


class JournalChange(NamedTuple):
    id: str
    kind: str
    title: str
    before: dict[str, Any] | None
    """The fields that changed, as they were. None for a new item."""
    after: dict[str, Any] | None
    """None for a removed item."""
    path: str = ""
    text: str | None = None
    """The file as it was."""
    checksum: int | None = None
    """Of the file as it became."""
    sighting: OutsideEdit | None = None
    """For a change that cockpit did not make."""


class JournalEntry(NamedTuple):
    id: str
    time: str
    actor: Actor
    action: str
    changes: tuple[JournalChange, ...] = ()
    author: str | None = None
    worktree: str | None = None
    reverses: str | None = None
    """For an undo or a redo, the id of the entry that it reversed."""
    session: str | None = None
    detail: str | None = None
    """For what is no change to an item: what a session was sent."""


class _Header(NamedTuple):
    """The first line of a journal that has been compacted. It lets offsets keep their meaning."""

    was: int = _HEADER_BYTES
    """The journal's `size` at the time."""
    kept: int = 0
    """The bytes that were left."""

    @property
    def shift(self) -> int:
        return self.was - self.kept - _HEADER_BYTES

    def line(self) -> bytes:
        return json.dumps({"thinned": self}).ljust(_HEADER_BYTES - 1).encode() + b"\n"


class Journal:
    """With no `path` nothing is kept, and the next catch-up that can write journals the change."""

    def __init__(self, path: str | None) -> None:
        self.path = path

    def append(self, entry: JournalEntry) -> None:
        if self.path is None:
            return
        record = {name: value for name, value in entry._asdict().items() if value is not None}
        record["changes"] = [change._asdict() for change in entry.changes]
        try:
            with open(self.path, "a+b") as file:
                file.seek(max(0, file.tell() - 1))
                torn = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * torn + json.dumps(record).encode() + b"\n")
                if entry.actor in ("person", "agent"):
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise cannot_write(self.path, error) from error

    def size(self) -> int:
        """An offset for `entries`. It counts what compaction removed, so it never shrinks."""
        if not (self.path and os.path.exists(self.path)):
            return 0
        with open(self.path, "rb") as file:
            return _header_of(file).shift + file.seek(0, os.SEEK_END)

    def entries(self, offset: int = 0, actor: Actor | None = None) -> Iterator[JournalEntry]:
        """Oldest first. A line that a kill cut short is passed over.

        From an offset in the compacted part, some earlier entries may come too.
        """
        if not (self.path and os.path.exists(self.path)):
            return
        with open(self.path, "rb") as file:
            file.seek(max(0, offset - _header_of(file).shift) if offset else 0)
            for line in file:
                if (actor is None or _is_by(line, actor)) and (entry := _entry_from(line)):
                    yield entry

    def compact_if_large(self) -> None:
        """Call it holding the lock. What people and agents did is always kept."""
        if not (self.path and os.path.exists(self.path)):
            return
        with open(self.path, "rb") as file:
            limit = max(_COMPACT_FROM_BYTES, 2 * _header_of(file).kept)
        if os.path.getsize(self.path) > limit:
            compact(self, _RECENT_BYTES)


def _is_by(line: bytes, actor: Actor) -> bool:
    return f'"actor": "{actor}"'.encode() in line[:120]


def _header_of(file: IO[bytes]) -> _Header:
    try:
        return _Header(*map(int, json.loads(file.read(_HEADER_BYTES))["thinned"]))
    except (ValueError, TypeError, KeyError):
        return _Header()


def _entry_from(line: bytes) -> JournalEntry | None:
    try:
        record = json.loads(line)
        record["changes"] = tuple(map(_change_from, record["changes"]))
        return JournalEntry(**record)
    except (ValueError, TypeError, KeyError):
        return None


def _change_from(record: dict[str, Any]) -> JournalChange:
    change = JournalChange(**record)
    return change._replace(sighting=OutsideEdit(*change.sighting)) if change.sighting else change


# Compaction: it keeps the journal small, and loses nothing that `undo` or `restore` reads.

_Settled = dict[tuple[str | None, str], set[str] | None]
"""By worktree and item: the fields that later changes have set. None is all of them."""


def compact(journal: Journal, recent_bytes: int) -> None:
    """Call it holding the lock. The last `recent_bytes` stay as they are, at the same offsets."""
    assert journal.path is not None, "only a journal that is kept can grow"
    size = journal.size()
    with open(journal.path, "rb") as file:
        lines = file.readlines()
    settled: _Settled = {}
    kept, passed = [], 0
    for line in reversed(lines):
        needed = b"" if _is_by(line, "observed") else _still_needed(line, settled)
        kept.append(line if passed < recent_bytes and line[:7] == b'{"id": ' else needed)
        passed += len(line)
    content = b"".join(reversed(kept))
    # A guard that could not get the lock may have added a line meanwhile.
    if journal.size() == size:
        with contextlib.suppress(CockpitError):  # on a full disk it can wait
            write_atomically(journal.path, _Header(size, len(content)).line() + content)


def _still_needed(line: bytes, settled: _Settled) -> bytes:
    """All of a person's or an agent's action, and what no later change makes moot of the rest."""
    try:
        record = json.loads(line)
        worktree, changes = record.get("worktree"), record["changes"]
        needed = [one for one in reversed(changes) if _matters(one, worktree, settled)][::-1]
    except (ValueError, TypeError, KeyError, AttributeError):
        return b""
    if record.get("actor") != "outside" or len(needed) == len(changes):
        return line
    return json.dumps({**record, "changes": needed}).encode() + b"\n" if needed else b""


def _matters(change: dict[str, Any], worktree: str | None, settled: _Settled) -> bool:
    item = worktree, change["id"]
    newest, later = item not in settled, settled.get(item, set())
    if later is None:
        return False
    if change["before"] is None or change["after"] is None:
        settled[item] = None
        return True
    settled[item] = later | change["after"].keys()
    return newest or settled[item] != later
