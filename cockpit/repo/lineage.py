"""What the checked-out branch holds of other branches. Git is asked only when it matters."""

import os
from functools import cached_property

from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text

_RENAMED = "Branch: renamed refs/heads/"


class Lineage:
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
        refs = git_text(
            self._checkout.root, "for-each-ref", "--merged=HEAD", "--format=%(refname)",
            "refs/heads", "refs/remotes",
        )  # fmt: skip
        names = (refs or "").split("\n")
        local = {ref.split("/", 2)[2] for ref in names if ref.startswith("refs/heads/")}
        remote = {ref.split("/", 3)[-1] for ref in names if ref.startswith("refs/remotes/")}
        if remote - local - {"HEAD"}:
            heads = git_text(
                self._checkout.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"
            )
            local |= remote - set((heads or "").split("\n"))
        return frozenset(local)

    @cached_property
    def _former_names(self) -> frozenset[str]:
        if self.branch is None:
            return frozenset()
        ref = f"refs/heads/{self.branch}"
        log = git_text(self._checkout.root, "log", "--walk-reflogs", "--format=%gs", ref, "--")
        renames = (line for line in (log or "").split("\n") if line.startswith(_RENAMED))
        return frozenset(line.removeprefix(_RENAMED).partition(" ")[0] for line in renames)
