"""Whether the panes are open on this worktree, shown by a lock that dies with them.

The lock's file also says where they last ran, which is not the hooks' place in a dev container.
"""

import contextlib
import os

from cockpit.base import system
from cockpit.store.paths import StorePaths

_FILE = "panes.lock"


def take_ui_lock(paths: StorePaths) -> int | None:
    """A descriptor to keep open for as long as the panes are. None if others hold the lock."""
    held = _lock(paths)
    if held is not None:
        with contextlib.suppress(OSError):
            os.ftruncate(held, os.write(held, _environment(paths)))
    return held


def panes_are_open(paths: StorePaths) -> bool:
    """Whether they are open, and see the logs that this process sees."""
    if not os.path.exists(paths.for_worktree(_FILE)) or watched_from_elsewhere(paths):
        return False
    held = _lock(paths)
    if held is not None:
        os.close(held)
    return held is None


def watched_from_elsewhere(paths: StorePaths) -> bool:
    """Whether the panes know only what the hooks record, so that no hook may skip its reading."""
    try:
        with open(paths.for_worktree(_FILE), "rb") as file:
            return file.read() not in (b"", _environment(paths))
    except OSError:
        return False


def _lock(paths: StorePaths) -> int | None:
    path = paths.for_worktree(_FILE)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)
        if system.try_lock(descriptor) is not False:
            return descriptor
        os.close(descriptor)
    return None


def _environment(paths: StorePaths) -> bytes:
    return os.fsencode(f"{paths.root} {os.path.expanduser('~')}")
