"""Who changed what, and when: one JSON line for each whole action."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import IO, Any, Literal, NamedTuple

from cockpit.base.files import cannot_write

Actor = Literal["person", "agent", "observed", "outside"]
"""`outside` is whatever changed a file without cockpit: an editor, git, a sandboxed command."""

_THIN_FROM_BYTES = 4 * 1024 * 1024
_RECENT_BYTES = 2 * 1024 * 1024
_PREFACE_BYTES = 64


class Sighting(NamedTuple):
    """Where and when a file changed without cockpit, to be matched with the agents' logs."""

    place: str
    name: str
    saved: float
    seen: float


class Change(NamedTuple):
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
    sighting: Sequence[Any] | None = None
    """The fields of a `Sighting`."""


class JournalEntry(NamedTuple):
    id: str
    time: str
    actor: Actor
    action: str
    changes: tuple[Change, ...] = ()
    author: str | None = None
    worktree: str | None = None
    reverses: str | None = None
    """For an undo or a redo, the id of the entry that it reversed."""
    session: str | None = None
    detail: str | None = None
    """For what is no change to an item: what a session was told."""


class Preface(NamedTuple):
    """The first line of a journal that has been thinned. It lets offsets keep their meaning."""

    was: int = _PREFACE_BYTES
    """The journal's `size` at the time."""
    kept: int = 0
    """The bytes that were left."""

    @property
    def shift(self) -> int:
        return self.was - self.kept - _PREFACE_BYTES

    def line(self) -> bytes:
        return json.dumps({"thinned": self}).ljust(_PREFACE_BYTES - 1).encode() + b"\n"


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
        """An offset for `entries`. It counts what has been thinned out, so it never shrinks."""
        if not (self.path and os.path.exists(self.path)):
            return 0
        with open(self.path, "rb") as file:
            return _preface_of(file).shift + file.seek(0, os.SEEK_END)

    def lines(self, offset: int = 0) -> Iterator[bytes]:
        """From an offset in the thinned part, some earlier lines may come too."""
        if self.path and os.path.exists(self.path):
            with open(self.path, "rb") as file:
                file.seek(max(0, offset - _preface_of(file).shift) if offset else 0)
                yield from file

    def entries(self, offset: int = 0, actor: Actor | None = None) -> Iterator[JournalEntry]:
        """Oldest first. A line that a kill cut short is passed over."""
        for line in self.lines(offset):
            if (actor is None or is_by(line, actor)) and (entry := _entry_from(line)):
                yield entry

    def keep_small(self) -> None:
        """Call it holding the lock. What people and agents did is never thinned out."""
        if not (self.path and os.path.exists(self.path)):
            return
        with open(self.path, "rb") as file:
            limit = max(_THIN_FROM_BYTES, 2 * _preface_of(file).kept)
        if os.path.getsize(self.path) > limit:
            from cockpit.store.thinning import thin

            thin(self, _RECENT_BYTES)


def is_by(line: bytes, actor: Actor) -> bool:
    return f'"actor": "{actor}"'.encode() in line[:120]


def _preface_of(file: IO[bytes]) -> Preface:
    try:
        return Preface(*map(int, json.loads(file.read(_PREFACE_BYTES))["thinned"]))
    except (ValueError, TypeError, KeyError):
        return Preface()


def _entry_from(line: bytes) -> JournalEntry | None:
    try:
        record = json.loads(line)
        record["changes"] = tuple(Change(**change) for change in record["changes"])
        return JournalEntry(**record)
    except (ValueError, TypeError, KeyError):
        return None
