"""What hooks need to know of checkpoints, at the cost of a file stamp or two."""

import os
from typing import TYPE_CHECKING, NamedTuple

from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.model.briefs import Recap
from cockpit.model.checkpoints import Type
from cockpit.store.state import Key, StateFile

if TYPE_CHECKING:
    from cockpit.repo.checkout import Checkout
    from cockpit.store.store import Store
    from cockpit.sync.service import Sync

_MOST_REMEMBERED = 200
_RECENT_ACCEPTANCES = 8
_LONGEST_RECAP = 300


class Written(NamedTuple):
    """A file that was written in this clone, which the file itself cannot tell."""

    type: Type
    time: float
    worktree: str | None = None
    session: str | None = None
    answers: str | None = None
    items: tuple[str, ...] = ()
    """For an acceptance, the items that were taken over."""


class _Summary(NamedTuple):
    time: float
    items: tuple[str, ...]
    message: str
    by_agent: bool
    branch: str | None
    path: str


class _File(NamedTuple):
    stamp: str
    summary: _Summary | None
    """None for an answer, and for a file that cannot be read."""


class _RecentFiles(NamedTuple):
    folder_stamp: str
    files: dict[str, _File]


_RECENT_FILES = Key[_RecentFiles]("recent checkpoint files")


class _MergesSeen(NamedTuple):
    main_lines: frozenset[str]
    stamps: str


_MERGES_SEEN = Key[_MergesSeen]("merges seen")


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
            taken = {
                (name, one.answers): one.items
                for name, one in written_here(store).items()
                if one.answers and one.items
            }
            main_lines = settle_merges(checkout, store, sync, taken)
            store.index.put(_MERGES_SEEN, _MergesSeen(main_lines, stamps(main_lines)))


def shared_folder(store: "Store") -> str:
    return os.path.join(store.paths.shared, "checkpoints")


def record_path(store: "Store") -> str:
    return store.paths.in_local("checkpoints.json")


def written_here(store: "Store") -> dict[str, Written]:
    """By id, oldest first."""
    return _record(store).load()


def remember(store: "Store", checkpoint_id: str, written: Written) -> None:
    with store.lock:
        record = _record(store)
        others = [pair for pair in record.load().items() if pair[0] != checkpoint_id]
        record.value = dict([*others, (checkpoint_id, written)][-_MOST_REMEMBERED:])
        record.save()


def last_checkpoint_time(store: "Store", session: str | None = None) -> float | None:
    """Of the newest explicit one made in this worktree; with `session`, about that or none."""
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
    if (newest := _newest(store, branch)) is None:
        return ids, None
    recap = Recap(newest.time, newest.message, newest.by_agent, newest.path)
    return ids.union(newest.items), recap


def _newest(store: "Store", branch: str | None) -> _Summary | None:
    folder = shared_folder(store)
    folder_stamp = stamp(folder)
    if not folder_stamp:
        return None
    key = _RECENT_FILES.of(branch or "")
    cached = store.index.get(key) or _RecentFiles("", {})
    if cached.folder_stamp != folder_stamp or any(
        stamp(os.path.join(folder, name)) != file.stamp for name, file in cached.files.items()
    ):
        cached = _RecentFiles(folder_stamp, _last_day(folder, branch, cached.files))
        store.index.put(key, cached)
    summaries = (file.summary for file in cached.files.values())
    return max((one for one in summaries if one and one.branch == branch), default=None)


def _last_day(folder: str, branch: str | None, known: dict[str, _File]) -> dict[str, _File]:
    """Reads back to the last day on which the branch had one. A file's name gives both."""
    # Imported late, as most hooks find the cache current.
    from cockpit.checkpoints.file_format import branch_slug, names_in
    from cockpit.checkpoints.repository import read_file, time_of

    def summary(name: str) -> _Summary | None:
        one = read_file(folder, name)
        if not (one and one.describes_work):
            return None
        # A handoff's message becomes an item when someone accepts it.
        message = one_line(one.message or "", _LONGEST_RECAP) if one.type == "checkpoint" else ""
        by_agent = one.source == "agent"
        return _Summary(time_of(one), one.items, message, by_agent, one.branch, one.path)

    files: dict[str, _File] = {}
    day, slug = "", f"-{branch_slug(branch)}-"
    for name in reversed(names_in(folder)):
        if name[:10] < day:
            break
        if name[10:].startswith(slug):
            file_stamp, file = stamp(os.path.join(folder, name)), known.get(name)
            if file is None or file.stamp != file_stamp:
                file = _File(file_stamp, summary(name))
            files[name] = file
            if file.summary and file.summary.branch == branch:
                day = name[:10]
    return files


def _record(store: "Store") -> StateFile[dict[str, Written]]:
    return StateFile[dict[str, Written]](record_path(store), dict, writable=store.can_write_local)
