"""Keeps a workspace current for the panes, at almost no cost while nothing happens."""

import os
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from cockpit.base.clock import HOUR, MINUTE
from cockpit.base.files import stamp
from cockpit.model.sessions import Session
from cockpit.model.views import Overview
from cockpit.repo.checkout import BRANCH_FILES
from cockpit.store.paths import KIND_FOLDERS
from cockpit.sync.ui_lock import take_ui_lock
from cockpit.workspace.overview import overview, sessions_elsewhere
from cockpit.workspace.workspace import Workspace

Result = TypeVar("Result")

POLL_SECONDS = 0.1
_HOT_LOGS = 12
_ALL_STAMPS_SECONDS = 0.7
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
        self._scan = _Throttle(2.0)
        self._full_catch_up = _Throttle(5.0)
        self._shown: Overview | None = None
        self.paused = False
        """Set it to stop reading a backlog of logs. Edits still show, through `look`."""
        self._other_worktrees = _Throttle(5.0)
        self._elsewhere: tuple[Session, ...] = ()
        self._ui_lock: int | None = None

    def __del__(self) -> None:
        if self._ui_lock is not None:
            os.close(self._ui_lock)

    def poll(self) -> Overview | None:
        """A new overview if anything in it has changed, or if a minute has passed."""
        workspace = self.workspace
        if self.paused:
            return None
        if self._shown and not workspace.sync.behind:
            self._other_worktrees.run_if_due(self._read_other_worktrees)
        if (
            workspace.sync.behind
            or self._stamps_moved()
            or (self._shown and self._scan.run_if_due(workspace.store.has_changed))
        ):
            return self._catch_up(ask_git=False)
        return self._full_catch_up.run_if_due(lambda: self._catch_up(ask_git=True))

    def look(self) -> Overview | None:
        """The same without catching up, for just after an edit."""
        fresh = overview(self.workspace, self._elsewhere)
        shown = self._shown
        same_minute = shown and shown.now // MINUTE == fresh.now // MINUTE
        if shown and same_minute and fresh._replace(now=shown.now) == shown:
            return None
        self._shown = fresh
        return fresh

    def _stamps_moved(self) -> bool:
        """Logs and the journal are due at once. The rest are stamped less often."""
        paths: Iterable[str] = self._urgent_paths
        if (now := time.monotonic()) >= self._all_stamps_due:
            paths, self._all_stamps_due = self._stamps, now + _ALL_STAMPS_SECONDS
        return any(stamp(path) != self._stamps[path] for path in paths)

    def _read_other_worktrees(self) -> None:
        self._elsewhere = sessions_elsewhere(self.workspace)

    def _catch_up(self, *, ask_git: bool) -> Overview | None:
        if self._ui_lock is None:
            self._ui_lock = take_ui_lock(self.workspace.paths)
        # Stamped first, so that a line which lands during the reading is not missed.
        before = {path: stamp(path) for path in self._hot_paths()}
        self.workspace.catch_up(0, ask_git=ask_git)
        self._stamps = {path: before.get(path, "not yet stamped") for path in self._hot_paths()}
        self._urgent_paths = [*self._recent_logs(), self.workspace.paths.in_local("journal.jsonl")]
        return self.look()

    def _recent_logs(self) -> list[str]:
        logs = [log for logs in self.workspace.sync.logs.values() for log in logs]
        logs.sort(key=lambda log: log.modified, reverse=True)
        return [log.path for log in logs if log.modified > logs[0].modified - HOUR][:_HOT_LOGS]

    def _hot_paths(self) -> list[str]:
        """Folders show a file that comes or goes. One edited in place waits for the next scan."""
        store_paths, logs = self.workspace.paths, self._recent_logs()
        paths = [*logs, *map(os.path.dirname, logs), *self.workspace.sync.log_folders]
        paths += [store_paths.config, store_paths.handoff, store_paths.in_local("journal.jsonl")]
        paths += [os.path.join(store_paths.shared, folder) for folder in KIND_FOLDERS.values()]
        if git_folder := self.workspace.checkout.git_folder:
            paths += [os.path.join(git_folder, name) for name in BRANCH_FILES]
        return paths


def _cpu_seconds() -> float:
    children = os.times()
    return time.thread_time() + children.children_user + children.children_system
