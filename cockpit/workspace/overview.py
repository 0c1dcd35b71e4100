"""What the panes and `status` show, and the poller that keeps it current."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import TypeVar

from cockpit.agents import registry
from cockpit.base.clock import MINUTE
from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.brief.compiler import brief_warnings
from cockpit.brief.upkeep import orphans
from cockpit.checkpoints.prompts import lost_prompts
from cockpit.model.briefs import Brief
from cockpit.model.items import Problem
from cockpit.model.sessions import Prompt, Session, by_need
from cockpit.model.views import Overview
from cockpit.repo.checkout import BRANCH_FILES, other_worktrees
from cockpit.repo.git import git_is_installed
from cockpit.store.item_files import stray_files
from cockpit.store.outbox import OUTBOX_FILE
from cockpit.store.paths import KIND_FOLDERS
from cockpit.store.repos import repos_folder
from cockpit.store.view import supersession_problems
from cockpit.store.writer import without_home
from cockpit.sync.backfill import RUNNING_WITHIN, SESSION_OVER
from cockpit.sync.ui_lock import take_ui_lock
from cockpit.workspace.sessions import (
    Neighbour,
    Standing,
    awaits_a_log,
    once_each,
    other_folders,
    recent_logs,
    standing,
    state_paths,
)
from cockpit.workspace.workspace import Workspace

# What the panes and `status` show, with the sessions in the other worktrees of the clone.

_SECONDS_PER_WORKTREE = 0.2
_MOST_TASKS = 40


def _is_connected(workspace: Workspace) -> bool:
    """A brief sent in a linked worktree shows that the main checkout's hooks run there."""
    checkout = workspace.checkout
    main = checkout.main_root if workspace.sync.deliveries.latest() else None
    roots = filter(None, (checkout.root, main))
    return any(setup.connected(root) for root in roots for setup in registry.setups().values())


def overview(
    workspace: Workspace, around: Iterable[Neighbour] = (), here: Standing | None = None
) -> Overview:
    """As of the workspace's last catch-up, and the last reading of each of its neighbours."""
    now, sync, here = workspace.clock(), workspace.sync, here or standing(workspace)
    elsewhere = [(session, one.in_clone) for one in around for session in one.sessions]
    sessions = (*here.sessions, *_running([one for one, near in elsewhere if near], now))
    everywhere = by_need(once_each([*here.live, *(one for one, _ in elsewhere)]))
    names = {session.id for session in sessions}
    ended = {session.id for session in sessions if session.ended}
    others = [
        *workspace.checkpoints.waiting(),
        *_collisions(sessions, now),
        *_orphan_prompts(workspace),
        *lost_prompts(workspace.checkout, workspace.store),
    ]
    root, brief = workspace.checkout.root, workspace.briefs.current(workspace.subfolder).brief
    work = [item for item in workspace.items if item.kind == "work" and item.key]
    work.sort(key=lambda item: (item.live, item.seen or ""))
    return Overview(
        now=now,
        project="/".join(filter(None, (os.path.basename(root), workspace.subfolder))),
        branch=workspace.checkout.branch(),
        sessions=sessions,
        items=workspace.items_in_view,
        prompts=tuple(
            one
            for one in workspace.attention.prompts(others)
            if one.session not in ended or one.reason == "proposal"
        ),
        problems=tuple(problems(workspace, brief)),
        brief=brief,
        delivery=workspace.sync.deliveries.latest(),
        updates=workspace.delivery.update_states(sync.active_within(SESSION_OVER)),
        connected=_is_connected(workspace),
        log_folders=tuple(map(without_home, workspace.sync.log_folders)),
        catching_up=sync.behind,
        progress=sync.progress if sync.behind else None,
        messages=tuple(one for one in workspace.outbox.messages(now) if one["session"] in names),
        tasks={item.id: task for item in work[-_MOST_TASKS:] if (task := sync.task(item))},
        everywhere=tuple(everywhere),
    )


