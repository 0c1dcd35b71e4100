"""Git through GitPython, for commands that a person runs. Never imported by a hook."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.model.checkpoints import Person
from cockpit.repo.changes import OUTSIDE_COCKPIT
from cockpit.repo.git import INHERITED

if TYPE_CHECKING:
    import git


def git_in(root: str) -> "git.Git":
    """Only GitPython's command runner: its object layer fails on reftables and unborn branches."""
    try:
        import git
    except ImportError as error:  # how GitPython reports a missing git
        raise CockpitError("git is not on PATH.", "Install git, then try again.") from error
    for name in INHERITED:  # GitPython can add to the environment, but not take from it
        os.environ.pop(name, None)
    runner = git.Git(root)
    runner.update_environment(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
    return runner


def is_ignored(root: str, path: str) -> bool:
    return _attempt(root, "check-ignore", "-q", "--", path)[0]


def remotes(root: str) -> list[str]:
    return _attempt(root, "remote")[1].split()


def fetch(root: str) -> str | None:
    """Why it failed, if it did."""
    worked, output = _attempt(root, "fetch", "--all", "--quiet")
    return None if worked else quote(output, 300)


def commit_only(root: str, paths: Sequence[str], message: str) -> list[str]:
    """Commits those files, with the repo's hooks, and leaves the rest of the index as it was.

    Returns any other files that a hook put in the commit.
    """
    tracked = _attempt(root, "ls-files", "-z", "--", *_literal(paths))[1].split("\0")
    staged = ("diff", "--cached", "-z", "--name-only", "--no-renames")
    removed = _attempt(root, *staged, "--diff-filter=D")[1]
    new = _literal(sorted(set(paths) - {*tracked, *removed.split("\0")}))
    worked, output = _attempt(root, "add", "-N", "--force", "--", *new) if new else (True, "")
    if worked:
        commit = ("commit", "--only", "--cleanup=whitespace", "-m", message)
        worked, output = _attempt(root, *commit, "--", *_literal(paths))
    if not worked:
        if new:
            _attempt(root, "rm", "--cached", "--quiet", "--ignore-unmatch", "--", *new)
        raise CockpitError(
            f"git did not make the commit: {quote(output, 400) or 'a hook refused it.'}",
            f"Nothing is lost: mend that, then commit {paths[0]} and its items yourself.",
        )
    listing = ("--root", "-r", "-z", "--name-only", "--no-commit-id", "HEAD")
    return sorted(set(_attempt(root, "diff-tree", *listing)[1].split("\0")) - {*paths, ""})


def commits_by_person(root: str, since: float) -> Counter[Person]:
    """On any branch, leaving out merges and what only changes `.cockpit/`."""
    worked, output = _attempt(
        root,
        *("log", "--branches", "--remotes", "--no-merges", "--full-history", "--no-show-signature"),
        *(f"--max-age={max(0, int(since))}", "--encoding=UTF-8", "--format=%at%x00%an%x00%ae"),
        *("--", *OUTSIDE_COCKPIT),
    )
    rows = [line.split("\0") for line in output.split("\n") if worked and line.count("\0") == 2]
    # A rebase gives old work a new commit time, so the author's time decides.
    return Counter(Person(name, email) for at, name, email in rows if int(at or 0) >= int(since))


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]


def _attempt(root: str, *arguments: str) -> tuple[bool, str]:
    """Whether it worked, with its output if so and its complaint if not."""
    status, output, complaint = git_in(root).execute(
        ["git", *arguments], with_extended_output=True, with_exceptions=False
    )
    return status == 0, str(output if status == 0 else complaint or output)
