"""What hooks need to know of checkpoints, at the cost of a file stamp or two."""

import os
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.model.briefs import Recap
from cockpit.model.checkpoints import Type
from cockpit.store.state import StateFile, StateKey

if TYPE_CHECKING:
    from cockpit.repo.checkout import Checkout
    from cockpit.store.store import Store
    from cockpit.sync.service import Sync

_MOST_REMEMBERED = 200
_RECENT_ACCEPTANCES = 8
_LONGEST_RECAP = 300


class WrittenCheckpoint(NamedTuple):
    """A file that was written in this clone, which the file itself cannot tell."""

    type: Type
    time: float
    worktree: str | None = None
    session: str | None = None
    answers: str | None = None
    items: tuple[str, ...] = ()
    """For an acceptance, the items that were taken over."""


class _Newest(NamedTuple):
    """A branch's newest checkpoint, and the stamps of what was read to find it."""

    folder_stamp: str
    file_stamps: dict[str, str]
    items: tuple[str, ...] = ()
    recap: Recap | None = None


_NEWEST = StateKey[_Newest]("newest checkpoint")


class _MergesSeen(NamedTuple):
    main_lines: frozenset[str]
    stamps: str


_MERGES_SEEN = StateKey[_MergesSeen]("merges seen")


def follow_merges(checkout: "Checkout", store: "Store", sync: "Sync") -> None:
    """Does nothing until a main line moves, or checkpoints come or go in the working tree."""
    common, last = checkout.common_folder, store.index.get(_MERGES_SEEN)
    if not (common and store.paths.has_shared_folder) or checkout.operation():
        return

    def stamps(main_lines: frozenset[str]) -> str:
        refs = [
            f"refs/{top}/{name}"
            for top in ("heads", "remotes/origin")
            for name in sorted(main_lines)
        ]
        paths = [os.path.join(common, name) for name in (*refs, "packed-refs", "reftable")]
        on_main = checkout.branch() in main_lines
        return " ".join((*map(stamp, paths), stamp(shared_folder(store)) * on_main))

    if not last or last.stamps != stamps(last.main_lines):
        from cockpit.checkpoints.merges import settle_merges  # most hooks end above

        with store.lock:
            main_lines = settle_merges(checkout, store, sync, _accepted_items(store))
            store.index.put(_MERGES_SEEN, _MergesSeen(main_lines, stamps(main_lines)))


def _accepted_items(store: "Store") -> dict[tuple[str, str], tuple[str, ...]]:
    written = written_here(store).items()
    return {(name, one.answers): one.items for name, one in written if one.answers and one.items}


def shared_folder(store: "Store") -> str:
    return os.path.join(store.paths.shared, "checkpoints")


def record_path(store: "Store") -> str:
    return store.paths.in_local("checkpoints.json")


def written_here(store: "Store") -> dict[str, WrittenCheckpoint]:
    """By id, oldest first."""
    return _record(store).load()


def remember(store: "Store", checkpoint_id: str, written: WrittenCheckpoint) -> None:
    with store.lock:
        record = _record(store)
        others = [pair for pair in record.load().items() if pair[0] != checkpoint_id]
        record.value = dict([*others, (checkpoint_id, written)][-_MOST_REMEMBERED:])
        record.save()


def last_checkpoint_time(store: "Store", session: str | None = None) -> float | None:
    """When a checkpoint or handoff was last written in this worktree.

    With `session`, those about another session do not count.
    """
    times = (
        one.time
        for one in written_here(store).values()
        if one.type in ("checkpoint", "handoff") and one.worktree == store.paths.worktree
        if session is None or one.session in (session, None)
    )
    return max(times, default=None)


def carried_on(store: "Store", branch: str | None) -> tuple[frozenset[str], Recap | None]:
    """The ids in this branch's newest checkpoint and in what was lately accepted, and its recap."""
    accepted = [
        one.items
        for one in written_here(store).values()
        if one.items and one.worktree == store.paths.worktree
    ]
    ids = frozenset[str]().union(*accepted[-_RECENT_ACCEPTANCES:])
    newest = _newest(store, branch)
    return ids.union(newest.items), newest.recap


def _newest(store: "Store", branch: str | None) -> _Newest:
    folder, key = shared_folder(store), _NEWEST.of(branch or "")
    if not (folder_stamp := stamp(folder)):
        return _Newest("", {})
    cached = store.index.get(key)
    if cached and cached.folder_stamp == folder_stamp:
        stamps = {name: stamp(os.path.join(folder, name)) for name in cached.file_stamps}
        if stamps == cached.file_stamps:
            return cached
    newest = _read_newest(folder, folder_stamp, branch)
    store.index.put(key, newest)
    return newest


def _read_newest(folder: str, folder_stamp: str, branch: str | None) -> _Newest:
    """Reads back to the last day on which the branch had one. A file's name gives both."""
    # Imported late, as most hooks find the cache current.
    from cockpit.checkpoints.file_format import branch_slug, names_in
    from cockpit.checkpoints.repository import read_file, time_of

    stamps, found = {}, []
    day, slug = "", f"-{branch_slug(branch)}-"
    for name in reversed(names_in(folder)):
        if name[:10] < day:
            break
        if name[10:].startswith(slug):
            stamps[name] = stamp(os.path.join(folder, name))
            if (one := read_file(folder, name)) and one.describes_work and one.branch == branch:
                found.append(one)
                day = name[:10]
    if not found:
        return _Newest(folder_stamp, stamps)
    newest = max(found, key=lambda one: (time_of(one), one.items))
    # A handoff's message becomes an item when someone accepts it.
    message = one_line(newest.message or "", _LONGEST_RECAP) if newest.type == "checkpoint" else ""
    recap = Recap(time_of(newest), message, newest.source == "agent", newest.path)
    return _Newest(folder_stamp, stamps, newest.items, recap)


def _record(store: "Store") -> StateFile[dict[str, WrittenCheckpoint]]:
    return StateFile[dict[str, WrittenCheckpoint]](
        record_path(store), dict, writable=store.can_write_local
    )
