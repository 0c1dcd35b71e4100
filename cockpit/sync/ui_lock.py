"""Whether the panes are open on this worktree, told by a lock that dies with them.

The lock's file also says where they last ran, which is not the hooks' place in a dev container.
"""

import contextlib
import os

from cockpit.base import system
from cockpit.store.paths import StorePaths

_SEAT = "panes.lock"


def take_seat(places: StorePaths) -> int | None:
    """A descriptor to keep open for as long as the panes are. None if others have the seat."""
    seat = _lock(places)
    if seat is not None:
        with contextlib.suppress(OSError):
            os.ftruncate(seat, os.write(seat, _vantage(places)))
    return seat


def panes_are_open(places: StorePaths) -> bool:
    """Whether they are open, and see the logs that this process sees."""
    if not os.path.exists(places.for_worktree(_SEAT)) or watched_from_elsewhere(places):
        return False
    seat = _lock(places)
    if seat is not None:
        os.close(seat)
    return seat is None


def watched_from_elsewhere(places: StorePaths) -> bool:
    """Whether the panes know only what the hooks record, so that no hook may skip its reading."""
    try:
        with open(places.for_worktree(_SEAT), "rb") as file:
            return file.read() not in (b"", _vantage(places))
    except OSError:
        return False


def _lock(places: StorePaths) -> int | None:
    path = places.for_worktree(_SEAT)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)
        if system.try_lock(descriptor):
            return descriptor
        os.close(descriptor)
    return None


def _vantage(places: StorePaths) -> bytes:
    return os.fsencode(f"{places.root} {os.path.expanduser('~')}")
