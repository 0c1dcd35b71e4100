"""Puts a checkpoint, an acceptance or a review in `.cockpit/checkpoints/`, and commits it."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomically
from cockpit.base.text import one_line
from cockpit.checkpoints.file_format import (
    FOLDER,
    MAX_CHECKPOINT_BYTES,
    composed,
    file_name,
    file_text,
    new_id,
    title_of,
)
from cockpit.checkpoints.records import WrittenCheckpoint, remember, shared_folder
from cockpit.checkpoints.repository import Reach, read_repository, time_of
from cockpit.model.checkpoints import ANSWERS, Checkpoint, Entry, Type
from cockpit.repo.branches import default_branch
from cockpit.repo.checkout import Checkout
from cockpit.repo.porcelain import commit_only, is_ignored, read_status, remotes, who_am_i
from cockpit.store.editor import Author
from cockpit.store.paths import TEAM_IGNORES, refuse_link
from cockpit.store.store import Store

MAKE_IT_SHARED = "`cockpit init` makes the folder ready to commit."
KEPT_OUT_OF_GIT = f"git ignores .cockpit/, so this stays on this machine. {MAKE_IT_SHARED}"


class Saved(NamedTuple):
    checkpoint: Checkpoint
    reach: Reach
    warnings: tuple[str, ...] = ()


class CheckpointWriter:
    """`publish` rewrites the brief, and is to be called once items have changed."""

    def __init__(
        self, checkout: Checkout, store: Store, actor: Author, publish: Callable[[], None]
    ) -> None:
        self.checkout = checkout
        self.store = store
        self.actor: Author = actor
        self.publish = publish

    def new(self, type_: Type) -> Checkpoint:
        me = who_am_i(self.checkout)
        checkpoint = Checkpoint(
            new_id(type_),
            type_,
            iso(self.store.clock(), precise=True),
            author=me.name or me.email,
            email=me.email,
            source=self.actor,
            branch=self.checkout.branch(),
        )
        return checkpoint._replace(path=f"{FOLDER}/{file_name(checkpoint)}")

    def stays_local(self, path: str) -> bool:
        checkout = self.checkout
        ready = checkout.git_folder and self.store.paths.has_shared_folder
        return not ready or is_ignored(checkout.root, path)

    def check_can_write(self, checkpoint: Checkpoint) -> None:
        refuse_link(self.store.paths.shared)
        refuse_link(shared_folder(self.store))
        if os.path.lexists(os.path.join(self.checkout.root, checkpoint.path)):
            raise CockpitError(f"{checkpoint.path} is already written.", "Start a new checkpoint.")
        if len(file_text(checkpoint).encode()) > MAX_CHECKPOINT_BYTES:
            raise CockpitError(
                f"A checkpoint may take {MAX_CHECKPOINT_BYTES // 1024} KiB, "
                "and this one takes more.",
                "Keep the long text in a file of its own, and point to it.",
            )

    def write(self, checkpoint: Checkpoint) -> None:
        store = self.store
        store.paths.prepare_shared()
        path = os.path.join(shared_folder(store), os.path.basename(checkpoint.path))
        write_atomically(path, file_text(checkpoint).encode())
        self.record_written(checkpoint)
        store.record(
            self.actor,
            checkpoint.type,
            author=checkpoint.author,
            session=checkpoint.session,
            detail=f"{title_of(checkpoint)}: {checkpoint.path}",
        )

    def record_written(self, one: Checkpoint, taken: Sequence[str] = ()) -> None:
        worktree = self.store.paths.worktree
        written = WrittenCheckpoint(
            one.type, time_of(one), worktree, one.session, one.answers, tuple(taken)
        )
        remember(self.store, one.id, written)

    def commit(self, checkpoint: Checkpoint, others: Sequence[str]) -> Saved:
        # Only a person's own message: an objective or an agent's message may quote a prompt.
        message = checkpoint.message if checkpoint.source == "person" else None
        about = (message or "").partition("\n")[0]
        if not about and checkpoint.describes_work:
            about = checkpoint.branch or ""
        subject = one_line(title_of(checkpoint) + (f": {about}" if about else ""), 72)
        strays = commit_only(self.checkout.root, [checkpoint.path, *others], subject)
        warnings = [f"A git hook also put {', '.join(strays[:5])} in the commit."] * bool(strays)
        if self.checkout.branch() is None:
            warnings.append("HEAD is detached: put the commit on a branch, or it cannot be pushed.")
        return Saved(checkpoint, "not pushed", tuple(warnings))

    def write_answer(self, answer: Checkpoint, subject: Checkpoint, *, commit: bool) -> Checkpoint:
        """Call `share_answer` next. The present branch may have no `.cockpit/` yet."""
        where = subject.path
        if subject.branch:
            where += f", written on the branch {subject.branch}"
        answer = composed(answer._replace(answers=subject.id, entries=(Entry(ANSWERS, where),)))
        self.check_can_write(answer)
        if commit and not self.store.paths.has_shared_folder:
            write_atomically(self.store.paths.ignores, TEAM_IGNORES)
        self.write(answer)
        return answer

    def unsent_answers(self) -> list[Checkpoint]:
        """Those on no branch yet, oldest first. A review is for a person to send."""
        repository = read_repository(self.checkout)
        types = ("acceptance", "review") if self.actor == "person" else ("acceptance",)
        return [
            one
            for one in repository.checkpoints.values()
            if one.type in types and repository.reach(one) == "not committed"
        ]

    def share_answer(self, answer: Checkpoint, *, commit: bool) -> Saved:
        if commit:
            earlier = [one.path for one in self.unsent_answers() if one.id != answer.id]
            ignores = self.store.paths.shown(self.store.paths.ignores)
            new_ignores = ignores in read_status(self.checkout).own_changes
            return self.commit(answer, earlier + [ignores] * new_ignores)
        if self.stays_local(answer.path):
            return Saved(answer, "local", (KEPT_OUT_OF_GIT,))
        return Saved(answer, "not committed")


def check_can_commit(checkout: Checkout) -> None:
    if checkout.git_folder is None:
        raise CockpitError(f"{checkout.root} is not in a git repo.", "Leave out --commit.")
    if operation := checkout.operation():
        raise CockpitError(
            f"Cannot commit cockpit's files alone during a {operation}.",
            f"Finish the {operation} first, or leave out --commit.",
        )


def default_branch_warning(checkout: Checkout) -> str | None:
    """For `--commit`. With no remote there is no push to be refused."""
    branch = checkout.branch()
    if not (branch and branch == default_branch(checkout) and remotes(checkout.root)):
        return None
    return (
        f"A commit here goes to {branch}, the default branch, which may refuse your push: "
        "if so, make a branch first, with `git switch -c NAME`."
    )
