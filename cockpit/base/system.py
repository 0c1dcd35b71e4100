"""Every call that differs between POSIX and Windows.

Every hook imports this, so each function imports what it needs when it is called.
"""

import os
import sys
import time
from collections.abc import Sequence

NO_FOLLOW: int = getattr(os, "O_NOFOLLOW", 0)
BINARY: int = getattr(os, "O_BINARY", 0)
# Opening a named pipe for reading would otherwise wait for a writer.
NO_WAIT: int = getattr(os, "O_NONBLOCK", 0)


def changed_at(info: os.stat_result) -> float:
    """When a file was last written or moved into place, whatever its modification time says."""
    if sys.platform == "win32":  # its `st_ctime` is when the file was made
        return min(max(info.st_mtime, info.st_ctime), time.time())
    return info.st_ctime


def try_lock(descriptor: int) -> bool:
    """Takes an exclusive lock that lasts until the descriptor closes or the process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def sync_folder(folder: str) -> None:
    """Makes a rename in the folder survive a power cut, where the system allows that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_chunk(descriptor: int, deadline: float) -> bytes:
    """The next bytes from a pipe: none at its end, or once `time.monotonic()` passes `deadline`."""
    seconds = max(0.0, deadline - time.monotonic())
    if sys.platform == "win32":
        import threading

        chunks: list[bytes] = []
        reader = threading.Thread(
            target=lambda: chunks.append(os.read(descriptor, 1 << 20)), daemon=True
        )
        reader.start()
        reader.join(seconds)
        return b"".join(chunks)
    import select

    ready, _, _ = select.select([descriptor], [], [], seconds)
    return os.read(descriptor, 1 << 20) if ready else b""


def shell_arguments(line: str) -> list[str]:
    if sys.platform == "win32":
        return [os.environ.get("COMSPEC", "cmd.exe"), "/c", line]
    # Agents' shells are bash or zsh, and their commands say `source`.
    return ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", line]


def shell_line(arguments: Sequence[str]) -> str:
    """Quoted for a POSIX shell, which is what agents run hooks with on Windows too."""
    import shlex

    return shlex.join(arguments)


def end_process_group(leader: int) -> None:
    import contextlib
    import signal

    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def config_folder() -> str:
    """The user's own settings and themes. COCKPIT_HOME moves this and the state folder."""
    import platformdirs

    return os.environ.get("COCKPIT_HOME") or platformdirs.user_config_dir("cockpit", False)


def state_folder() -> str:
    import platformdirs

    return os.environ.get("COCKPIT_HOME") or platformdirs.user_state_dir("cockpit", False)
