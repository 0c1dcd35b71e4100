"""The handoffs and reviews that wait for this person, and accepting one of them."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.checkpoints.accepted_items import BINDING, Baselines, deleted_ids, refresh_copy
from cockpit.checkpoints.file_format import NOT_SHOWN, is_uncommitted_list, title_of
from cockpit.checkpoints.item_entries import is_typed_constraint, items_in
from cockpit.checkpoints.records import record_path, shared_folder, written_here
from cockpit.checkpoints.repository import (
    CheckpointRepository,
    Reach,
    is_for,
    is_recent,
    read_repository,
    recent_headers,
    same_person,
    time_of,
    with_rules,
)
from cockpit.checkpoints.writer import CheckpointWriter, Saved, check_can_commit
from cockpit.model.checkpoints import FROM_CHECKPOINT, OBJECTIVE, SAID, Checkpoint, is_accepted_copy
from cockpit.model.items import WORKTREE_KINDS, Item, Kind
from cockpit.model.sessions import Prompt, Reason
from cockpit.repo.branches import changed_files, ref_paths
from cockpit.repo.checkout import Checkout, branch_of
from cockpit.repo.porcelain import identity_paths, who_am_i
from cockpit.store.editor import require_person
from cockpit.store.paths import id_from_path
from cockpit.store.state import StateKey
from cockpit.store.store import Store

_LONGEST_TITLE = 200
_FETCH = "Run `git fetch` to look again."


class Inbox(NamedTuple):
    """Cached, since the panes ask constantly, until the day, a ref or a file changes."""

    day: float
    stamps: dict[str, str]
    waiting: list[Prompt]
    """Each is about the id that `accept` takes."""
    unpushed: dict[str, Reach]
    """By id, what was written in this clone and is not pushed yet."""


_INBOX = StateKey[Inbox]("checkpoint inbox")


def inbox(checkout: Checkout, store: Store) -> Inbox:
    day, cached = store.clock() // DAY, store.index.get(_INBOX)
    # In a copy of a clone, the cached paths are still the original's.
    is_ours = cached and cached.day == day and shared_folder(store) in cached.stamps
    if cached and is_ours and all(stamp(path) == was for path, was in cached.stamps.items()):
        return cached
    paths = (shared_folder(store), record_path(store), *ref_paths(checkout))
    stamps = {path: stamp(path) for path in (*paths, *identity_paths(checkout))}
    repository = recent_headers(checkout, store)
    own = [repository.checkpoints.get(name) for name in written_here(store)]
    current = Inbox(
        day,
        stamps,
        [_prompt_for(one) for one in _addressed_to_me(checkout, store, repository)],
        {one.id: reach for one in own if one and (reach := repository.reach(one)) != "pushed"},
    )
    store.index.put(_INBOX, current)
    return current


def _addressed_to_me(
    checkout: Checkout, store: Store, repository: CheckpointRepository
) -> list[Checkpoint]:
    """The recent handoffs and reviews that are for this person, and still stand."""
    own = written_here(store)
    settled = {one.answers for one in own.values() if one.type == "acceptance"}
    handoffs = [one for one in repository.open_handoffs() if one.id not in own]
    reviews = [
        one
        for one in repository.standing_reviews()
        if one.verdict != "approved" or one.id not in own
    ]
    unsettled = [
        one
        for one in (*handoffs, *reviews)
        if one.id not in settled and not repository.acceptances(one)
    ]
    return _recent_and_for_me(checkout, unsettled, store.clock())


def _recent_and_for_me(
    checkout: Checkout, checkpoints: list[Checkpoint], now: float
) -> list[Checkpoint]:
    if not (recent := [one for one in checkpoints if is_recent(one, now)]):
        return []
    me = who_am_i(checkout)
    return [one for one in recent if is_for(me, one)]


def _prompt_for(checkpoint: Checkpoint) -> Prompt:
    who, about = checkpoint.person.label, one_line(checkpoint.headline, 160)
    reason: Reason = "review-waiting"
    if checkpoint.type != "review":
        reason, event = "handoff-waiting", f"{who} handed over {checkpoint.branch or 'some work'}"
        advice = "Accept it, and your agent starts with their work, failures and next step."
    elif checkpoint.verdict == "approved":
        reason, event = "approved", f"{who} approved {checkpoint.answers}"
        advice = "There is nothing to do: this goes when the work is merged."
    else:
        event, advice = f"{who} requested changes", "Accept it, and your agent gets the comment."
    message = f"{event}: {about}" if about else event
    key = f"{reason}:{checkpoint.id}"
    return Prompt(key, reason, message, advice, time=time_of(checkpoint), about=checkpoint.id)


class Accepted(NamedTuple):
    subject: Checkpoint
    """The handoff or the review."""
    acceptance: Saved
    items: tuple[str, ...]
    """The ids of what the agent will now be briefed on."""
    again: bool
    """Whether this person had accepted it before."""


def accept(writer: CheckpointWriter, prefix: str | None, *, commit: bool) -> Accepted:
    """With no id, the one handoff or review that is waiting. Doing it twice makes no copy."""
    repository = read_repository(writer.checkout)
    subject = repository.find(prefix) if prefix else _the_one_waiting(writer, repository)
    subject = with_rules(writer.checkout, repository, subject)
    _check(writer, subject, commit)
    answer = writer.new("acceptance")
    own = written_here(writer.store)
    earlier = [
        one for one in repository.acceptances(subject)
        if one.id in own or same_person(one.person, answer.person)
    ]  # fmt: skip
    missing = _files_left_behind(writer.checkout.root, subject, repository)
    with writer.store.lock:
        answer = earlier[0] if earlier else writer.write_answer(answer, subject, commit=commit)
        taken, dropped = _take(writer, subject, repository, missing)
        writer.record_written(answer, taken)
    writer.publish()
    if repository.reach(answer) == "not committed":
        saved = writer.share_answer(answer, commit=commit)
    else:
        saved = Saved(answer, repository.reach(answer))
    warnings = (
        *_warnings(writer.checkout.root, subject, repository, answer, missing),
        *(f"Left out, as this branch has deleted it: {item.title}" for item in dropped),
        *saved.warnings,
    )
    return Accepted(subject, saved._replace(warnings=warnings), taken, bool(earlier))


def _check(writer: CheckpointWriter, subject: Checkpoint, commit: bool) -> None:
    if subject.type == "acceptance":
        raise CockpitError(f"{subject.id} is itself an acceptance.", f"Give {subject.answers}.")
    if subject.type == "review":
        require_person(writer.actor, "accept a review")
    if not writer.store.can_write_local:
        raise CockpitError(
            f"Cannot write to {writer.store.paths.local}.",
            "Run this in your own terminal, outside any sandbox.",
        )
    if commit:
        check_can_commit(writer.checkout)


def _the_one_waiting(writer: CheckpointWriter, repository: CheckpointRepository) -> Checkpoint:
    mine = _addressed_to_me(writer.checkout, writer.store, repository)
    waiting = [one for one in mine if one.verdict != "approved"]
    if not waiting:
        # A merged handoff prompts nobody, but the merge may be how it was sent.
        own = written_here(writer.store)
        merged = [one for one in repository.open_handoffs(merged=True) if one.id not in own]
        waiting = _recent_and_for_me(writer.checkout, merged, writer.store.clock())
    if len(waiting) == 1:
        return waiting[0]
    choices = "; ".join(
        f"{c.id} ({title_of(c)})" for c in (waiting or repository.open_handoffs())[-6:]
    )
    if waiting:
        raise CockpitError(f"{len(waiting)} are waiting: {choices}.", "Give the id of one.")
    hint = f"To take another, give its id: {choices}." if choices else _FETCH
    raise CockpitError("No handoff or review is waiting for you.", hint)


def _take(
    writer: CheckpointWriter,
    subject: Checkpoint,
    repository: CheckpointRepository,
    missing: list[str],
) -> tuple[tuple[str, ...], list[Item]]:
    """What this branch lacks goes in the local folder, where it cannot obstruct a merge.

    Returns the ids that were taken, and the rules and decisions that the branch has deleted.
    """
    deleted, baselines = deleted_ids(writer.checkout.root), Baselines(writer.store)
    by_person, time = writer.actor == "person", time_of(subject)
    store, now = writer.store, iso(writer.store.clock())
    merged = repository.is_merged(repository.subject_of(subject))
    with store.action(writer.actor, "accept", author=writer.checkout.author()) as item_writer:
        view = item_writer.view
        for item in _handoff_items(subject, {}) if subject.describes_work else ():
            copy = None if item.id in deleted else view.items.get(item.id)
            if copy and is_accepted_copy(copy) and (by_person or copy.kind not in BINDING):
                refresh_copy(
                    item_writer, baselines, copy, _as_local(item, now, by_person=True), time
                )
        here = view.items | {alias: view.items[name] for alias, name in view.aliases.items()}
        if subject.type == "review":
            items = _review_items(subject, repository.checkpoints.get(subject.answers or ""))
        else:
            items = _handoff_items(subject, here)
        wanted = {item.id: item for item in items}
        if missing:
            label = f"{subject.person.label} left these uncommitted, so their changes did not come"
            note = _derived_item(subject, "note", label, ", ".join(missing))
            wanted[note.id] = note
        dropped = [wanted.pop(name) for name in sorted(deleted & wanted.keys() - here.keys())]
        for item in wanted.values():
            if item.id not in here:
                # Whoever takes over merged work means to carry it on, so the merge does not end it.
                item = item._replace(reopened=now if merged and item.kind not in BINDING else None)
                baselines.put(item_writer.create(_as_local(item, now, by_person=by_person)), time)
        baselines.save()
    if merged:
        _reopen_work(store, list(wanted), now)
    _move_to_this_branch(writer, list(wanted))
    return tuple(wanted), dropped


def _as_local(item: Item, now: str, *, by_person: bool) -> Item:
    status = "proposed" if item.kind == "rule" and not by_person else item.status
    # A time from a clock that runs ahead would outrank everything observed here.
    return item._replace(
        local=True, status=status, created=now, seen=item.seen and min(item.seen, now)
    )


def _reopen_work(store: Store, ids: list[str], now: str) -> None:
    """Undoes what the merge closed. Work that someone closed in its file stays closed."""
    with store.action("observed", "accept") as writer:
        for item in map(writer.view.find, ids):
            in_file = store.files[writer.view.files[item.id][0]].item
            if item.kind == "work" and not item.local and in_file and in_file.live:
                writer.update(item, {"status": in_file.status, "closed": None, "reopened": now})


def _move_to_this_branch(writer: CheckpointWriter, ids: list[str]) -> None:
    """After a squash merge the work's branch is gone, and it carries on here."""
    branch, branches = writer.checkout.branch(), writer.checkout.branches() or frozenset()
    with writer.store.action("observed", "accept") as item_writer:
        for item in map(item_writer.view.find, ids):
            if item.kind in WORKTREE_KINDS and item.branch not in (None, branch, *branches):
                item_writer.update(item, {"branch": branch})


