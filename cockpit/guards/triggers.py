"""Writes the table that lets a hook pass most tool calls without loading anything more."""

import os
from collections.abc import Iterator

from cockpit.base.files import stamp
from cockpit.guards import agent_switch, holds, tool_calls, trail
from cockpit.guards.gather import guard_context
from cockpit.guards.memory import listener_of
from cockpit.model.guards import ToolCall
from cockpit.repo.checkout import BRANCH_FILES
from cockpit.store.overrides import LocalTable
from cockpit.store.paths import KIND_FOLDERS, StorePaths
from cockpit.store.settings import load_settings
from cockpit.workspace.workspace import Workspace

_LISTENERS = 6
# A line of the journal with one of these may change what a guard would say.
_NEWS = (
    '"actor": "person"',
    '"actor": "agent"',
    '"actor": "outside"',
    '"kind": "failure"',
    '"action": "brief at',
)


def publish_triggers(
    workspace: Workspace, session: str, subagent: str | None, tool_call: ToolCall
) -> None:
    """The table names all that it was made from, so a hook can tell when it is out of date."""
    store, places = workspace.store, workspace.paths
    with store.lock:
        # Stamps first: a change made meanwhile then shows as a stale table, and is not lost.
        stamps = {path: stamp(path) for path in _sources(places, workspace.checkout.git_folder)}
        store.refresh()
        # Taking `supersedes` out of a file can put a rule back in force.
        heirs = (os.path.join(places.root, one.path) for one in workspace.items if one.supersedes)
        stamps |= {path: stamp(path) for path in heirs}
        settings = load_settings(store)[0].guards
        scene = guard_context(workspace, session, subagent)
        own = [one for one in workspace.sync.observer.ledger.sessions() if one.id == session]
        known_files = (*tool_call.files, *(own[0].files_edited if own else ()))
        entry = {
            "root": places.root,
            "stamps": stamps | store.index.get("settings")["stamps"],
            "journal": [store.journal.path, *trail.place_in(store.journal.path or ""), _NEWS],
            "written": int(workspace.clock() * 1e9),
            "off": settings.mode == "off",
            "every_edit": holds.applies(settings),
            "met": sorted(map(trail.mark_of, agent_switch.met(scene.given))),
            **tool_calls.triggers(scene, known_files, enforcing=settings.mode == "enforce"),
        }
        file = LocalTable(places.for_worktree("triggers.json"), writable=store.can_write_local)
        file.reload()
        listener = listener_of(session, subagent)
        others = [pair for pair in file.table.items() if pair[0] != listener]
        file.table = dict([*others, (listener, entry)][-_LISTENERS:])
        file.save(durable=False)


def _sources(places: StorePaths, git_folder: str | None) -> Iterator[str]:
    """Every rule's file, since a denial cannot wait. For advice, the folders are enough."""
    yield __file__  # an upgrade may bring new triggers
    yield places.in_local("proposals.json")
    yield from (os.path.join(git_folder or places.local, name) for name in BRANCH_FILES)
    for top in filter(None, (places.shared, places.main_shared, places.local)):
        yield (rules := os.path.join(top, KIND_FOLDERS["rule"]))
        for folder, folders, names in os.walk(rules):
            yield from (os.path.join(folder, name) for name in (*folders, *names))
    for kind in ("work", "failure", "decision"):
        yield os.path.join(places.shared, KIND_FOLDERS[kind])
