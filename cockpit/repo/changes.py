"""Asks git what has changed in the working tree, whoever changed it."""

import os
import stat
import zlib
from collections.abc import Iterator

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
