"""Whether a branch's work has reached the main line, by a merge, a squash or a rebase."""

import os
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from cockpit.base.files import stamp
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text, run_git

MAIN_LINES = ("main", "master", "trunk", "develop")
_MOST_REFLOG = 2000
_MOST_COMMITS = 300
_MOST_PATHS = 200
_PATCH = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--full-index")


class Fates(NamedTuple):
    merged: dict[str, float]
    """By branch, when its last commit was made."""
    renamed: dict[str, str]


def default_branch(checkout: Checkout) -> str | None:
    """The remote's, or else the first of the usual names that exists."""
    if target := git_text(checkout.root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
        return branch_of(target)
    branches = checkout.branches() or frozenset()
    return next((name for name in MAIN_LINES if name in branches), None)


def main_refs(checkout: Checkout) -> frozenset[str]:
    """The main lines that the team shares: the remotes', or with none of those, this clone's."""
    listing = ("--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    listed = git_text(checkout.root, "for-each-ref", *listing) or ""
    rows = [line.split() for line in listed.splitlines()]
    names = {*MAIN_LINES, *(branch_of(row[1]) for row in rows if row[1:])}
    refs = frozenset(row[0] for row in rows if branch_of(row[0]) in names)
    return frozenset(ref for ref in refs if ref.startswith("refs/remotes/")) or refs


def branch_of(ref: str) -> str:
    """Without `refs/heads/`, or `refs/remotes/` and the remote."""
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def refs_stamp(checkout: Checkout) -> str:
    """Changes when `branch_fates` may. It runs no git."""
    if not checkout.common_folder:
        return ""
    names = ("packed-refs", "refs/heads", "refs/remotes/origin", "FETCH_HEAD", "reftable")
    paths = (checkout.reflog, *(os.path.join(checkout.common_folder, name) for name in names))
    return " ".join(map(stamp, paths))


def branch_fates(checkout: Checkout, branches: Collection[str]) -> Fates:
    """Deleted branches too, where this worktree's reflog remembers them.

    A branch counts as merged only if a commit was made on it: a new one has nothing to merge.
    """
    root = checkout.root
    listed = git_text(root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)",
                      "refs/heads", "refs/remotes")  # fmt: skip
    tips: dict[str, str] = {}
    every: list[tuple[str, str]] = []
    main_lines = set(MAIN_LINES)
    for ref, commit, *target in map(str.split, (listed or "").splitlines()):
        name = branch_of(ref)
        main_lines.update(one.split("/", 3)[-1] for one in target)
        tips.setdefault(name, commit)
        every.append((name, commit))
    targets = sorted({commit for name, commit in every if name in main_lines})
    left_at, committed, renamed = _history(root, checkout.branch())
    renamed = {old: new for old, new in renamed.items() if old in branches and old not in tips}
    merged = {}
    for branch in {renamed.get(name, name) for name in branches} - main_lines:
        tip = tips.get(branch) or left_at.get(branch)
        time = committed.get(branch) or _last_commit_elsewhere(root, branch)
        if tip and time and any(is_merged(root, tip, target) for target in targets):
            merged[branch] = time
    return Fates(merged, renamed)


def _history(
    root: str, branch: str | None
) -> tuple[dict[str, str], dict[str, float], dict[str, str]]:
    """From HEAD's reflog: each branch's last commit, when one was last made on it, and renames."""
    tips: dict[str, str] = {}
    committed: dict[str, float] = {}
    renamed: dict[str, str] = {}
    for commit, time, message in _reflog(root, "HEAD"):
        words = message.split()
        name = renamed.get(branch or "", branch or "")
        tips.setdefault(name, commit)
        if message.startswith("checkout: moving from "):
            branch = words[3]
        elif message.startswith("Branch: renamed "):
            branch, new = (word.removeprefix("refs/heads/") for word in (words[2], words[4]))
            renamed.setdefault(branch, renamed.get(new, new))
        elif message.startswith(("commit", "cherry-pick")):
            committed.setdefault(name, time)
    return tips, committed, renamed


def _last_commit_elsewhere(root: str, branch: str) -> float | None:
    """A branch's own reflog also has the commits made in other worktrees."""
    entries = _reflog(root, f"refs/heads/{branch}")
    return next((time for _, time, message in entries if message.startswith("commit")), None)


def _reflog(root: str, ref: str) -> list[tuple[str, float, str]]:
    """Newest first."""
    text = git_text(root, "log", "-g", f"-{_MOST_REFLOG}", "--format=%H %ct %gs", ref, "--")
    rows = (f"{line} ".split(" ", 2) for line in (text or "").split("\n") if line)
    return [(commit, float(time), message) for commit, time, message in rows]


@lru_cache(maxsize=256)
def is_merged(root: str, tip: str, target: str) -> bool:
    """Whether `target` holds all the work of `tip`. Give commit ids, since the answer is cached."""
    base = git_text(root, "merge-base", tip, target)
    if base in (None, tip, target):
        return base == tip
    changed = _changed(root, f"{base}", tip)
    if not changed:
        return False
    differing = _changed(root, tip, target)
    if differing is not None and differing.isdisjoint(changed):
        return True
    # The main line has changed those files again, so look for the same patch in its history.
    paths = [f":(literal){path}" for path in sorted(changed)[:_MOST_PATHS]]
    log = ("log", "-p", "--no-merges", "--format=commit %H", f"-{_MOST_COMMITS}", *_PATCH)
    landed = _patch_ids(root, *log, f"{base}..{target}", "--", *paths)
    if not landed:
        return False
    squashed = _patch_ids(root, "diff", *_PATCH, f"{base}", tip, "--", *paths)
    if squashed and squashed <= landed:
        return True
    rebased = _patch_ids(root, *log, f"{base}..{tip}", "--", *paths)
    return bool(rebased) and rebased <= landed


def _changed(root: str, old: str, new: str) -> set[str] | None:
    names = run_git(root, "diff", "--name-only", "-z", old, new, "--")
    return None if names is None else set(map(os.fsdecode, names.split(b"\0"))) - {""}


def _patch_ids(root: str, *arguments: str) -> set[bytes]:
    patches = run_git(root, *arguments)
    ids = run_git(root, "patch-id", "--stable", stdin=patches) if patches else None
    return {line.split()[0] for line in (ids or b"").splitlines()}
