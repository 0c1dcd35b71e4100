"""What checkpoints and reviews need of git: status, authors, commits and other branches' files."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.model.checkpoints import Person
from cockpit.repo.changes import path_in_status
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text, run_git, run_git_as_user
from cockpit.repo.history import OUTSIDE_COCKPIT, OWN_FOLDER


class GitStatus(NamedTuple):
    commit: str | None = None
    uncommitted: tuple[str, ...] = ()
    """Every changed or new file outside `.cockpit/`."""
    own_changes: tuple[str, ...] = ()
    """The same inside it."""


def read_status(checkout: Checkout) -> GitStatus:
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
    return GitStatus(
        commit,
        tuple(path for path in paths if not path.startswith(OWN_FOLDER)),
        tuple(path for path in paths if path.startswith(OWN_FOLDER)),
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


def authors(root: str) -> set[Person]:
    """Of the recent commits on any branch."""
    log = git_text(root, "log", "--branches", "--remotes", "-20000", "--format=%an%x00%ae")
    return {Person(*line.split("\0")[:2]) for line in (log or "").splitlines()}


def untracked_files(root: str) -> set[str]:
    return set(
        os.fsdecode(run_git(root, "ls-files", "-zo", "--exclude-standard") or b"").split("\0")
    )


def changed_between(root: str, old: str, new: str) -> set[str]:
    names = run_git(root, "diff", "--name-only", "-z", "--end-of-options", old, new, "--")
    return set(os.fsdecode(names or b"").split("\0")) - {""}


def identity_paths(checkout: Checkout) -> list[str]:
    """The files that usually hold `user.name` and `user.email`."""
    home = os.path.expanduser("~")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    own = [os.path.join(checkout.common_folder, "config")] if checkout.common_folder else []
    return [*own, os.path.join(home, ".gitconfig"), os.path.join(settings, "git", "config")]


def last_fetch(checkout: Checkout) -> float | None:
    """When the last fetch that worked was made, or else the clone."""
    from glob import escape, glob  # start-up cost

    if checkout.common_folder is None:
        return None
    patterns = ("FETCH_HEAD", "worktrees/*/FETCH_HEAD", "refs/remotes/*/HEAD")
    paths = [
        path for pattern in patterns for path in glob(f"{escape(checkout.common_folder)}/{pattern}")
    ]
    # A fetch that fails leaves FETCH_HEAD empty.
    times = [os.path.getmtime(path) for path in paths if os.path.getsize(path)]
    return max(times) if times else _cloned(checkout.root)


def _cloned(root: str) -> float | None:
    """In a reftable, the remote's HEAD is no file, and only its reflog has a time."""
    options = ("--walk-reflogs", "-1", "--date=unix", "--format=%gd")
    selector = git_text(root, "log", *options, "refs/remotes/origin/HEAD", "--") or ""
    seconds = selector.partition("{")[2].rstrip("}")
    return float(seconds) if seconds.isdecimal() else None


def is_ignored(root: str, path: str) -> bool:
    return run_git_as_user(root, "check-ignore", "-q", "--", path).worked


def remotes(root: str) -> list[str]:
    return run_git_as_user(root, "remote").output.split()


def fetch(root: str) -> str | None:
    """Why it failed, if it did."""
    worked, output = run_git_as_user(root, "fetch", "--all", "--prune", "--quiet")
    return None if worked else quote(output, 300)


def commit_only(root: str, paths: Sequence[str], message: str) -> list[str]:
    """Commits those files, with the repo's hooks, and leaves the rest of the index as it was.

    Returns any other files that a hook put in the commit.
    """
    tracked = run_git_as_user(root, "ls-files", "-z", "--", *_literal(paths)).output.split("\0")
    staged = ("diff", "--cached", "-z", "--name-only", "--no-renames")
    removed = run_git_as_user(root, *staged, "--diff-filter=D").output
    new = _literal(sorted(set(paths) - {*tracked, *removed.split("\0")}))
    worked, output = (
        run_git_as_user(root, "add", "-N", "--force", "--", *new) if new else (True, "")
    )
    if worked:
        commit = ("commit", "--only", "--cleanup=whitespace", "-m", message)
        worked, output = run_git_as_user(root, *commit, "--", *_literal(paths))
    if not worked:
        if new:
            run_git_as_user(root, "rm", "--cached", "--quiet", "--ignore-unmatch", "--", *new)
        raise CockpitError(
            f"git did not make the commit: {quote(output, 400) or 'a hook refused it.'}",
            f"Nothing is lost: mend that, then commit {paths[0]} and its items yourself.",
        )
    listing = ("--root", "-r", "-z", "--name-only", "--no-commit-id", "HEAD")
    return sorted(
        set(run_git_as_user(root, "diff-tree", *listing).output.split("\0")) - {*paths, ""}
    )


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]


