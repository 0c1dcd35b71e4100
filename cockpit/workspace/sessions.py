"""Sessions as they stand now: here, in the clone's other worktrees, and in other repos."""

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast, get_args

from cockpit.agents import registry
from cockpit.agents.adapter import ClientStatus
from cockpit.base import system
from cockpit.base.clock import HOUR
from cockpit.base.errors import BusyError, CockpitError
from cockpit.base.files import stamp
from cockpit.evidence.claims import CLAIM
from cockpit.evidence.states import LoggedState, Report, combine, need_in
from cockpit.model.events import Need
from cockpit.model.items import QUIET
from cockpit.model.sessions import (
    RUNNING_WITHIN,
    SESSION_OVER,
    Session,
    SessionConcern,
    State,
    Terminal,
)
from cockpit.repo.checkout import find_checkout, other_worktrees
from cockpit.store.repos import repos_in_use
from cockpit.sync import hook_notes
from cockpit.sync.usage import USAGE_FILE
from cockpit.workspace.workspace import Workspace

_NEEDS = get_args(Need)
_HOT_LOGS = 12
# A prompt reaches the log a little after its hook has run.
_LOG_LAG = 5.0
# A program that starts this soon after a dialog is another hook, and one this young may be too.
_HOOK_SECONDS = 0.3


class WorktreeSessions(NamedTuple):
    """One worktree's sessions, newest first."""

    sessions: tuple[Session, ...] = ()
    live: tuple[Session, ...] = ()
    """Those whose client runs or, where that cannot be told, that were active lately."""
    processes: tuple[str, ...] = ()
    status_files: tuple[str, ...] = ()
    """Where their clients say what they are doing."""
    dialogs: tuple[hook_notes.Note, ...] = ()
    """Open permission dialogs, whose approval shows only as a new child process."""

    @property
    def is_outdated(self) -> bool:
        """Whether a client has exited or a dialog was approved. Neither changes a file."""
        return not all(map(system.is_running, self.processes)) or any(
            map(_approval_time, self.dialogs)
        )


def _approval_time(note: hook_notes.Note) -> float | None:
    """When the command started, if it has. Most clients report an approval in no other way."""
    if note.state != "permission":
        return None
    after, before = note.time + _HOOK_SECONDS, time.time() - _HOOK_SECONDS
    return system.child_started(note.process, after, before)


def current_sessions(workspace: Workspace) -> WorktreeSessions:
    """As of the workspace's last catch-up, with what hooks and clients have said since."""
    now, logged = workspace.clock(), workspace.sync.sessions()
    agents = {one.agent for one in logged if workspace.sync.reads_logs}
    statuses = {agent: registry.client_statuses(agent) for agent in agents}
    usage = workspace.sync.usage()
    sessions, live, processes, files, dialogs = [], set(), [], [], []
    for session in logged:
        note = hook_notes.read_note(workspace.paths.local, session.agent, session.id)
        status = statuses.get(session.agent, {}).get(session.id)
        progress = workspace.sync.logged_state(session.id)
        state, since, process = _state(session, progress, note, status, now)
        if process:
            processes.append(process)
            files += [status.path] if status else []
            if note and not status and state == note.state == "permission":
                dialogs.append(note)
        recent = now - max(since, session.last_active or 0) < SESSION_OVER
        if process or (recent and state != "ended"):
            live.add(session.id)
        elif state in _NEEDS:
            state = "unknown"
        in_tmux = note and note.socket and note.pane and process
        sessions.append(
            session._replace(
                state=state,
                limits=usage[session.id].limits,
                cost_usd=usage[session.id].cost_usd,
                since=since or None,
                working=state == "working",
                ended=state == "ended",
                needs=need_in(state),
                terminal=Terminal(note.socket, note.pane) if note and in_tmux else None,
            )
        )
    whole = tuple(_with_findings(workspace, sessions, live))
    running = tuple(one for one in whole if one.id in live)
    return WorktreeSessions(whole, running, tuple(processes), tuple(files), tuple(dialogs))


