"""Finds Copilot's logs: one folder for each session, which its subagents share."""

import os
from collections.abc import MutableMapping
from typing import Any

from cockpit.agents.adapter import Json, Log, LogReader
from cockpit.agents.conventions import client_home
from cockpit.agents.discovery import survey_of
from cockpit.agents.fields import mapping, text
from cockpit.agents.tail import first_record
from cockpit.base.clock import epoch

AGENT = "copilot"
_LOG = "events.jsonl"


def copilot_home() -> str:
    return client_home("COPILOT_HOME", ".copilot")


class CopilotSource:
    def log_folders(self) -> list[str]:
        return [os.path.join(copilot_home(), "session-state")]

    def find_logs(self, root: str, memo: MutableMapping[str, Any]) -> list[Log]:
        folders = self.log_folders()
        if not os.path.isdir(folders[0]):
            return []
        return survey_of(AGENT, root, memo, _head, lambda _, is_dir: is_dir, _LOG).logs(folders)

    def logs_at(self, path: str) -> list[Log]:
        log = _head(path)
        return [log._replace(alone=True)] if log else []

    def logs_of(self, session: str) -> list[Log]:
        path = os.path.join(self.log_folders()[0], os.path.basename(session), _LOG)
        log = _head(path) if os.path.isfile(path) else None
        return [log] if log else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.copilot.reader import CopilotReader

        return CopilotReader(log, cursor)


def _head(path: str) -> Log | None:
    record = first_record(path)
    if record.get("type") != "session.start":
        return None
    start = mapping(record.get("data"))
    place = mapping(start.get("context"))
    session, cwd = text(start.get("sessionId")), text(place.get("cwd"))
    if not session or not cwd:
        return None
    status = os.stat(path)
    return Log(
        agent=AGENT,
        id=session,
        path=path,
        session=session,
        cwd=cwd,
        modified=status.st_mtime,
        size=status.st_size,
        branch=text(place.get("branch")) or None,
        started=epoch(record.get("timestamp")),
    )
