"""Notices a session going round in circles."""

from cockpit.base.text import digest
from cockpit.evidence import changes, lessons
from cockpit.evidence import failures as causes
from cockpit.evidence.failures import Failures
from cockpit.evidence.runs import results
from cockpit.evidence.tracker import Edit, Json, Observation, Tracker, keep_best
from cockpit.model.events import CommandRan
from cockpit.model.sessions import Signal

_TIMES = 3
_EDITS = 40
_SIGNALS = 12


class Loops(Tracker):
    def __init__(self, state: Json, failures: Failures) -> None:
        self._failures = failures
        self._streaks: dict[str, Json] = state.setdefault("streaks", {})
        self._edits: dict[str, tuple[int, float]] = state.setdefault("edits", {})
        self._signals: dict[str, Json] = state.setdefault("signals", {})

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
            self._end(self._streaks.pop(key))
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
            for key, signal in self._signals.items():
                signal["active"] &= not key.startswith("loop:edit")

    def _failed(self, key: str, seen: Observation) -> None:
        record = self._failures.records[key]
        state = digest(seen.event.session, record["names"], causes.signature(record["error"]))
        streak = self._streaks.get(key)
        if streak and streak["attempts"] == record["attempts"]:
            return
        if streak is None or streak["state"] != state:
            if streak:
                self._end(streak)
            signal = f"loop:{digest(key, seen.event.session, seen.time)}"
            streak = self._streaks[key] = {
                "state": state,
                "times": 0,
                "signal": signal,
                "command": None,
            }
        # Running it another way, with nothing changed, is a closer look and not another attempt.
        command = digest(seen.ran.command)
        times = streak["times"] + (streak["command"] in (None, command))
        streak.update(times=times, attempts=record["attempts"], command=command)
        if streak["times"] >= _TIMES:
            self._raise(streak["signal"], record["title"], streak["times"], seen)

    def _edited(self, edit: Edit, seen: Observation) -> None:
        made, undone = changes.fingerprint(edit), changes.fingerprint(edit, undoing=True)
        if made is None:
            return
        name, inverse = (digest(seen.event.session, edit.path, each) for each in (made, undone))
        turns = self._edits.pop(inverse, (0, 0.0))[0] + 1
        self._edits[name] = (turns, seen.time)
        keep_best(self._edits, _EDITS, lambda each: each[1])
        if turns >= _TIMES:
            detail = f"An edit to {edit.path} was made, undone and made again"
            self._raise(f"loop:edit:{min(name, inverse)}", detail, turns, seen)

    def _raise(self, key: str, detail: str, amount: int, seen: Observation) -> None:
        raised = Signal(key, "loop", seen.event.session, seen.time, urgent=True)._asdict()
        self._signals.setdefault(key, raised).update(detail=detail, amount=amount, active=True)
        keep_best(self._signals, _SIGNALS, lambda signal: signal["time"])

    def _end(self, streak: Json) -> None:
        if streak["signal"] in self._signals:
            self._signals[streak["signal"]]["active"] = False

    def signals(self) -> list[Signal]:
        return [Signal(**saved) for saved in self._signals.values()]
