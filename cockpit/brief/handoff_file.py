"""Keeps the written copies of the brief current, taking in edits to HANDOFF.md first."""

import contextlib
import os
import time
import zlib
from typing import TYPE_CHECKING, Any, NamedTuple

from cockpit.base.encoding import decode, unix_lines
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes, stamp, write_atomically
from cockpit.base.redaction import redact
from cockpit.base.text import inert, lazy_pattern
from cockpit.brief.service import edition
from cockpit.store.overrides import LocalTable
from cockpit.store.paths import StorePaths

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace


# The brief as it was last compiled, for a hook that cannot catch up.

MAX_BRIEF_BYTES = 8 * 1024 * 1024


def last_brief_path(places: StorePaths) -> str:
    return places.for_worktree("last-brief.md")


def read_last_brief(places: StorePaths) -> str:
    copies = [last_brief_path(places), *([places.handoff] if places.has_shared_folder else [])]
    for path in copies:
        with contextlib.suppress(UnreadableError):
            if (content := read_bytes(path, MAX_BRIEF_BYTES)) is not None:
                # A release that hid less may have written it.
                return redact(content.decode(errors="replace"))
    return ""


# HANDOFF.md and its past generations, against which edits to it are read.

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


def read_handoff(places: StorePaths) -> Handoff | None:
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
    def __init__(self, places: StorePaths, *, writable: bool) -> None:
        self._paths = places
        self._folder = places.for_worktree("generations")
        self._writable = writable

    def write(self, text: str, items: dict[str, Any]) -> None:
        """`items` is whatever must later tell whether an item has changed since."""
        name = os.urandom(4).hex() + _checksum(text)
        record = self._record(name)
        record.table = {"text": text, "items": items, "taken": {}}
        record.save(durable=False)
        footer = f"<!-- cockpit generation {name}: edit freely, and keep this line -->\n"
        write_atomically(self._paths.handoff, f"{text}\n{footer}".encode(), durable=False)
        if self._writable and len(os.listdir(self._folder)) > _KEPT + 20:
            for old in self._oldest_first()[:-_KEPT]:
                os.unlink(old)

    def base_of(self, handoff: Handoff) -> LocalTable:
        """What it was edited from. If that is not known, the latest generation stands in."""
        record = self._record(handoff.generation or "unnamed")
        record.reload()
        if not record.table:
            for path in self._oldest_first()[-1:]:
                latest = LocalTable(path, writable=False)
                latest.reload()
                # With its name, but no record of it, any item may have changed since.
                items = {} if handoff.generation else latest.table.get("items", {})
                record = self._record(handoff.generation or os.path.basename(path)[:-5])
                record.table = {**latest.table, "items": items}
        record.table = {"text": "", "items": {}, "taken": {}, **record.table}
        return record

    def _record(self, name: str) -> LocalTable:
        return LocalTable(os.path.join(self._folder, f"{name}.json"), writable=self._writable)

    def _oldest_first(self) -> list[str]:
        with contextlib.suppress(OSError):
            paths = [entry.path for entry in os.scandir(self._folder) if entry.name[0] != "."]
            return sorted(paths, key=lambda path: os.stat(path).st_mtime_ns)
        return []


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.strip().encode()):08x}"


# An agent's edit reaches the disk a moment before its log says whose it was.
_LOG_LAG = 1.5


def publish(workspace: "Workspace") -> str | None:
    """Rewrites each copy if and only if the brief has changed. Says why, if one cannot be."""
    places = workspace.paths
    try:
        handoff = read_handoff(places) if places.has_shared_folder else None
        current = places.has_shared_folder and _take_in(workspace, handoff)
        if current:
            _regenerate(workspace, handoff)
    except UnreadableError as error:
        return f"{error} It is left as it is."
    except CockpitError as error:
        return str(error)
    finally:
        _keep_for_hooks(workspace)
        _keep_for_status_line(workspace)
    return None


def _take_in(workspace: "Workspace", handoff: Handoff | None) -> bool:
    """Whether the file now holds nothing that the store does not."""
    if handoff is None or handoff.untouched:
        return True
    store, saved = workspace.store, os.path.getmtime(workspace.paths.handoff)
    by_agent = workspace.sync.deliveries.agent_wrote(".cockpit/HANDOFF.md", saved)
    working = any(session.working for session in workspace.sync.sessions())
    too_soon = workspace.watched and working and not by_agent and time.time() - saved < _LOG_LAG
    if too_soon or not store.can_write_local:
        return False
    from cockpit.brief.handoff_edits import take_in_edits

    base = Generations(workspace.paths, writable=True).base_of(handoff)
    take_in_edits(workspace, base, handoff.text, "agent" if by_agent else "person")
    workspace.sync.write_findings()
    return True


def _regenerate(workspace: "Workspace", handoff: Handoff | None) -> None:
    brief = edition(workspace)
    if handoff and handoff.untouched and handoff.text == brief.text.strip():
        return
    items = workspace.store.view.items
    as_they_are = {
        item_id: {"title": items[item_id].title, "next": items[item_id].next}
        for item_id in brief.items.keys() & items.keys()
    }
    # A save that has landed since the file was read waits for the next turn.
    if handoff is None or stamp(workspace.paths.handoff) == handoff.stamp:
        writable = workspace.store.can_write_local
        Generations(workspace.paths, writable=writable).write(brief.text, as_they_are)


def _keep_for_hooks(workspace: "Workspace") -> None:
    path, content = last_brief_path(workspace.paths), edition(workspace).text.encode()
    with contextlib.suppress(CockpitError, UnreadableError):
        if workspace.store.can_write_local and read_bytes(path, MAX_BRIEF_BYTES) != content:
            write_atomically(path, content, durable=False)


def _keep_for_status_line(workspace: "Workspace") -> None:
    index, places = workspace.store.index, workspace.paths
    inputs = [index.get("findings"), stamp(places.for_worktree("dismissed.json"))]
    inputs.append(stamp(os.path.join(places.shared, "checkpoints")))
    if index.get("summarised") != inputs:
        from cockpit.workspace.status_summary import publish_summary

        publish_summary(workspace)
        index.put("summarised", inputs)
