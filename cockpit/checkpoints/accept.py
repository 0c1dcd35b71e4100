"""Takes over a handoff, or takes in a review."""

import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from cockpit.base.clock import DAY, iso
from cockpit.base.errors import CockpitError
from cockpit.base.files import UnreadableError, stamp
from cockpit.base.text import one_line
from cockpit.checkpoints.accepted_items import BINDING, Bases, deleted_ids, refresh_copy
from cockpit.checkpoints.draft import is_typed_constraint, items_in
from cockpit.checkpoints.file_format import title_of
from cockpit.checkpoints.records import record_path, shared_folder, written_here
from cockpit.checkpoints.repository import (
    CheckpointRepository,
    read_shelf,
    same_person,
    time_of,
    with_rules,
)
from cockpit.checkpoints.writer import CheckpointWriter, Saved, check_can_commit
from cockpit.model.checkpoints import CODE, OBJECTIVE, STAND_IN, Checkpoint, is_stand_in
from cockpit.model.items import WORKTREE_KINDS, Item, Kind
from cockpit.model.sessions import Prompt, Reason
from cockpit.repo.checkout import Checkout
from cockpit.store.editor import require_person
from cockpit.store.ids import id_from_path
from cockpit.store.store import Store

# A handoff or a review as its receiver meets it: a prompt, then items for their agent.

_TITLE = 200


def waiting_prompt(checkpoint: Checkpoint) -> Prompt:
    """Its key ends in the checkpoint's id."""
    who, about = checkpoint.person.label, one_line(checkpoint.headline, 160)
    reason: Reason = "review-waiting"
    if checkpoint.type != "review":
        reason, news = "handoff-waiting", f"{who} handed over {checkpoint.branch or 'some work'}"
        advice = "Accept it, and your agent starts with their work, failures and next step."
    elif checkpoint.verdict == "approved":
        news, advice = f"{who} approved {checkpoint.answers}", "Accept it to mark it as read."
    else:
        news, advice = f"{who} requested changes", "Accept it, and your agent gets the comment."
    message = f"{news}: {about}" if about else news
    return Prompt(f"{reason}:{checkpoint.id}", reason, message, advice, time=time_of(checkpoint))


def from_handoff(handoff: Checkpoint, here: Mapping[str, Item]) -> Iterator[Item]:
    """Its items, and notes for what no item holds. `here` is this checkout's items, by id."""
    who = handoff.person.label
    for _, item in items_in(handoff):
        yield item._replace(origin=STAND_IN + handoff.id)
        known = here.get(item.id)
        if known and item.next and item.next != known.next:
            yield _made(handoff, "note", f"{who}'s newer next step for {item.id}", item.next)
    for entry in filter(is_typed_constraint, handoff.entries):
        yield _made(handoff, "note", f"{who} told their agent", entry.text)
    if handoff.message:
        kind: Kind = "note" if handoff.under(OBJECTIVE) else "work"
        yield _made(handoff, kind, f"Handoff from {who}", handoff.message)


def from_review(review: Checkpoint, subject: Checkpoint | None) -> Iterator[Item]:
    who = review.person.label
    if review.verdict == "changes-requested":
        comment = review.message or f"ask them what to change in {review.answers}"
        work = _made(review, "work", f"{who} requested changes", comment)
        yield work._replace(branch=subject and subject.branch, origin=f"review {review.id}")
    elif review.message:
        yield _made(review, "note", f"{who} approved {review.answers}", review.message)


def _made(source: Checkpoint, kind: Kind, label: str, text: str) -> Item:
    """Its id is the same each time, so accepting twice makes no copy."""
    whole = one_line(f"{label}: {text}")
    return Item(
        id=id_from_path(kind, f"{source.id} {whole}"),
        kind=kind,
        title=one_line(whole, _TITLE),
        body=one_line(text) if len(whole) > _TITLE else "",
        source="agent" if source.source == "agent" else "person",
        author=source.author,
        origin=STAND_IN + source.id,
    )


# What waits for this person and what they have not pushed, kept until a ref or a file changes.
#
# Hooks and the panes ask constantly, so what only a change needs is imported only then.


