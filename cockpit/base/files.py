"""Reads and writes that follow no link and never leave half a file, and the writers' lock."""

import contextlib
import os
import stat
import time

from cockpit.base import system
from cockpit.base.errors import BusyError, CockpitError

# For a holder on another machine, which cannot be asked whether it still runs.
_ABANDONED_SECONDS = 120


class UnreadableError(Exception):
    """Why a file's content cannot be used. The caller adds the path."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)


def read_bytes(path: str, limit: int) -> bytes | None:
    """A regular file's content, or None if there is no such file."""
    if os.path.islink(path):
        raise UnreadableError("it is a link, and cockpit follows none. Put the file itself here.")
    try:
        descriptor = os.open(path, os.O_RDONLY | system.NO_FOLLOW | system.BINARY | system.NO_WAIT)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror}).") from error
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("it is not a regular file.")
        if status.st_size > limit:
            raise UnreadableError(f"it is larger than the limit of {limit // 1024:,} KiB.")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(limit)
    finally:
        os.close(descriptor)


def write_atomically(path: str, content: bytes, *, durable: bool = True) -> None:
    """Replaces the file in one step. What cockpit can derive again need not be `durable`."""
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            old = os.lstat(path)
            if stat.S_ISREG(old.st_mode):
                os.chmod(temporary, stat.S_IMODE(old.st_mode))
        os.replace(temporary, path)
        if durable:
            with contextlib.suppress(OSError):
                system.sync_folder(folder)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise cannot_write(path, error) from error


def make_durable(paths: list[str]) -> None:
    for path in paths:
        with contextlib.suppress(OSError), open(path, "rb+") as file:
            os.fsync(file.fileno())
    for folder in set(map(os.path.dirname, paths)):
        with contextlib.suppress(OSError):
            system.sync_folder(folder)


def move(source: str, target: str) -> None:
    """In one step, unless the two are on different file systems."""
    import shutil  # start-up cost

    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.move(source, target)
    except OSError as error:
        raise cannot_write(target, error) from error
    make_durable([target])


def cannot_write(path: str, error: OSError) -> CockpitError:
    return CockpitError(
        f"Cannot write {path}: {error.strerror}.",
        "Check the folder's permissions and free space, then try again.",
    )


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}.{status.st_ctime_ns}.{status.st_size}.{status.st_ino}"


def stamp(path: str) -> str:
    """A string that changes whenever the file does. Empty if there is no such file."""
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return ""


class Lock:
    """One writer at a time. Re-entrant, and held by the kernel, so it dies with its process.

    Where the file system has no locks, a file beside it that names the holder does the same job.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self.path = path
        self.timeout = timeout
        self._descriptor = -1
        self._depth = 0
        self._holder_file = f"{path}.holder"
        self._by_file = False

    def __enter__(self) -> None:
        if not self._depth:
            self._descriptor = self._acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            os.close(self._descriptor)
            if self._by_file:
                self._by_file = False
                with contextlib.suppress(OSError):
                    os.unlink(self._holder_file)

    def _acquire(self) -> int:
        try:
            descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError:
            # In a sandbox the path can only be read, which is enough to lock it.
            readable = self.path
            while not os.path.exists(readable):
                readable = os.path.dirname(readable)
            descriptor = os.open(readable, os.O_RDONLY)
        deadline = time.monotonic() + self.timeout
        while not self._take(descriptor):
            if time.monotonic() > deadline:
                os.close(descriptor)
                raise BusyError(f"Another cockpit process holds {self.path}.", "Try again shortly.")
            time.sleep(0.004)
        return descriptor

    def _take(self, descriptor: int) -> bool:
        if (taken := system.try_lock(descriptor)) is not None:
            return taken
        try:
            with open(self._holder_file, "x", encoding="utf-8") as file:
                file.write(f"{_host()}\n{system.own_name()}")
        except FileExistsError:
            self._clear_if_abandoned()
            return False
        except OSError:  # a folder that cannot be written has nothing to protect
            return True
        self._by_file = True
        return True

    def _clear_if_abandoned(self) -> None:
        with contextlib.suppress(OSError):
            before = stamp(self._holder_file)
            with open(self._holder_file, encoding="utf-8", errors="replace") as file:
                host, _, holder = file.read().partition("\n")
            running = system.is_running(holder) if host == _host() else None
            is_old = time.time() - os.path.getmtime(self._holder_file) > _ABANDONED_SECONDS
            if (is_old if running is None else not running) and stamp(self._holder_file) == before:
                os.unlink(self._holder_file)


def _host() -> str:
    import platform  # start-up cost

    return platform.node()


def has_locks(path: str) -> bool:
    """Whether the file system that holds this file has them."""
    with open(path, "rb") as file:
        return system.try_lock(file.fileno()) is not None