def problems(workspace: Workspace, brief: Brief) -> list[Problem]:
    found = [*workspace.config_problems, *workspace.store.view.problems]
    found += workspace.sync.blind_spots()
    found += stray_files(workspace.paths)
    found += supersession_problems(workspace.items)
    found += [Problem(".cockpit/rules", text) for text in brief_warnings(workspace.items, brief)]
    if workspace.handoff_problem:
        found.append(Problem(".cockpit/HANDOFF.md", workspace.handoff_problem))
    if os.path.islink(workspace.paths.shared):
        found.append(Problem(".cockpit", "it is a link, and cockpit follows none."))
    if workspace.checkout.git_folder and not git_is_installed():
        cause = "git is not on PATH, so changes made outside the agent are not seen. Install git."
        found.append(Problem(".git", cause))
    return found


def _orphan_prompts(workspace: Workspace) -> list[Prompt]:
    """About written work whose branch is gone. What was only observed leaves by itself."""
    items = [item for item in workspace.items if item.source != "observed" or item.confirmed]
    situation = workspace.briefs.inputs()[1]
    if situation.branches is None:
        return []
    return [
        Prompt(key, "task-done", f"Its branch is gone: {item.title}", question)
        for key, item, question in orphans(items, situation, workspace.checkout.author(), ())
    ]


def neighbours(workspace: Workspace) -> Iterator[Workspace]:
    """The clone's other worktrees, caught up with their logs. One that cannot open is skipped."""
    for root in other_worktrees(workspace.checkout):
        with contextlib.suppress(CockpitError):
            other = Workspace(root, actor=workspace.actor, clock=workspace.clock, lock_timeout=1)
            with contextlib.closing(other):
                other.catch_up(_SECONDS_PER_WORKTREE, ask_git=False)
                yield other


def _collisions(sessions: Sequence[Session], now: float) -> list[Prompt]:
    """A prompt for each two running sessions that have edited one file, if one of them is here."""
    prompts = []
    for one, other in combinations(sorted(_running(sessions, now), key=lambda s: s.id), 2):
        files = sorted(set(one.files_edited).intersection(other.files_edited))
        # One that fell silent before the other began has handed over, not collided.
        overlap = min(one.last_active or 0, other.last_active or 0) > max(
            one.started or 0, other.started or 0
        )
        if files and overlap and None in (one.worktree, other.worktree):
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            prompts.append(
                Prompt(
                    f"collision:{one.id}:{other.id}",
                    "agent-switch",
                    f"Two sessions are editing {one_line(files[0])}{more}",
                    f"{_label(one)} and {_label(other)} may undo each other's work. "
                    "Write a checkpoint, and leave the file to one of them.",
                    time=max(one.last_active or 0, other.last_active or 0),
                )
            )
    return prompts


def _running(sessions: Sequence[Session], now: float) -> list[Session]:
    recent = (one for one in sessions if one.needs or now - (one.last_active or 0) < RUNNING_WITHIN)
    return [one for one in recent if not one.ended]


def _label(session: Session) -> str:
    where = f" in {session.worktree}" if session.worktree else ""
    return f"{session.agent} {session.id[:8]}{where}"


# Keeps a workspace current for the panes, at almost no cost while nothing happens.

Result = TypeVar("Result")

