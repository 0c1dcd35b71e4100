"""Catches up with the logs, newest first, one bounded slice at a time.

The live observer stays at the present. When more than a slice of the followed sessions is unread,
it skips to the ends of their logs. Whatever it has not seen is read in later slices by a scratch
observer, which is saved between them:

- A skipped stretch is read in order, from the state before the skip. The result replaces the live
  observer, so nothing that the skip got wrong lasts.
- An old session, from before cockpit's first run, is read from an empty state, and gives only its
  lessons and its tasks, as finished ones, so no other rule is run on it. The exception is this
  branch's latest, whose result also replaces the live observer. Any other that may still be
  running also gives its state, so that it is listed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from cockpit.agents.adapter import Log
from cockpit.base.clock import iso
from cockpit.model import events
from cockpit.model.commands import Verdict
from cockpit.model.items import Item
from cockpit.model.sessions import RUNNING_WITHIN, SESSION_OVER, Session
from cockpit.store.index import Index
from cockpit.store.state import StateKey
from cockpit.sync.logs import Logs
from cockpit.sync.observer import Observer

_MOST_FOLLOWED = 50
_SESSIONS_FOR_A_SLICE = 250
_BEFORE_SKIP = "before skip"
# What a resumed session needs from its past. Its old commands and edits stay history.
_CONVERSATION = (
    events.SessionStarted,
    events.Titled,
    events.UserSaid,
    events.UserAnswered,
    events.Rewound,
    events.StepsChanged,
    events.ContextMeasured,
    events.ContextFilled,
    events.Compacted,
)

_Listener = Callable[[events.Event, Verdict | None], None]
_Filer = Callable[[Observer, bool], None]
"""Keeps the turns that an observer has collected. True is for an old session's."""
_Phase = Literal["unread", "other_branch", "past", "resuming", "followed"]
"""An old session is `unread`, or `other_branch` once its end shows that it can wait, and then
`past`. If it goes on, it is `resuming` while its conversation is read again. The rest are
`followed`."""


class _Progress(NamedTuple):
    since: float
    """A log last written before this time is an old session's."""
    seeking: bool
    """Whether this branch's latest session is still to be found."""
    phases: dict[str, _Phase]


_PROGRESS = StateKey[_Progress]("backfill")
_FOLLOWED = StateKey[list[str]]("followed sessions")
"""Shared by all environments, as the observer is, so that none feeds it a conversation twice."""
_PROVISIONAL = StateKey[set[str]]("provisional items")


