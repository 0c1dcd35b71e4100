"""Keeps a workspace current for the panes, at almost no cost while nothing happens."""

import os
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from cockpit.base.clock import MINUTE
from cockpit.base.files import stamp
from cockpit.model.views import Overview
from cockpit.repo.checkout import BRANCH_FILES
from cockpit.store.outbox import OUTBOX_FILE
from cockpit.store.paths import KIND_FOLDERS
from cockpit.store.repos import repos_folder
from cockpit.sync.ui_lock import take_ui_lock
from cockpit.workspace.overview import overview
from cockpit.workspace.sessions import (
    SECONDS_PER_READ,
    Neighbour,
    WorktreeSessions,
    awaits_a_log,
    current_sessions,
    other_folders,
    recent_logs,
    stamps_to_watch,
    state_paths,
)
from cockpit.workspace.workspace import Workspace

Result = TypeVar("Result")

POLL_SECONDS = 0.1
_NEIGHBOURS_SECONDS = 0.4
_ALL_STAMPS_SECONDS = 0.5
# Seconds after a hook. Its session's log may appear only then, in a folder that is not watched.
_LOG_RETRIES = (2.0, 0.6)
# Each throttled job may use this share of one core, so a large repo is scanned less often.
_CPU_SHARE = 0.0007
_LONGEST_WAIT = 20.0


class _Throttle:
    """Runs a job less often the more CPU it takes."""

    def __init__(self, shortest_wait: float) -> None:
        self._shortest_wait = shortest_wait
        self._due = 0.0

    def run_if_due(self, work: Callable[[], Result]) -> Result | None:
        if time.monotonic() < self._due:
            return None
        before = _cpu_seconds()
        try:
            return work()
        finally:
            affordable = min((_cpu_seconds() - before) / _CPU_SHARE, _LONGEST_WAIT)
            self._due = time.monotonic() + max(self._shortest_wait, affordable)


