"""What checkpoints and reviews need of git: status, authors, fetching and committing."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.model.checkpoints import Person
from cockpit.repo.changes import path_in_status
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_paths, git_text, run_git, run_git_as_user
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


def who_am_i(checkout: Checkout) -> Person:
    lines = git_text(checkout.root, "config", "--get-regexp", r"^user\.(name|email)$") or ""
    values = dict(line.partition(" ")[::2] for line in lines.splitlines())
    return Person(values.get("user.name") or None, values.get("user.email") or None)


def authors(root: str) -> set[Person]:
    """Of the recent commits on any branch."""
    log = git_text(root, "log", "--branches", "--remotes", "-20000", "--format=%an%x00%ae")
    return {Person(*line.split("\0")[:2]) for line in (log or "").splitlines()}


def untracked_files(root: str) -> set[str]:
    return git_paths(root, "ls-files", "-zo", "--exclude-standard") or set()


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

    def listed(*arguments: str) -> set[str]:
        return set(run_git_as_user(root, *arguments).output.split("\0")) - {""}

    tracked = listed("ls-files", "-z", "--", *_literal(paths))
    removed = listed("diff", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D")
    new = _literal(sorted(set(paths) - tracked - removed))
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
    committed = listed("diff-tree", "--root", "-r", "-z", "--name-only", "--no-commit-id", "HEAD")
    return sorted(committed.difference(paths))


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