class Backfill:
    """Lives for one slice, within one transaction of the index."""

    def __init__(
        self,
        logs: Logs,
        index: Index,
        observer: Observer,
        now: float,
        file_turns: _Filer,
        with_a_client: Callable[[], set[str]],
    ) -> None:
        self._with_a_client = cache(with_a_client)
        self._file_turns = file_turns
        self.observer = observer
        """The live one, which `step` may replace."""
        self.changed = False
        self._logs = logs
        self._index = index
        self._now = now
        self._in_order = observer.take(index, _BEFORE_SKIP) if observer.skipped else observer
        self._followed = index.get(_FOLLOWED) or []
        saved = index.get(_PROGRESS.of(logs.environment))
        self._since, self._seeking, known = saved or _Progress(
            max(map(logs.modified, logs.by_session), default=0.0), not observer.last_active, {}
        )
        self._phases: dict[str, _Phase] = {}
        for session in logs.by_session:
            is_new = saved is not None and logs.modified(session) >= self._since
            follow = is_new or session in self._followed or session in logs.visitors
            self._phases[session] = known.get(session, "followed" if follow else "unread")
        self._newly_found = len(self._phases.keys() - known.keys())
        for session in known.keys() - self._phases.keys():
            observer.take(index, self._scratch_name(session))
        # The next to be read comes last.
        self._history = self._in_phase("other_branch")
        self._history += sorted(self._in_phase("unread"), key=self._recency)
        self._seeking = self._seeking and "unread" in self._phases.values()

    @property
    def behind(self) -> bool:
        return any(self._logs.unread(session) for session in self._phases)

    @property
    def behind_on_present(self) -> bool:
        """Whether more is left to read than old sessions' lessons."""
        return self._seeking or bool(self._unread_now())

    def step(self, branch: str | None, listener: _Listener, *, long: bool) -> None:
        had_work = self.behind or self.observer.skipped
        self._rewind_resumed()
        if not self._skip_ahead(branch):
            if not self._seeking:
                self._follow(listener)
            self._read_old_sessions(branch, long)
        if self.observer.skipped and self.behind_on_present:
            self._file_turns(self._in_order, False)
            self._in_order.save(self._index, _BEFORE_SKIP)
        else:
            self.observer, self.changed = self._in_order, had_work
        self._save()

    def _read_old_sessions(self, branch: str | None, long: bool) -> None:
        logs = self._logs
        # Each step lists every log, so steps of a fixed length would make a full read quadratic.
        more = len(self._phases) // _SESSIONS_FOR_A_SLICE if long and logs.room > 0 else 0
        while self._history and (logs.room > 0 or more):
            if logs.room <= 0:
                more -= 1
                logs.next_slice()
            if self._seeking and not self.observer.skipped and self._skip_ahead(branch):
                break
            self._read_history(self._history[-1], branch)
            if not self._seeking:
                # Once the present is known, the first screen waits no longer for a longer history.
                logs.charge_for_finding(self._newly_found)
                self._newly_found = 0

    def _skip_ahead(self, branch: str | None) -> bool:
        """Feeds the logs' ends to the live observer. True the first time: that is shown at once."""
        start = self._history[-1] if self._seeking else None
        unread = self._unread_now() + (self._logs.unread(start) if start else [])
        first = not self.observer.skipped
        if first and self._logs.fits_a_slice(unread):
            return False
        if not (ends := self._logs.read_ends(unread, afresh=first)):
            return False
        live = self.observer
        if first:
            self._in_order.save(self._index, _BEFORE_SKIP)
            live = live.take(self._index, _BEFORE_SKIP)
        for event, repeated in ends:
            resuming = self._phases.get(event.session) == "resuming"
            # A skip changes the ids that are made from line numbers, so the time is tested too.
            old = repeated or (resuming and event.time <= self._since)
            if not old or (resuming and isinstance(event.what, _CONVERSATION)):
                live.feed(event)
        for one in live.ledger.sessions() if first else ():
            if one.id == start and not _is_on(one, branch):
                self._set_phase(one.id, "other_branch")
                return True
            if self._phases.get(one.id) != "followed":
                live.mute(one.id, still_running=self._is_running(one))
        self.observer, live.skipped, self.changed = live, True, True
        return first

    def _rewind_resumed(self) -> None:
        for session in self._in_phase("past"):
            if self._logs.unread(session):
                self._phases[session] = "followed" if session in self._followed else "resuming"
                self._logs.rewind(session)
                if self._phases[session] == "resuming":
                    self._in_order.ledger.forget_session(session)

    def _follow(self, listener: _Listener) -> None:
        observer, resuming = self._in_order, self._in_phase("resuming")
        unmuted = set(resuming)
        for event, repeated in self._logs.read(self._unread_now(), self._now):
            if not repeated:
                if event.session in unmuted:
                    unmuted.remove(event.session)
                    observer.mute(event.session, still_running=True)
                listener(event, observer.feed(event))
            elif event.session in resuming and isinstance(event.what, _CONVERSATION):
                observer.feed(event)
            elif event.session in resuming:
                observer.ledger.recall(event)
        for session in resuming:
            if session in unmuted:
                observer.mute(session, still_running=False)
            if not self._logs.unread(session):
                self._phases[session] = "followed"

    def _read_history(self, session: str, branch: str | None) -> None:
        scratch = self.observer.take(self._index, self._scratch_name(session))
        sought = not scratch.lasting_only and self._may_be_sought(session, branch)
        if not (sought or self._may_be_live(session, self._logs.modified(session))):
            scratch.lasting_only = True
        for event, repeated in self._logs.read(self._logs.unread(session), self._now):
            if not repeated:
                scratch.feed(event)
        self._logs.charge_for_session()
        if self._logs.unread(session):
            scratch.save(self._index, self._scratch_name(session))
            return
        summary = next(iter(scratch.ledger.sessions()), None)
        if (
            sought
            and summary
            and _is_on(summary, branch)
            and (summary.title or summary.files_edited or summary.context.history)
        ):
            scratch.ledger.learn_from(self._in_order.ledger)
            scratch.corrections.learn_from(self._in_order.corrections)
            self._list_sessions(self._in_order, scratch)
            scratch.mute(session, still_running=self._is_running(summary))
            self._in_order, self._seeking = scratch, False
            self._set_phase(session, "followed")
        else:
            self._in_order.ledger.learn_from(scratch.ledger)
            self._in_order.corrections.learn_from(scratch.corrections)
            if summary and not summary.ended and self._may_be_live(session, summary.last_active):
                self._list_sessions(scratch, self._in_order)
            # The later session may have carried this one's task on.
            self._file_turns(self._in_order, False)
            self._file_turns(scratch, True)
            self._logs.drop_cursors(session)
            self._set_phase(session, "past")

    def _list_sessions(self, source: Observer, target: Observer) -> None:
        target.ledger.adopt_sessions(source.ledger)
        for one in source.ledger.sessions():
            target.mute(one.id, still_running=self._is_running(one))

    def _may_be_live(self, session: str, active: float | None) -> bool:
        return self._now - (active or 0) < SESSION_OVER or session in self._with_a_client()

    def _may_be_sought(self, session: str, branch: str | None) -> bool:
        return self._seeking and (not branch or self._logs.last_branch(session) in (branch, None))

    def _save(self) -> None:
        self._logs.save(self._now)
        progress = _Progress(self._since, self._seeking, self._phases)
        self._index.put(_PROGRESS.of(self._logs.environment), progress)
        followed = sorted(self._in_phase("followed"), key=self._recency, reverse=True)
        newest_first = list(dict.fromkeys([*followed, *self._followed]))
        self._index.put(_FOLLOWED, newest_first[:_MOST_FOLLOWED])

    def _set_phase(self, session: str, phase: _Phase) -> None:
        self._phases[session] = phase
        self._history.remove(session)
        if phase == "other_branch":
            self._history.insert(0, session)
        self._seeking = self._seeking and "unread" in self._phases.values()

    def _unread_now(self) -> list[Log]:
        current = self._in_phase("resuming") + self._in_phase("followed")
        return [log for session in current for log in self._logs.unread(session)]

    def _in_phase(self, phase: _Phase) -> list[str]:
        return [session for session, its in self._phases.items() if its == phase]

    def _scratch_name(self, session: str) -> str:
        return f"{self._logs.environment} {session}"

    def _is_running(self, session: Session) -> bool:
        return self._now - (session.last_active or 0) < RUNNING_WITHIN

    def _recency(self, session: str) -> tuple[int, float]:
        # Logs that were copied or restored together differ only in when they started.
        return int(self._logs.modified(session)), self._logs.by_session[session][0].started or 0.0


