"""Branches: where they point, which are main lines, and which were merged or renamed."""

import os
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

from cockpit.base.files import stamp
from cockpit.repo.checkout import Checkout, branch_of
from cockpit.repo.git import git_paths, git_text, run_git

MAIN_LINES = ("main", "master", "trunk", "develop")
_MOST_REFLOG = 2000
_MOST_COMMITS = 300
_MOST_PATHS = 200
_RENAMED = "Branch: renamed "
_PATCH = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--full-index")


class Ref(NamedTuple):
    name: str
    """In full, as in `refs/heads/main`."""
    target: str
    """For a symbolic ref such as `origin/HEAD`, the ref that it points to."""
    commit: str

    @property
    def branch(self) -> str:
        return branch_of(self.name)

    @property
    def is_remote(self) -> bool:
        return self.name.startswith("refs/remotes/")


class Fates(NamedTuple):
    merged: dict[str, float]
    """By branch, when its last commit was made."""
    renamed: dict[str, str]


def list_refs(root: str, *options: str) -> list[Ref]:
    """The local and the remote-tracking branches. `options` are for `git for-each-ref`."""
    fields = "--format=%(refname) %(symref) %(objectname)"
    listed = git_text(root, "for-each-ref", fields, *options, "refs/heads", "refs/remotes")
    return [Ref(*line.split(" ")) for line in listed.split("\n")] if listed else []


def changed_files(root: str, *revisions: str) -> set[str] | None:
    """Between two commits, or in a range. None if git cannot say."""
    return git_paths(root, "diff", "--name-only", "-z", "--end-of-options", *revisions, "--")


def default_branch(checkout: Checkout) -> str | None:
    """The remote's, or else the first of the usual names that exists."""
    if target := git_text(checkout.root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD"):
        return branch_of(target)
    branches = checkout.branches() or frozenset()
    return next((name for name in MAIN_LINES if name in branches), None)


def main_refs(checkout: Checkout) -> frozenset[str]:
    """The main lines that the team shares: the remotes', or with none of those, this clone's."""
    refs = list_refs(checkout.root)
    names = _main_lines(refs)
    mains = [ref for ref in refs if ref.branch in names]
    remote = [ref for ref in mains if ref.is_remote]
    return frozenset(ref.name for ref in remote or mains)


def _main_lines(refs: list[Ref]) -> set[str]:
    """The usual names, and each remote's default branch."""
    return {*MAIN_LINES, *(branch_of(ref.target) for ref in refs if ref.target)}


def ref_paths(checkout: Checkout) -> list[str]:
    """Files and folders of which one changes whenever a branch comes, goes or moves."""
    common = checkout.common_folder
    if common is None:
        return []
    tops = [os.path.join(common, "refs", name) for name in ("heads", "remotes")]
    folders = [folder for top in tops for folder, _, _ in os.walk(top)]
    return [*tops, *folders, *(os.path.join(common, name) for name in ("packed-refs", "reftable"))]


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
    root, refs = checkout.root, list_refs(checkout.root)
    tips = {ref.branch: ref.commit for ref in reversed(refs)}  # a local branch is listed first
    main_lines = _main_lines(refs)
    targets = sorted({ref.commit for ref in refs if ref.branch in main_lines})
    left_at, committed, renamed = _head_history(root, checkout.branch())
    renamed = {old: new for old, new in renamed.items() if old in branches and old not in tips}
    merged = {}
    for branch in {renamed.get(name, name) for name in branches} - main_lines:
        tip = tips.get(branch) or left_at.get(branch)
        time = committed.get(branch) or _last_commit_elsewhere(root, branch)
        if tip and time and any(_is_merged(root, tip, target) for target in targets):
            merged[branch] = time
    return Fates(merged, renamed)


def _head_history(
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
        elif message.startswith(_RENAMED):
            branch, new = branch_of(words[2]), branch_of(words[4])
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
def _is_merged(root: str, tip: str, target: str) -> bool:
    """Whether `target` holds all the work of `tip`. Give commit ids, since the answer is cached."""
    base = git_text(root, "merge-base", tip, target)
    if base is None or base in (tip, target):
        return base == tip
    changed = changed_files(root, base, tip)
    if not changed:
        return False
    differing = changed_files(root, tip, target)
    if differing is not None and differing.isdisjoint(changed):
        return True
    # The main line has changed those files again, so look for the same patch in its history.
    paths = [f":(literal){path}" for path in sorted(changed)[:_MOST_PATHS]]
    log = ("log", "-p", "--no-merges", "--format=commit %H", f"-{_MOST_COMMITS}", *_PATCH)
    landed = _patch_ids(root, *log, f"{base}..{target}", "--", *paths)
    if not landed:
        return False
    squashed = _patch_ids(root, "diff", *_PATCH, base, tip, "--", *paths)
    if squashed and squashed <= landed:
        return True
    rebased = _patch_ids(root, *log, f"{base}..{tip}", "--", *paths)
    return bool(rebased) and rebased <= landed


def _patch_ids(root: str, *arguments: str) -> set[bytes]:
    patches = run_git(root, *arguments)
    ids = run_git(root, "patch-id", "--stable", stdin=patches) if patches else None
    return {line.split()[0] for line in (ids or b"").splitlines()}


class Lineage:
    """Which other branches the checked-out one contains. Git is asked only when it matters."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.branch = checkout.branch()

    def continues(self, branch: str) -> bool:
        """Whether this branch was started from that one, has merged it, or is its new name."""
        return branch == self.branch or branch in self._merged or branch in self._former_names

    def is_gone(self, branch: str) -> bool:
        """As after a squash merge, which leaves no ancestry."""
        return self._branches is not None and branch not in self._branches

    def has(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._checkout.root, path))

    @cached_property
    def _branches(self) -> frozenset[str] | None:
        return self._checkout.branches()

    @cached_property
    def _merged(self) -> frozenset[str]:
        """A local branch outranks a remote one of the same name, which may be behind it."""
        root = self._checkout.root
        merged = list_refs(root, "--merged=HEAD")
        local = {ref.branch for ref in merged if not ref.is_remote}
        if remote := {ref.branch for ref in merged} - local - {"HEAD"}:
            remote -= {ref.branch for ref in list_refs(root) if not ref.is_remote}
        return frozenset(local | remote)

    @cached_property
    def _former_names(self) -> frozenset[str]:
        entries = _reflog(self._checkout.root, f"refs/heads/{self.branch}") if self.branch else []
        renames = (message for _, _, message in entries if message.startswith(_RENAMED))
        return frozenset(branch_of(message.split(" ")[2]) for message in renames)
