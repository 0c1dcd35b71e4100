"""Drafts checkpoints, keeps the automatic ones, and retires the old."""

import contextlib
import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError
from cockpit.base.files import cannot_write, write_atomically
from cockpit.brief.focus import Focus
from cockpit.checkpoints.draft import CheckpointDraft, Material, draft_entries, new_draft
from cockpit.checkpoints.file_format import file_name, file_text, names_in
from cockpit.checkpoints.records import last_checkpoint_time
from cockpit.checkpoints.repository import (
    Reach,
    outlived,
    read_file,
    read_shelf,
    thinned_out,
    time_of,
)
from cockpit.checkpoints.share import blank
from cockpit.evidence.tasks import is_substantial
from cockpit.model.checkpoints import Checkpoint
from cockpit.model.sessions import Session
from cockpit.repo.changes import Standing, changed_since_leaving, read_standing
from cockpit.repo.git import run_git
from cockpit.store.editor import require_person

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace


def draft_checkpoint(workspace: "Workspace", session: str | None = None) -> CheckpointDraft:
    """Writes nothing. It is about `session`, or else the latest one on this branch."""
    standing = read_standing(workspace.checkout)
    about = _session_named(workspace, session) or _latest_session(workspace, standing)
    return _draft(workspace, blank(workspace, "checkpoint"), about, standing)


def automatic_checkpoint(workspace: "Workspace", session: str, why: str) -> None:
    """Kept in the local folder, unless the session has done nothing since the last one."""
    store, about = workspace.store, _session_named(workspace, session)
    if not (about and store.can_write_local and _has_something_to_say(workspace, about)):
        return
    header = blank(workspace, "automatic")._replace(source="observed")
    draft = _draft(workspace, header, about, read_standing(workspace.checkout))
    said = [session, zlib.crc32(draft.text.encode())]
    if store.index.get("automatic checkpoint") == said:
        return
    checkpoint = draft.with_message(why).checkpoint
    folder = _automatic_folder(workspace)
    path = os.path.join(folder, file_name(checkpoint))
    write_atomically(path, file_text(checkpoint).encode(), durable=False)
    store.index.put("automatic checkpoint", said)
    # Another session's end may be thinning them too.
    with contextlib.suppress(FileNotFoundError):
        now = workspace.clock()
        os.utime(path, (now, now))
        paths = [os.path.join(folder, name) for name in names_in(folder)]
        for old in thinned_out({one: os.path.getmtime(one) for one in paths}, now):
            os.unlink(old)


def branch_checkpoints(workspace: "Workspace") -> list[tuple[Checkpoint, Reach]]:
    """This branch's explicit and automatic ones, newest first, and how far each has got."""
    shelf, folder = read_shelf(workspace.checkout), _automatic_folder(workspace)
    shown = workspace.paths.shown(folder)
    found = [(one, shelf.reach(one)) for one in shelf.checkpoints.values() if one.tells_of_work]
    found += [
        (one, "local") for name in names_in(folder) if (one := read_file(folder, name, shown))
    ]
    branch = workspace.checkout.branch()
    here = [pair for pair in found if pair[0].branch == branch]
    return sorted(here, key=lambda pair: time_of(pair[0]), reverse=True)


def outlived_checkpoints(workspace: "Workspace") -> list[tuple[Checkpoint, str]]:
    """Each with the reason. Only files that this branch has committed, so git can restore them."""
    checkout = workspace.checkout
    shelf, changed = read_shelf(checkout), read_standing(checkout).own_changes
    return [
        (one, why)
        for one, why in outlived(shelf, checkout.branches() or frozenset(), workspace.clock())
        if f"refs/heads/{checkout.branch()}" in shelf.refs[one.id] and one.path not in changed
        if os.path.isfile(os.path.join(checkout.root, one.path))
    ]


def retire_checkpoints(workspace: "Workspace", ids: Sequence[str]) -> list[Checkpoint]:
    """Deletes those that have outlived their use. `git restore .cockpit` brings them back."""
    require_person(workspace.actor, "prune")
    retirable = {one.id: one for one, _ in outlived_checkpoints(workspace)}
    if kept := [name for name in ids if name not in retirable]:
        raise CockpitError(f"{kept[0]} has not outlived its use.", "See `cockpit prune --dry-run`.")
    for name in ids:
        path = os.path.join(workspace.checkout.root, retirable[name].path)
        try:
            os.unlink(path)
        except OSError as error:
            raise cannot_write(path, error) from error
    if ids:
        workspace.store.record("person", "prune checkpoints", detail=", ".join(ids))
    return [retirable[name] for name in ids]


def _automatic_folder(workspace: "Workspace") -> str:
    return workspace.paths.for_worktree("checkpoints")


def _session_named(workspace: "Workspace", name: str | None) -> Session | None:
    return next((one for one in workspace.sync.sessions() if one.id == name), None)


def _latest_session(workspace: "Workspace", standing: Standing) -> Session | None:
    """On this branch, or else one whose edits were carried here: people often branch late."""
    branch, sessions = workspace.checkout.branch(), workspace.sync.sessions()
    here = [one for one in sessions if branch is None or one.branch in (branch, None)]
    if here or not sessions:
        return next(iter(here), None)
    latest = sessions[0]
    carried = changed_since_leaving(workspace.checkout.root, latest.branch or "")
    return latest if {*carried, *standing.uncommitted}.intersection(latest.files_edited) else None


def _has_something_to_say(workspace: "Workspace", session: Session) -> bool:
    last_active, checks = session.last_active or 0.0, workspace.sync.observer.notes.checks(None)
    if last_active <= (last_checkpoint_time(workspace.store, session.id) or 0.0):
        return False
    checked = any((session.started or 0.0) <= check.time <= last_active for check in checks)
    return bool(checked or session.files_edited or is_substantial(session.title or ""))


def _draft(
    workspace: "Workspace", header: Checkpoint, session: Session | None, standing: Standing
) -> CheckpointDraft:
    observer = workspace.sync.observer
    items, situation = workspace.briefs.inputs(workspace.items, session=session and session.id)
    previous = last_checkpoint_time(workspace.store)
    material = Material(
        workspace.items,
        Focus(items, situation),
        session,
        observer.notes,
        [*observer.ledger.signals(), *observer.constraints.signals()],
        standing,
        iso(previous) if previous else "",
        _tracked_private_files(workspace),
        by_agent=header.source == "agent",
    )
    checkpoint = header._replace(
        commit=standing.commit, agent=session and session.agent, session=session and session.id
    )
    return new_draft(checkpoint, workspace.checkout.root, draft_entries(material))


def _tracked_private_files(workspace: "Workspace") -> list[str]:
    """The paths, folders and globs in private items that match something in git."""
    items = [item for item in workspace.items if item.private]
    paths = {path for item in items for path in (*item.files, *item.deny_files)}
    return [path for path in paths if run_git(workspace.checkout.root, "ls-files", "--", path)]
