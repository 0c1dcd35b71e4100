"""Asks git what has changed in the working tree, whoever changed it."""

import os
import stat
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from cockpit.model.checkpoints import Person
from cockpit.model.tree import Committed, FileState, TreeState, is_code
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.git import git_text, run_git

STATUS = (
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all",
)  # fmt: skip
MOST_FILES = 200
_LARGEST_READ = 2_000_000
_REFLOG_ENTRIES = 40
# How many fields come before the path in each sort of `git status --porcelain=v2` entry.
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
        sort = entry[:1]
        if sort == "#":
            name, _, value = entry[2:].partition(" ")
            headers[name] = value
        elif path := path_in_status(entry):
            brought_in = sort == "u" or (merging and sort == "1" and entry[3] == ".")
            if sort == "!":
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


def _file_state(path: str, before: FileState | None, looked: float) -> FileState:
    try:
        info = os.lstat(path)
        # A file written just before the last look may have been written again in the same tick.
        if before and before.digest and before.modified == info.st_mtime < looked - 2:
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


# Where a checkout stands, and who is using it.

OUTSIDE_COCKPIT = (".", ":(exclude,glob)[.]cockpit/**")

_OWN_FOLDER = ".cockpit/"


class Standing(NamedTuple):
    commit: str | None = None
    uncommitted: tuple[str, ...] = ()
    """Every changed or new file outside `.cockpit/`."""
    own_changes: tuple[str, ...] = ()
    """The same inside it."""


def read_standing(checkout: Checkout) -> Standing:
    status = checkout.git_folder and run_git(
        checkout.root,
        *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
        "--untracked-files=all",
    )
    commit, paths = None, []
    for entry in os.fsdecode(status or b"").split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            commit = entry.split()[2]
        elif path := path_in_status(entry):
            paths.append(path)
    return Standing(
        commit,
        tuple(path for path in paths if not path.startswith(_OWN_FOLDER)),
        tuple(path for path in paths if path.startswith(_OWN_FOLDER)),
    )


def unpushed_commits(root: str) -> int:
    """Those on no remote-tracking branch that change more than `.cockpit/`."""
    count = git_text(
        root, "rev-list", "--count", "HEAD", "--not", "--remotes", "--", *OUTSIDE_COCKPIT
    )
    return int(count or 0)


def changed_since_leaving(root: str, branch: str) -> list[str]:
    """The files that HEAD's commits have changed since it parted from that branch."""
    names = run_git(root, "diff", "--name-only", "-z", f"refs/heads/{branch}...HEAD", "--")
    return os.fsdecode(names or b"").split("\0")


def who_am_i(checkout: Checkout) -> Person:
    lines = git_text(checkout.root, "config", "--get-regexp", r"^user\.(name|email)$") or ""
    values = dict(line.partition(" ")[::2] for line in lines.splitlines())
    return Person(values.get("user.name") or None, values.get("user.email") or None)


def identity_paths(checkout: Checkout) -> list[str]:
    """The files that usually hold `user.name` and `user.email`."""
    home = os.path.expanduser("~")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    own = [os.path.join(checkout.common_folder, "config")] if checkout.common_folder else []
    return [*own, os.path.join(home, ".gitconfig"), os.path.join(settings, "git", "config")]


def last_fetch(checkout: Checkout) -> float | None:
    """When the last fetch that worked was made, or else the clone."""
    from glob import escape, glob

    if checkout.common_folder is None:
        return None
    places = ("FETCH_HEAD", "worktrees/*/FETCH_HEAD", "refs/remotes/*/HEAD")
    paths = [path for place in places for path in glob(f"{escape(checkout.common_folder)}/{place}")]
    # A fetch that fails leaves FETCH_HEAD empty.
    times = [os.path.getmtime(path) for path in paths if os.path.getsize(path)]
    return max(times) if times else _cloned(checkout.root)


def _cloned(root: str) -> float | None:
    """In a reftable, the remote's HEAD is no file, and only its reflog has a time."""
    options = ("--walk-reflogs", "-1", "--date=unix", "--format=%gd")
    selector = git_text(root, "log", *options, "refs/remotes/origin/HEAD", "--") or ""
    seconds = selector.partition("{")[2].rstrip("}")
    return float(seconds) if seconds.isdecimal() else None
