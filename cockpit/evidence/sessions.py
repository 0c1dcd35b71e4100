"""Each session as it stands: what it is about, its files, and whether it is stuck in a loop."""

from functools import cache
from operator import attrgetter
from typing import NamedTuple, TypedDict

from cockpit.base.settings import Settings
from cockpit.base.text import digest
from cockpit.evidence.changes import fingerprints
from cockpit.evidence.context import Gauge, new_gauge, read_gauge, update_gauge
from cockpit.evidence.failures import Failures
from cockpit.evidence.lessons import may_have_edited
from cockpit.evidence.runs import passes_in
from cockpit.evidence.states import LoggedState, Usage, advance, updated
from cockpit.evidence.tracker import (
    Edit,
    Observation,
    Tracker,
    error_signature,
    keep_best,
    latest,
    relative,
)
from cockpit.model import events
from cockpit.model.sessions import CompactionPoints, Context, Session, Signal

_SESSIONS = 8
_IN_FULL = 3
"""Only this many sessions keep their whole lists of files, steps and figures."""
_FILES_EDITED = 500
_FILES_READ = 12
_DESCRIBING = frozenset((
    events.FileRead, events.Titled, events.UsageReported, events.UserSaid, events.StepsChanged,
    events.SessionStarted,
))  # fmt: skip


class SessionRecord(TypedDict):
    agent: str
    title: str | None
    branch: str | None
    started: float
    last_active: float
    logged: LoggedState
    usage: Usage
    ended: float | None
    steps: list[events.Step]
    edited: list[str]
    read: list[str]
    prompt: str | None
    gauge: Gauge


class Sessions(Tracker):
    event_types = (object,)

    def __init__(
        self, records: dict[str, SessionRecord], points: CompactionPoints, settings: Settings
    ) -> None:
        self._records = records
        self._points = points
        self._thresholds = cache(lambda agent, model: settings.for_session(agent, model).context)
        self._unquoted: dict[tuple[str, type], Observation] = {}
        """Each session's latest prompt and to-do list. Most are replaced before they are read."""

    def observe(self, seen: Observation) -> None:
        event, what = seen.event, seen.event.what
        if not event.session:
            return
        if isinstance(what, events.SessionEnded):
            if known := self._records.get(event.session):
                known["ended"] = seen.time
            return
        record = self._records.get(event.session) or self._begin(seen)
        if seen.time > record["last_active"]:
            record["last_active"] = seen.time
        record["logged"] = advance(record["logged"], event)
        for edit in seen.edits:
            if edit.path not in record["edited"] and len(record["edited"]) < _FILES_EDITED:
                record["edited"].append(edit.path)
        if event.subagent:
            return
        record["branch"] = event.branch or record["branch"]
        gauge = record["gauge"]
        model = (isinstance(what, events.ContextMeasured) and what.model) or gauge["model"]
        update_gauge(gauge, seen, self._thresholds(record["agent"], model), self._points)
        if type(what) in _DESCRIBING:
            self._describe(record, seen)

    def _describe(self, record: SessionRecord, seen: Observation) -> None:
        what = seen.event.what
        if isinstance(what, events.FileRead):
            if path := relative(what.path, seen.root):
                record["read"] = list(latest((*record["read"], path), _FILES_READ))
        elif isinstance(what, events.Titled):
            record["title"] = seen.quote(what.title, 100)
        elif isinstance(what, events.UsageReported):
            record["usage"] = updated(record["usage"], what, seen.time)
        elif isinstance(what, (events.UserSaid, events.StepsChanged)):
            self._unquoted[seen.event.session, type(what)] = seen
        if isinstance(what, events.UserSaid):
            record["title"] = record["title"] or seen.quote(what.text, 100)
        # A client may write its last lines after the end, so only a person's return revives it.
        returns = isinstance(what, (events.UserSaid, events.SessionStarted))
        if returns and seen.time >= (record["ended"] or 0):
            record["ended"] = None

    def flush(self) -> None:
        for seen in self._unquoted.values():
            record, what = self._records[seen.event.session], seen.event.what
            if isinstance(what, events.UserSaid):
                record["prompt"] = seen.quote(what.text, 200)
            elif isinstance(what, events.StepsChanged):
                steps = what.steps[:20]
                record["steps"] = [one._replace(text=seen.quote(one.text, 100)) for one in steps]
        self._unquoted.clear()

    def _begin(self, seen: Observation) -> SessionRecord:
        self.flush()
        keep_best(self._records, _SESSIONS - 1, lambda record: record["last_active"])
        for _, old in self._newest()[_IN_FULL - 1 :]:
            old.update({"edited": old["edited"][-10:], "read": [], "steps": old["steps"][:5]})
            del old["gauge"]["history"][:-5]
            del old["gauge"]["signals"][:-2]
        record = self._records[seen.event.session] = SessionRecord(
            agent=seen.event.agent, title=None, branch=None, started=seen.time,
            last_active=seen.time, steps=[], edited=[], read=[], prompt=None,
            gauge=new_gauge(), ended=None, logged=LoggedState(), usage=Usage(),
        )  # fmt: skip
        return record

    def adopt(self, other: "Sessions") -> None:
        self.flush()
        other.flush()
        self._records.update(other._records | self._records)
        keep_best(self._records, _SESSIONS, lambda record: record["last_active"])

    def forget(self, session: str) -> None:
        self.flush()
        self._records.pop(session, None)

    def recall(self, event: events.Event) -> None:
        if record := self._records.get(event.session):
            record["last_active"] = max(record["last_active"], event.time)
            record["logged"] = advance(record["logged"], event)

    def _context(self, record: SessionRecord) -> Context:
        gauge = record["gauge"]
        return read_gauge(gauge, self._thresholds(record["agent"], gauge["model"]))

    def _newest(self) -> list[tuple[str, SessionRecord]]:
        return sorted(self._records.items(), key=lambda pair: (-pair[1]["last_active"], pair[0]))

    def sessions(self) -> list[Session]:
        self.flush()
        return [
            Session(
                agent=record["agent"],
                id=session,
                context=self._context(record),
                title=record["title"],
                model=record["gauge"]["model"],
                branch=record["branch"],
                started=record["started"],
                last_active=record["last_active"],
                working=record["logged"].in_turn and not record["ended"],
                state="ended" if record["ended"] else record["logged"].state,
                since=record["ended"] or record["logged"].since or None,
                ended=bool(record["ended"]),
                steps=tuple(record["steps"]),
                files_edited=tuple(sorted(record["edited"])),
                files_read=tuple(record["read"]),
                last_prompt=record["prompt"],
            )
            for session, record in self._newest()
        ]

    def signals(self) -> list[Signal]:
        gauges = (record["gauge"] for record in self._records.values())
        return [signal for gauge in gauges for signal in gauge["signals"]]


