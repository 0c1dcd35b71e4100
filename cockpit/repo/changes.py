"""Asks git what has changed: in the working tree, and in the code since an item was written."""

import os
import stat
import zlib
from collections.abc import Iterator, Sequence

from cockpit.base.clock import DAY, epoch
from cockpit.model.items import LESSON, Item
from cockpit.model.tree import Committed, FileState, TreeState, is_code
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.git import run_git

STATUS = (
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all",
)  # fmt: skip
MOST_FILES = 200
_LARGEST_READ = 2_000_000
_REFLOG_ENTRIES = 40
# How many fields come before the path in each kind of `git status --porcelain=v2` entry.
_FIELDS = {"1": 8, "u": 10, "?": 1, "!": 1}
_OWN_COMMITS = ("commit:", "commit (amend):", "commit (initial):")


def read_tree(root: str, previous: TreeState | None, now: float) -> TreeState | None:
    """None if git cannot say. One git process, and a second when HEAD has moved."""
    status = run_git(root, *STATUS)
    if status is None:
        return None
    previous, checkout = previous or TreeState(), find_checkout(root)
    tree = _parse_status(status, merging=checkout.operation() is not None)
    committed: dict[str, Committed] = {}
    if tree.head and (tree.head != previous.head or _head_moved(checkout, previous.time)):
        for path, commit in _own_commits(root, tree.branch, previous):
            if is_code(path) and (len(committed) < MOST_FILES or path in previous.watched):
                committed.setdefault(path, commit)
    files = {
        path: _file_state(os.path.join(root, path), previous.files.get(path), previous.time)
        for path in sorted({*tree.dirty, *committed, *previous.watched})
    }
    return tree._replace(time=now, committed=committed, files=files)


def path_in_status(entry: str) -> str | None:
    return entry.split(" ", _FIELDS[entry[0]])[-1] if entry[:1] in _FIELDS else None


def _parse_status(status: bytes, *, merging: bool) -> TreeState:
    headers: dict[str, str] = {}
    dirty, ignored = [], []
    for entry in status.decode(errors="replace").split("\0"):
        kind = entry[:1]
        if kind == "#":
            name, _, value = entry[2:].partition(" ")
            headers[name] = value
        elif path := path_in_status(entry):
            brought_in = kind == "u" or (merging and kind == "1" and entry[3] == ".")
            if kind == "!":
                ignored.append(path)
            elif is_code(path) and not brought_in and not path.endswith("/"):
                dirty.append(path)
    head, branch = headers.get("branch.oid"), headers.get("branch.head")
    return TreeState(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        dirty=frozenset(dirty[:MOST_FILES]),
        ignored=tuple(ignored),
    )


def _own_commits(
    root: str, branch: str | None, previous: TreeState
) -> Iterator[tuple[str, Committed]]:
    """Newest first. Only the reflog tells a commit made here from one that a pull brought."""
    reflog = run_git(
        root, "log", "--walk-reflogs", f"-{_REFLOG_ENTRIES}", "--date=unix", "--name-only", "-z",
        "--no-renames", "--no-show-signature", "--format=%x01%H %gd %gs", "HEAD", "--",
    )  # fmt: skip
    for entry in (reflog or b"").decode(errors="replace").split("\x01")[1:]:
        header, *paths = entry.split("\0")
        commit, _, rest = header.partition(" ")
        selector, _, action = rest.partition(" ")
        seconds = selector.partition("{")[2].rstrip("}")
        if not seconds.isdecimal():
            continue
        # The reflog counts whole seconds, so the commit may be up to one later than it says.
        latest = int(seconds) + 1
        if latest <= previous.time or (commit == previous.head and int(seconds) <= previous.time):
            return
        if action.startswith("checkout: moving from "):
            branch = action.split(" ")[3]
        elif action.startswith(_OWN_COMMITS):
            yield from ((p.lstrip("\n"), Committed(latest, branch)) for p in paths if p.strip())


def _head_moved(checkout: Checkout, since: float) -> bool:
    """HEAD may have left and come back, with a commit on another branch between."""
    try:
        return os.stat(checkout.reflog).st_mtime > since
    except OSError:
        return False


def _file_state(path: str, before: FileState | None, last_read: float) -> FileState:
    try:
        info = os.lstat(path)
        # A file written just before the last read may have been written again in the same tick.
        if before and before.digest and before.modified == info.st_mtime < last_read - 2:
            return before
        if not stat.S_ISREG(info.st_mode) or info.st_size > _LARGEST_READ:
            return FileState(f"{info.st_size:x}@{info.st_mtime_ns:x}", info.st_mtime)
        with open(path, "rb") as file:
            return FileState(f"{zlib.crc32(file.read()):08x}", info.st_mtime)
    except OSError:
        return FileState("", _folder_changed(path))


def _folder_changed(path: str) -> float:
    while (folder := os.path.dirname(path)) != path:
        try:
            return os.stat(folder).st_mtime
        except OSError:
            path = folder
    return 0.0


# Which items the code has moved away from.

MOST_COMMITS = 300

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
    changes: dict[str, list[tuple[int, int]]] = {name: [] for name in names[:MOST_FILES]}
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
    log = ("log", f"-{MOST_COMMITS}", "--format=%x01%ct", "-z", "--no-ext-diff", "--no-textconv")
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


def deleted_files(
    root: str, folders: Sequence[str], since: str | None = None
) -> Iterator[tuple[str, str]]:
    """The path and last text of each file deleted in the working tree or on the way to HEAD."""
    options = ("--diff-filter=D", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
    options_and_paths = (*options, "--text", "--no-prefix", "--", *folders)
    log = ("log", "--full-history", "-m", "-p", "--format=", "--ignore-missing", "HEAD")
    for command in (("diff", "HEAD"), (*log, *([f"^{since}"] if since else []))):
        patch = run_git(root, "-c", "core.quotePath=false", *command, *options_and_paths) or b""
        for part in f"\n{patch.decode(errors='replace')}".split("\ndiff --git ")[1:]:
            header, _, hunk = part.partition("\n@@")
            path = header.partition("\n--- ")[2].partition("\n")[0].rstrip("\t")
            yield path, "\n".join(line[1:] for line in hunk.split("\n") if line.startswith("-"))