def _warnings(
    root: str,
    subject: Checkpoint,
    repository: CheckpointRepository,
    answer: Checkpoint,
    missing: list[str],
) -> Iterator[str]:
    who = subject.person.label
    for other in repository.acceptances(subject):
        if other.id != answer.id:
            yield f"{other.person.label} has accepted it too."
    arrived = os.path.lexists(os.path.join(root, subject.path))
    if subject.describes_work and subject.branch and not arrived:
        yield f"{who}'s code is not here yet: it is on the branch {subject.branch}."
    if missing:
        yield f"{who} had uncommitted files, whose changes did not come: {', '.join(missing)}."


def _files_left_behind(
    root: str, handoff: Checkpoint, repository: CheckpointRepository
) -> list[str]:
    """Those that were uncommitted, and that no commit on its branch has changed since."""
    listed = [pair for one in filter(is_uncommitted_list, handoff.entries) for pair in one.details]
    if not listed:
        return []
    refs = [ref for ref in repository.refs.get(handoff.id, ()) if branch_of(ref) == handoff.branch]
    came = {path for ref in refs for path in changed_files(root, handoff.commit or ref, ref) or ()}
    paths = [path for label, path in listed if label == "files" and path not in came]
    more = [
        f"and {text.removesuffix(' under files')}" for label, text in listed if label == NOT_SHOWN
    ]
    return paths and paths + more


