"""What the panes and `status` show, with the sessions in the other worktrees of the clone."""

import contextlib
import os
from collections.abc import Collection, Sequence
from itertools import combinations

from cockpit.agents import registry
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.brief.compiler import brief_warnings
from cockpit.brief.upkeep import orphans
from cockpit.checkpoints.prompts import lost_prompts
from cockpit.model.briefs import Brief
from cockpit.model.items import Item, Problem
from cockpit.model.sessions import RUNNING_WITHIN, SESSION_OVER, Prompt, Session, by_need
from cockpit.model.views import Overview
from cockpit.repo.checkout import other_worktrees
from cockpit.repo.git import git_is_installed
from cockpit.store.item_files import stray_files
from cockpit.store.view import supersession_problems
from cockpit.store.writer import without_home
from cockpit.workspace.sessions import (
    Neighbour,
    WorktreeSessions,
    current_sessions,
    try_catching_up,
    without_duplicates,
)
from cockpit.workspace.workspace import Workspace

_MOST_TASKS = 40


def _is_connected(workspace: Workspace) -> bool:
    """A brief sent in a linked worktree shows that the main checkout's hooks run there."""
    checkout = workspace.checkout
    main = checkout.main_root if workspace.sync.deliveries.latest() else None
    roots = filter(None, (checkout.root, main))
    return any(setup.connected(root) for root in roots for setup in registry.setups().values())


def overview(
    workspace: Workspace,
    neighbours: Collection[Neighbour] = (),
    here: WorktreeSessions | None = None,
) -> Overview:
    """As of the workspace's last catch-up, and the last reading of each of its neighbours."""
    now, sync, here = workspace.clock(), workspace.sync, here or current_sessions(workspace)
    elsewhere = [session for one in neighbours for session in one.sessions]
    in_clone = [session for one in neighbours if one.in_clone for session in one.sessions]
    sessions = (*here.sessions, *_running(in_clone, now))
    everywhere = by_need(without_duplicates([*here.live, *elsewhere]))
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
        delivery=sync.deliveries.latest(),
        updates=workspace.delivery.update_states(sync.active_within(SESSION_OVER)),
        connected=_is_connected(workspace),
        log_folders=tuple(map(without_home, sync.log_folders)),
        logged_sessions=len(sync.logs),
        catching_up=sync.behind,
        progress=sync.progress if sync.behind else None,
        messages=tuple(one for one in workspace.outbox.messages(now) if one["session"] in names),
        tasks={item.id: task for item in work[-_MOST_TASKS:] if (task := sync.task(item))},
        everywhere=tuple(everywhere),
    )


def problems(workspace: Workspace, brief: Brief) -> list[Problem]:
    found = [*workspace.config_problems, *workspace.item_problems]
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
        Prompt(
            key,
            "task-done",
            f"Its branch is gone: {item.title}",
            question,
            about=item.id,
            cause="branch-gone",
        )
        for key, item, question in orphans(items, situation, workspace.checkout.author())
    ]


def items_in_clone(workspace: Workspace) -> list[Item]:
    """The other worktrees' items too, unless one cannot be opened. This worktree's copy wins."""
    items = {item.id: item for item in workspace.items_in_view}
    for root in other_worktrees(workspace.checkout):
        with contextlib.suppress(CockpitError):
            other = workspace.open_other(root, only_to_read=True)
            with contextlib.closing(other):
                try_catching_up(other)
                name = other.checkout.name
                items = {item.id: item._replace(worktree=name) for item in other.items} | items
    return list(items.values())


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
