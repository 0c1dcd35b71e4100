"""Asks git what has changed in the working tree, and what the changed files hold."""

import contextlib
import math
import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from cockpit.base import system
from cockpit.model.tree import Committed, FileState, TreeState, is_code, is_settings
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.git import git_objects, git_text, run_git
from cockpit.repo.locate import find_repo

STATUS = (
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none",
)  # fmt: skip
_LARGEST_HASHED = 50_000_000
_LARGEST_TEXT = 1_000_000
_REFLOG_ENTRIES = 40
_MOST_COMMITS = 300
# How many fields come before the path in each kind of `git status --porcelain=v2` entry.
_FIELDS = {"1": 8, "u": 10, "?": 1, "!": 1}
# The second is a commit whose conflicts somebody resolved, as are `commit (merge)` and the like.
_OWN_COMMITS = ("commit", "rebase (continue):")
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Look(NamedTuple):
    tree: TreeState
    in_git: Mapping[str, str] = {}
    """The blob of each file that it describes as it was committed, and not as it is now."""


class _CommittedFile(NamedTuple):
    path: str
    base: str
    blob: str
    commit: Committed
    left: bool
    """Whether a checkout, rebase, reset or the like has come since."""


def read_tree(root: str, previous: TreeState | None, now: float) -> TreeState | None:
    """The tree as it is now. None if git cannot say."""
    looks = read_looks(root, previous, now)
    return looks[-1].tree if looks else None


def read_looks(root: str, previous: TreeState | None, now: float) -> list[Look]:
    """The tree as it is now, or nothing if git cannot say.

    If git has rewritten a file since it was committed, the look that was missed comes first: it
    shows the commits, on no branch, and gives such a file its commit's content.

    One git process, and more only when files or HEAD have changed.
    """
    previous, checkout = previous or TreeState(), find_checkout(root)
    tree = _read_status(checkout, previous.watched)
    if tree is None:
        return []
    history: dict[str, list[_CommittedFile]] = {}
    bases = dict(tree.bases)
    if tree.head and (tree.head != previous.head or _head_moved(checkout, previous.time)):
        for one in _own_commits(root, tree.branch, previous):
            if is_code(path := one.path) or is_settings(path):
                history.setdefault(path, []).append(one)
                if previous.time or one.commit.time - 1 >= previous.edited.get(path, math.inf):
                    bases[path] = one.base
                elif path in previous.watched:
                    bases.setdefault(path, one.base)
    latest = {path: _origin(commits) for path, commits in history.items()}
    files = file_states(root, {*bases, *latest, *previous.watched}, previous)
    if files is None:
        return []
    present = tree._replace(time=now, files=files)
    committed = {path: one.commit for path, one in latest.items()}
    with_commits = present._replace(committed=committed, bases=bases)
    rewritten = {
        path: FileState(one.blob, min(files[path].modified, one.commit.time))
        for path, one in latest.items()
        if one.left and path in bases and path not in tree.bases
        and (files[path].digest != one.blob or files[path].modified >= one.commit.time - 1)
    }  # fmt: skip
    if not rewritten:
        return [Look(with_commits)]
    missed = with_commits._replace(branch=None, files=files | rewritten)
    return [Look(missed, {path: file.digest for path, file in rewritten.items()}), Look(present)]


def _origin(commits: list[_CommittedFile]) -> _CommittedFile:
    """Of a file's commits, newest first, the one that its content comes from, as in a squash."""
    alike = takewhile(lambda one: one.blob == commits[0].blob, commits)
    return next((one for one in reversed(list(alike)) if one.left), commits[0])


def path_in_status(entry: str) -> str | None:
    return entry.split(" ", _FIELDS[entry[0]])[-1] if entry[:1] in _FIELDS else None


