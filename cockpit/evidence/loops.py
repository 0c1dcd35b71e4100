"""Notices a session going round in circles."""

from typing import NamedTuple, TypedDict

from cockpit.base.text import digest
from cockpit.evidence import changes, lessons
from cockpit.evidence.failures import Failures
from cockpit.evidence.runs import results
from cockpit.evidence.tracker import Edit, Observation, Tracker, error_signature, keep_best
from cockpit.model.events import CommandRan
from cockpit.model.sessions import Signal

_TIMES = 3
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
    turns: int = 0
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
        if self._streaks and lessons.may_have_edited(seen):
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
        what = seen.event.what
        if seen.event.session and isinstance(what, CommandRan) and not what.by_user:
            for key, record in records.items():
                if record["closed"] is None and record["seen"] == seen.time:
                    self._failed(key, seen)
        if any(r.outcome == "passed" and r.check.kind == "test" for r in results(seen)):
            for key in self._signals:
                if key.startswith("loop:edit"):
                    self._end(key)

    def _failed(self, key: str, seen: Observation) -> None:
        record = self._failures.records[key]
        symptom = digest(seen.event.session, record["names"], error_signature(record["error"]))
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
        if streak["times"] >= _TIMES:
            self._raise(streak["signal"], record["title"], streak["times"], seen)

    def _edited(self, edit: Edit, seen: Observation) -> None:
        made, undone = changes.fingerprint(edit), changes.fingerprint(edit, undoing=True)
        if made is None:
            return
        name, inverse = (digest(seen.event.session, edit.path, each) for each in (made, undone))
        turns = self._edits.pop(inverse, _Flips()).turns + 1
        self._edits[name] = _Flips(turns, seen.time)
        keep_best(self._edits, _EDITS, lambda each: each.time)
        if turns >= _TIMES:
            detail = f"An edit to {edit.path} was made, undone and made again"
            self._raise(f"loop:edit:{min(name, inverse)}", detail, turns, seen)

    def _raise(self, key: str, detail: str, amount: int, seen: Observation) -> None:
        first = self._signals.get(key) or Signal(key, "loop", seen.event.session, seen.time)
        self._signals[key] = first._replace(detail=detail, amount=amount, urgent=True, active=True)
        keep_best(self._signals, _SIGNALS, lambda signal: signal.time)

    def _end(self, key: str) -> None:
        if key in self._signals:
            self._signals[key] = self._signals[key]._replace(active=False)

    def signals(self) -> list[Signal]:
        return list(self._signals.values())