POLL_SECONDS = 0.1
_NEIGHBOURS_SECONDS = 0.4
_ALL_STAMPS_SECONDS = 0.5
# Seconds after a hook. Its session's log may appear only then, in a folder that is not watched.
_LOOKS_FOR_A_LOG = (2.0, 0.6)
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
        self._looks_due: list[float] = []
        self._scan = _Throttle(2.0)
        self._full_catch_up = _Throttle(5.0)
        self._shown: Overview | None = None
        self.paused = False
        """Set it to stop reading a backlog of logs. Edits still show, through `look`."""
        self._here = Standing()
        self._neighbours: dict[str, Neighbour] = {}
        self._neighbours_due = 0.0
        self._lists_stamp: list[str] = []
        self._next_in_turn = _Throttle(10.0)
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
        moved = self._shown and not workspace.sync.behind and self._sessions_moved()
        if (
            workspace.sync.behind
            or self._stamps_moved()
            or self._look_is_due()
            or (self._shown and self._scan.run_if_due(workspace.store.has_changed))
        ):
            return self._catch_up(ask_git=False)
        if moved:
            return self.look()
        return self._full_catch_up.run_if_due(lambda: self._catch_up(ask_git=True))

    def look(self) -> Overview | None:
        """The same without catching up, for just after an edit."""
        self._here = standing(self.workspace)
        fresh = overview(self.workspace, self._neighbours.values(), self._here)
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

    def _look_is_due(self) -> bool:
        is_due = bool(self._looks_due) and self._looks_due[-1] <= time.monotonic()
        if is_due:
            self._looks_due.pop()
        return is_due

    def _sessions_moved(self) -> bool:
        """Whether a client here has died or gone on, or a session elsewhere has changed."""
        if (now := time.monotonic()) < self._neighbours_due:
            return False
        self._neighbours_due = now + _NEIGHBOURS_SECONDS
        before = [one.sessions for one in self._neighbours.values()]
        if (lists := list(map(stamp, self._lists))) != self._lists_stamp:
            self._lists_stamp = lists
            self._find_neighbours()
        # The longest unread come first, and what is left waits, so that keys stay quick.
        for neighbour in sorted(self._neighbours.values(), key=lambda one: one.read_at):
            due = not neighbour.read_at or neighbour.has_changed
            if due and time.monotonic() - now < _SECONDS_PER_WORKTREE:
                neighbour.read()
        if any(one.read_at > now for one in self._neighbours.values()):
            self._lists_stamp = []  # what changed may be a hook in a new worktree of that repo
        self._next_in_turn.run_if_due(self._read_next_in_turn)
        after = [one.sessions for one in self._neighbours.values()]
        return after != before or self._here.is_outdated

    @cached_property
    def _lists(self) -> tuple[str, str]:
        """The folders that change when a repo or a worktree comes into use."""
        return repos_folder(), os.path.join(
            self.workspace.checkout.common_folder or "", "worktrees"
        )

    def _find_neighbours(self) -> None:
        known, workspace = self._neighbours, self.workspace
        self._neighbours = {
            root: known.pop(root) if root in known else Neighbour(root, workspace)
            for root in other_folders(workspace, other_repos=True)
        }
        for gone in known.values():
            gone.close()

    def _read_next_in_turn(self) -> None:
        """Finds what no stamp shows, such as the first session of an agent with no hooks."""
        self._find_neighbours()
        oldest = min(self._neighbours.values(), key=lambda one: one.read_at, default=None)
        if oldest and time.monotonic() - oldest.read_at > _LONGEST_WAIT:
            oldest.read()

    def _catch_up(self, *, ask_git: bool) -> Overview | None:
        if self._ui_lock is None:
            self._ui_lock = take_ui_lock(self.workspace.paths)
        # Stamped first, so that a line which lands during the reading is not missed.
        before = {path: stamp(path) for path in self._hot_paths()}
        self.workspace.catch_up(0, ask_git=ask_git)
        notes = state_paths(self.workspace)[0]
        if self._stamps.get(notes) != before[notes] and awaits_a_log(self.workspace):
            self._looks_due = [time.monotonic() + wait for wait in _LOOKS_FOR_A_LOG]
        self._stamps = {path: before.get(path, "not yet stamped") for path in self._hot_paths()}
        journal = self.workspace.paths.in_local("journal.jsonl")
        self._urgent_paths = [*recent_logs(self.workspace), journal, notes]
        return self.look()

    def _hot_paths(self) -> list[str]:
        """Folders show a file that comes or goes. One edited in place waits for the next scan."""
        store_paths, logs = self.workspace.paths, recent_logs(self.workspace)
        paths = [*logs, *map(os.path.dirname, logs), *self.workspace.sync.log_folders]
        paths += [store_paths.config, store_paths.handoff, store_paths.in_local("journal.jsonl")]
        paths += [os.path.join(store_paths.shared, folder) for folder in KIND_FOLDERS.values()]
        paths += [
            store_paths.in_local(OUTBOX_FILE),
            *state_paths(self.workspace),
            *self._here.files,
        ]
        if git_folder := self.workspace.checkout.git_folder:
            paths += [os.path.join(git_folder, name) for name in BRANCH_FILES]
        return paths


def _cpu_seconds() -> float:
    children = os.times()
    return time.thread_time() + children.children_user + children.children_system
