"""A checkout: its folders, its branch and what git is in the middle of."""

import os
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.repo.git import git_text
from cockpit.repo.locate import find_repo, first_line, git_folder_of, upwards

_BRANCH_PREFIX = "refs/heads/"
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}
_IN_REFTABLE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")

BRANCH_FILES = ("HEAD", "reftable")
"""In the git folder. One of them changes with the branch."""


class Checkout(NamedTuple):
    root: str
    git_folder: str | None = None
    """None outside a repo."""
    common_folder: str | None = None

    @property
    def worktree(self) -> str | None:
        """A linked worktree's name; None for the main checkout."""
        if self.git_folder is None or self.git_folder == self.common_folder:
            return None
        return os.path.basename(self.git_folder)

    @property
    def reflog(self) -> str:
        """What changes when HEAD moves. A reftable keeps every ref and reflog in one folder."""
        if self.git_folder is None:
            return ""
        reftable = os.path.join(self.git_folder, "reftable")
        return (
            reftable if os.path.isdir(reftable) else os.path.join(self.git_folder, "logs", "HEAD")
        )

    @property
    def name(self) -> str:
        return os.path.basename(self.root)

    @property
    def main_root(self) -> str | None:
        """The main checkout, when this is a linked worktree of a clone that has one."""
        if self.worktree and self.common_folder and os.path.basename(self.common_folder) == ".git":
            return os.path.dirname(self.common_folder)
        return None

    def branch(self) -> str | None:
        """None when HEAD is detached, except during a rebase, which is still work on its branch."""
        if self.git_folder is None:
            return None
        for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            ref = first_line(os.path.join(self.git_folder, name)).removeprefix("ref: ")
            if ref == _BRANCH_PREFIX + ".invalid":  # the refs are in a reftable
                return git_text(self.root, "branch", "--show-current") or None
            if ref.startswith(_BRANCH_PREFIX):
                return ref.removeprefix(_BRANCH_PREFIX)
        return None

    def operation(self) -> str | None:
        """The merge, cherry-pick, revert or rebase that is waiting to be finished."""
        if self.git_folder is None:
            return None
        found = [marker for marker in _UNDER_WAY if self._has_file(marker)]
        if not found and self._has_file("MERGE_MSG") and self._has_file("reftable"):
            found = [
                ref for ref in _IN_REFTABLE if git_text(self.root, "rev-parse", "--verify", ref)
            ]
        return _UNDER_WAY[found[0]] if found else None

    def _has_file(self, name: str) -> bool:
        return os.path.exists(f"{self.git_folder}/{name}")

    def branches(self) -> frozenset[str] | None:
        """Local and remote-tracking branches, without the remote's name."""
        refs = git_text(
            self.root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"
        )
        if refs is None:
            return None
        return frozenset(map(branch_of, filter(None, refs.split("\n"))))

    def author(self) -> str | None:
        return git_text(self.root, "config", "user.name") or None

    def has_team(self) -> bool:
        """Whether another person has a recent commit. One with your name or address is you."""
        own = {self.author(), git_text(self.root, "config", "user.email")}
        log = git_text(self.root, "log", "--all", "-300", "--format=%aN%x00%aE") or ""
        authors = {line for line in log.splitlines() if "[bot]" not in line}
        return any(own.isdisjoint(author.split("\0")) for author in authors)


def branch_of(ref: str) -> str:
    """Without `refs/heads/`, or `refs/remotes/` and the remote."""
    return ref.split("/", 2 if ref.startswith(_BRANCH_PREFIX) else 3)[-1]


def find_checkout(folder: str) -> Checkout:
    """The repo around `folder`; failing that, the nearest folder with a `.cockpit/`, or itself."""
    if not os.path.isdir(folder):
        raise CockpitError(f"There is no folder {folder}.", "Check the path.")
    if found := find_repo(folder):
        return Checkout(*found)
    folders = upwards(folder)
    prepared = (root for root in folders if os.path.isdir(os.path.join(root, ".cockpit")))
    return Checkout(next(prepared, folders[0]))


def other_worktrees(checkout: Checkout) -> list[str]:
    """The tops of the clone's other checkouts that still exist."""
    roots = [checkout.main_root or checkout.root]
    if checkout.common_folder and os.path.isdir(
        registry := os.path.join(checkout.common_folder, "worktrees")
    ):
        for name in sorted(os.listdir(registry)):
            folder = os.path.join(registry, name)
            link = os.path.join(folder, first_line(os.path.join(folder, "gitdir")))
            roots.append(os.path.dirname(os.path.realpath(link)))
    return [root for root in roots if root != checkout.root and git_folder_of(root)]
