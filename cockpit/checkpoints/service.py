"""The front ends' way to draft, share, accept and review checkpoints."""

import contextlib
import os
import zlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.files import write_atomically
from cockpit.brief.select import Focus
from cockpit.brief.service import Briefs
from cockpit.checkpoints.accept import Accepted, accept, inbox
from cockpit.checkpoints.audit import with_audit
from cockpit.checkpoints.draft import CheckpointDraft, DraftInputs, new_draft
from cockpit.checkpoints.file_format import file_name, file_text, names_in
from cockpit.checkpoints.privacy import scrub
from cockpit.checkpoints.records import last_checkpoint_time
from cockpit.checkpoints.repository import (
    Reach,
    address_of,
    expired_automatic,
    read_file,
    read_repository,
    time_of,
)
from cockpit.checkpoints.share import Preview, preview, share, work_in_progress
from cockpit.checkpoints.writer import (
    CheckpointWriter,
    Saved,
    check_can_commit,
    default_branch_warning,
)
from cockpit.evidence.conversation import is_substantial
from cockpit.model.checkpoints import Checkpoint, Judgement
from cockpit.model.sessions import Prompt, Session
from cockpit.repo.branch_diff import BranchDiff
from cockpit.repo.branches import changed_files
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import run_git
from cockpit.repo.porcelain import GitStatus, read_status
from cockpit.store.editor import Author, require_person
from cockpit.store.state import StateKey
from cockpit.store.store import Store
from cockpit.sync.service import Sync

if TYPE_CHECKING:
    from cockpit.checkpoints.receipt import Receipts


class _LastAutomatic(NamedTuple):
    session: str
    text_crc: int


_LAST_AUTOMATIC = StateKey[_LastAutomatic]("last automatic checkpoint")