class _News(NamedTuple):
    waiting: list[list[Any]]
    """The fields of a `Prompt` for each handoff and review."""
    unpushed: dict[str, str]


def waiting_prompts(checkout: Checkout, store: Store) -> list[Prompt]:
    """Each key ends in `:ID`, with the id that `accepting.accept` takes."""
    return [Prompt(*fields) for fields in _news(checkout, store).waiting]


def not_pushed(checkout: Checkout, store: Store) -> dict[str, str]:
    """`not committed` or `not pushed`, by id, for what was written in this clone."""
    return _news(checkout, store).unpushed


def _news(checkout: Checkout, store: Store) -> _News:
    index, day = store.index, store.clock() // DAY
    cached = index.get("handovers")
    if (
        not cached
        or cached["day"] != day
        or any(stamp(path) != known for path, known in cached["stamps"].items())
    ):
        cached = {
            "day": day,
            "stamps": _stamps(checkout, store),
            "news": _read_news(checkout, store),
        }
        index.put("handovers", cached)
    return _News(*cached["news"])


def waiting_on(
    checkout: Checkout, store: Store, shelf: "CheckpointRepository"
) -> Iterator["Checkpoint"]:
    """The recent handoffs and reviews that are for this person, and not yet accepted."""
    from cockpit.checkpoints.repository import LIFETIME_DAYS, is_addressed, time_of
    from cockpit.repo.changes import who_am_i

    own = written_here(store)
    settled = {one.answers for one in own.values() if one.type == "acceptance"}
    handoffs = [one for one in shelf.open_handoffs() if one.id not in own]
    reviews = [one for one in shelf.checkpoints.values() if one.type == "review"]
    oldest = store.clock() - LIFETIME_DAYS * DAY
    unsettled = [
        one
        for one in (*handoffs, *reviews)
        if time_of(one) > oldest and one.id not in settled and not shelf.acceptances(one)
    ]
    if unsettled:
        me = who_am_i(checkout)
        yield from (one for one in unsettled if not one.to or is_addressed(me, one.to))


def _stamps(checkout: Checkout, store: Store) -> dict[str, str]:
    from cockpit.repo.branch_files import ref_paths
    from cockpit.repo.changes import identity_paths

    paths = (shared_folder(store), record_path(store), *ref_paths(checkout))
    return {path: stamp(path) for path in (*paths, *identity_paths(checkout))}


def _read_news(checkout: Checkout, store: Store) -> _News:
    from cockpit.checkpoints.repository import LIFETIME_DAYS, read_shelf

    index = store.index
    headers = _Headers(index.get("checkpoint headers") or {})
    first_day = iso(store.clock() - LIFETIME_DAYS * DAY)[:10]
    shelf = read_shelf(checkout, first_day, headers.read)
    index.put("checkpoint headers", headers.used)
    own = [shelf.checkpoints.get(name) for name in written_here(store)]
    return _News(
        [list(waiting_prompt(one)) for one in waiting_on(checkout, store, shelf)],
        {one.id: reach for one in own if one and (reach := shelf.reach(one)) != "pushed"},
    )


class _Headers:
    """Every commit moves a ref, and only a file that is new should cost a parse."""

    def __init__(self, known: dict[str, Any]) -> None:
        self._known = known
        self.used: dict[str, Any] = {}

    def read(self, content: bytes, path: str) -> "Checkpoint":
        from cockpit.checkpoints.file_format import read_checkpoint
        from cockpit.model.checkpoints import Checkpoint

        name = f"{zlib.crc32(content):08x}{len(content)}"
        self.used[name] = self._known.get(name)
        if name not in self._known:
            whole = read_checkpoint(content, path)
            self.used[name] = whole._replace(
                message=whole.headline[:200], items=(), entries=(), body="", path=""
            )
        if self.used[name] is None:
            raise UnreadableError("it could not be read before.")
        return Checkpoint(*self.used[name])


class Accepted(NamedTuple):
    subject: Checkpoint
    """The handoff or the review."""
    acceptance: Saved
    items: tuple[str, ...]
    """The ids of what the agent will now hear of."""
    again: bool
    """Whether this person had accepted it before."""


