"""Which items the code has moved away from."""

import os
from collections.abc import Iterator, Sequence

from cockpit.base.clock import DAY, epoch
from cockpit.model.items import LESSON, Item
from cockpit.repo.git import run_git

_MOST_COMMITS = 300
_MOST_FILES = 200

_GRACE = DAY
"""The commits that carry out a decision follow it closely, and do not date it."""
_MANY_LINES = 30
_MOST_BYTES = 1_000_000


def possibly_stale(root: str, items: Sequence[Item]) -> dict[str, str]:
    """Why each item may be out of date, by id.

    It judges by commits, and an item newer than HEAD is never stale, so the result can be kept
    until HEAD moves, less any item confirmed or corrected meanwhile.
    """
    watched = [item for item in items if item.files and (item.live or LESSON in item.tags)]
    watched.sort(key=lambda item: item.kind not in ("rule", "decision"))
    names = list(dict.fromkeys(name for item in watched for name in _plain_files(item)))
    changes: dict[str, list[tuple[int, int]]] = {name: [] for name in names[:_MOST_FILES]}
    if not changes:
        return {}
    for moment, name, lines in _numstat(root, list(changes)):
        for enclosing in _with_parents(name):
            if enclosing in changes:
                changes[enclosing].append((moment, lines))
    sizes = {name: _lines(os.path.join(root, name)) for name in changes if changes[name]}
    reasons = {item.id: _why_stale(item, changes, sizes) for item in watched}
    return {item_id: why for item_id, why in reasons.items() if why}


def _why_stale(
    item: Item, changes: dict[str, list[tuple[int, int]]], sizes: dict[str, int | None]
) -> str | None:
    written = max(epoch(t) or 0 for t in (item.created, item.confirmed, item.corrected, item.seen))
    for name in _plain_files(item):
        # A file with no history may be one that is yet to be written.
        if name not in sizes:
            continue
        size = sizes[name]
        if size is None:
            if any(moment >= written for moment, _ in changes[name]):
                return f"{name} is gone"
        # Work is expected to change its files, and a rule holds however they change.
        elif size and written and item.kind in ("decision", "failure", "note"):
            changed = sum(lines for moment, lines in changes[name] if moment > written + _GRACE)
            if changed >= max(_MANY_LINES, size / 2):
                return f"{name} has changed much since"
    return None


def _numstat(root: str, names: list[str]) -> Iterator[tuple[int, str, int]]:
    """Each commit's time, with each file that it changed and about how many lines."""
    log = ("log", f"-{_MOST_COMMITS}", "--format=%x01%ct", "-z", "--no-ext-diff", "--no-textconv")
    paths = ("--", *(f":(literal){name}" for name in names))
    output = run_git(root, *log, "--numstat", *paths)
    if output is None:  # a partial clone lacks the old contents, so it has only the names
        output = run_git(root, *log, "--name-only", *paths)
    moment = 0
    for record in (output or b"").split(b"\0"):
        *counts, name = record.lstrip(b"\n").split(b"\t", 2)
        if name[:1] == b"\x01" and name[1:].isdigit():
            moment = int(name[1:])
        elif name:
            lines = max((int(count) for count in counts if count.isdigit()), default=0)
            yield moment, os.fsdecode(name), lines


def _plain_files(item: Item) -> Iterator[str]:
    for name in item.files:
        name = name.removeprefix("./").rstrip("/")
        inside = name and not os.path.isabs(name) and ".." not in name.split("/")
        if inside and name.isprintable() and "*" not in name and "?" not in name:
            yield name


def _with_parents(name: str) -> Iterator[str]:
    while name:
        yield name
        name = os.path.dirname(name)


def _lines(path: str) -> int | None:
    """None if nothing is there, and 0 for a folder, a link or a file that cannot be read."""
    if not os.path.lexists(path):
        return None
    if os.path.islink(path) or not os.path.isfile(path):
        return 0
    try:
        with open(path, "rb") as file:
            return file.read(_MOST_BYTES).count(b"\n") + 1
    except OSError:
        return 0
