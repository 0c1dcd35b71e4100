"""Keeps an accepted handoff's local copies in step with the item files on its branch.

A copy is hidden once its file arrives, so what was edited in it is then written into the file.
"""

import contextlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.model.checkpoints import FROM_CHECKPOINT, is_accepted_copy
from cockpit.model.items import Item, differences, fields_of, item_from, item_record
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text
from cockpit.repo.history import deleted_files
from cockpit.store.item_files import LOCAL
from cockpit.store.paths import KIND_FOLDERS, SHARED_FOLDER, id_from_path
from cockpit.store.proposals import is_persons, with_persons_versions
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store

if TYPE_CHECKING:
    from cockpit.store.writer import Writer

BINDING = ("rule", "decision")

_EDITABLE = (
    "title", "body", "status", "files", "next", "check", "done_when", "link", "workaround",
    "rejected", "supersedes", "deny_files", "deny_commands", "tags", "brief",
)  # fmt: skip
_OBSERVED = ("command", "error", "attempts", "branch", "seen")


class _Reconciled(NamedTuple):
    """The state of the store and of git when the copies were last compared with their files."""

    generation: str
    shared_generation: int
    reflog_stamp: str
    head: str | None


_RECONCILED = StateKey[_Reconciled]("accepted items reconciled")


class _SavedBaseline(NamedTuple):
    fields: dict[str, object]
    handed_over: float


class Baselines:
    """Each copy as it was before any edit that its file does not have yet."""

    def __init__(self, store: Store) -> None:
        path = store.paths.in_local("stand-ins.json")
        self._file = StateFile[dict[str, _SavedBaseline]](
            path, dict, writable=store.can_write_local
        )
        self._file.reload()

    def get(self, item_id: str) -> Item | None:
        row = self._file.value.get(item_id)
        return item_from(row.fields) if row else None

    def handed_over(self, item_id: str) -> float:
        row = self._file.value.get(item_id)
        return row.handed_over if row else 0.0

    def put(self, item: Item, handed_over: float | None = None) -> None:
        time = handed_over or self.handed_over(item.id)
        self._file.value[item.id] = _SavedBaseline(item_record(item), time)

    def save(self) -> None:
        self._file.save()


def refresh_copy(
    writer: "Writer", baselines: Baselines, copy: Item, new: Item, time: float
) -> None:
    """A later handoff of the same item updates the copy, except where that was edited."""
    base = baselines.get(copy.id)
    if base is None or time <= baselines.handed_over(copy.id):
        return
    edited = set(_edits(base, copy))
    if new.kind in ("failure", "gap") and (new.seen or "") > (copy.seen or ""):
        edited.discard("status")  # it was seen again, which outranks having closed it
    updates = fields_of(new, {*_EDITABLE, *_OBSERVED, "origin"} - edited)
    writer.update(copy, updates)
    baselines.put(base._replace(**updates), time)


def deleted_ids(root: str, since: str | None = None) -> set[str]:
    """Of the items whose files this branch has deleted, after the commit `since` if given."""
    ids = set()
    kinds = {folder: kind for kind, folder in KIND_FOLDERS.items() if since or kind in BINDING}
    for path, text in deleted_files(root, [f"{SHARED_FOLDER}/{one}" for one in kinds], since):
        from cockpit.store.markdown.reader import read_item  # late, for the hooks' start-up

        name = path.partition(f"{SHARED_FOLDER}/")[2]
        if kind := kinds.get(name.partition("/")[0]):
            item = read_item(text, kind, name).item
            ids.add(item.id if item else id_from_path(kind, name))
    return ids


def reconcile(checkout: Checkout, store: Store) -> None:
    """Loads no item unless one has changed, and asks git only when HEAD or a shared one has."""
    reflog, last = stamp(checkout.reflog), store.index.get(_RECONCILED)
    head = last.head if last else None
    if last and last.reflog_stamp != reflog:  # HEAD has moved, so everything is compared again
        last = None
    if (last and last.generation == store.generation) or checkout.operation():
        return
    with store.lock:
        shared = store.shared_generation()
        if not (last and last.shared_generation == shared) and (copies := _copies(store)):
            baselines = Baselines(store)
            _write_back_edits(checkout, store, baselines, copies)
            head = _close_deleted(checkout, store, baselines, head)
            baselines.save()
        store.index.put(_RECONCILED, _Reconciled(store.generation, shared, reflog, head))