def accept(
    files: CheckpointWriter, prefix: str | None, publish: Callable[[], None], *, commit: bool
) -> Accepted:
    """With no id, the one handoff or review that is waiting. Doing it twice makes no copy."""
    shelf = read_shelf(files.checkout)
    subject = shelf.find(prefix) if prefix else _the_one_waiting(files, shelf)
    subject = with_rules(files.checkout, shelf, subject)
    _check(files, subject, commit)
    answer = files.new("acceptance")
    own = written_here(files.store)
    earlier = [
        one for one in shelf.acceptances(subject)
        if one.id in own or same_person(one.person, answer.person)
    ]  # fmt: skip
    with files.store.lock:
        answer = earlier[0] if earlier else files.write_answer(answer, subject, commit=commit)
        taken, dropped = _take(files, subject, shelf)
        files.record_written(answer, taken)
    publish()
    if shelf.reach(answer) == "not committed":
        saved = files.share_answer(answer, commit=commit)
    else:
        saved = Saved(answer, shelf.reach(answer))
    left_out = [f"Left out, as this branch has deleted it: {item.title}" for item in dropped]
    warnings = (*_warnings(files, subject, shelf, answer), *left_out, *saved.warnings)
    return Accepted(subject, saved._replace(warnings=warnings), taken, bool(earlier))


def _check(files: CheckpointWriter, subject: Checkpoint, commit: bool) -> None:
    if subject.type == "acceptance":
        raise CockpitError(f"{subject.id} is itself an acceptance.", f"Give {subject.answers}.")
    if subject.type == "review":
        require_person(files.actor, "accept a review")
    if not files.store.can_write_local:
        raise CockpitError(
            f"Cannot write to {files.store.paths.local}.",
            "Run this in your own terminal, outside any sandbox.",
        )
    if commit:
        check_can_commit(files.checkout)


def _the_one_waiting(files: CheckpointWriter, shelf: CheckpointRepository) -> Checkpoint:
    waiting = list(waiting_on(files.checkout, files.store, shelf))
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
    files: CheckpointWriter, subject: Checkpoint, shelf: CheckpointRepository
) -> tuple[tuple[str, ...], list[Item]]:
    """What this branch lacks goes in the local folder, where it cannot obstruct a merge.

    Returns the ids that were taken, and the rules and decisions that the branch has deleted.
    """
    deleted, bases = deleted_ids(files.checkout.root), Bases(files.store)
    by_person, time = files.actor == "person", time_of(subject)
    store, now = files.store, iso(files.store.clock())
    with store.action(files.actor, "accept", author=files.checkout.author()) as writer:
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
    _adopt_orphans(files, list(wanted))
    return tuple(wanted), dropped


def _as_local(item: Item, now: str, *, by_person: bool) -> Item:
    status = "proposed" if item.kind == "rule" and not by_person else item.status
    # A time from a clock that runs ahead would outrank everything observed here.
    return item._replace(
        local=True, status=status, created=now, seen=item.seen and min(item.seen, now)
    )


def _adopt_orphans(files: CheckpointWriter, ids: list[str]) -> None:
    """After a squash merge the work's branch is gone, and it carries on here."""
    branch, branches = files.checkout.branch(), files.checkout.branches() or frozenset()
    with files.store.action("observed", "accept") as writer:
        for item in map(writer.view.find, ids):
            if item.kind in WORKTREE_KINDS and item.branch not in (None, branch, *branches):
                writer.update(item, {"branch": branch})


def _warnings(
    files: CheckpointWriter, subject: Checkpoint, shelf: CheckpointRepository, answer: Checkpoint
) -> Iterator[str]:
    who, root = subject.person.label, files.checkout.root
    for other in shelf.acceptances(subject):
        if other.id != answer.id:
            yield f"{other.person.label} has accepted it too."
    arrived = os.path.lexists(os.path.join(root, subject.path))
    if subject.tells_of_work and subject.branch and not arrived:
        yield f"{who}'s code is not here yet: it is on the branch {subject.branch}."
    if any(entry.detail("files") for entry in subject.under(CODE)):
        yield f"{who} had uncommitted files, which may not have reached you."