def _is_on(session: Session, branch: str | None) -> bool:
    return branch is None or session.branch in (branch, None)


def feed_unlogged(index: Index, live: Observer, event: events.Event) -> Verdict | None:
    """For an event that is in no log, and that reading a skipped stretch would therefore lose."""
    if live.skipped:
        in_order = live.take(index, _BEFORE_SKIP)
        in_order.feed(event)
        in_order.save(index, _BEFORE_SKIP)
    return live.feed(event)


def note_provisional(index: Index, findings: Iterable[Item], stored: Iterable[Item]) -> None:
    """Remembers which items were first found after a skip."""
    new = {one.key for one in findings if one.key} - {item.key for item in stored}
    index.put(_PROVISIONAL, new.union(index.get(_PROVISIONAL) or ()))


def withdraw_provisional(
    index: Index, findings: Iterable[Item], stored: Sequence[Item], now: float
) -> list[Item]:
    """Those that reading in order did not confirm, closed."""
    provisional = index.get(_PROVISIONAL)
    if provisional is None:
        return []
    from cockpit.evidence.tracker import is_adopted  # not needed at start-up

    index.drop(_PROVISIONAL)
    unfounded = provisional - {finding.key for finding in findings}
    return [
        item._replace(status="closed", closed=iso(now))
        for item in stored
        if item.key in unfounded and item.live and not is_adopted(item)
    ]
