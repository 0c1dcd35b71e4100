"""Collects what the panes and `status` show."""

import os
from collections.abc import Sequence

from cockpit.agents import registry
from cockpit.brief.compiler import brief_warnings
from cockpit.brief.upkeep import orphans
from cockpit.checkpoints.prompts import SESSION_OVER, Attention, lost_prompts
from cockpit.model.briefs import Brief
from cockpit.model.items import Problem
from cockpit.model.sessions import Prompt, Session
from cockpit.model.views import Overview
from cockpit.repo.git import git_is_installed
from cockpit.store.item_files import strays
from cockpit.store.supersession import supersession_problems
from cockpit.store.writer import without_home
from cockpit.workspace.workspace import Workspace
from cockpit.workspace.worktrees import collisions


def overview(workspace: Workspace, elsewhere: Sequence[Session] = ()) -> Overview:
    """As of the workspace's last catch-up. `elsewhere` are the sessions in other worktrees."""
    now, sync = workspace.clock(), workspace.sync
    sessions = (*sync.sessions(), *elsewhere)
    others = [*workspace.checkpoints.waiting(), *collisions(sessions, now), *_questions(workspace)]
    others += lost_prompts(workspace.store)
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
    found += strays(workspace.paths)
    found += supersession_problems(workspace.items)
    found += [Problem(".cockpit/rules", text) for text in brief_warnings(workspace.items, brief)]
    if workspace.handoff_trouble:
        found.append(Problem(".cockpit/HANDOFF.md", workspace.handoff_trouble))
    if os.path.islink(workspace.paths.shared):
        found.append(Problem(".cockpit", "it is a link, and cockpit follows none."))
    if workspace.checkout.git_folder and not git_is_installed():
        cause = "git is not on PATH, so changes made outside the agent are not seen. Install git."
        found.append(Problem(".git", cause))
    return found


def _questions(workspace: Workspace) -> list[Prompt]:
    """About written work whose branch is gone. What was only observed leaves by itself."""
    items = [item for item in workspace.items if item.source != "observed" or item.confirmed]
    situation = workspace.briefs.inputs()[1]
    if situation.branches is None:
        return []
    return [
        Prompt(key, "task-done", f"Its branch is gone: {item.title}", question)
        for key, item, question in orphans(items, situation, workspace.checkout.author(), ())
    ]
