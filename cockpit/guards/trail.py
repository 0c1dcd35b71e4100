"""What each session's hooks have lately seen, in a file that costs next to nothing to append to.

It only decides when the guards take a proper look, and is read before every tool call.
"""

import os
import time
import zlib

FILE = "trail"
EDIT, COMMAND, PROMPT, STOP, OWED = "edit", "command", "prompt", "stop", "owed"
_MOST_BYTES = 24_000
_LOOP = 3


class Trail:
    def __init__(self, path: str, session: str) -> None:
        self._path = path
        self._session = mark_of(session)
        try:
            with open(path, "rb") as file:
                self._content = file.read()
        except OSError:
            self._content = b""
        rows = (line.split("\t") for line in self._content.decode(errors="replace").split("\n"))
        self._rows = [row for row in rows if len(row) == 4 and row[0].isdecimal()]

    def add(self, kind: str, subject: str = "") -> None:
        """`subject` is an edited file's path, or a command, of which only a checksum is kept."""
        subject = mark_of(subject) if kind == COMMAND else subject
        line = f"{time.time_ns()}\t{self._session}\t{kind}\t{subject}\n".encode(errors="replace")
        full = len(self._content) > _MOST_BYTES
        kept = self._content[-_MOST_BYTES // 2 :].partition(b"\n")[2] if full else b""
        try:
            with open(self._path, "wb" if full else "ab") as file:
                file.write(kept + line)
        except OSError:
            return

    def is_second_try(self, command: str) -> bool:
        """Whether it has run exactly once since the last edit. Polling is looked at only once."""
        mark, runs = mark_of(command), 0
        for _, _, kind, subject in reversed(self._rows):
            if kind == EDIT:
                break
            runs += subject == mark
        return runs == 1

    def shows_repeats(self) -> bool:
        """Whether this turn has run one command, or edited one file, often enough for a loop."""
        deeds: list[str] = []
        for _, session, kind, subject in reversed(self._rows):
            if session == self._session and kind in (PROMPT, STOP):
                break
            if session == self._session and subject:
                deeds.append(subject)
                if deeds.count(subject) == _LOOP:
                    return True
        return False

    def other_editors(self, since_ns: int) -> set[str]:
        return {
            session
            for moment, session, kind, _ in self._rows
            if kind == EDIT and session != self._session and int(moment) > since_ns
        }

    def owes(self) -> bool:
        """Whether a guard has left something to finish since the last prompt."""
        kinds = [kind for _, session, kind, _ in self._rows if session == self._session]
        return next((kind for kind in reversed(kinds) if kind in (PROMPT, OWED)), "") == OWED

    def last_worked(self) -> float:
        """When this session last ran a command or made an edit."""
        own = (row for row in self._rows if row[1] == self._session and row[2] in (EDIT, COMMAND))
        return max((int(row[0]) for row in own), default=0) / 1e9

    def shows_others_work(self, root: str, reflog: str) -> bool:
        """Whether someone may have worked here since this session's last hook."""
        own = [row for row in self._rows if row[1] == self._session]
        since = int(own[-1][0]) if own else 0
        paths = {os.path.join(root, subject) for _, _, kind, subject in own if kind == EDIT}
        changed = own and any(modified_ns(path) > since for path in (reflog, *paths))
        return bool(changed or self.other_editors(since))


def mark_of(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def place_in(path: str) -> tuple[int, int]:
    """Which file that is, as a rewrite makes another, and where it ends."""
    try:
        facts = os.stat(path)
    except OSError:
        return 0, 0
    return facts.st_ino, facts.st_size


def modified_ns(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0
