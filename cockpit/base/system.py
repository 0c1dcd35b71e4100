"""Every call that differs between POSIX and Windows.

Every hook imports this, so each function imports what it needs when it is called.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

NO_FOLLOW: int = getattr(os, "O_NOFOLLOW", 0)
BINARY: int = getattr(os, "O_BINARY", 0)
# Opening a named pipe for reading would otherwise wait for a writer.
NO_WAIT: int = getattr(os, "O_NONBLOCK", 0)
NOT_CONTROLLING: int = getattr(os, "O_NOCTTY", 0)


def changed_at(info: os.stat_result) -> float:
    """When a file was last written or moved into place, whatever its modification time says."""
    if sys.platform == "win32":  # its `st_ctime` is when the file was made
        return min(max(info.st_mtime, info.st_ctime), time.time())
    return info.st_ctime


def exit_signals() -> list[int]:
    """The signals that would otherwise end the process with no chance to clear up."""
    import signal

    return [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def discard_output(descriptor: int) -> None:
    """For one whose reader has gone: what is written to it from now on is dropped."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def try_lock(descriptor: int) -> bool | None:
    """Takes an exclusive lock that lasts until the descriptor closes or the process dies.

    None where the file system has no locks, as on some network mounts.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError as error:
        import errno

        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP):
            return None
        raise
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


def shell_line(arguments: "Sequence[str]") -> str:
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


# A process is named by its id, its start, and the space of ids that it is in. A hook in a
# container may note one that means nothing to the panes outside.

_WRAPPERS = ("sh", "bash", "dash", "zsh", "ash", "ksh", "fish", "env", "timeout", "uv", "uvx")


def process_name(pid: int, started: str, space: str) -> str:
    return f"{pid} {started} {space}"


def own_name() -> str:
    facts = _process(os.getpid()) if sys.platform == "linux" else None
    return process_name(os.getpid(), facts[2] if facts else "", process_space())


def caller() -> str:
    """The program that started this one, past any shells. Empty if that cannot be told."""
    if sys.platform != "win32":
        pid = os.getppid()
        while pid > 1 and (facts := _process(pid)):
            program, parent, started = facts
            if program not in _WRAPPERS:
                return process_name(pid, started, process_space())
            pid = parent
    return ""


def is_running(name: str) -> bool | None:
    """None if it cannot be seen from here."""
    pid, _, rest = name.partition(" ")
    started, _, space = rest.partition(" ")
    if sys.platform == "win32" or not pid.isdecimal() or space != process_space():
        return None
    if sys.platform == "linux":
        facts = _process(int(pid))
        return facts is not None and facts[2] == started
    try:
        os.kill(int(pid), 0)
    except (OSError, OverflowError):
        return False
    return True


def child_started(name: str, after: float, before: float) -> float | None:
    """When a running child of the process started, if one did between these times. Linux only."""
    if sys.platform != "linux" or not is_running(name):
        return None
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    threads = f"/proc/{name.partition(' ')[0]}/task"
    try:
        for thread in os.listdir(threads):
            with open(f"{threads}/{thread}/children", "rb") as file:
                children = [facts for pid in file.read().split() if (facts := _process(int(pid)))]
            for _, _, ticks in children:
                if after < (started := booted + int(ticks) / os.sysconf("SC_CLK_TCK")) < before:
                    return started
    except OSError:
        pass
    return None


def process_space() -> str:
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return sys.platform if sys.platform != "linux" else ""


def _process(pid: int) -> tuple[str, int, str] | None:
    """Its program, its parent, and its start where that is cheap to learn. None if it is dead."""
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                head, _, rest = file.read(1024).decode(errors="replace").rpartition(")")
            fields = rest.split()
            return (
                None if fields[0] in "ZX" else (head.partition("(")[2], int(fields[1]), fields[19])
            )
        import subprocess

        line = subprocess.run(["ps", "-o", "ppid=,comm=", "-p", str(pid)], capture_output=True)
        parent, program = line.stdout.decode(errors="replace").strip().split(None, 1)
        return os.path.basename(program).lstrip("-"), int(parent), ""
    except (OSError, ValueError, IndexError):
        return None


def config_folder() -> str:
    """The user's own settings and themes. COCKPIT_HOME moves this and the state folder."""
    import platformdirs

    return os.environ.get("COCKPIT_HOME") or platformdirs.user_config_dir("cockpit", False)


def state_folder() -> str:
    import platformdirs

    return os.environ.get("COCKPIT_HOME") or platformdirs.user_state_dir("cockpit", False)