# Loops: the same failure again and again, or an edit that is undone and redone

_LOOP_FROM = 3
_EDITS = 40
_SIGNALS = 12


class _Streak(TypedDict):
    """One failure, met again and again."""

    symptom: str
    """A digest of the session, the failing tests and the error."""
    times: int
    attempts: int
    signal: str
    command: str | None
    """A digest of the last command, until something is edited."""


class _Flips(NamedTuple):
    """How often an edit has been made or undone, and when last."""

    flips: int = 0
    time: float = 0.0


class LoopsState(TypedDict):
    streaks: dict[str, _Streak]
    edits: dict[str, _Flips]
    signals: dict[str, Signal]


class Loops(Tracker):
    def __init__(self, state: LoopsState, failures: Failures) -> None:
        self._failures = failures
        self._streaks = state["streaks"]
        self._edits = state["edits"]
        self._signals = state["signals"]

    def observe(self, seen: Observation) -> None:
        if seen.event.session:
            for edit in seen.edits:
                self._edited(edit, seen)
        if self._streaks and may_have_edited(seen):
            for streak in self._streaks.values():
                streak["command"] = None
        if seen.verdict is None:
            return
        records = self._failures.records
        for key in [key for key in self._streaks if key not in records or records[key]["closed"]]:
            self._end(self._streaks.pop(key)["signal"])
        if seen.commits:
            # Work is landing, so an old failure that is met again is not what it is stuck on.
            for streak in self._streaks.values():
                streak["times"] = 0
        if seen.event.session and not seen.ran.by_user:
            for key, record in records.items():
                if record["closed"] is None and record["seen"] == seen.time:
                    self._failed(key, seen)
        if self._signals and any(result.check.kind == "test" for result in passes_in(seen)):
            # A failure's loop lasts as long as its streak. The others are loops of edits.
            for key in self._signals.keys() - {one["signal"] for one in self._streaks.values()}:
                self._end(key)

    def _failed(self, key: str, seen: Observation) -> None:
        record = self._failures.records[key]
        symptom = digest(seen.event.session, record["tests"], error_signature(record["error"]))
        streak = self._streaks.get(key)
        if streak and streak["attempts"] == record["attempts"]:
            return
        if streak is None or streak["symptom"] != symptom:
            if streak:
                self._end(streak["signal"])
            signal = f"loop:{digest(key, seen.event.session, seen.time)}"
            streak = self._streaks[key] = _Streak(
                symptom=symptom, times=0, attempts=0, signal=signal, command=None
            )
        # Running it another way, with nothing changed, is a closer look and not another attempt.
        command = digest(seen.ran.command)
        times = streak["times"] + (streak["command"] in (None, command))
        streak.update({"times": times, "attempts": record["attempts"], "command": command})
        if streak["times"] >= _LOOP_FROM:
            self._raise(streak["signal"], record["title"], streak["times"], seen)

    def _edited(self, edit: Edit, seen: Observation) -> None:
        made, undone = fingerprints(edit)
        if made is None:
            return
        name = digest(seen.event.session, edit.path, made)
        inverse = digest(seen.event.session, edit.path, undone)
        flips = self._edits.pop(inverse).flips + 1 if inverse in self._edits else 1
        self._edits[name] = _Flips(flips, seen.time)
        keep_best(self._edits, _EDITS, attrgetter("time"))
        if flips >= _LOOP_FROM:
            detail = f"An edit to {edit.path} was made, undone and made again"
            self._raise(f"loop:edit:{min(name, inverse)}", detail, flips, seen)

    def _raise(self, key: str, detail: str, amount: int, seen: Observation) -> None:
        first = self._signals.get(key) or Signal(key, "loop", seen.event.session, seen.time)
        self._signals[key] = first._replace(detail=detail, amount=amount, urgent=True, active=True)
        keep_best(self._signals, _SIGNALS, lambda signal: signal.time)

    def _end(self, key: str) -> None:
        if key in self._signals and self._signals[key].active:
            self._signals[key] = self._signals[key]._replace(active=False)

    def signals(self) -> list[Signal]:
        return list(self._signals.values())
