"""Finds Kiro's logs, and describes each from the file that lies beside it."""

import contextlib
import os
from collections.abc import MutableMapping
from typing import Any

from cockpit.agents.adapter import Json, Log, LogReader
from cockpit.agents.conventions import file_object
from cockpit.agents.discovery import Survey, lies_under
from cockpit.agents.fields import sequence, text
from cockpit.agents.kiro import client
from cockpit.agents.kiro.client import buckets, log_path, sessions_folder
from cockpit.base.clock import epoch


class KiroSource:
    def log_folders(self) -> list[str]:
        return [sessions_folder()]

    def find_logs(self, root: str, memo: MutableMapping[str, Any]) -> list[Log]:
        return _logs_under(root, folders, memo) if (folders := buckets()) else []

    def logs_at(self, path: str) -> list[Log]:
        return [log._replace(alone=not log.subagent) for log in _session_logs(path)]

    def logs_of(self, session: str) -> list[Log]:
        return _session_logs(path) if (path := log_path(session)) else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.kiro.reader import Cli2Reader, KiroReader, is_in_cli2_format

        return (Cli2Reader if is_in_cli2_format(log.path) else KiroReader)(log, cursor)


def _logs_under(root: str, buckets: list[str], memo: MutableMapping[str, Any]) -> list[Log]:
    real_root = os.path.realpath(root)
    key = f"{client.AGENT}:{real_root}"
    foreign = set(memo.get(f"{key}:foreign") or ())

    def ours(log: Log) -> bool:
        inside = lies_under(log.cwd, real_root)
        # All the sessions in a bucket share a workspace, so it need not be walked again.
        if not (inside or log.subagent or client.is_cli2(log.path)):
            foreign.add(os.path.basename(os.path.dirname(os.path.dirname(log.path))))
            memo[f"{key}:foreign"] = sorted(foreign)
        return inside

    folders = [bucket for bucket in buckets if os.path.basename(bucket) not in foreign]
    logs = Survey(_head, _may_hold_logs, ours, memo, key).logs(folders)
    return [_with_description(log) for log in logs]


def _session_logs(path: str) -> list[Log]:
    log = _head(path)
    if log is None:
        return []
    if log.subagent or client.is_cli2(path):
        return [_with_description(log._replace(subagent=None))]
    below = os.path.join(os.path.dirname(path), client.SUBAGENTS)
    return [log, *Survey(_head, _may_hold_logs).logs([below])]


def _may_hold_logs(name: str, is_folder: bool) -> bool:
    # Beside its log, a session keeps snapshots of the user's own files.
    if is_folder:
        return name.startswith("sess_") or name == client.SUBAGENTS
    return name.endswith(".jsonl")


def _head(path: str) -> Log | None:
    about = file_object(client.description_path(path))
    if client.is_cli2(path):
        session, cwd = text(about.get("session_id")), text(about.get("cwd"))
        cwd = cwd if "session_state" in about and path.endswith(".jsonl") else ""
    else:
        session = text(about.get("id"))
        cwd = next(map(text, sequence(about.get("workspacePaths"))), "")
    if not session or not cwd:
        return None
    status = os.stat(path)
    subagent = os.path.splitext(os.path.basename(path))[0] if client.is_subagent(path) else None
    return Log(
        agent=client.AGENT,
        id=f"{session}/{subagent}" if subagent else session,
        path=path,
        session=session,
        cwd=cwd,
        modified=status.st_mtime,
        size=status.st_size,
        subagent=subagent,
        started=epoch(about.get("createdAt") or about.get("created_at")),
    )


def _with_description(log: Log) -> Log:
    """CLI 2 puts its context figure in the description, after the log's last line."""
    if client.is_cli2(log.path):
        with contextlib.suppress(OSError):
            described = os.path.getmtime(client.description_path(log.path))
            return log._replace(modified=max(log.modified, described))
    return log