def _state(
    session: Session,
    progress: LoggedState,
    note: hook_notes.Note | None,
    status: ClientStatus | None,
    now: float,
) -> tuple[State, float, str]:
    """The state, when it began, and the client's process if that is known to run."""
    reports, processes = [], {}
    if note:
        if note.state in ("working", "finished", "ended", *_NEEDS):
            reports.append(Report(cast(State, note.state), note.time, bool(note.subagent)))
        if not status and (approved := _approval_time(note)):
            reports.append(Report("working", approved, bool(note.subagent)))
        processes[note.process] = note.time
    if status:
        if status.state and system.is_running(status.process) is not False:
            reports.append(Report(status.state, status.time, current=True))
        processes[status.process] = status.time
    if session.ended:
        reports.append(Report("ended", session.since or 0))
    state, since = combine(progress, reports)
    # A process from before the last prompt may not be the one that took it.
    running = {
        process: system.is_running(process)
        for process, seen in processes.items()
        if seen + _LOG_LAG > progress.prompted
    }
    last = max(since, session.last_active or 0)
    if state == "ended":
        return state, since, ""
    if process := next((one for one in running if running[one]), ""):
        return state, since, process
    if False in running.values():
        return "ended", last, ""
    silent = state == "working" and now - last > RUNNING_WITHIN
    return ("unknown", last, "") if silent else (state, since, "")


def _with_findings(
    workspace: Workspace, sessions: Sequence[Session], live: set[str]
) -> Iterator[Session]:
    checkout = workspace.checkout
    repo = os.path.basename(checkout.main_root or checkout.root)
    items = [item for item in workspace.items if item.live and QUIET not in item.tags]
    signals = [one for one in workspace.sync.signals() if one.active and one.urgent]
    work = sorted((one for one in items if one.kind == "work"), key=lambda one: one.seen or "")
    tasks = {item.session: item.title for item in work}
    for session in sessions:
        own = [item for item in items if item.session == session.id or item.session not in live]
        gaps = [item for item in own if item.kind == "gap"]
        reasons = {one.reason for one in signals if one.session == session.id}
        doubted = any(
            one.session == session.id and (one.key or "").startswith(CLAIM) for one in gaps
        )
        concerns: Mapping[SessionConcern, bool] = {
            "unbacked": doubted and session.state != "working",
            "looping": "loop" in reasons,
            "full": "context" in reasons,
        }
        yield session._replace(
            repo=repo,
            folder=checkout.root,
            branch=session.branch or (checkout.branch() if session.id in live else None),
            task=tasks.get(session.id) or session.title,
            failures=sum(item.failing for item in own),
            gaps=len(gaps),
            concern=next((name for name, holds in concerns.items() if holds), None),
        )


def recent_logs(workspace: Workspace) -> list[str]:
    logs = [log for logs in workspace.sync.logs.values() for log in logs]
    logs.sort(key=lambda log: log.modified, reverse=True)
    return [log.path for log in logs if log.modified > logs[0].modified - HOUR][:_HOT_LOGS]


def awaits_a_log(workspace: Workspace) -> bool:
    """Whether a session that has just called a hook has no log yet."""
    notes = hook_notes.notes_since(workspace.paths.local, time.time() - _LOG_LAG)
    return any(note.session not in workspace.sync.logs for note in notes)


class StatePaths(NamedTuple):
    """Apart from the logs and the clients' own files, what changes as a session goes on."""

    hook_notes: str
    usage: str
    journal: str


def state_paths(workspace: Workspace) -> StatePaths:
    local = workspace.paths.in_local
    return StatePaths(local(hook_notes.FOLDER), local(USAGE_FILE), local("journal.jsonl"))


def stamps_to_watch(paths: Iterable[str], before_read: Mapping[str, str]) -> dict[str, str]:
    """Stamps from before a read, so that a write during it shows. A new path counts as changed."""
    return {path: before_read.get(path, "not yet stamped") for path in paths}


# Other worktrees and other repos.

