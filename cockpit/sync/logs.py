"""Finds a worktree's logs, and reads each record in them once."""

import contextlib
import heapq
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Json, Log
from cockpit.base.clock import DAY
from cockpit.model.events import Event, SessionStarted
from cockpit.store.index import Index

# Longer than agents keep their logs, so a fork or a rewritten log never repeats an event.
_REMEMBER_DAYS = 45
_STRAYS = 3
_PIECES = 32


class Read(NamedTuple):
    event: Event
    before: bool
    """Whether this session's logs had already given it."""


class Logs:
    """Call within a transaction of the index, which holds every cursor."""

    def __init__(self, root: str, index: Index, named: Mapping[str, tuple[str, str]]) -> None:
        """`named` gives the agent and the log's path for sessions that a hook has spoken for."""
        self._index = index
        # A container, or a shell with other settings, sees other logs and keeps its own place.
        self._vantage = f"{zlib.crc32(os.fsencode(str([root, registry.log_folders()]))):08x}"
        self._memo = self.get("log memo") or {}
        self._read: dict[str, list[float]] = self.get("logs read") or {}
        """By log: its size and time when last finished, or the bytes and time reached so far."""
        self.bytes_read = 0
        self.by_session: dict[str, list[Log]] = {}
        for source in registry.log_sources():
            for log in source.find_logs(root, self._memo):
                if not _in_inner_checkout(log.cwd, root):
                    self.by_session.setdefault(log.session, []).append(log)
        self._add_strays(named)

    def get(self, name: str) -> Any:
        return self._index.get(f"{self._vantage} {name}")

    def put(self, name: str, value: Any) -> None:
        """None drops it."""
        if value is None:
            self._index.drop(f"{self._vantage} {name}")
        else:
            self._index.put(f"{self._vantage} {name}", value)

    def _add_strays(self, named: Mapping[str, tuple[str, str]]) -> None:
        """Logs that lie where discovery does not look. The named path itself may be wrong."""
        strays = {**(self.get("strays") or {}), **named}
        for session in self.by_session:
            strays.pop(session, None)
        self._strays = dict(list(strays.items())[-_STRAYS:])
        for session, (agent, path) in self._strays.items():
            source = registry.log_source(agent)
            with contextlib.suppress(OSError):
                logs = source.logs_at(path) if os.path.isfile(path) else source.logs_of(session)
                if own := [log._replace(alone=False) for log in logs if log.session == session]:
                    self.by_session[session] = own

    def modified(self, session: str) -> float:
        return max(log.modified for log in self.by_session[session])

    def unread(self, session: str) -> list[Log]:
        return [
            log
            for log in self.by_session[session]
            if self._read.get(name_of(log)) != [log.size, log.modified]
        ]

    def backlog(self, logs: Iterable[Log]) -> int:
        """About how many of their bytes are still to be read."""
        return sum(max(0, log.size - self._so_far(log)) for log in logs)

    def progress(self) -> float:
        logs = [log for logs in self.by_session.values() for log in logs]
        return 1 - self.backlog(logs) / max(1, sum(log.size for log in logs))

    def place_in(self, log: Log) -> tuple[int, Json | None]:
        """About how much of it has been read, and the cursor."""
        return self._so_far(log), self.get(f"cursor {name_of(log)}")

    def rewind(self, session: str) -> None:
        for log in self.by_session[session]:
            self._forget(name_of(log))

    def drop_cursors(self, session: str) -> None:
        """For a session that would be read from its start again, if it ever went on."""
        for log in self.by_session[session]:
            self.put(f"cursor {name_of(log)}", None)

    def read(self, logs: list[Log], max_bytes: int, now: float) -> Iterator[Read]:
        """Their next events by time. A fork's copy of its parent only shows whose fork it is."""
        forks: set[str] = set()
        for event in heapq.merge(*self._slices(logs, max_bytes), key=lambda event: event.time):
            owner = self._claim(event, now)
            if owner in (None, event.session):
                yield Read(event, owner is not None)
            elif event.session not in forks:
                forks.add(event.session)
                start = event._replace(id=f"fork:{event.session}", what=SessionStarted(owner))
                yield Read(start, self._claim(start, now) is not None)

    def _slices(self, logs: list[Log], max_bytes: int) -> list[list[Event]]:
        """About `max_bytes` in all, each piece from the log that is furthest behind in time."""
        apart = len(logs) > 1 and self.backlog(logs) > max_bytes
        piece = max(1, max_bytes // _PIECES) if apart else max_bytes
        slices: list[list[Event]] = [[] for _ in logs]
        waiting = sorted((self._reached(log), place) for place, log in enumerate(logs))
        stop = self.bytes_read + max_bytes
        while waiting and self.bytes_read < stop:
            time, place = heapq.heappop(waiting)
            log, events = logs[place], slices[place]
            so_far, cursor = self.place_in(log)
            reader = registry.log_source(log.agent).reader(log, cursor)
            events += until_gone(reader.read(piece))
            self.put(f"cursor {name_of(log)}", reader.cursor())
            if reader.finished:
                self.bytes_read += min(piece, self.backlog([log]))
                self._read[name_of(log)] = [log.size, log.modified]
            else:
                self.bytes_read += piece
                time = events[-1].time if events else time
                self._read[name_of(log)] = [so_far + piece, 0, time]
                heapq.heappush(waiting, (time, place))
        return slices

    def _so_far(self, log: Log) -> int:
        return int(self._read.get(name_of(log), [0])[0])

    def _reached(self, log: Log) -> float:
        return self._read.get(name_of(log), [log.started or 0.0])[-1]

    def save(self, now: float) -> None:
        present = {name_of(log) for logs in self.by_session.values() for log in logs}
        for name in self._read.keys() - present:
            self._forget(name)
        self.put("strays", self._strays)
        self.put("log memo", self._memo)
        self.put("logs read", self._read)
        today = int(now // DAY)
        if self._index.get("events thinned") != today:
            self._index.put("events thinned", today)
            self._index.db.execute("DELETE FROM events WHERE day < ?", (today - _REMEMBER_DAYS,))

    def _forget(self, name: str) -> None:
        self._read.pop(name, None)
        self.put(f"cursor {name}", None)

    def _claim(self, event: Event, now: float) -> str | None:
        """The session that first gave this event; None if this is the first time."""
        db, row = self._index.db, (self._index.scope, event.id)
        inserted = db.execute(
            "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)", (*row, event.session, now // DAY)
        )
        if inserted.rowcount:
            return None
        owner: str = db.execute(
            "SELECT session FROM events WHERE scope = ? AND id = ?", row
        ).fetchone()[0]
        return owner


def name_of(log: Log) -> str:
    return f"{log.agent} {log.id}"


def until_gone(events: Iterator[Event]) -> Iterator[Event]:
    # A log can be moved between being found and being read. The next look finds it again.
    try:
        yield from events
    except OSError:
        return


def _in_inner_checkout(folder: str, root: str) -> bool:
    """A submodule, or a worktree kept inside this one, has a cockpit of its own."""
    while len(folder) > len(root) and folder.startswith(root):
        if os.path.lexists(os.path.join(folder, ".git")):
            return True
        folder = os.path.dirname(folder)
    return False