class Poller:
    """Call `poll` every POLL_SECONDS, from the thread that owns the workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        workspace.polled = True
        self._stamps: dict[str, str] = {}
        self._urgent_paths: list[str] = []
        self._all_stamps_due = 0.0
        self._retries_due: list[float] = []
        self._scan = _Throttle(2.0)
        self._full_catch_up = _Throttle(5.0)
        self._shown: Overview | None = None
        self.paused = False
        """Set it to stop reading a backlog of logs. Edits still show, through `refresh`."""
        self._sessions = WorktreeSessions()
        self._neighbours: dict[str, Neighbour] = {}
        self._neighbours_due = 0.0
        self._registry_stamps: list[str] = []
        self._rotation = _Throttle(10.0)
        self._ui_lock: int | None = None

    def __del__(self) -> None:
        if self._ui_lock is not None:
            os.close(self._ui_lock)

    def poll(self) -> Overview | None:
        """A new overview if anything in it has changed, or if a minute has passed."""
        workspace = self.workspace
        if self.paused:
            return None
        # Busy logs here must not keep the other sessions waiting.
        sessions_changed = self._shown and not workspace.sync.behind and self._sessions_changed()
        if (
            workspace.sync.behind
            or self._files_changed()
            or self._retry_is_due()
            or (self._shown and self._scan.run_if_due(workspace.store.has_changed))
        ):
            return self._catch_up(ask_git=False)
        if sessions_changed:
            return self.refresh()
        return self._full_catch_up.run_if_due(lambda: self._catch_up(ask_git=True))

    def refresh(self) -> Overview | None:
        """The same without catching up, for just after an edit."""
        self._sessions = current_sessions(self.workspace)
        fresh = overview(self.workspace, self._neighbours.values(), self._sessions)
        shown = self._shown
        same_minute = shown and shown.now // MINUTE == fresh.now // MINUTE
        if shown and same_minute and fresh._replace(now=shown.now) == shown:
            return None
        self._shown = fresh
        return fresh

    def _files_changed(self) -> bool:
        """Logs and the journal are checked at each poll, and the rest less often."""
        paths: Iterable[str] = self._urgent_paths
        if (now := time.monotonic()) >= self._all_stamps_due:
            paths, self._all_stamps_due = self._stamps, now + _ALL_STAMPS_SECONDS
        return any(stamp(path) != self._stamps[path] for path in paths)

    def _retry_is_due(self) -> bool:
        is_due = bool(self._retries_due) and self._retries_due[-1] <= time.monotonic()
        if is_due:
            self._retries_due.pop()
        return is_due

    def _sessions_changed(self) -> bool:
        """Whether a client here has died or gone on, or a session elsewhere has changed."""
        if (now := time.monotonic()) < self._neighbours_due:
            return False
        self._neighbours_due = now + _NEIGHBOURS_SECONDS
        before = [one.sessions for one in self._neighbours.values()]
        if (stamps := list(map(stamp, self._registries))) != self._registry_stamps:
            self._registry_stamps = stamps
            self._find_neighbours()
        # The longest unread come first, and what is left waits, so that keys stay quick.
        for neighbour in sorted(self._neighbours.values(), key=lambda one: one.read_at):
            due = not neighbour.read_at or neighbour.has_changed
            if due and time.monotonic() - now < SECONDS_PER_READ:
                neighbour.read()
        if any(one.read_at > now for one in self._neighbours.values()):
            self._registry_stamps = []  # what changed may be a hook in a new worktree of that repo
        self._rotation.run_if_due(self._read_stalest_neighbour)
        after = [one.sessions for one in self._neighbours.values()]
        return after != before or self._sessions.is_outdated

    @cached_property
    def _registries(self) -> tuple[str, str]:
        """The folders that change when a repo or a worktree comes into use."""
        git_folder = self.workspace.checkout.common_folder or ""
        return repos_folder(), os.path.join(git_folder, "worktrees")

    def _find_neighbours(self) -> None:
        known, workspace = self._neighbours, self.workspace
        self._neighbours = {
            root: known.pop(root) if root in known else Neighbour(root, workspace)
            for root in other_folders(workspace, other_repos=True)
        }
        for gone in known.values():
            gone.close()

    def _read_stalest_neighbour(self) -> None:
        """Finds what no stamp shows, such as the first session of an agent with no hooks."""
        self._find_neighbours()
        oldest = min(self._neighbours.values(), key=lambda one: one.read_at, default=None)
        if oldest and time.monotonic() - oldest.read_at > _LONGEST_WAIT:
            oldest.read()

    def _catch_up(self, *, ask_git: bool) -> Overview | None:
        if self._ui_lock is None:
            self._ui_lock = take_ui_lock(self.workspace.paths)
        before = {path: stamp(path) for path in self._watched_paths()}
        self.workspace.catch_up(0, ask_git=ask_git)
        state = state_paths(self.workspace)
        hook_ran = self._stamps.get(state.hook_notes) != before[state.hook_notes]
        if hook_ran and awaits_a_log(self.workspace):
            self._retries_due = [time.monotonic() + wait for wait in _LOG_RETRIES]
        self._stamps = stamps_to_watch(self._watched_paths(), before)
        self._urgent_paths = [*recent_logs(self.workspace), state.journal, state.hook_notes]
        return self.refresh()

    def _watched_paths(self) -> list[str]:
        """Folders show a file that comes or goes. One edited in place waits for the next scan."""
        store_paths, logs = self.workspace.paths, recent_logs(self.workspace)
        paths = [*logs, *map(os.path.dirname, logs), *self.workspace.sync.log_folders]
        paths += [store_paths.config, store_paths.handoff, store_paths.in_local(OUTBOX_FILE)]
        paths += [os.path.join(store_paths.shared, folder) for folder in KIND_FOLDERS.values()]
        paths += [*state_paths(self.workspace), *self._sessions.status_files]
        if git_folder := self.workspace.checkout.git_folder:
            paths += [os.path.join(git_folder, name) for name in BRANCH_FILES]
        return paths


def _cpu_seconds() -> float:
    children = os.times()
    return time.thread_time() + children.children_user + children.children_system
