"""Finds Copilot's logs: one folder for each session, which its subagents share."""

import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.discovery import file_log, repo_logs
from cockpit.agents.fields import mapping, text
from cockpit.agents.folders import copilot_sessions
from cockpit.agents.tail import first_record
from cockpit.base.clock import epoch

AGENT = "copilot"
_LOG = "events.jsonl"


class CopilotSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        folders = [copilot_sessions()]
        return repo_logs(AGENT, root, memo, folders, _describe, _is_session, log_name=_LOG)

    def logs_at(self, path: str) -> list[Log]:
        log = _describe(path)
        return [log._replace(alone=True)] if log else []

    def logs_of(self, session: str) -> list[Log]:
        path = os.path.join(copilot_sessions(), os.path.basename(session), _LOG)
        log = _describe(path) if os.path.isfile(path) else None
        return [log] if log else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.copilot.reader import CopilotReader

        return CopilotReader(log, cursor)


def _is_session(name: str, is_folder: bool) -> bool:
    return is_folder


def _describe(path: str) -> Log | None:
    record = first_record(path)
    if record.get("type") != "session.start":
        return None
    start = mapping(record.get("data"))
    place = mapping(start.get("context"))
    session, cwd = text(start.get("sessionId")), text(place.get("cwd"))
    if not session or not cwd:
        return None
    branch, started = text(place.get("branch")) or None, epoch(record.get("timestamp"))
    return file_log(AGENT, path, session, cwd, branch=branch, started=started)
