"""The last state that a hook saw for each session, with its client's process and terminal.

Each session has one small file, replaced without a lock. A hook that only listens writes it, so
this imports nothing slow, not even `typing`.
"""

import os
import time
import zlib

from cockpit.base import system

FOLDER = "states"
_KEPT_SECONDS = 14 * 24 * 3600
_LONGEST_CALL = 3600


class Note:
    """Its fields are text, as in the file. One that is empty is unknown."""

    def __init__(self, content: str) -> None:
        self.agent, self.session, self.state, moment, *rest = content.split("\0")
        self.subagent, self.process, self.socket, self.pane = rest
        self.time = float(moment)


def read_note(local: str, agent: str, session: str) -> Note | None:
    return _read(_path(local, agent, session))


def session_at_work(local: str, agent: str) -> str | None:
    """The agent's session that was last seen in the middle of a turn."""
    working = [
        (note.time, note.session)
        for note in notes_since(local, time.time() - _LONGEST_CALL)
        if (note.agent, note.state) == (agent, "working")
    ]
    return max(working)[1] if working else None


def notes_since(local: str, moment: float) -> list[Note]:
    folder = os.path.join(local, FOLDER)
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    notes = (_read(os.path.join(folder, name)) for name in names)
    return [note for note in notes if note and note.time > moment]


def _read(path: str) -> Note | None:
    try:
        with open(path, "rb") as file:
            return Note(os.fsdecode(file.read(8192)))
    except (OSError, ValueError):
        return None


def write_note(
    local: str, agent: str, session: str, state: str, *, subagent: bool = False, new: bool = False
) -> None:
    """Call it from the hook's own process. `new` is for a client that may just have started."""
    path, earlier = _path(local, agent, session), None if new else read_note(local, agent, session)
    known = earlier.process if earlier and system.is_running(earlier.process) else ""
    # TMUX holds the socket, the server's process and the session's number.
    socket, pane = os.environ.get("TMUX", "").rsplit(",", 2)[0], os.environ.get("TMUX_PANE", "")
    process = known or system.caller()
    fields = (agent, session, state, repr(time.time()), "yes" * subagent, process, socket, pane)
    draft = f"{path}.{os.getpid()}"
    try:
        if earlier is None:
            os.makedirs(local, mode=0o700, exist_ok=True)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            _drop_old(os.path.dirname(path))
        with open(draft, "wb") as file:
            file.write(os.fsencode("\0".join(fields)))
        os.replace(draft, path)
    except (OSError, UnicodeError):  # as in a sandbox: the log alone will tell
        return


def _path(local: str, agent: str, session: str) -> str:
    name = zlib.crc32(f"{agent} {session}".encode(errors="replace"))
    return os.path.join(local, FOLDER, f"{name:08x}")


def _drop_old(folder: str) -> None:
    for entry in os.scandir(folder):
        try:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry.path)
        except OSError:  # another hook has just moved it
            continue