SECONDS_PER_READ = 0.2
# For a lock to be released, or for a new session's log to appear after its first hooks.
_REREAD_SECONDS = 1.5


def try_catching_up(other: Workspace) -> bool:
    """False if it is busy. It can then still be read, as of its last catch-up."""
    try:
        other.catch_up(SECONDS_PER_READ, ask_git=False)
    except BusyError:
        return False
    return True


def other_folders(workspace: Workspace, *, other_repos: bool) -> list[str]:
    """The clone's worktrees come first."""
    roots = other_worktrees(workspace.checkout)
    for root in repos_in_use() if other_repos and workspace.sync.reads_logs else ():
        with contextlib.suppress(CockpitError):
            checkout = find_checkout(root)
            roots += [checkout.root, *other_worktrees(checkout)]
    return [root for root in dict.fromkeys(roots) if root != workspace.checkout.root]


class Neighbour:
    """Another worktree or repo. It stays open only while it has live sessions."""

    def __init__(self, root: str, home: Workspace) -> None:
        self._root, self._home = root, home
        self._workspace: Workspace | None = None
        self._stamps: dict[str, str] = {}
        self._behind = False
        self._reread_at = math.inf
        self._current = WorktreeSessions()
        self.sessions: tuple[Session, ...] = ()
        """The live ones."""
        self.in_clone = False
        self.read_at = 0.0

    @property
    def has_changed(self) -> bool:
        moved = any(stamp(path) != was for path, was in self._stamps.items())
        return (
            moved or self._behind or time.monotonic() > self._reread_at or self._current.is_outdated
        )

    def read(self) -> None:
        """One that has gone, or cannot be read, has no sessions."""
        self.read_at, self._reread_at = time.monotonic(), math.inf
        try:
            self._read()
        except (CockpitError, OSError):
            # One that is still there keeps its sessions.
            if not self._still_exists():
                self._current, self.sessions, self._stamps = WorktreeSessions(), (), {}
                self._behind = False
        if not (self.sessions or self._behind):
            self.close()

    def _still_exists(self) -> bool:
        if self._workspace is None:
            return False
        try:
            self._workspace.follow_checkout()
        except CockpitError:
            return False
        return True

    def _read(self) -> None:
        home = self._home
        if self._workspace is None:
            self._workspace = home.open_other(self._root, only_to_read=True)
        workspace, state = self._workspace, state_paths(self._workspace)
        before = {path: stamp(path) for path in (*self._stamps, *state)}
        caught_up = try_catching_up(workspace)
        with workspace.file_errors():
            self._current, self._behind = current_sessions(workspace), workspace.sync.behind
        checkout, logs = workspace.checkout, recent_logs(workspace)
        self.in_clone = workspace.paths.local == home.paths.local
        name = checkout.name if self.in_clone or checkout.worktree else None
        self.sessions = tuple(one._replace(worktree=name) for one in self._current.live)
        notes = state.hook_notes
        if not caught_up or self._stamps.get(notes, before[notes]) != before[notes]:
            self._reread_at = time.monotonic() + _REREAD_SECONDS
        paths = [notes, *map(os.path.dirname, logs[:1])]
        if self.sessions:
            paths += [*logs, *self._current.status_files, *state]
        self._stamps = stamps_to_watch(paths, before)

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()
        self._workspace = None


def read_once(workspace: Workspace, *, other_repos: bool) -> list[Neighbour]:
    """For a command, which keeps no neighbour open."""
    found = [
        Neighbour(root, workspace) for root in other_folders(workspace, other_repos=other_repos)
    ]
    for neighbour in found:
        with contextlib.closing(neighbour):
            neighbour.read()
    return found


def without_duplicates(sessions: Iterable[Session]) -> list[Session]:
    """A session that has worked in two worktrees is listed where its prompts are."""
    found: dict[tuple[str, str], Session] = {}
    for session in sorted(sessions, key=lambda one: one.last_prompt is None):
        found.setdefault((session.agent, session.id), session)
    return list(found.values())
