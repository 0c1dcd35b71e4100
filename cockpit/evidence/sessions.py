"""Each session as it stands: what it is about, whether it is working, and its files."""

from typing import TypedDict

from cockpit.base.settings import ContextSettings, Settings
from cockpit.evidence.context import Gauge, new_gauge, read_gauge, update_gauge
from cockpit.evidence.tracker import Observation, Tracker, keep_best, relative
from cockpit.model import events
from cockpit.model.sessions import Session, Signal

_SESSIONS = 8
_IN_FULL = 3
_FILES_EDITED = 500
_FILES_READ = 12


class SessionRecord(TypedDict):
    agent: str
    title: str | None
    branch: str | None
    started: float
    last_active: float
    working: bool
    steps: list[events.Step]
    edited: list[str]
    read: list[str]
    prompt: str | None
    gauge: Gauge


class Sessions(Tracker):
    event_types = (object,)

    def __init__(self, records: dict[str, SessionRecord], settings: Settings) -> None:
        self._records = records
        self._settings = settings

    def observe(self, seen: Observation) -> None:
        event, what = seen.event, seen.event.what
        if not event.session:
            return
        record = self._records.get(event.session) or self._begin(seen)
        record["last_active"] = max(record["last_active"], seen.time)
        for edit in seen.edits:
            if edit.path not in record["edited"] and len(record["edited"]) < _FILES_EDITED:
                record["edited"].append(edit.path)
        if event.subagent:
            return
        record["branch"] = event.branch or record["branch"]
        model = what.model if isinstance(what, events.ContextMeasured) else None
        update_gauge(record["gauge"], seen, self._thresholds(record, model))
        if isinstance(what, events.Titled):
            record["title"] = seen.quote(what.title, 100)
        elif isinstance(what, events.UserSaid):
            record["prompt"] = seen.quote(what.text, 200)
            record["title"] = record["title"] or seen.quote(what.text, 100)
            record["working"] = True
        elif isinstance(what, events.TurnEnded):
            record["working"] = False
        elif isinstance(what, events.AgentSaid):
            record["working"] = not what.final
        elif isinstance(what, events.StepsChanged):
            record["steps"] = [s._replace(text=seen.quote(s.text, 100)) for s in what.steps[:20]]
        elif isinstance(what, events.FileRead) and (path := relative(what.path, seen.root)):
            record["read"] = [*(p for p in record["read"] if p != path), path][-_FILES_READ:]

    def _begin(self, seen: Observation) -> SessionRecord:
        keep_best(self._records, _SESSIONS - 1, lambda record: record["last_active"])
        for _, old in self._newest()[_IN_FULL - 1 :]:
            old.update({"edited": old["edited"][-10:], "read": [], "steps": old["steps"][:5]})
            del old["gauge"]["history"][:-5]
            del old["gauge"]["signals"][:-2]
        record = self._records[seen.event.session] = SessionRecord(
            agent=seen.event.agent, title=None, branch=None, started=seen.time,
            last_active=seen.time, working=False, steps=[], edited=[], read=[], prompt=None,
            gauge=new_gauge(),
        )  # fmt: skip
        return record

    def _thresholds(self, record: SessionRecord, model: str | None = None) -> ContextSettings:
        model = model or record["gauge"]["model"]
        return self._settings.for_session(record["agent"], model).context

    def _newest(self) -> list[tuple[str, SessionRecord]]:
        return sorted(self._records.items(), key=lambda pair: (-pair[1]["last_active"], pair[0]))

    def sessions(self) -> list[Session]:
        return [
            Session(
                agent=record["agent"],
                id=session,
                context=read_gauge(record["gauge"], self._thresholds(record)),
                title=record["title"],
                model=record["gauge"]["model"],
                branch=record["branch"],
                started=record["started"],
                last_active=record["last_active"],
                working=record["working"],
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
