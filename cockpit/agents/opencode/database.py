"""Opens OpenCode's database, and describes the sessions in it as logs."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from typing import NamedTuple

from cockpit.agents.adapter import Log, Memo
from cockpit.agents.discovery import lies_under, load, save
from cockpit.agents.fields import seconds, text
from cockpit.agents.opencode.client import AGENT, JOURNAL
from cockpit.base.clock import DAY
from cockpit.base.errors import CockpitError
from cockpit.store.state import StateKey

# A file changed this recently could change again without its timestamp moving.
_SETTLED_SECONDS = 2
# Only the reply in progress changes, and a few queued prompts may follow it.
_LATEST = "FROM message WHERE session_id = :id ORDER BY time_created DESC LIMIT 8"
_ACTIVITY = {
    1: f"""
    SELECT max(time_updated), total(length(data)) FROM (
        SELECT time_updated, data FROM message WHERE id IN (SELECT id {_LATEST})
        UNION ALL
        SELECT time_updated, data FROM part WHERE message_id IN (SELECT id {_LATEST})
    )""",
    2: """
    SELECT max(time_updated), total(length(data)) FROM (
        SELECT time_updated, data FROM session_message WHERE session_id = :id
        ORDER BY seq DESC LIMIT 8
    )""",
}
_SESSION_TABLES = {1: "session", 2: "session_v2"}
_READABLE = frozenset(
    {"session", "message", "part", "session_v2", "session_message", "sqlite_master"}
)
_ESCAPES = str.maketrans({"%": "%25", "?": "%3F", "#": "%23", os.sep: "/"})
_BUSY_SECONDS = 0.05


class _KnownDatabase(NamedTuple):
    stamps: list[tuple[float, int]] | None
    """The time and size of the database and of its journal, once they have settled."""
    logs: list[Log]


_KNOWN = StateKey[_KnownDatabase]("opencode sessions")


class _SessionRow(NamedTuple):
    id: str
    parent: str
    folder: str
    created: float
    updated: float
    version: int


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """The database as it was at one moment. It cannot be changed, nor its login secrets read."""
    path = os.path.realpath(path.removesuffix(JOURNAL))
    # With no journal the client is not running, and plain `mode=ro` would create one.
    mode = "mode=ro" if os.path.exists(path + JOURNAL) else "mode=ro&immutable=1"
    address = f"file:///{path.translate(_ESCAPES).lstrip('/')}?{mode}"
    with closing(
        sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True, isolation_level=None)
    ) as db:
        db.text_factory = lambda value: value.decode("utf-8", "replace")
        db.execute("BEGIN")
        db.set_authorizer(_authorise)
        yield db


def _authorise(action: int, table: str | None, *_: object) -> int:
    forbidden = action == sqlite3.SQLITE_READ and table not in _READABLE
    return sqlite3.SQLITE_DENY if forbidden else sqlite3.SQLITE_OK


def logs_under(root: str, path: str, memo: Memo) -> list[Log]:
    """While the database's files stay as they were, it is not opened."""
    real_root = os.path.realpath(root)
    key = _KNOWN.of(real_root, path)
    try:
        # Not `st_ctime`: merely opening the journal moves that, when run as root.
        facts = [os.stat(file) for file in (path, _changing_file(path))]
    except OSError:
        return []
    stamps = [(one.st_mtime, one.st_size) for one in facts]
    settled = time.time() - max(one.st_mtime for one in facts) > _SETTLED_SECONDS
    stamps_before, logs = load(memo, key) or (None, [])
    if stamps == stamps_before:
        return logs
    ours = cache(lambda folder: lies_under(folder, real_root))
    try:
        with opened(path) as db:
            known = {log.id: log for log in logs}
            logs = list(_logs(db, path, lambda row: ours(row.folder), known))
    except sqlite3.Error:
        return logs
    save(memo, key, _KnownDatabase(stamps if settled else None, logs))
    return logs


def session_logs(path: str, session: str) -> list[Log]:
    try:
        with opened(path) as db:
            return list(_logs(db, path, lambda row: row.id == session, {}))
    except sqlite3.Error:
        return []


def newest_logs(path: str) -> list[Log]:
    """Empty if this is some other program's database."""
    try:
        with opened(path) as db:
            mains = [row for row in _rows(db) if not row.parent]
            if not mains:
                raise CockpitError(f"{path} holds no session.", "Work in OpenCode first.")
            newest = max(mains, key=lambda row: row.updated)
            return [log._replace(alone=True) for log in _logs(db, path, newest.__eq__, {})]
    except sqlite3.Error as error:
        if str(error).startswith("no such"):
            return []
        raise CockpitError(f"Cannot read {path}: {error}.", "Check the file.") from error


def version_of(db: sqlite3.Connection, session: str) -> int:
    return next((row.version for row in _rows(db, session)), 1)


def _rows(db: sqlite3.Connection, only: str | None = None) -> list[_SessionRow]:
    """Oldest first. Version 2 copies version 1's sessions, and either may then go on with one."""
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    present = {version: name for version, name in _SESSION_TABLES.items() if name in tables}
    if not present:
        raise sqlite3.OperationalError("no such table of sessions")
    condition, values = (" WHERE id = ?", [only]) if only else ("", [])
    rows = [
        _SessionRow(
            text(name), text(parent), text(folder), seconds(created), seconds(updated), version
        )
        for version, table in present.items()
        for name, parent, folder, created, updated in db.execute(
            f"SELECT id, parent_id, directory, time_created, time_updated FROM {table}{condition}",
            values,
        )
    ]
    # A copy that has not been touched since may not have its messages yet.
    latest = {row.id: row for row in sorted(rows, key=lambda row: (row.updated, -row.version))}
    return sorted(latest.values(), key=lambda row: row.created)


def _logs(
    db: sqlite3.Connection,
    path: str,
    wanted: Callable[[_SessionRow], bool],
    known: Mapping[str, Log],
) -> Iterator[Log]:
    """Each wanted session, then the sessions that it spawned, which are its subagents."""
    rows, watched = _rows(db), _changing_file(path)
    mains = {row.id: row for row in rows if not row.parent and wanted(row)}
    idle_since = max((row.updated for row in mains.values()), default=0.0) - DAY
    for row in rows:
        main = mains.get(row.parent or row.id)
        if main is None:
            continue
        mains[row.id] = main
        before = known.get(row.id)
        # A prompt updates its session's row, so a long-idle session's messages need no query.
        if before and row.updated <= before.modified < idle_since:
            modified, size = before.modified, before.size
        else:
            latest, length = db.execute(_ACTIVITY[row.version], {"id": row.id}).fetchone()
            modified, size = max(row.updated, seconds(latest)), int(length)
        subagent = row.id if row.parent else None
        yield Log(
            AGENT, row.id, watched, main.id, main.folder, modified, size, subagent,
            started=row.created,
        )  # fmt: skip


def _changing_file(path: str) -> str:
    """While the client runs, new rows go to the journal and not to the database's own file."""
    journal = os.path.realpath(path) + JOURNAL
    return journal if os.path.exists(journal) else path
