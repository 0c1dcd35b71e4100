"""Gathers what a checkpoint records for receipts and audits, beyond the text that people read."""

import contextlib
from collections.abc import Collection, Iterator, Sequence

from cockpit.base.clock import epoch
from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.privacy import Phrases, scrub
from cockpit.evidence.weakening import WEAKENED
from cockpit.guards.memory import GuardMemory
from cockpit.model.checkpoints import AcceptedWeakening, RuleGiven
from cockpit.model.items import Item
from cockpit.model.tree import Covered, is_code
from cockpit.repo.branch_diff import BranchDiff, branch_diff
from cockpit.repo.checkout import Checkout
from cockpit.store.state import StateFile
from cockpit.store.store import Store
from cockpit.sync.service import Sync

_MOST_COVERED = 1000
"""With long paths, this many take half of what a checkpoint may."""
_MOST_ACCEPTED = 200


def with_audit(
    draft: CheckpointDraft,
    checkout: Checkout,
    store: Store,
    sync: Sync,
    diff: BranchDiff | None = None,
) -> CheckpointDraft:
    """With the content that checks covered, accepted weakenings, and the rules that were given."""
    checkpoint = draft.checkpoint
    sessions = [
        one
        for one in sync.sessions()
        if one.id == checkpoint.session or one.branch == checkpoint.branch
    ]
    if diff is None:
        with contextlib.suppress(CockpitError):  # a checkpoint needs no base, and no repo
            diff = branch_diff(checkout)
    diff = diff and without_private_files(diff, draft.private)
    edited = {path for one in sessions if one.id == checkpoint.session for path in one.files_edited}
    paths = {path for path in edited if not draft.private.found_in(path)}
    paths.update(diff.files if diff else ())

    def clean(text: str) -> str:
        return one_line(draft.private.masked(scrub(text, draft.root)), 300)

    covered = [
        one._replace(command=clean(one.command))
        for one in (_covered(sync, diff, paths) if diff and store.can_write_local else ())
    ]
    accepted = [
        one._replace(what=clean(one.what))
        for one in (*_closed_by_a_person(checkout, store, sync), *_accepted_file(store).load())
        if one.path in paths
    ]
    shared = {*draft.rules, *(entry.item for entry in checkpoint.entries)}
    ids = [one.id for one in sessions]
    given = (one._replace(title=clean(one.title)) for one in _rules_given(sync, ids))
    return draft._replace(
        checkpoint=checkpoint._replace(
            covered=tuple(covered[:_MOST_COVERED]),
            accepted=tuple(dict.fromkeys(accepted)),
            rules_given=tuple(one for one in given if one.id in shared),
            rules_raised=tuple(sorted(one for one in _rules_raised(store, ids) if one in shared)),
        )
    )


def without_private_files(diff: BranchDiff, private: Phrases) -> BranchDiff:
    """A file that a commit holds is no secret."""
    files = {
        path: blobs
        for path, blobs in diff.files.items()
        if blobs.base or blobs.committed or not private.found_in(path)
    }
    return diff._replace(files=files)


def _covered(sync: Sync, diff: BranchDiff, paths: Collection[str]) -> list[Covered]:
    """For a file's committed and present content; if it is not in the diff, the latest."""
    found: dict[tuple[str, str], Covered] = {}
    for one in sync.covered(filter(is_code, paths)):
        blobs = diff.files.get(one.path)
        if blobs and one.blob in (blobs.committed, blobs.present):
            found[one.path, one.blob] = one
        elif not blobs and one.path in paths:
            found[one.path, ""] = one
    return list(found.values())


def _rules_given(sync: Sync, sessions: Sequence[str]) -> list[RuleGiven]:
    sent = (sync.deliveries.sessions.get(session) for session in sessions)
    return sorted({rule for one in sent if one for rule in one["rules"]})


def _rules_raised(store: Store, sessions: Sequence[str]) -> set[str]:
    given = GuardMemory(store.paths).given_in(sessions)
    return {key.split(":")[1] for key in given if key.startswith("deny:")}


def _closed_by_a_person(
    checkout: Checkout, store: Store, sync: Sync
) -> Iterator[AcceptedWeakening]:
    """Only what had been found by then: a test skipped afterwards is a new weakening."""
    closed = {item.id: item for item in store.items if is_weakening(item) and not item.live}
    closers: dict[str, str | None] = {}
    for entry in store.journal.entries() if closed else ():
        for change in entry.changes:
            if change.id in closed and "status" in (change.after or {}):
                by_person = entry.actor == "person" and entry.action != "undo"
                closers[change.id] = (
                    (entry.author or checkout.author() or "someone") if by_person else None
                )
    for item in closed.values():
        if not (closer := closers.get(item.id)):
            continue
        until = max(epoch(item.closed) or 0, epoch(item.seen) or 0) + 0.001
        for path in item.files:
            found = [name for name, time in sync.weakenings_seen(path).items() if time <= until]
            if found:
                yield AcceptedWeakening(path, what_of(item.title), closer, tuple(found))


def is_weakening(item: Item) -> bool:
    return item.kind == "gap" and (item.key or "").startswith(WEAKENED)


def what_of(title: str) -> str:
    """A weakening's title, without the file's name."""
    return title.partition(": ")[0]


def remember_accepted(store: Store, accepted: Sequence[AcceptedWeakening]) -> None:
    """For those that only the branch's diff shows, and so have no gap to close."""
    with store.lock:
        file = _accepted_file(store)
        file.value = [*file.load(), *accepted][-_MOST_ACCEPTED:]
        file.save()


def _accepted_file(store: Store) -> StateFile[list[AcceptedWeakening]]:
    path = store.paths.in_local("accepted-weakenings.json")
    return StateFile[list[AcceptedWeakening]](path, list, writable=store.can_write_local)
