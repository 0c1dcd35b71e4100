"""One writer at a time, across processes."""

import os
import time

from cockpit.base import system
from cockpit.base.errors import BusyError


class Lock:
    """Re-entrant, and held by the kernel, so that it dies with its process."""

    def __init__(self, path: str, timeout: float) -> None:
        self.path = path
        self.timeout = timeout
        self._descriptor = -1
        self._depth = 0

    def __enter__(self) -> None:
        if not self._depth:
            self._descriptor = self._acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            os.close(self._descriptor)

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
        while not system.try_lock(descriptor):
            if time.monotonic() > deadline:
                os.close(descriptor)
                raise BusyError(f"Another cockpit process holds {self.path}.", "Try again shortly.")
            time.sleep(0.004)
        return descriptor
