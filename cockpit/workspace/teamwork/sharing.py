"""Shows what a checkpoint or a handoff will share, and then shares exactly that."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from cockpit.base.encoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, read_bytes
from cockpit.base.text import plural
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.entries import items_in
from cockpit.checkpoints.file_format import FOLDER, file_text
from cockpit.model.checkpoints import Checkpoint
from cockpit.repo.porcelain import remotes
from cockpit.repo.standing import Standing, read_standing, unpushed_commits
from cockpit.store.catalogue import MAX_ITEM_BYTES
from cockpit.store.markdown.patching import patch
from cockpit.store.markdown.writing import item_text
from cockpit.store.places import KIND_FOLDERS, SHARED_FOLDER
from cockpit.store.writer import Writer
from cockpit.workspace.teamwork.items import Step, carry_out, left_out, plan_items, repeats_private
from cockpit.workspace.teamwork.writing import (
    KEPT_OUT_OF_GIT,
    MAKE_IT_SHARED,
    Saved,
    check_can_commit,
    check_can_write,
    commit_files,
    stays_local,
    write_file,
)
from cockpit.workspace.views.rule_prompts import unapproved_files
from cockpit.workspace.workspace import Workspace

_SETTINGS_FILES = tuple(
    f"{SHARED_FOLDER}/{name}" for name in ("config.toml", ".gitignore", ".gitattributes")
)


class SharedFile(NamedTuple):
    path: str
    text: str


class Preview(NamedTuple):
    files: tuple[SharedFile, ...]
    """The checkpoint, then each item that is new, moved, changed or not yet committed."""
    also_committed: tuple[SharedFile, ...]
    """Cockpit's other changed files: settings, earlier checkpoints, removals."""
    warnings: tuple[str, ...]


class PreviewOutdatedError(CockpitError):
    def __init__(self, current: Preview) -> None:
        super().__init__(
            "Cockpit's files changed after the preview, so nothing was written.",
            "Try again, and read the new preview.",
        )
        self.preview = current


def preview(workspace: Workspace, draft: CheckpointDraft, *, commit: bool = False) -> Preview:
    """Writes nothing, and raises whatever `share` would raise before it wrote."""
    checkpoint, standing = _with_items(draft), read_standing(workspace.checkout)
    _check(workspace, checkpoint, commit)
    with workspace.store.action(workspace.actor, "read") as writer:
        steps = plan_items(writer, draft, _uncommitted(workspace, checkpoint, standing))
        files = [_file_after(writer, step) for step in steps if step.travels]
    others = set(_to_commit(workspace, draft, standing)) - {file.path for file in files}
    return Preview(
        (SharedFile(checkpoint.path, file_text(checkpoint)), *files),
        tuple(_as_it_stands(draft.root, path) for path in sorted(others)) if commit else (),
        (*_warnings(workspace, checkpoint, standing), *_held_back(workspace, draft, standing)),
    )


def share(
    workspace: Workspace,
    draft: CheckpointDraft,
    *,
    commit: bool = False,
    seen: Preview | None = None,
) -> Saved:
    """Writes the file. With `seen`, it refuses to share anything but what that showed."""
    if seen and (now := preview(workspace, draft, commit=commit))[:2] != seen[:2]:
        raise PreviewOutdatedError(now)
    checkpoint = _with_items(draft)
    _check(workspace, checkpoint, commit)
    uncommitted = _uncommitted(workspace, checkpoint, read_standing(workspace.checkout))
    with workspace.store.action(workspace.actor, "share", author=checkpoint.author) as writer:
        for step in plan_items(writer, draft, uncommitted):
            carry_out(writer, step, draft.root)
        write_file(workspace, checkpoint)
    workspace.store.refresh()
    workspace.publish()
    if commit:
        others = _to_commit(workspace, draft, read_standing(workspace.checkout))
        return commit_files(workspace, checkpoint, others)
    return Saved(
        checkpoint, "local" if stays_local(workspace, checkpoint.path) else "not committed"
    )


def _with_items(draft: CheckpointDraft) -> Checkpoint:
    ids = [item.id for _, item in items_in(draft.checkpoint)]
    return draft.checkpoint._replace(items=tuple(dict.fromkeys((*ids, *draft.rules))))