class Checkpoints:
    def __init__(
        self,
        checkout: Checkout,
        store: Store,
        sync: Sync,
        briefs: Briefs,
        actor: Author,
        publish: Callable[[], None],
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._sync = sync
        self._briefs = briefs
        self._writer = CheckpointWriter(checkout, store, actor, publish)

    def draft(self, session: str | None = None, *, handoff: bool = False) -> CheckpointDraft:
        """Writes nothing. It is about `session`, or else the latest one on this branch."""
        return self._draft_with_audit(
            self._writer.new("handoff" if handoff else "checkpoint"), session
        )

    @property
    def receipts(self) -> "Receipts":
        from cockpit.checkpoints.receipt import Receipts  # loads the tables of runners

        settings, actor = self._sync.settings, self._writer.actor
        return Receipts(self._checkout, self._store, settings, actor, self._current_draft)

    def _current_draft(self, diff: BranchDiff) -> CheckpointDraft:
        """What a checkpoint would record now, with none of the user's words."""
        header = self._writer.new("checkpoint")._replace(source="agent")
        return self._draft_with_audit(header, diff=diff)

    def _draft_with_audit(
        self, header: Checkpoint, session: str | None = None, diff: BranchDiff | None = None
    ) -> CheckpointDraft:
        git_status = read_status(self._checkout)
        about = self._session_named(session) or self._latest_session(git_status)
        draft = self._draft(header, about, git_status)
        return with_audit(draft, self._checkout, self._store, self._sync, diff)

    def with_wip(self, draft: CheckpointDraft) -> CheckpointDraft:
        """Sharing it will commit the uncommitted work too."""
        return draft.with_wip(*work_in_progress(self._checkout, draft.private))

    def commit_warning(self) -> str | None:
        return default_branch_warning(self._checkout)

    def preview(self, draft: CheckpointDraft, *, commit: bool = False) -> Preview:
        return preview(self._writer, draft, commit=commit)

    def share(
        self, draft: CheckpointDraft, *, commit: bool = False, seen: Preview | None = None
    ) -> Saved:
        return share(self._writer, draft, commit=commit, seen=seen)

    def accept(self, prefix: str | None = None, *, commit: bool = False) -> Accepted:
        return accept(self._writer, prefix, commit=commit)

    def waiting(self) -> list[Prompt]:
        return inbox(self._checkout, self._store).waiting

    def not_pushed(self) -> Mapping[str, Reach]:
        return inbox(self._checkout, self._store).unpushed

    def write_review(
        self, prefix: str, verdict: Judgement, comment: str | None = None, *, commit: bool = False
    ) -> Saved:
        """Writes the review on the branch that is checked out, whichever the checkpoint is on."""
        require_person(self._writer.actor, "approve a checkpoint or request changes")
        comment = scrub(comment or "", self._checkout.root).strip()
        if verdict == "changes-requested" and not comment:
            raise UsageError(
                "A request for changes needs a comment.", "Say what to change, with -m."
            )
        subject = read_repository(self._checkout).find(prefix)
        if not subject.describes_work:
            raise CockpitError(
                f"{subject.id} is not a checkpoint or a handoff, so it takes no review."
            )
        if commit:
            check_can_commit(self._checkout)
        reply = self._writer.new("review")._replace(
            verdict=verdict, to=address_of(subject.person), message=comment
        )
        written = self._writer.write_answer(reply, subject, commit=commit)
        return self._writer.share_answer(written, commit=commit)

    def commit_answers(self) -> Saved:
        """Commits every answer that is still unsent, and returns the newest."""
        require_person(self._writer.actor, "commit a review")
        check_can_commit(self._checkout)
        unsent = self._writer.unsent_answers()
        if not unsent:
            raise UsageError(
                "No answer is waiting to be committed.",
                "Write one with --approve or --request-changes.",
            )
        return self._writer.share_answer(unsent[-1], commit=True)

    def save_automatic(self, session: str, why: str) -> None:
        """Kept in the local folder, unless the session has done nothing since the last one."""
        store, about = self._store, self._session_named(session)
        if not (about and store.can_write_local and self._has_unsaved_work(about)):
            return
        header = self._writer.new("automatic")._replace(source="observed")
        draft = self._draft(header, about, read_status(self._checkout))
        current = _LastAutomatic(session, zlib.crc32(draft.text.encode()))
        if store.index.get(_LAST_AUTOMATIC) == current:
            return
        checkpoint = draft.with_message(why).checkpoint
        folder = self._automatic_folder()
        path = os.path.join(folder, file_name(checkpoint))
        write_atomically(path, file_text(checkpoint).encode(), durable=False)
        store.index.put(_LAST_AUTOMATIC, current)
        # Another session's end may be deleting them too.
        with contextlib.suppress(FileNotFoundError):
            now = self._store.clock()
            os.utime(path, (now, now))
            paths = [os.path.join(folder, name) for name in names_in(folder)]
            for old in expired_automatic({one: os.path.getmtime(one) for one in paths}, now):
                os.unlink(old)

    def on_branch(self) -> list[tuple[Checkpoint, Reach]]:
        """This branch's explicit and automatic ones, newest first, and how far each has got."""
        repository, folder = read_repository(self._checkout), self._automatic_folder()
        shown = self._store.paths.shown(folder)
        found = [(one, repository.reach(one)) for one in repository.work]
        found += [
            (one, "local") for name in names_in(folder) if (one := read_file(folder, name, shown))
        ]
        branch = self._checkout.branch()
        here = [pair for pair in found if pair[0].branch == branch]
        return sorted(here, key=lambda pair: time_of(pair[0]), reverse=True)

    def _automatic_folder(self) -> str:
        return self._store.paths.for_worktree("checkpoints")

    def _session_named(self, name: str | None) -> Session | None:
        return next((one for one in self._sync.sessions() if one.id == name), None)

    def _latest_session(self, git_status: GitStatus) -> Session | None:
        """On this branch, or else one whose edits were carried here: people often branch late."""
        branch, sessions = self._checkout.branch(), self._sync.sessions()
        here = [one for one in sessions if branch is None or one.branch in (branch, None)]
        if here or not sessions:
            return next(iter(here), None)
        latest = sessions[0]
        committed = changed_files(self._checkout.root, f"refs/heads/{latest.branch or ''}...HEAD")
        carried = {*(committed or ()), *git_status.uncommitted}
        return latest if carried.intersection(latest.files_edited) else None

    def _has_unsaved_work(self, session: Session) -> bool:
        last_active, checks = session.last_active or 0.0, self._sync.notes.checks(None)
        if last_active <= (last_checkpoint_time(self._store, session.id) or 0.0):
            return False
        checked = any((session.started or 0.0) <= check.time <= last_active for check in checks)
        return bool(checked or session.files_edited or is_substantial(session.title or ""))

    def _draft(
        self, header: Checkpoint, session: Session | None, git_status: GitStatus
    ) -> CheckpointDraft:
        items, situation = self._briefs.inputs(session=session and session.id)
        previous = last_checkpoint_time(self._store)
        turns = self._sync.tasks.turns(session.id) if session else []
        by_agent = header.source == "agent"
        sessions = {one for task in situation.tasks.values() for one in task.sessions}
        inputs = DraftInputs(
            self._store.items,
            Focus(items, situation),
            session,
            self._sync.notes,
            self._sync.signals(muted_too=True),
            git_status,
            iso(previous) if previous else "",
            self._tracked_private_files(),
            by_agent=by_agent,
            constraints=self._sync.typed_constraints(session.id) if session else (),
            tasks=situation.tasks,
            account=next((turn.account for turn in reversed(turns) if turn.account), ()),
            messages=self._messages(sessions) if by_agent else (),
        )
        checkpoint = header._replace(
            commit=git_status.commit,
            agent=session and session.agent,
            session=session and session.id,
        )
        return new_draft(checkpoint, self._checkout.root, inputs)

    def _messages(self, sessions: set[str]) -> list[str]:
        """The user's, in those sessions and the recent ones. An agent may repeat any of them."""
        return [
            words.text
            for session in sessions.union(one.id for one in self._sync.sessions())
            for turn in self._sync.tasks.turns(session)
            for words in (turn.prompt, *turn.said, *turn.answers)
            if words
        ]

    def _tracked_private_files(self) -> list[str]:
        """The paths, folders and globs in private items that match something in git."""
        items = [item for item in self._store.items if item.private]
        paths = {path for item in items for path in (*item.files, *item.deny_files)}
        return [path for path in paths if run_git(self._checkout.root, "ls-files", "--", path)]
