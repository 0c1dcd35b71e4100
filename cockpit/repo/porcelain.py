"""Git commands that a person asks for: to commit, to fetch and to list who committed."""

from collections import Counter
from collections.abc import Sequence

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import quote
from cockpit.model.checkpoints import Person
from cockpit.repo.changes import OUTSIDE_COCKPIT
from cockpit.repo.git import run_git_as_user


def is_ignored(root: str, path: str) -> bool:
    return run_git_as_user(root, "check-ignore", "-q", "--", path).worked


def remotes(root: str) -> list[str]:
    return run_git_as_user(root, "remote").output.split()


def fetch(root: str) -> str | None:
    """Why it failed, if it did."""
    worked, output = run_git_as_user(root, "fetch", "--all", "--quiet")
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


def commits_by_person(root: str, since: float) -> Counter[Person]:
    """On any branch, leaving out merges and what only changes `.cockpit/`."""
    worked, output = run_git_as_user(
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
