"""Takes over a handoff, or takes in a review."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError
from cockpit.checkpoints.body import title_of
from cockpit.checkpoints.people import same_person
from cockpit.checkpoints.shelf import Shelf, read_shelf, time_of, with_rules
from cockpit.checkpoints.taking_over import from_handoff, from_review
from cockpit.model.checkpoints import CODE, Checkpoint, is_stand_in
from cockpit.model.items import WORKTREE_KINDS, Item
from cockpit.workspace.actions.trust import require_person
from cockpit.workspace.teamwork.records import written_here
from cockpit.workspace.teamwork.stand_ins import BINDING, Bases, deleted_ids, refresh_copy
from cockpit.workspace.teamwork.waiting import waiting_on
from cockpit.workspace.teamwork.writing import (
    Saved,
    blank,
    check_can_commit,
    note_written,
    share_answer,
    write_answer,
)
from cockpit.workspace.workspace import Workspace


class Accepted(NamedTuple):
    subject: Checkpoint
    """The handoff or the review."""
    acceptance: Saved
    items: tuple[str, ...]
    """The ids of what the agent will now hear of."""
    again: bool
    """Whether this person had accepted it before."""


def accept(workspace: Workspace, prefix: str | None = None, *, commit: bool = False) -> Accepted:
    """With no id, the one handoff or review that is waiting. Doing it twice makes no copy."""
    shelf = read_shelf(workspace.checkout)
    subject = shelf.find(prefix) if prefix else _the_one_waiting(workspace, shelf)
    subject = with_rules(workspace.checkout, shelf, subject)
    _check(workspace, subject, commit)
    answer = blank(workspace, "acceptance")
    own = written_here(workspace.store)
    earlier = [
        one for one in shelf.acceptances(subject)
        if one.id in own or same_person(one.person, answer.person)
    ]  # fmt: skip
    with workspace.store.lock:
        answer = earlier[0] if earlier else write_answer(workspace, answer, subject, commit=commit)
        taken, dropped = _take(workspace, subject, shelf)
        note_written(workspace, answer, taken)
    workspace.publish()
    if shelf.reach(answer) == "not committed":
        saved = share_answer(workspace, answer, commit=commit)
    else:
        saved = Saved(answer, shelf.reach(answer))
    left_out = [f"Left out, as this branch has deleted it: {item.title}" for item in dropped]
    warnings = (*_warnings(workspace, subject, shelf, answer), *left_out, *saved.warnings)
    return Accepted(subject, saved._replace(warnings=warnings), taken, bool(earlier))


def _check(workspace: Workspace, subject: Checkpoint, commit: bool) -> None:
    if subject.type == "acceptance":
        raise CockpitError(f"{subject.id} is itself an acceptance.", f"Give {subject.answers}.")
    if subject.type == "review":
        require_person(workspace.actor, "accept a review")
    if not workspace.store.can_write_local:
        raise CockpitError(
            f"Cannot write to {workspace.places.local}.",
            "Run this in your own terminal, outside any sandbox.",
        )
    if commit:
        check_can_commit(workspace.checkout)


def _the_one_waiting(workspace: Workspace, shelf: Shelf) -> Checkpoint:
    waiting = list(waiting_on(workspace, shelf))
    if len(waiting) == 1:
        return waiting[0]
    choices = "; ".join(f"{c.id} ({title_of(c)})" for c in (waiting or shelf.open_handoffs())[-6:])
    if waiting:
        raise CockpitError(f"{len(waiting)} are waiting: {choices}.", "Give the id of one.")
    raise CockpitError(
        "No handoff or review is waiting for you.",
        f"To take another, give its id: {choices}."
        if choices
        else "Run `git fetch` to look again.",
    )


def _take(
    workspace: Workspace, subject: Checkpoint, shelf: Shelf
) -> tuple[tuple[str, ...], list[Item]]:
    """What this branch lacks goes in the local folder, where it cannot obstruct a merge.

    Returns the ids that were taken, and the rules and decisions that the branch has deleted.
    """
    deleted, bases = deleted_ids(workspace.checkout.root), Bases(workspace.store)
    by_person, time = workspace.actor == "person", time_of(subject)
    store, now = workspace.store, iso(workspace.clock())
    with store.action(workspace.actor, "accept", author=workspace.checkout.author()) as writer:
        view = writer.view
        for item in from_handoff(subject, {}) if subject.tells_of_work else ():
            copy = None if item.id in deleted else view.items.get(item.id)
            if copy and is_stand_in(copy) and (by_person or copy.kind not in BINDING):
                refresh_copy(writer, bases, copy, _as_local(item, now, by_person=True), time)
        here = view.items | {alias: view.items[name] for alias, name in view.aliases.items()}
        if subject.type == "review":
            items = from_review(subject, shelf.checkpoints.get(subject.answers or ""))
        else:
            items = from_handoff(subject, here)
        wanted = {item.id: item for item in items}
        dropped = [wanted.pop(name) for name in sorted(deleted & wanted.keys() - here.keys())]
        for item in wanted.values():
            if item.id not in here:
                bases.put(writer.create(_as_local(item, now, by_person=by_person)), time)
        bases.save()
    _adopt_orphans(workspace, list(wanted))
    return tuple(wanted), dropped


def _as_local(item: Item, now: str, *, by_person: bool) -> Item:
    status = "proposed" if item.kind == "rule" and not by_person else item.status
    # A time from a clock that runs ahead would outrank everything observed here.
    return item._replace(
        local=True, status=status, created=now, seen=item.seen and min(item.seen, now)
    )


def _adopt_orphans(workspace: Workspace, ids: list[str]) -> None:
    """After a squash merge the work's branch is gone, and it carries on here."""
    branch, branches = workspace.checkout.branch(), workspace.checkout.branches() or frozenset()
    with workspace.store.action("observed", "accept") as writer:
        for item in map(writer.view.find, ids):
            if item.kind in WORKTREE_KINDS and item.branch not in (None, branch, *branches):
                writer.update(item, {"branch": branch})


def _warnings(
    workspace: Workspace, subject: Checkpoint, shelf: Shelf, answer: Checkpoint
) -> Iterator[str]:
    who, root = subject.person.label, workspace.checkout.root
    for other in shelf.acceptances(subject):
        if other.id != answer.id:
            yield f"{other.person.label} has accepted it too."
    arrived = os.path.lexists(os.path.join(root, subject.path))
    if subject.tells_of_work and subject.branch and not arrived:
        yield f"{who}'s code is not here yet: it is on the branch {subject.branch}."
    if any(entry.detail("files") for entry in subject.under(CODE)):
        yield f"{who} had uncommitted files, which may not have reached you."
