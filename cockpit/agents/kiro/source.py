"""Finds Kiro's logs, and describes each from the file that lies beside it."""

import contextlib
import os

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.conventions import file_object
from cockpit.agents.discovery import file_log, lies_under, load, logs_in, repo_logs, save
from cockpit.agents.fields import sequence, text
from cockpit.agents.kiro import client
from cockpit.agents.kiro.client import buckets, log_path
from cockpit.base.clock import epoch
from cockpit.store.state import StateKey

_FOREIGN_BUCKETS = StateKey[list[str]]("kiro buckets of other workspaces")


class KiroSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        return _logs_under(root, folders, memo) if (folders := buckets()) else []

    def logs_at(self, path: str) -> list[Log]:
        return [log._replace(alone=not log.subagent) for log in _session_logs(path)]

    def logs_of(self, session: str) -> list[Log]:
        return _session_logs(path) if (path := log_path(session)) else []

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        # Imported late, for start-up cost.
        from cockpit.agents.kiro.reader import Cli2Reader, KiroReader, is_in_cli2_format

        return (Cli2Reader if is_in_cli2_format(log.path) else KiroReader)(log, cursor)


def _logs_under(root: str, buckets: list[str], memo: Memo) -> list[Log]:
    real_root = os.path.realpath(root)
    key = _FOREIGN_BUCKETS.of(real_root)
    foreign = set(load(memo, key) or ())

    def ours(log: Log) -> bool:
        inside = lies_under(log.cwd, real_root)
        # All the sessions in a bucket share a workspace, so it need not be walked again.
        if not (inside or log.subagent or client.is_cli2(log.path)):
            foreign.add(os.path.basename(os.path.dirname(os.path.dirname(log.path))))
            save(memo, key, sorted(foreign))
        return inside

    folders = [bucket for bucket in buckets if os.path.basename(bucket) not in foreign]
    logs = repo_logs(client.AGENT, root, memo, folders, _describe, _may_hold_logs, ours=ours)
    return [_with_description(log) for log in logs]


def _session_logs(path: str) -> list[Log]:
    log = _describe(path)
    if log is None:
        return []
    if log.subagent or client.is_cli2(path):
        return [_with_description(log._replace(subagent=None))]
    below = os.path.join(os.path.dirname(path), client.SUBAGENTS)
    return [log, *logs_in([below], _describe, _may_hold_logs)]


def _may_hold_logs(name: str, is_folder: bool) -> bool:
    # Beside its log, a session keeps snapshots of the user's own files.
    if is_folder:
        return name.startswith("sess_") or name == client.SUBAGENTS
    return name.endswith(".jsonl")


def _describe(path: str) -> Log | None:
    about = file_object(client.description_path(path))
    if client.is_cli2(path):
        session, cwd = text(about.get("session_id")), text(about.get("cwd"))
        cwd = cwd if "session_state" in about and path.endswith(".jsonl") else ""
    else:
        session = text(about.get("id"))
        cwd = next(map(text, sequence(about.get("workspacePaths"))), "")
    if not session or not cwd:
        return None
    subagent = os.path.splitext(os.path.basename(path))[0] if client.is_subagent(path) else None
    started = epoch(about.get("createdAt") or about.get("created_at"))
    return file_log(client.AGENT, path, session, cwd, subagent=subagent, started=started)


def _with_description(log: Log) -> Log:
    """CLI 2 puts its context figure in the description, after the log's last line."""
    if client.is_cli2(log.path):
        with contextlib.suppress(OSError):
            described = os.path.getmtime(client.description_path(log.path))
            return log._replace(modified=max(log.modified, described))
    return log
