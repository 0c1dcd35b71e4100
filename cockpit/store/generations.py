"""HANDOFF.md and its past generations, against which edits to it are read."""

import contextlib
import os
import zlib
from typing import Any, NamedTuple

from cockpit.base.encoding import decode, unix_lines
from cockpit.base.files import read_bytes, stamp, write_atomically
from cockpit.base.patterns import lazy_pattern
from cockpit.base.text import inert
from cockpit.store.last_brief import MAX_BRIEF_BYTES
from cockpit.store.marks import JsonFile
from cockpit.store.places import Places

# An editor may hold one copy all day while findings come and go.
_KEPT = 300
_NAME = lazy_pattern(r"<!--\s+cockpit\s+generation\s+([0-9a-f]{16})\b[^>]{0,80}-->")


class Handoff(NamedTuple):
    text: str
    """Without the line that names its generation."""
    generation: str | None
    stamp: str

    @property
    def untouched(self) -> bool:
        """A generation's name ends in the checksum of its text."""
        return bool(self.generation and self.generation.endswith(_checksum(self.text)))


def read_handoff(places: Places) -> Handoff | None:
    """None if there is none, or only a link. Raises UnreadableError."""
    before = stamp(places.handoff)
    content = (
        None if os.path.islink(places.handoff) else read_bytes(places.handoff, MAX_BRIEF_BYTES)
    )
    if content is None:
        return None
    as_written = _parsed(content.decode(errors="replace"), before)
    return as_written if as_written.untouched else _parsed(decode(content).text, before)


def _parsed(text: str, file_stamp: str) -> Handoff:
    text = inert(unix_lines(text))
    named = _NAME.search(text)
    return Handoff(_NAME.sub("", text).strip(), named and named[1], file_stamp)


class Generations:
    def __init__(self, places: Places, *, writable: bool) -> None:
        self._places = places
        self._folder = places.for_worktree("generations")
        self._writable = writable

    def write(self, text: str, items: dict[str, Any]) -> None:
        """`items` is whatever must later tell whether an item has changed since."""
        name = os.urandom(4).hex() + _checksum(text)
        record = self._record(name)
        record.table = {"text": text, "items": items, "taken": {}}
        record.save(durable=False)
        footer = f"<!-- cockpit generation {name}: edit freely, and keep this line -->\n"
        write_atomically(self._places.handoff, f"{text}\n{footer}".encode(), durable=False)
        if self._writable and len(os.listdir(self._folder)) > _KEPT + 20:
            for old in self._oldest_first()[:-_KEPT]:
                os.unlink(old)

    def base_of(self, handoff: Handoff) -> JsonFile:
        """What it was edited from. If that is not known, the latest generation stands in."""
        record = self._record(handoff.generation or "unnamed")
        record.reload()
        if not record.table:
            for path in self._oldest_first()[-1:]:
                latest = JsonFile(path, writable=False)
                latest.reload()
                # With its name, but no record of it, any item may have changed since.
                items = {} if handoff.generation else latest.table.get("items", {})
                record = self._record(handoff.generation or os.path.basename(path)[:-5])
                record.table = {**latest.table, "items": items}
        record.table = {"text": "", "items": {}, "taken": {}, **record.table}
        return record

    def _record(self, name: str) -> JsonFile:
        return JsonFile(os.path.join(self._folder, f"{name}.json"), writable=self._writable)

    def _oldest_first(self) -> list[str]:
        with contextlib.suppress(OSError):
            paths = [entry.path for entry in os.scandir(self._folder) if entry.name[0] != "."]
            return sorted(paths, key=lambda path: os.stat(path).st_mtime_ns)
        return []


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode()):08x}"
