"""What a branch changes against its base: the files of a pull request, by content."""

from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.model.tree import TreeState, is_source
from cockpit.repo.branches import default_branch
from cockpit.repo.changes import read_tree
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_text, run_git

_FETCH_IT = (
    "Name it with --base. A shallow or single-branch clone must fetch it first: "
    "`git fetch origin main:refs/remotes/origin/main`."
)


class Blobs(NamedTuple):
    """Of one file. Each is empty where the file is not there."""

    base: str
    committed: str
    present: str


class BranchDiff(NamedTuple):
    name: str
    """The base, as a person would call it."""
    base: str
    """The commit at which the branch left it."""
    head: str
    files: dict[str, Blobs]
    shallow: bool = False
    """Whether the history is too short to hold that commit, so that `base` is the base's tip."""


def branch_diff(checkout: Checkout, base: str | None = None) -> BranchDiff:
    """The commits, and the uncommitted code. `base` is the default branch unless given."""
    root = checkout.root
    head = _commit(root, "HEAD") if checkout.git_folder else None
    if head is None:
        raise CockpitError(f"Git has no commit in {root}.", "Commit the work on a branch first.")
    name, tip = _find_base(checkout, base)
    fork = git_text(root, "merge-base", tip, head)
    # A forge tests a merge of the branch into its base, whose parents a shallow clone still names.
    if not fork and f"\nparent {tip}\n" in (git_text(root, "cat-file", "commit", head) or ""):
        fork = tip
    if not fork and git_text(root, "rev-parse", "--is-shallow-repository") != "true":
        raise CockpitError(f"This branch shares no history with {name}.", "Name another --base.")
    raw = run_git(root, "diff-tree", "-r", "-z", "--ignore-submodules=none", fork or tip, head)
    tree = read_tree(root, None, 0)
    if raw is None or tree is None:
        raise CockpitError(f"Git cannot compare this branch with {name}.", "Try `git status`.")
    return BranchDiff(name, fork or tip, head, _files(raw, tree), shallow=not fork)


def _files(raw: bytes, tree: TreeState) -> dict[str, Blobs]:
    files = {}
    fields = raw.decode(errors="replace").split("\0")
    for modes_and_blobs, path in zip(fields[::2], fields[1::2], strict=False):
        old, new = (blob if blob.strip("0") else "" for blob in modes_and_blobs.split()[2:4])
        files[path] = Blobs(old, new, new)
    for path, committed in tree.bases.items():
        present = tree.files[path].digest
        if path in files:
            files[path] = files[path]._replace(present=present)
        # A new file that is not source is mostly some tool's output, such as a coverage report.
        elif present != committed and (committed or is_source(path)):
            files[path] = Blobs(committed, committed, present)
    return dict(sorted(files.items()))


def _find_base(checkout: Checkout, wanted: str | None) -> tuple[str, str]:
    if wanted:
        names = [wanted, f"origin/{wanted}"]
    elif default := default_branch(checkout):
        # A pull request is made against the remote's copy.
        names = [f"origin/{default}", default, f"upstream/{default}"]
    else:
        raise CockpitError("This clone has no default branch to compare with.", _FETCH_IT)
    for name in names:
        if commit := _commit(checkout.root, name):
            return name, commit
    raise CockpitError(f"Git knows no {one_line(names[0])} to compare with.", _FETCH_IT)


def _commit(root: str, name: str) -> str | None:
    return git_text(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
