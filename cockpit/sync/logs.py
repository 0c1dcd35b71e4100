"""Finds a worktree's logs, and reads each event in them once.

The index's `events` table holds the id of every event read. It is the only de-duplicator: a fork's
copy of its parent, or a log that was rewritten, stops here, and no tracker checks for repeats.
"""

import contextlib
import heapq
import itertools
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cockpit.agents import registry
from cockpit.agents.adapter import Json, Log
from cockpit.base.clock import DAY
from cockpit.model.events import Event, SessionStarted, Titled, UserSaid
from cockpit.model.items import Problem
from cockpit.repo.checkout import Checkout
from cockpit.store.index import Index
from cockpit.store.state import StateKey
from cockpit.sync.worktrees import Searched, Worktrees

SLICE_BYTES = 4 * 1024 * 1024
"""How much is read in one transaction. The other sizes here are fractions of it."""
# Longer than agents keep their logs, so a fork or a rewritten log never repeats an event.
_REMEMBER_DAYS = 45
RECENT = 7 * DAY
"""How long work that cannot be seen is reported for."""
_STRAYS = 3
_NEWEST_LOGS = 3
_MOST_HOOKED = 200
_LAST_LINES = 32 * 1024
_IDS_IN_A_QUERY = 500


class Read(NamedTuple):
    event: Event
    repeated: bool
    """Whether this session's logs had already given it."""


class _Position(NamedTuple):
    size: int
    """About how many bytes have been read. Exact once it has been read to its end."""
    time: float
    """That of the last event read."""
    modified: float | None = None
    """The file's own time, once it has been read to its end."""
    last_event_line: int = 0
    """The last line that gave an event."""
    lines: int = 0


class _TailCursor(NamedTuple):
    size: int
    cursor: Json | None


# A cursor and the discovery memo belong to the adapter that made them.
_CURSOR = StateKey[Json]("log cursor")
_MEMO = StateKey[Json]("log memo")
_POSITIONS = StateKey[dict[str, _Position]]("log positions")
_TAILS = StateKey[dict[str, _TailCursor]]("log tails")
_STRAY_LOGS = StateKey[dict[str, tuple[str, str]]]("stray logs")
_HOOKED = StateKey[list[str]]("hooked sessions")
_SEARCHED = StateKey[Searched]("other worktrees' logs")
_PRUNED_ON = StateKey[int]("events pruned")


