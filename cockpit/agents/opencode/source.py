"""Finds OpenCode's sessions. All repos' lie in one database, and each counts as a log.

For start-up cost, the rest of the adapter is imported only once there is a database.
"""

from cockpit.agents.adapter import Json, Log, LogReader, Memo
from cockpit.agents.opencode.client import JOURNAL, databases

_SQLITE_HEADER = b"SQLite format 3\0"


class OpenCodeSource:
    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        if not (paths := databases()):
            return []
        from cockpit.agents.opencode.database import logs_under

        return [log for path in paths for log in logs_under(root, path, memo)]

    def logs_at(self, path: str) -> list[Log]:
        """The newest session in the database."""
        path = path.removesuffix(JOURNAL)
        with open(path, "rb") as file:
            if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
                return []
        from cockpit.agents.opencode.database import newest_logs

        return newest_logs(path)

    def logs_of(self, session: str) -> list[Log]:
        from cockpit.agents.opencode.database import session_logs

        return [log for path in databases() for log in session_logs(path, session)]

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:
        from cockpit.agents.opencode.reader import OpenCodeReader

        return OpenCodeReader(log, cursor)
