"""Puts a checkpoint, an acceptance or a review in `.cockpit/checkpoints/`, and commits it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomically
from cockpit.base.text import one_line
from cockpit.checkpoints.body import composed, title_of
from cockpit.checkpoints.file_format import (
    FOLDER,
    MAX_CHECKPOINT_BYTES,
    file_name,
    file_text,
    new_id,
)
from cockpit.checkpoints.shelf import Reach, read_shelf, time_of
from cockpit.model.checkpoints import ANSWERS, Checkpoint, Entry, Type
from cockpit.repo.checkout import Checkout
from cockpit.repo.porcelain import commit_only, is_ignored
from cockpit.repo.standing import read_standing, who_am_i
from cockpit.store.places import TEAM_IGNORES, refuse_link
from cockpit.workspace.teamwork.records import Written, remember, shared_folder

if TYPE_CHECKING:
    from cockpit.workspace.workspace import Workspace

KEPT_OUT_OF_GIT = "git ignores .cockpit/, so this stays on this machine."
MAKE_IT_SHARED = "`cockpit init` makes the folder ready to commit."


class Saved(NamedTuple):
    checkpoint: Checkpoint
    reach: Reach
    warnings: tuple[str, ...] = ()


def blank(workspace: "Workspace", type_: Type) -> Checkpoint:
    me = who_am_i(workspace.checkout)
    checkpoint = Checkpoint(
        new_id(type_),
        type_,
        iso(workspace.clock(), precise=True),
        author=me.name or me.email,
        email=me.email,
        source=workspace.actor,
        branch=workspace.checkout.branch(),
    )
    return checkpoint._replace(path=f"{FOLDER}/{file_name(checkpoint)}")


def stays_local(workspace: "Workspace", path: str) -> bool:
    checkout = workspace.checkout
    ready = checkout.git_folder and workspace.places.has_shared_folder
    return not ready or is_ignored(checkout.root, path)


def check_can_commit(checkout: Checkout) -> None:
    if checkout.git_folder is None:
        raise CockpitError(f"{checkout.root} is not in a git repo.", "Leave out --commit.")
    if operation := checkout.operation():
        raise CockpitError(
            f"Cannot commit cockpit's files alone during a {operation}.",
            f"Finish the {operation} first, or leave out --commit.",
        )


def check_can_write(workspace: "Workspace", checkpoint: Checkpoint) -> None:
    refuse_link(workspace.places.shared)
    refuse_link(shared_folder(workspace.store))
    if os.path.lexists(os.path.join(workspace.checkout.root, checkpoint.path)):
        raise CockpitError(f"{checkpoint.path} is already written.", "Start a new checkpoint.")
    if len(file_text(checkpoint).encode()) > MAX_CHECKPOINT_BYTES:
        raise CockpitError(
            f"A checkpoint may take {MAX_CHECKPOINT_BYTES // 1024} KiB, and this one takes more.",
            "Keep the long text in a file of its own, and point to it.",
        )


def write_file(workspace: "Workspace", checkpoint: Checkpoint) -> None:
    store = workspace.store
    store.places.prepare_shared()
    path = os.path.join(shared_folder(store), os.path.basename(checkpoint.path))
    write_atomically(path, file_text(checkpoint).encode())
    note_written(workspace, checkpoint)
    store.record(
        workspace.actor,
        checkpoint.type,
        author=checkpoint.author,
        session=checkpoint.session,
        detail=f"{title_of(checkpoint)}: {checkpoint.path}",
    )


def note_written(workspace: "Workspace", one: Checkpoint, taken: Sequence[str] = ()) -> None:
    worktree = workspace.places.worktree
    written = Written(one.type, time_of(one), worktree, one.session, one.answers, tuple(taken))
    remember(workspace.store, one.id, written)


def commit_files(workspace: "Workspace", checkpoint: Checkpoint, others: Sequence[str]) -> Saved:
    # Only a person's own message: an objective or an agent's message may quote a prompt.
    message = checkpoint.message if checkpoint.source == "person" else None
    about = (message or "").partition("\n")[0] or (checkpoint.tells_of_work and checkpoint.branch)
    subject = one_line(title_of(checkpoint) + (f": {about}" if about else ""), 72)
    strays = commit_only(workspace.checkout.root, [checkpoint.path, *others], subject)
    warnings = [f"A git hook also put {', '.join(strays[:5])} in the commit."] * bool(strays)
    if workspace.checkout.branch() is None:
        warnings.append("HEAD is detached: put the commit on a branch, or it cannot be pushed.")
    return Saved(checkpoint, "not pushed", tuple(warnings))


def write_answer(
    workspace: "Workspace", answer: Checkpoint, subject: Checkpoint, *, commit: bool
) -> Checkpoint:
    """Call `share_answer` next. The branch that one answers from may have no `.cockpit/` yet."""
    where = subject.path + (f", written on the branch {subject.branch}" if subject.branch else "")
    answer = composed(answer._replace(answers=subject.id, entries=(Entry(ANSWERS, where),)))
    check_can_write(workspace, answer)
    if commit and not workspace.places.has_shared_folder:
        write_atomically(workspace.places.ignores, TEAM_IGNORES)
    write_file(workspace, answer)
    return answer


def unsent_answers(workspace: "Workspace") -> list[Checkpoint]:
    """Those on no branch yet, oldest first. A review is for a person to send."""
    shelf = read_shelf(workspace.checkout)
    types = ("acceptance", "review") if workspace.actor == "person" else ("acceptance",)
    return [
        one
        for one in shelf.checkpoints.values()
        if one.type in types and shelf.reach(one) == "not committed"
    ]


def share_answer(workspace: "Workspace", answer: Checkpoint, *, commit: bool) -> Saved:
    if commit:
        earlier = [one.path for one in unsent_answers(workspace) if one.id != answer.id]
        ignores = workspace.places.shown(workspace.places.ignores)
        new_ignores = ignores in read_standing(workspace.checkout).own_changes
        return commit_files(workspace, answer, earlier + [ignores] * new_ignores)
    if stays_local(workspace, answer.path):
        return Saved(answer, "local", (f"{KEPT_OUT_OF_GIT} {MAKE_IT_SHARED}",))
    return Saved(answer, "not committed")