class Logs:
    """Reads one slice. Use it within a transaction of the index, which holds every cursor."""

    def __init__(
        self, checkout: Checkout, index: Index, named: Mapping[str, tuple[str, str]]
    ) -> None:
        """`named` gives the agent and the log's path, or "", for sessions whose hook has run."""
        root = checkout.root
        self.environment = f"{zlib.crc32(os.fsencode(str([root, registry.log_folders()]))):08x}"
        """A container, or a shell with other settings, sees other logs and has its own cursors."""
        self.room = SLICE_BYTES
        self._root = root
        self._index = index
        self._memo = index.get(_MEMO.of(self.environment)) or {}
        self._positions = index.get(_POSITIONS.of(self.environment)) or {}
        self.by_session: dict[str, list[Log]] = {}
        for source in registry.sources().values():
            for log in source.find_logs(root, self._memo):
                if not _in_inner_checkout(log.cwd, root):
                    self.by_session.setdefault(log.session, []).append(log)
        self._add_strays({session: log for session, log in named.items() if log[1]})
        self._worktrees = Worktrees(checkout)
        self.visitors = self._add_visitors()
        """The sessions that started in another worktree, and may have worked in this one."""
        self._hooked = list(dict.fromkeys([*(index.get(_HOOKED) or ()), *named]))[-_MOST_HOOKED:]
        for session in self.by_session.keys() & self._hooked:
            self.by_session[session] = [
                log._replace(hooked=True) for log in self.by_session[session]
            ]

    def _add_strays(self, named: Mapping[str, tuple[str, str]]) -> None:
        """Logs that lie where discovery does not look. The named path itself may be wrong."""
        strays = {**(self._index.get(_STRAY_LOGS.of(self.environment)) or {}), **named}
        for session in self.by_session:
            strays.pop(session, None)
        self._strays = dict(list(strays.items())[-_STRAYS:])
        for session, (agent, path) in self._strays.items():
            source = registry.log_source(agent)
            with contextlib.suppress(OSError):
                logs = source.logs_at(path) if os.path.isfile(path) else source.logs_of(session)
                if own := [log._replace(alone=False) for log in logs if log.session == session]:
                    self.by_session[session] = own

    def _add_visitors(self) -> set[str]:
        if not self._worktrees.others:
            return set()
        key = _SEARCHED.of(self.environment)
        searched = self._index.get(key) or {}
        found = {
            _name(log): log
            for other in self._worktrees.others
            for source in registry.sources().values()
            for log in source.find_logs(other, self._memo)
            if log.session not in self.by_session
        }
        visitors = self._worktrees.visitors(found.values(), searched)
        self._index.put(key, searched)
        self.by_session |= visitors
        return set(visitors)

    def _belonging_here(self, log: Log, events: Iterable[Event]) -> Iterable[Event]:
        if log.session in self.visitors:
            return self._worktrees.done_here(events)
        return self._worktrees.not_done_elsewhere(events)

    def blind_spots(self, now: float) -> Iterator[Problem]:
        """Where an agent's latest work cannot be seen. A newer log that reads well ends each."""
        from cockpit.agents.unreadable import unopened, without_events  # not needed at start-up

        mains = [log for logs in self.by_session.values() for log in logs if not log.subagent]
        for agent, source in registry.sources().items():
            own = [log for log in mains if log.agent == agent and log.modified > now - RECENT]
            newest = max(own, key=lambda log: log.modified, default=None)
            since = newest.modified if newest else now - RECENT
            unread = unopened(agent, self._root, source.log_folders(), self._memo, since)
            yield from itertools.islice(unread, 1)
            # A fork opens with a copy of its parent, which gives no events.
            if newest and (at := self._position(newest)).lines > at.last_event_line:
                silent, had_events = at.lines - at.last_event_line, bool(at.last_event_line)
                if (had_events or not newest.parent) and (
                    problem := without_events(source, newest, silent, had_events=had_events)
                ):
                    yield problem

    def modified(self, session: str) -> float:
        return max(log.modified for log in self.by_session[session])

    def unread(self, session: str) -> list[Log]:
        return [
            log
            for log in self.by_session[session]
            if (at := self._position(log)).size != log.size or at.modified != log.modified
        ]

    def fits_a_slice(self, logs: Iterable[Log]) -> bool:
        return self._backlog(logs) <= SLICE_BYTES

    def progress(self) -> float:
        logs = [log for logs in self.by_session.values() for log in logs]
        return 1 - self._backlog(logs) / max(1, sum(log.size for log in logs))

    def next_slice(self) -> None:
        self.room = SLICE_BYTES

    def charge_for_session(self) -> None:
        """Even a tiny session takes time to set up, so a slice holds only so many."""
        self.room -= SLICE_BYTES // 128

    def charge_for_finding(self, sessions: int) -> None:
        self.room -= sessions * SLICE_BYTES // 2048

    def rewind(self, session: str) -> None:
        for log in self.by_session[session]:
            self._forget(_name(log))

    def drop_cursors(self, session: str) -> None:
        """For a session that would be read from its start again, if it ever went on."""
        for log in self.by_session[session]:
            self._index.drop(self._cursor(_name(log)))

    def read(self, logs: list[Log], now: float) -> Iterator[Read]:
        """Their next events by time. A fork's copy of its parent only shows whose fork it is."""
        forks: set[str] = set()
        events = list(heapq.merge(*self._fill_slice(logs), key=lambda event: event.time))
        for event, owner in zip(events, self._claim(events, now), strict=True):
            if owner is None or owner == event.session:
                yield Read(event, owner is not None)
            elif event.session not in forks:
                forks.add(event.session)
                start = event._replace(id=f"fork:{event.session}", what=SessionStarted(owner))
                yield Read(start, self._claim([start], now) != [None])

    def read_ends(self, logs: list[Log], *, afresh: bool) -> list[Read]:
        """The ends of the newest few, by cursors of their own. `read` will still give all of it."""
        key = _TAILS.of(self.environment)
        tails = {} if afresh else self._index.get(key) or {}
        newest = sorted(logs, key=lambda log: -log.modified)
        # However many subagents wrote last, the context figure is in their session's own log.
        main = [log for log in newest if not log.subagent][:1]
        chosen = dict.fromkeys(main + newest[:_NEWEST_LOGS])
        streams = [self._belonging_here(log, until_gone(self._end(log, tails))) for log in chosen]
        events = list(heapq.merge(*streams, key=lambda event: event.time))
        owners = self._owners(events)
        found = [
            # Lines that were skipped were not counted.
            Read(event._replace(line=event.line and 0), owner is not None)
            for event in events
            if (owner := owners.get(event.id)) in (None, event.session)
        ]
        self._index.put(key, tails)
        return found

    def last_branch(self, session: str) -> str | None:
        """None unless the last lines of its own log name one."""
        from cockpit.agents.jsonl import JsonlReader  # not needed at start-up

        log = max(self.by_session[session], key=lambda log: (not log.subagent, log.modified))
        reader = registry.log_source(log.agent).reader(log._replace(branch=None), None)
        if not (isinstance(reader, JsonlReader) and reader.can_skip):
            return None
        with contextlib.suppress(OSError):
            reader.skip_to(log.size - _LAST_LINES)
        events = self._belonging_here(log, until_gone(reader.read(2 * _LAST_LINES)))
        branches = [event.branch for event in events if event.branch and not event.subagent]
        return branches[-1] if branches else None

    def _end(self, log: Log, tails: dict[str, _TailCursor]) -> Iterator[Event]:
        from cockpit.agents.jsonl import JsonlReader  # not needed at start-up

        name, window = _name(log), SLICE_BYTES // 4
        size, cursor = tails.get(name) or (
            self._position(log).size,
            self._index.get(self._cursor(name)),
        )
        reader = registry.log_source(log.agent).reader(log, cursor)
        if size == log.size or not (isinstance(reader, JsonlReader) and reader.can_skip):
            return
        if cursor is None and log.size > window:
            # The opening names the task, and may say how the rest is to be read.
            for event in reader.read(window // 16):
                if isinstance(event.what, SessionStarted | Titled | UserSaid):
                    yield event
        reader.skip_to(log.size - window)
        yield from reader.read(2 * window)
        tails[name] = _TailCursor(log.size, reader.cursor())

    def _fill_slice(self, logs: list[Log]) -> list[list[Event]]:
        """Each log's next events, a piece at a time from the log that is furthest behind."""
        interleave = len(logs) > 1 and self._backlog(logs) > self.room
        piece = max(1, self.room // 32) if interleave else self.room
        streams: list[list[Event]] = [[] for _ in logs]
        waiting = sorted((self._position(log).time, number) for number, log in enumerate(logs))
        while waiting and self.room > 0:
            time, number = heapq.heappop(waiting)
            log, events = logs[number], streams[number]
            name = _name(log)
            reader = registry.log_source(log.agent).reader(log, self._index.get(self._cursor(name)))
            # Time runs backwards only if the log was rewritten, which may change its events' ids.
            read_to = time if name in self._positions else 0.0
            given = list(until_gone(reader.read(piece)))
            new = [event for event in given if event.time >= read_to]
            spoken = (
                one.line or 0 for one in given if not isinstance(one.what, SessionStarted | Titled)
            )
            last_event_line = max(spoken, default=self._position(log).last_event_line)
            lines = getattr(reader, "lines_read", 0)
            events += self._belonging_here(log, new)
            time = new[-1].time if new else read_to
            self._index.put(self._cursor(name), reader.cursor())
            if reader.finished:
                self.room -= min(piece, self._backlog([log]))
                self._positions[name] = _Position(
                    log.size, time, log.modified, last_event_line, lines
                )
            else:
                self.room -= piece
                self._positions[name] = _Position(
                    self._position(log).size + piece, time, None, last_event_line
                )
                heapq.heappush(waiting, (time, number))
        return streams

    def _backlog(self, logs: Iterable[Log]) -> int:
        return sum(max(0, log.size - self._position(log).size) for log in logs)

    def _position(self, log: Log) -> _Position:
        return self._positions.get(_name(log)) or _Position(0, log.started or 0.0)

    def _cursor(self, name: str) -> StateKey[Json]:
        return _CURSOR.of(self.environment, name)

    def save(self, now: float) -> None:
        present = {_name(log) for logs in self.by_session.values() for log in logs}
        for name in self._positions.keys() - present:
            self._forget(name)
        self._index.put(_STRAY_LOGS.of(self.environment), self._strays)
        self._index.put(_HOOKED, self._hooked)
        self._index.put(_MEMO.of(self.environment), self._memo)
        self._index.put(_POSITIONS.of(self.environment), self._positions)
        today = int(now // DAY)
        if self._index.get(_PRUNED_ON) != today:
            self._index.put(_PRUNED_ON, today)
            self._index.db.execute("DELETE FROM events WHERE day < ?", (today - _REMEMBER_DAYS,))

    def _forget(self, name: str) -> None:
        self._positions.pop(name, None)
        self._index.drop(self._cursor(name))

    def _claim(self, events: list[Event], now: float) -> list[str | None]:
        """For each, the session that first gave it; None if this is the first time."""
        owners, scope, today = self._owners(events), self._index.scope, int(now // DAY)
        found, rows = [], []
        for event in events:
            found.append(owner := owners.get(event.id))
            if owner is None:
                owners[event.id] = event.session
                rows.append((scope, event.id, event.session, today))
        self._index.db.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
        return found

    def _owners(self, events: list[Event]) -> dict[str, str]:
        """By id, for those that have been read before."""
        owners: dict[str, str] = {}
        for start in range(0, len(events), _IDS_IN_A_QUERY):
            ids = [event.id for event in events[start : start + _IDS_IN_A_QUERY]]
            marks = ",".join("?" * len(ids))
            query = f"SELECT id, session FROM events WHERE scope = ? AND id IN ({marks})"
            owners.update(self._index.db.execute(query, (self._index.scope, *ids)))
        return owners


def _name(log: Log) -> str:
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