def _copies(store: Store) -> list[Item]:
    """Hidden ones too, and without an agent's changes that still wait for a person."""
    files = with_persons_versions(store.files, store.proposals.waiting(store.files, (LOCAL,)))
    return [file.item for file in files.values() if file.item and is_accepted_copy(file.item)]


def _may_write_back(copy: Item, arrived: Item) -> bool:
    if copy.is_as_observed:
        return False  # observation is no edit, and never writes a tracked file
    return is_persons(copy) or not is_persons(arrived)


def _write_back_edits(
    checkout: Checkout, store: Store, baselines: Baselines, copies: Iterable[Item]
) -> None:
    pending = []
    for copy in copies:
        arrived = store.view.items.get(copy.id)
        if arrived and not arrived.local and copy.id not in store.view.proposals:
            base = baselines.get(copy.id) or _as_handed_over(checkout, copy)
            if _edits(base, copy) and _may_write_back(copy, arrived):
                pending.append((base, copy))
            else:
                baselines.put(copy)
    for before, copy in pending:
        # A file that is damaged is already shown as a problem, and is tried again once fixed.
        with contextlib.suppress(CockpitError), store.action("person", "merge edits") as writer:
            arrived = writer.view.find(copy.id)
            writer.update(arrived, _merged(before, copy, arrived))
            baselines.put(copy)


def _as_handed_over(checkout: Checkout, copy: Item) -> Item:
    """For a copy with no recorded base, as version 0.1 made them."""
    # Imported late, as hooks load this module and seldom get here.
    from cockpit.checkpoints.item_entries import items_in
    from cockpit.checkpoints.repository import read_repository

    name = (copy.origin or "").removeprefix(FROM_CHECKPOINT)
    handoff = read_repository(checkout).checkpoints.get(name)
    items = (item for _, item in items_in(handoff)) if handoff else ()
    original = next((item for item in items if item.id == copy.id), copy)
    return original._replace(status="proposed") if copy.status == "proposed" else original


def _edits(base: Item, copy: Item) -> dict[str, Any]:
    return differences(base, fields_of(copy, _EDITABLE))


def _merged(base: Item, copy: Item, arrived: Item) -> dict[str, Any]:
    """Where both sides changed a field, the copy's value wins and the notes keep the other."""
    changes = differences(arrived, _edits(base, copy))
    if not arrived.live:
        changes.pop("status", None)
    notes = [changes.get("body", arrived.body)]
    if "body" in changes and arrived.body != base.body:
        # A handoff shortens long notes, so the file's may be the fuller ones.
        notes = [arrived.body, copy.body.removeprefix(base.body).strip()]
    for name in sorted(changes.keys() - {"body", "status", "tags", "brief"}):
        theirs = getattr(arrived, name)
        if not theirs or theirs == getattr(base, name):
            continue
        if isinstance(theirs, tuple):
            added = (one for one in theirs if one not in getattr(base, name))
            changes[name] = tuple(dict.fromkeys((*changes[name], *added)))
        else:
            notes.append(one_line(f"Before the merge, the other branch had {name}: {theirs}"))
    return changes | {"body": "\n\n".join(filter(None, notes))}


def _close_deleted(
    checkout: Checkout, store: Store, baselines: Baselines, since: str | None
) -> str | None:
    """Deleting an item's file must not bring its copy back. Returns the commit checked up to."""
    root = checkout.root
    shown = [
        item
        for item in store.view.items.values()
        if is_accepted_copy(item) and item.live and item.source != "observed"
    ]
    if not shown:
        return since
    deleted = deleted_ids(root, since)
    if gone := [item.id for item in shown if item.id in deleted]:
        with store.action("observed", "close deleted") as writer:
            for item in map(writer.view.find, gone):
                base = baselines.get(item.id) or item
                writer.update(item, {"status": "closed"})
                baselines.put(base._replace(status="closed"))
    return git_text(root, "rev-parse", "--verify", "HEAD")
