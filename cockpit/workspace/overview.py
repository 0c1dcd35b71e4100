"""What the panes and `status` show, with the sessions in the other worktrees of the clone."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from itertools import combinations

from cockpit.agents import registry
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.brief.compiler import brief_warnings
from cockpit.brief.upkeep import orphans
from cockpit.checkpoints.prompts import SESSION_OVER, Attention, lost_prompts
from cockpit.model.briefs import Brief
from cockpit.model.items import Problem
from cockpit.model.sessions import Prompt, Session
from cockpit.model.views import Overview
from cockpit.repo.checkout import other_worktrees
from cockpit.repo.git import git_is_installed
from cockpit.store.item_files import stray_files
from cockpit.store.supersession import supersession_problems
from cockpit.store.writer import without_home
from cockpit.sync.backfill import RUNNING_WITHIN
from cockpit.workspace.workspace import Workspace

_SECONDS_PER_WORKTREE = 0.2


def overview(workspace: Workspace, elsewhere: Sequence[Session] = ()) -> Overview:
    """As of the workspace's last catch-up. `elsewhere` are the sessions in other worktrees."""
    now, sync = workspace.clock(), workspace.sync
    sessions = (*sync.sessions(), *elsewhere)
    others = [
        *workspace.checkpoints.waiting(),
        *_collisions(sessions, now),
        *_orphan_prompts(workspace),
        *lost_prompts(workspace.store),
    ]
    root, brief = workspace.checkout.root, workspace.briefs.current(workspace.subfolder).brief
    return Overview(
        now=now,
        project="/".join(filter(None, (os.path.basename(root), workspace.subfolder))),
        branch=workspace.checkout.branch(),
        sessions=sessions,
        items=workspace.items_in_view,
        prompts=tuple(Attention(workspace.store, workspace.sync).prompts(others)),
        problems=tuple(problems(workspace, brief)),
        brief=brief,
        delivery=workspace.sync.deliveries.latest(),
        updates=workspace.delivery.update_states(sync.active_within(SESSION_OVER)),
        connected=any(setup.connected(root) for setup in registry.setups().values()),
        log_folders=tuple(map(without_home, workspace.sync.log_folders)),
        catching_up=sync.behind,
        progress=sync.progress if sync.behind else None,
    )


def problems(workspace: Workspace, brief: Brief) -> list[Problem]:
    found = [*workspace.config_problems, *workspace.store.view.problems]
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


def sessions_elsewhere(workspace: Workspace) -> tuple[Session, ...]:
    """Only the running ones."""
    return tuple(
        session._replace(worktree=other.checkout.name)
        for other in neighbours(workspace)
        for session in _running(other.sync.sessions(), other.clock())
    )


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
    return [session for session in sessions if now - (session.last_active or 0) < RUNNING_WITHIN]


def _label(session: Session) -> str:
    where = f" in {session.worktree}" if session.worktree else ""
    return f"{session.agent} {session.id[:8]}{where}"
