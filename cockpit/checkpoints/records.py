"""What hooks need to know of checkpoints, at the cost of a file stamp or two."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from cockpit.base.files import stamp
from cockpit.base.text import one_line
from cockpit.model.briefs import Recap
from cockpit.store.overrides import LocalTable

if TYPE_CHECKING:
    from cockpit.store.store import Store

_MOST_REMEMBERED = 200
_HANDOFFS_IN_HAND = 8
_RECAP = 300


class Written(NamedTuple):
    """A file that was written in this clone, which the file itself cannot tell."""

    type: str
    time: float
    worktree: str | None = None
    session: str | None = None
    answers: str | None = None
    items: tuple[str, ...] = ()
    """For an acceptance, the items that were taken over."""


def shared_folder(store: "Store") -> str:
    return os.path.join(store.paths.shared, "checkpoints")


def record_path(store: "Store") -> str:
    return store.paths.in_local("checkpoints.json")


def written_here(store: "Store") -> dict[str, Written]:
    """By id, oldest first."""
    return {name: Written(*row) for name, row in _record(store).table.items()}


def remember(store: "Store", checkpoint_id: str, written: Written) -> None:
    with store.lock:
        record = _record(store)
        record.table.pop(checkpoint_id, None)
        record.table = dict([*record.table.items(), (checkpoint_id, written)][-_MOST_REMEMBERED:])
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
    time, items, message, claimed = _newest(store, branch) or (0, (), "", False)
    ids = frozenset(items).union(*accepted[-_HANDOFFS_IN_HAND:])
    return ids, Recap(time, message, claimed) if message else None


def _newest(store: "Store", branch: str | None) -> list[Any]:
    folder = shared_folder(store)
    folder_stamp = stamp(folder)
    if not folder_stamp:
        return []
    key = f"newest checkpoint on {branch or ''}"
    cached: dict[str, Any] = store.index.get(key) or {"files": {}}
    if cached.get("folder") != folder_stamp or any(
        stamp(os.path.join(folder, name)) != row[0] for name, row in cached["files"].items()
    ):
        cached = {"folder": folder_stamp, "files": _last_day(folder, branch, cached["files"])}
        store.index.put(key, cached)
    return max((row[2:] for row in cached["files"].values() if row[1] == [branch]), default=[])


def _last_day(folder: str, branch: str | None, known: dict[str, Any]) -> dict[str, Any]:
    """Reads back to the last day on which the branch had one. A file's name gives both."""
    from cockpit.checkpoints.file_format import branch_slug, names_in
    from cockpit.checkpoints.repository import read_file, time_of

    rows: dict[str, Any] = {}
    day, slug = "", f"-{branch_slug(branch)}-"
    for name in reversed(names_in(folder)):
        if name[:10] < day:
            break
        if name[10:].startswith(slug):
            file_stamp, row = stamp(os.path.join(folder, name)), known.get(name)
            if not row or row[0] != file_stamp:
                one = read_file(folder, name)
                row = [file_stamp, []]
                if one and one.tells_of_work:
                    # A handoff's message becomes an item when someone accepts it.
                    said = one_line(one.message or "", _RECAP) if one.type == "checkpoint" else ""
                    told = time_of(one), list(one.items), said, one.source == "agent"
                    row = [file_stamp, [one.branch], *told]
            rows[name] = row
            day = name[:10] if row[1] == [branch] else day
    return rows


def _record(store: "Store") -> LocalTable:
    record = LocalTable(record_path(store), writable=store.can_write_local)
    record.reload()
    return record
