"""Catches up with the logs, a bounded slice at a time.

Sessions from before watching began are history. Each is read apart from the rest, newest first,
and gives only its lessons, except this branch's latest, which becomes the starting point.
While more than a slice lies between the reader and the present, a preview stands in for it.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from cockpit.agents import registry
from cockpit.agents.adapter import Log
from cockpit.base.clock import MINUTE, iso
from cockpit.base.settings import Settings
from cockpit.evidence.tracker import is_adopted
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.events import Event, SessionStarted, Titled, UserSaid
from cockpit.model.items import Item
from cockpit.model.sessions import Session
from cockpit.store.index import Index
from cockpit.sync.logs import Logs, name_of, until_gone
from cockpit.sync.observer import Observer

# What the ends of the newest logs show, for as long as a backlog hides the present.
#
# A preview is an observer of its own, so nothing that it gets wrong outlasts the full reading.

END_BYTES = 1024 * 1024
_OPENING_BYTES = 64 * 1024
_LOGS = 3
_MARKS, _MADE = "preview marks", "previewed items"


class Ends:
    """Reads the newest few logs from near their ends, with cursors of its own."""

    def __init__(self, logs: Logs, *, afresh: bool) -> None:
        self._logs = logs
        self._marks = {} if afresh else logs.get(_MARKS) or {}

    def read(self, unread: list[Log]) -> list[Event]:
        newest = sorted(unread, key=lambda log: -log.modified)
        # However many subagents wrote last, the context figure is in their session's own log.
        main = [log for log in newest if not log.subagent][:1]
        streams = [until_gone(self._end(log)) for log in dict.fromkeys(main + newest[:_LOGS])]
        events = heapq.merge(*streams, key=lambda event: event.time)
        # Lines that were passed over were not counted.
        return [event._replace(line=event.line and 0) for event in events]

    def save(self) -> None:
        self._logs.put(_MARKS, self._marks)

    def _end(self, log: Log) -> Iterator[Event]:
        from cockpit.agents.jsonl import JsonlReader

        size, cursor = self._marks.get(name_of(log)) or self._logs.place_in(log)
        reader = registry.log_source(log.agent).reader(log, cursor)
        if size == log.size or not (isinstance(reader, JsonlReader) and reader.can_skip):
            return
        if cursor is None and log.size > END_BYTES:
            # The opening names the task, and may say how the rest is to be read.
            for event in reader.read(_OPENING_BYTES):
                if isinstance(event.what, SessionStarted | Titled | UserSaid):
                    yield event
        reader.skip_to(log.size - END_BYTES)
        yield from reader.read(2 * END_BYTES)
        self._marks[name_of(log)] = [log.size, reader.cursor()]


def note_previewed(index: Index, findings: Iterable[Item], stored: Iterable[Item]) -> None:
    """Remembers which items owe their existence to a preview."""
    new = {finding.key for finding in findings} - {item.key for item in stored}
    index.put(_MADE, sorted(filter(None, new.union(index.get(_MADE) or ()))))


def withdrawn(
    index: Index, findings: Iterable[Item], stored: Sequence[Item], now: float
) -> list[Item]:
    """Those that the full reading did not bear out, closed."""
    made = index.get(_MADE)
    if made is None:
        return []
    index.drop(_MADE)
    unfounded = set(made) - {finding.key for finding in findings}
    return [
        item._replace(status="closed", closed=iso(now))
        for item in stored
        if item.key in unfounded and item.live and not is_adopted(item)
    ]


SLICE_BYTES = 4 * 1024 * 1024
_SESSION_COSTS_BYTES = 32 * 1024
RUNNING_WITHIN = 15 * MINUTE

_UNREAD, _PAST, _RESUMING, _FOLLOWED = "unread", "past", "resuming", "followed"
_ELSEWHERE = "unread, and on another branch"
# What a resumed session needs from its past. Its old commands and edits stay history.
_CONVERSATION = (
    events.SessionStarted,
    events.Titled,
    events.UserSaid,
    events.StepsChanged,
    events.ContextMeasured,
    events.ContextFilled,
    events.Compacted,
)

Listener = Callable[[events.Event, Verdict | None], None]


class Backfill:
    """Lives for one slice, within one transaction of the index."""

    def __init__(
        self,
        root: str,
        settings: Settings,
        logs: Logs,
        observer: Observer,
        preview: Observer | None,
        now: float,
    ) -> None:
        self.observer = observer
        self.preview = preview
        self.read_anything = False
        self._logs = logs
        self._root = root
        self._settings = settings
        self._now = now
        saved: dict[str, Any] | None = logs.get("following")
        sessions = logs.by_session
        newest = max(map(logs.modified, sessions), default=0.0)
        self._since: float = saved["since"] if saved else newest
        # Whether this branch's latest session is still to be found.
        self._seeking: bool = saved["seeking"] if saved else not observer.ledger.sessions()
        known = saved["phases"] if saved else {}
        self._phases: dict[str, str] = {
            session: known.get(session)
            or (_UNREAD if not saved or self._logs.modified(session) < self._since else _FOLLOWED)
            for session in sessions
        }
        for session in known.keys() - sessions.keys():
            logs.put(f"apart {session}", None)
        # The next to be read comes last.
        self._history = self._in_phase(_ELSEWHERE)
        self._history += sorted(self._in_phase(_UNREAD), key=self._recency)
        self._seeking = self._seeking and _UNREAD in self._phases.values()

    @property
    def behind(self) -> bool:
        return any(self._logs.unread(session) for session in self._phases)

    @property
    def behind_on_present(self) -> bool:
        """Whether more is left to read than old sessions' lessons."""
        return self._seeking or bool(self._unread_now())

    def step(self, branch: str | None, listener: Listener) -> None:
        was_behind, had_preview = self.behind, self.preview is not None
        self._rewind_resumed()
        if not self._look_ahead(branch):
            if not self._seeking:
                self._follow(listener)
            while self._history and self._logs.bytes_read < SLICE_BYTES:
                if self._seeking and not self.preview and self._look_ahead(branch):
                    break
                self._read_history(self._history[-1], branch)
        if self.preview and not self.behind_on_present:
            self.preview = None
        if self.preview is None:
            self.read_anything = was_behind or had_preview
        self._logs.save(self._now)
        self._logs.put(
            "following", {"since": self._since, "seeking": self._seeking, "phases": self._phases}
        )

    def _look_ahead(self, branch: str | None) -> bool:
        """Keeps the preview current. True for its first look, which is shown without delay."""
        start = self._history[-1] if self._seeking else None
        unread = self._unread_now() + (self._logs.unread(start) if start else [])
        if self.preview is None and self._logs.backlog(unread) <= SLICE_BYTES:
            return False
        from copy import deepcopy

        first = self.preview is None
        ends = Ends(self._logs, afresh=first)
        if not (news := ends.read(unread)):
            return False
        preview = self.preview or Observer(
            self._root, self._settings, deepcopy(self.observer.dump())
        )
        for event in news:
            old = self._phases.get(event.session) == _RESUMING and event.time <= self._since
            if not old or isinstance(event.what, _CONVERSATION):
                preview.feed(event)
        for one in preview.ledger.sessions() if first else ():
            if one.id == start and not _is_on(one, branch):
                self._settle(one.id, _ELSEWHERE)
                return True
            if self._phases.get(one.id) != _FOLLOWED:
                preview.mute(one.id, still_running=self._is_running(one))
        ends.save()
        self.preview, self.read_anything = preview, True
        return first

    def _rewind_resumed(self) -> None:
        for session in self._in_phase(_PAST):
            if self._logs.unread(session):
                self._phases[session] = _RESUMING
                self._logs.rewind(session)

    def _unread_now(self) -> list[Log]:
        current = self._in_phase(_RESUMING) + self._in_phase(_FOLLOWED)
        return [log for session in current for log in self._logs.unread(session)]

    def _follow(self, listener: Listener) -> None:
        resuming, unread = self._in_phase(_RESUMING), self._unread_now()
        unmuted = set(resuming)
        for event, before in self._logs.read(unread, SLICE_BYTES, self._now):
            if not before:
                if event.session in unmuted:
                    unmuted.remove(event.session)
                    self.observer.mute(event.session, still_running=True)
                listener(event, self.observer.feed(event))
            elif event.session in resuming and isinstance(event.what, _CONVERSATION):
                self.observer.feed(event)
        for session in resuming:
            if session in unmuted:
                self.observer.mute(session, still_running=False)
            if not self._logs.unread(session):
                self._phases[session] = _FOLLOWED

    def _read_history(self, session: str, branch: str | None) -> None:
        apart = Observer(self._root, self._settings, self._logs.get(f"apart {session}"))
        room = SLICE_BYTES - self._logs.bytes_read
        for event, before in self._logs.read(self._logs.unread(session), room, self._now):
            if not before:
                apart.feed(event)
        self._logs.bytes_read += _SESSION_COSTS_BYTES
        if self._logs.unread(session):
            self._logs.put(f"apart {session}", apart.dump())
            return
        self._logs.put(f"apart {session}", None)
        summary = next(iter(apart.ledger.sessions()), None)
        if (
            self._seeking
            and summary
            and _is_on(summary, branch)
            and (summary.title or summary.files_edited or summary.context.history)
        ):
            apart.ledger.learn_from(self.observer.ledger)
            apart.mute(session, still_running=self._is_running(summary))
            self.observer, self._seeking = apart, False
            self._settle(session, _FOLLOWED)
        else:
            self.observer.ledger.learn_from(apart.ledger)
            self._logs.drop_cursors(session)
            self._settle(session, _PAST)

    def _settle(self, session: str, phase: str) -> None:
        self._phases[session] = phase
        self._history.remove(session)
        if phase == _ELSEWHERE:
            self._history.insert(0, session)
        self._seeking = self._seeking and _UNREAD in self._phases.values()

    def _is_running(self, session: Session) -> bool:
        return self._now - (session.last_active or 0) < RUNNING_WITHIN

    def _in_phase(self, phase: str) -> list[str]:
        return [session for session, its in self._phases.items() if its == phase]

    def _recency(self, session: str) -> tuple[int, float]:
        # Logs that were copied or restored together differ only in when they started.
        return int(self._logs.modified(session)), self._logs.by_session[session][0].started or 0.0


def _is_on(session: Session, branch: str | None) -> bool:
    return branch is None or session.branch in (branch, None)