def _as_it_stands(root: str, path: str) -> SharedFile:
    try:
        content = read_bytes(os.path.join(root, path), MAX_ITEM_BYTES)
        return SharedFile(path, "(deleted)\n" if content is None else decode(content).text)
    except UnreadableError as error:
        return SharedFile(path, f"(not shown: {error})\n")


def _held_back(workspace: Workspace, draft: CheckpointDraft, standing: Standing) -> Iterator[str]:
    for item in workspace.items:
        if item.path in standing.own_changes and repeats_private(item, draft):
            yield (
                f"{item.id} repeats a private item, so it is left out. Before you commit "
                f".cockpit/ yourself, run `cockpit edit {item.id} --private`."
            )


def _check(workspace: Workspace, checkpoint: Checkpoint, commit: bool) -> None:
    check_can_write(workspace, checkpoint)
    if commit:
        check_can_commit(workspace.checkout)
        if stays_local(workspace, checkpoint.path):
            raise CockpitError("Cannot commit while git ignores .cockpit/.", MAKE_IT_SHARED)


def _uncommitted(workspace: Workspace, checkpoint: Checkpoint, standing: Standing) -> set[str]:
    """Git says nothing of a folder that it ignores."""
    if stays_local(workspace, checkpoint.path):
        return {item.path for item in workspace.items if item.id in checkpoint.items}
    return set(standing.own_changes)


def _file_after(writer: Writer, step: Step) -> SharedFile:
    after = step.item._replace(**step.changes)
    if step.new:
        return SharedFile(step.destination, item_text(after))
    saved = writer.text_of(writer.view.files[after.id][0])
    if not step.changes:
        return SharedFile(step.destination, saved.text)
    if saved.text == item_text(step.item):
        return SharedFile(step.destination, item_text(after))
    # A person's own keys and comments travel too, so they must be seen.
    changes = {name: value for name, value in step.changes.items() if name != "local"}
    return SharedFile(
        step.destination, patch(saved.text, changes | {"id": after.id}, saved.line_end)
    )


def _to_commit(workspace: Workspace, draft: CheckpointDraft, standing: Standing) -> list[str]:
    """A file that cannot be read as an item might be a private one, so it waits."""
    view, withheld = workspace.store.view, left_out(draft, workspace.items)
    barred = {draft.checkpoint.path, *(problem.path for problem in view.problems)} | {
        f"{SHARED_FOLDER}/{name}"
        for item in view.items.values()
        if not item.local and (item.private or item.id in withheld)
        for _, name in view.files[item.id]
    }
    barred.update(unapproved_files(workspace.store))
    folders = (f"{FOLDER}/", *(f"{SHARED_FOLDER}/{name}/" for name in KIND_FOLDERS.values()))
    return [
        path
        for path in standing.own_changes
        if path in _SETTINGS_FILES or (path.startswith(folders) and path.endswith(".md"))
        if path not in barred
    ]


def _warnings(workspace: Workspace, checkpoint: Checkpoint, standing: Standing) -> Iterator[str]:
    root, partner = workspace.checkout.root, checkpoint.to or "Your partner"
    if workspace.checkout.git_folder is None:
        yield "This is not a git repo, so nothing carries the file to anyone."
        return
    if stays_local(workspace, checkpoint.path):
        yield f"{KEPT_OUT_OF_GIT} {MAKE_IT_SHARED}"
    for path in unapproved_files(workspace.store):
        yield f"Cockpit will not commit {path}: an agent's change to it waits for you to decide."
    if checkpoint.type != "handoff":
        return
    if files := standing.uncommitted:
        some = ", ".join(files[:5]) + (", …" if len(files) > 5 else "")
        yield f"{partner} will not get {plural(len(files), 'uncommitted file')}: {some}."
    if not remotes(root):
        yield "This repo has no remote to push to."
    elif commits := unpushed_commits(root):
        yield f"{partner} will not get {plural(commits, 'unpushed commit')} until you push."
    if checkpoint.branch is None:
        yield "HEAD is detached. Make a branch, so that there is something to push."