def _handoff_items(handoff: Checkpoint, here: Mapping[str, Item]) -> Iterator[Item]:
    """Its items, and notes for what no item holds. `here` is this checkout's items, by id."""
    who = handoff.person.label
    said = "\n".join(f"- {entry.text}" for entry in handoff.under(SAID))
    for _, item in items_in(handoff):
        if said and item.kind == "work":
            item, said = item._replace(body=f"{item.body}\n\n{SAID}:\n{said}".strip()), ""
        yield item._replace(origin=FROM_CHECKPOINT + handoff.id)
        known = here.get(item.id)
        if known and item.next and item.next != known.next:
            yield _derived_item(
                handoff, "note", f"{who}'s newer next step for {item.id}", item.next
            )
    for entry in filter(is_typed_constraint, handoff.entries):
        yield _derived_item(handoff, "note", f"{who} told their agent", entry.text)
    if handoff.message:
        kind: Kind = "note" if handoff.under(OBJECTIVE) else "work"
        yield _derived_item(handoff, kind, f"Handoff from {who}", handoff.message)


def _review_items(review: Checkpoint, subject: Checkpoint | None) -> Iterator[Item]:
    who = review.person.label
    if review.verdict == "changes-requested":
        comment = review.message or f"ask them what to change in {review.answers}"
        work = _derived_item(review, "work", f"{who} requested changes", comment)
        yield work._replace(branch=subject and subject.branch, origin=f"review {review.id}")
    elif review.message:
        yield _derived_item(review, "note", f"{who} approved {review.answers}", review.message)


def _derived_item(source: Checkpoint, kind: Kind, label: str, text: str) -> Item:
    """Its id is the same each time, so accepting twice makes no copy."""
    whole = one_line(f"{label}: {text}")
    return Item(
        id=id_from_path(kind, f"{source.id} {whole}"),
        kind=kind,
        title=one_line(whole, _LONGEST_TITLE),
        body=one_line(text) if len(whole) > _LONGEST_TITLE else "",
        source="agent" if source.source == "agent" else "person",
        author=source.author,
        origin=FROM_CHECKPOINT + source.id,
    )