# Reads one folder's files from every branch, with no checkout and at most four git processes.

_REGULAR_FILE = b"100"


class BranchFile(NamedTuple):
    name: str
    content: bytes | None
    """None for a link, or for a file that is too large or not in this clone."""
    refs: frozenset[str]


def files_on_branches(
    checkout: Checkout, folder: str, wanted: Callable[[str], bool], limit: int
) -> list[BranchFile]:
    """Each version once, from local and remote-tracking branches."""
    if checkout.common_folder is None:
        return []
    root = checkout.root
    listing = git_text(
        root,
        *("for-each-ref", "--format=%(objectname) %(refname) %(symref)"),
        *("refs/heads", "refs/remotes"),
    )
    rows = (line.rstrip(" ").split(" ") for line in (listing or "").split("\n"))
    tips = [words for words in rows if len(words) == 2]
    trees = _objects(root, [f"{commit}:{folder}" for commit, _ in tips])
    refs_of_tree: dict[bytes, set[str]] = {}
    for (_, ref), (kind, tree) in zip(tips, trees, strict=False):
        if kind == b"tree":
            refs_of_tree.setdefault(tree, set()).add(ref)
    refs_of_file: dict[tuple[bytes, bytes, bytes], set[str]] = {}
    for tree, refs in refs_of_tree.items():
        # A tree's entry is "MODE NAME\0" and then a raw hash, half as long as a spelled one.
        for entry in re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tips[0][0]) // 2), tree):
            refs_of_file.setdefault(entry, set()).update(refs)
    files = [
        (name, raw_hash.hex() if mode.startswith(_REGULAR_FILE) else "", frozenset(refs))
        for (mode, raw_name, raw_hash), refs in refs_of_file.items()
        if wanted(name := raw_name.decode(errors="replace"))
    ]
    contents = read_blobs(root, {blob for _, blob, _ in files if blob}, limit)
    return [BranchFile(name, contents.get(blob), refs) for name, blob, refs in sorted(files)]


def any_holds(root: str, commits: Iterable[str], path: str) -> bool:
    """Whether one of those commits is in this clone, and has that file."""
    return b" blob " in _cat_file(root, "--batch-check", (f"{one}:{path}" for one in commits))


def read_blobs(root: str, blobs: Iterable[str], limit: int) -> dict[str, bytes]:
    """By id, those that are in this clone and no larger than `limit`."""
    small = _no_larger(root, blobs, limit)
    return dict(zip(small, (body for _, body in _objects(root, small)), strict=False))


def ref_paths(checkout: Checkout) -> list[str]:
    """Files and folders of which one changes whenever a branch comes, goes or moves."""
    common = checkout.common_folder
    if common is None:
        return []
    tops = [os.path.join(common, "refs", name) for name in ("heads", "remotes")]
    folders = [folder for top in tops for folder, _, _ in os.walk(top)]
    return [*tops, *folders, *(os.path.join(common, name) for name in ("packed-refs", "reftable"))]


def _no_larger(root: str, blobs: Iterable[str], limit: int) -> list[str]:
    rows = (line.split() for line in _cat_file(root, "--batch-check", blobs).splitlines())
    return [row[0].decode() for row in rows if len(row) == 3 and int(row[2]) <= limit]


def _objects(root: str, names: list[str]) -> Iterator[tuple[bytes, bytes]]:
    """The type and the content of each, in order."""
    output, start = _cat_file(root, "--batch", names), 0
    while (end := output.find(b"\n", start)) >= 0:
        header = output[start:end].split()
        size = int(header[2]) if len(header) == 3 else -1  # "NAME missing" has no content line
        yield header[1], output[end + 1 : end + 1 + size]
        start = end + size + 2


def _cat_file(root: str, mode: str, names: Iterable[str]) -> bytes:
    request = "".join(f"{name}\n" for name in names).encode()
    return (request and run_git(root, "cat-file", "--buffer", mode, stdin=request)) or b""