def _read_status(checkout: Checkout, watched: frozenset[str]) -> TreeState | None:
    root = checkout.root
    status = run_git(root, *STATUS)
    if status is None:
        return None
    merging = checkout.operation() is not None
    own = watched | _resolved(root) if merging else watched
    headers: dict[str, str] = {}
    bases: dict[str, str] = {}
    ignored = []
    for entry in status.decode(errors="replace").split("\0"):
        kind, fields, path = entry[:1], entry.split(" ", 10), path_in_status(entry)
        if kind == "#":
            headers[fields[1]] = fields[2]
        elif not path:
            continue
        elif kind == "!" or path.endswith("/"):  # the second is another repo, or a worktree
            ignored.append(path)
        elif kind == "?":
            bases.setdefault(path, "")
        elif kind == "u":
            if "\n<<<<<<< " not in f"\n{_text_of(os.path.join(root, path))}":
                bases[path] = _blob(fields[8])
        elif not merging or fields[1][1] != "." or path in own:
            submodule = fields[2]
            if submodule[0] != "S" or submodule[1] == "C" or fields[1] != ".M":
                bases[path] = _blob(fields[6])
            if submodule[2:] != "..":
                inner = _read_status(find_checkout(os.path.join(root, path)), frozenset())
                changed = inner.bases if inner else {}
                bases |= {f"{path}/{name}": base for name, base in changed.items()}
    head, branch = headers.get("branch.oid"), headers.get("branch.head")
    dirty = frozenset(filter(is_code, bases))
    return TreeState(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        dirty=dirty,
        ignored=tuple(ignored),
        bases={path: base for path, base in bases.items() if path in dirty or is_settings(path)},
    )


def _blob(name: str) -> str:
    return name if name.strip("0") else ""


def _resolved(root: str) -> set[str]:
    """The files whose conflicts have been resolved and staged."""
    listed = git_text(root, "ls-files", "--resolve-undo", "-z") or ""
    return {entry.partition("\t")[2] for entry in listed.split("\0")}


def _own_commits(root: str, branch: str | None, previous: TreeState) -> Iterator[_CommittedFile]:
    """Newest first. Only the reflog tells a commit made here from one that a pull brought."""
    left = False
    for header, *changes in _reflog(root, whole=bool(previous.time)):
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
        if not action.startswith(_OWN_COMMITS):
            left = True
            continue
        fields = [field for field in changes if field.strip()]
        for raw, path in zip(fields[::2], fields[1::2], strict=False):
            # A colon and a mode for each parent, the new mode, the blobs likewise, and a status.
            base, *_, blob = map(_blob, raw.split()[raw.count(":") + 1 : -1])
            yield _CommittedFile(path, base, blob, Committed(latest, branch), left)


def _reflog(root: str, *, whole: bool) -> Iterator[list[str]]:
    """A page at a time, since the reader mostly stops at the first few entries."""
    skipped = 0
    while True:
        page = run_git(
            root, "log", "--walk-reflogs", f"-{_REFLOG_ENTRIES}", f"--skip={skipped}", "-z", "-c",
            "--date=unix", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature",
            "--ignore-submodules=none", "--format=%x01%H %gd %gs", "HEAD", "--",
        )  # fmt: skip
        entries = (page or b"").decode(errors="replace").split("\x01")[1:]
        yield from (entry.split("\0") for entry in entries)
        if not whole or len(entries) < _REFLOG_ENTRIES:
            return
        skipped += _REFLOG_ENTRIES


def branch_files(root: str) -> set[str]:
    """The code that this branch's own commits change."""
    log = ("log", f"-{_MOST_COMMITS}", "--name-only", "-z", "--format=", "--ignore-missing", "HEAD")
    names = git_text(root, *log, "--not", *_TRUNKS, "--") or ""
    return {name for name in names.split("\0") if name and is_code(name)}


def _head_moved(checkout: Checkout, since: float) -> bool:
    """HEAD may have left and come back, with a commit on another branch between."""
    try:
        return os.stat(checkout.reflog).st_mtime > since
    except OSError:
        return False


