"""Keeps HANDOFF.md current: takes in what was typed in it, then writes the latest brief."""

import contextlib
import os
import time
import zlib
from typing import NamedTuple

from cockpit.base.encoding import decode, unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, stamp, write_atomically
from cockpit.base.text import inert, lazy_pattern
from cockpit.brief.service import MAX_BRIEF_BYTES, Briefs
from cockpit.model.briefs import Generation
from cockpit.repo.checkout import Checkout
from cockpit.store.state import StateFile
from cockpit.store.store import Store
from cockpit.sync.service import Sync

# An editor may hold one copy all day while findings come and go.
_GENERATIONS_KEPT = 300
_FOOTER = lazy_pattern(r"<!--\s+cockpit\s+generation\s+([0-9a-f]{16})\b[^>]{0,80}-->")
# An agent's edit reaches the disk a moment before its log says whose it was.
_LOG_LAG = 1.5


class _Copy(NamedTuple):
    """HANDOFF.md as it was read."""

    text: str
    """Without the footer."""
    generation: str | None
    stamp: str

    @property
    def untouched(self) -> bool:
        """A generation's name ends in the checksum of its text."""
        return bool(self.generation and self.generation.endswith(_checksum(self.text)))


class HandoffFile:
    def __init__(self, checkout: Checkout, store: Store, sync: Sync, briefs: Briefs) -> None:
        self._checkout = checkout
        self._store = store
        self._sync = sync
        self._briefs = briefs
        self._path = store.paths.handoff
        self._generations = store.paths.for_worktree("generations")

    def update(self, *, can_wait: bool) -> str | None:
        """Rewrites the file only if the brief has changed. Says why, if that cannot be done.

        Call it holding the lock. With `can_wait`, an edit whose author is not yet known is left
        for the next call.
        """
        if not self._store.paths.has_shared_folder:
            return None
        try:
            copy = self._read()
            if copy is None or copy.untouched or self._take_in(copy, can_wait):
                self._regenerate(copy)
        except UnreadableError as error:
            return f"{error} It is left as it is."
        except CockpitError as error:
            return str(error)
        return None

    def _read(self) -> _Copy | None:
        before = stamp(self._path)
        content = None if os.path.islink(self._path) else read_bytes(self._path, MAX_BRIEF_BYTES)
        if content is None:
            return None
        as_written = _parse(content.decode(errors="replace"), before)
        return as_written if as_written.untouched else _parse(decode(content).text, before)

    def _take_in(self, copy: _Copy, can_wait: bool) -> bool:
        """Whether the file now holds nothing that the store does not."""
        saved = os.path.getmtime(self._path)
        by_agent = self._sync.deliveries.agent_wrote(".cockpit/HANDOFF.md", saved)
        working = any(session.working for session in self._sync.sessions())
        too_soon = can_wait and working and not by_agent and time.time() - saved < _LOG_LAG
        if too_soon or not self._store.can_write_local:
            return False
        # Imported late: edits are rare, and every hook comes through this module.
        from cockpit.brief.handoff_edits import apply_edits

        base = self._base_of(copy)
        apply_edits(
            self._checkout, self._store, base.value, copy.text, "agent" if by_agent else "person"
        )
        base.save()
        self._sync.write_findings()
        return True

    def _regenerate(self, copy: _Copy | None) -> None:
        prepared = self._briefs.update_cache()
        text = prepared.brief.text
        if copy and copy.untouched and copy.text == text.strip():
            return
        # A save that has landed since the file was read waits for the next call.
        if copy and stamp(self._path) != copy.stamp:
            return
        name, items = os.urandom(4).hex() + _checksum(text), self._store.view.items
        generation = self._generation(name)
        generation.value["text"] = text
        generation.value["items"] = {
            item_id: {"title": items[item_id].title, "next": items[item_id].next}
            for item_id in prepared.subjects.keys() & items.keys()
        }
        generation.save(durable=False)
        footer = f"<!-- cockpit generation {name}: edit freely, and keep this line -->\n"
        write_atomically(self._path, f"{text}\n{footer}".encode(), durable=False)
        if (
            self._store.can_write_local
            and len(os.listdir(self._generations)) > _GENERATIONS_KEPT + 20
        ):
            for old in self._oldest_first()[:-_GENERATIONS_KEPT]:
                os.unlink(old.path)

    def _base_of(self, copy: _Copy) -> StateFile[Generation]:
        """What it was edited from. If that is not known, the latest generation is used."""
        base = self._generation(copy.generation or "unnamed")
        if base.load() == _no_generation() and (saved := self._oldest_first()):
            latest = saved[-1].name.removesuffix(".json")
            base = self._generation(copy.generation or latest)
            base.value = self._generation(latest).load()
            if copy.generation:  # with its name but no record of it, any item may have changed
                base.value["items"] = {}
        base.value = _no_generation() | base.value
        return base

    def _generation(self, name: str) -> StateFile[Generation]:
        path = os.path.join(self._generations, f"{name}.json")
        return StateFile[Generation](path, _no_generation, writable=self._store.can_write_local)

    def _oldest_first(self) -> list[os.DirEntry[str]]:
        with contextlib.suppress(OSError):
            entries = [entry for entry in os.scandir(self._generations) if entry.name[0] != "."]
            return sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)
        return []


def _no_generation() -> Generation:
    return {"text": "", "items": {}, "taken": {}, "cut short": {}}


def _parse(text: str, file_stamp: str) -> _Copy:
    text = inert(unix_lines(text))
    footer = _FOOTER.search(text)
    return _Copy(_FOOTER.sub("", text).strip(), footer and footer[1], file_stamp)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode()):08x}"