def file_states(
    root: str, paths: Iterable[str], previous: TreeState
) -> dict[str, FileState] | None:
    """None if a file went away while git was reading it."""
    states: dict[str, FileState] = {}
    unhashed: dict[str, float] = {}
    for path in sorted(paths):
        full, before = os.path.join(root, path), previous.files.get(path)
        try:
            info = os.lstat(full)
        except (OSError, ValueError):
            states[path] = FileState("", _folder_changed(full))
            continue
        time = system.changed_at(info)
        if not previous.time:  # the whole checkout may have been copied here since its last test
            time = min(time, info.st_mtime)
        if stat.S_ISDIR(info.st_mode):
            states[path] = _submodule_state(full, time)
        # A file written just before the last read may have been written again in the same tick.
        elif before and before.digest and before.modified == time < previous.time - 2:
            states[path] = before
        elif stat.S_ISLNK(info.st_mode):
            blob = run_git(root, "hash-object", "--stdin", stdin=os.fsencode(os.readlink(full)))
            states[path] = FileState((blob or b"").decode().strip(), time)
        elif (
            stat.S_ISREG(info.st_mode)
            and info.st_size <= _LARGEST_HASHED
            and os.access(full, os.R_OK)
        ):
            unhashed[path] = time
        else:
            states[path] = FileState(f"{info.st_size:x}@{info.st_mtime_ns:x}", time)
    if unhashed:
        # Only git knows what its line-ending settings and filters make of a file.
        names = b"".join(b'"%s"\n' % _escaped(os.fsencode(path)) for path in unhashed)
        blobs = run_git(root, "hash-object", "--stdin-paths", stdin=names)
        if blobs is None:
            return None
        for (path, time), name in zip(unhashed.items(), blobs.decode().split(), strict=True):
            states[path] = FileState(name, time)
    return states


def _escaped(name: bytes) -> bytes:
    return name.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


def _submodule_state(folder: str, time: float) -> FileState:
    if not os.path.lexists(os.path.join(folder, ".git")):
        return FileState("", time)
    with contextlib.suppress(OSError):
        time = os.stat(find_checkout(folder).reflog).st_mtime
    return FileState(git_text(folder, "rev-parse", "HEAD") or "", time)


def read_texts(
    root: str, wanted: Sequence[tuple[str, str]], in_git: Mapping[str, str] = {}
) -> Iterator[tuple[str, str, str | None, str | None]]:
    """For each path and earlier blob: both of those, the blob's text and the file's present text.

    None is a file that is not there. What cannot be read as text is left out. For `in_git`, see
    `Look`.
    """
    by_repo: dict[str, set[str]] = {}
    for path, blob in (*wanted, *in_git.items()):
        if blob:
            folder = os.path.dirname(os.path.join(root, path))
            by_repo.setdefault((find_repo(folder) or (root,))[0], set()).add(blob)
    texts: dict[str, str | None] = {"": None}
    for repo, blobs in by_repo.items():
        texts |= blob_texts(repo, blobs)
    for path, blob in wanted:
        full = os.path.join(root, path)
        new = texts.get(in_git[path]) if path in in_git else _text_of(full)
        exists = in_git[path] if path in in_git else os.path.lexists(full)
        if blob in texts and (new is not None or not exists):
            yield path, blob, texts[blob], new


def blob_texts(root: str, blobs: Iterable[str]) -> Mapping[str, str]:
    """By id. Those that git lacks, or that are not text, are left out."""
    found = git_objects(root, blobs)
    texts = {name: _as_text(content) for name, kind, content in found if kind == "blob"}
    return {name: text for name, text in texts.items() if text is not None}


def _text_of(path: str) -> str | None:
    if os.path.islink(path) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return _as_text(file.read(_LARGEST_TEXT + 1))
    except OSError:
        return None


def _as_text(content: bytes) -> str | None:
    if len(content) > _LARGEST_TEXT or b"\0" in content:
        return None
    return content.decode("utf-8-sig", "replace")


def _folder_changed(path: str) -> float:
    while (folder := os.path.dirname(path)) != path:
        try:
            return os.stat(folder).st_mtime
        except (OSError, ValueError):
            path = folder
    return 0.0
