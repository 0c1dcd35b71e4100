"""The commits and files of every branch, read in a number of git processes that does not grow."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.model.checkpoints import Person
from cockpit.repo.branches import list_refs
from cockpit.repo.checkout import Checkout, branch_of
from cockpit.repo.git import git_objects, git_text, run_git

OWN_FOLDER = ".cockpit/"
OUTSIDE_COCKPIT = (".", ":(exclude,glob)[.]cockpit/**")

_EVERY_BRANCH = ("log", "--branches", "--remotes", "-20000", "-z")


class BlobChange(NamedTuple):
    path: str
    status: str
    """`A`, `M`, `D` or `T`."""
    old: str
    new: str
    """The ids of its blobs."""


class GitCommit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: float
    """The author's, which a rebase keeps."""
    person: Person
    subject: str
    changes: tuple[BlobChange, ...] = ()
    """Empty for a merge, and for a commit that is older than was asked for."""

    @property
    def is_work(self) -> bool:
        return any(not one.path.startswith(OWN_FOLDER) for one in self.changes)


class Span(NamedTuple):
    """Where a file that was committed on a branch stands in that branch's history."""

    base: str | None
    """Where the branch left the main line."""
    commit: str
    tip: str
    since: tuple[GitCommit, ...]
    """The branch's later work, oldest first."""


class FileStat(NamedTuple):
    path: str
    added: int
    removed: int


class History:
    """Takes three git processes. Only commits made after `since` come with their changes."""

    def __init__(self, root: str, since: float, main_lines: Collection[str]) -> None:
        self._main_lines = main_lines
        refs = list_refs(root, "--sort=-committerdate")
        self._tips = {ref.name: ref.commit for ref in refs if not ref.target}
        self.commits = {one.id: one for one in _read_commits(root, since)}
        """Children before their parents."""
        self._order = {name: index for index, name in enumerate(self.commits)}
        mains = [tip for ref, tip in self._tips.items() if branch_of(ref) in main_lines]
        self._merged = self._ancestors(mains, ())
        self._trunk = {name for tip in mains for name in self._first_parents(tip)}
        self._added: dict[str, set[str]] = {}
        for commit in self.commits.values():
            for change in commit.changes:
                if change.status == "A" and change.path.startswith(OWN_FOLDER):
                    self._added.setdefault(change.path, set()).add(commit.id)
        self._own = {ref: self._ancestors([tip], self._merged) for ref, tip in self._tips.items()}

    def branches_of(self, commit: str) -> list[str]:
        """A merged commit counts as the main line's alone."""
        if commit in self._merged:
            names = (branch_of(ref) for ref in self._tips)
            return [name for name in names if name in self._main_lines][:1]
        return sorted({branch_of(ref) for ref, own in self._own.items() if commit in own})

    def span(self, path: str, branch: str | None, written_at: str | None) -> Span | None:
        """Goes by the commit that added the file, since a rebase or a squash carries that along.

        `written_at` is what HEAD was, for a file that is not committed.
        """
        adders = self._added.get(path, set())
        if landed := adders & self._merged:
            commit = max(landed, key=self._order.__getitem__)
            return self._on_main_line(commit, branch)
        refs = sorted(self._tips, key=lambda ref: branch_of(ref) != branch)
        for wanted in (adders, {written_at or ""}):
            for ref in refs:
                if found := wanted & self._own[ref]:
                    return self._on_branch(found.pop(), ref, branch_of(ref) == branch)
        if written_at in self._merged:
            return Span(None, written_at, written_at, ())
        return None

    def _on_branch(self, commit: str, ref: str, is_its_own: bool) -> Span:
        before = self._ancestors([commit], self._merged)
        later = self._own[ref] - before if is_its_own else set()
        tip = self._tips[ref] if is_its_own else commit
        return Span(self._fork_point(before), commit, tip, self._work(later))

    def _on_main_line(self, commit: str, branch: str | None) -> Span:
        if commit not in self._trunk:  # a merge commit brought it
            before, tip = self._ancestors([commit], self._trunk), self._merged_tip(commit)
            later = self._ancestors([tip], self._trunk) - before
            return Span(self._fork_point(before), commit, tip, self._work(later))
        own, base = self.commits[commit], None
        is_squash = own.is_work and branch not in self._main_lines
        # With no branch to go by, the work is its author's run of commits since their last file.
        for base in list(self._first_parents(commit, 100))[1:]:
            one = self.commits[base]
            if is_squash or one.person != own.person or not one.is_work:
                break
        tips = [tip for ref, tip in self._tips.items() if branch_of(ref) == branch]
        if branch not in self._main_lines or not tips:
            return Span(base, commit, commit, ())
        newer = (name for name in self._merged if self._order[name] < self._order[commit])
        since = self._work(name for name in newer if self.commits[name].person == own.person)
        return Span(base, commit, since[-1].id if since else commit, since)

    def _merged_tip(self, commit: str) -> str:
        """Where its branch stood at the first merge that brought it to the main line."""
        newer = [name for name in self._trunk if self._order[name] < self._order[commit]]
        for name in sorted(newer, key=self._order.__getitem__, reverse=True):
            for parent in self.commits[name].parents[1:]:
                if commit in self._ancestors([parent], self._trunk):
                    return parent
        return commit

    def _work(self, names: Iterable[str]) -> tuple[GitCommit, ...]:
        ordered = sorted(names, key=self._order.__getitem__, reverse=True)
        return tuple(one for name in ordered if (one := self.commits[name]).is_work)

    def _fork_point(self, names: set[str]) -> str | None:
        """The newest commit outside them that one of them was made on."""
        parents = {parent for name in names for parent in self.commits[name].parents} - names
        return min(parents & self._order.keys(), key=self._order.__getitem__, default=None)

    def _ancestors(self, tips: Iterable[str], stop: Collection[str]) -> set[str]:
        """Including the tips. The search ends at any commit in `stop`."""
        found: set[str] = set()
        pending = list(tips)
        while pending:
            name = pending.pop()
            if name in self.commits and name not in found and name not in stop:
                found.add(name)
                pending += self.commits[name].parents
        return found

    def _first_parents(self, name: str, most: int | None = None) -> Iterator[str]:
        for _ in range(most or len(self.commits)):
            if name not in self.commits:
                return
            yield name
            name = next(iter(self.commits[name].parents), "")


def _read_commits(root: str, since: float) -> Iterator[GitCommit]:
    recent = (f"--max-age={max(0, int(since))}", "--raw", "--no-abbrev", "--relative")
    changes = _by_commit(run_git(root, *_EVERY_BRANCH, *recent, "--format=%H", "--"))
    fields = "--format=%H%n%P%n%at%n%an%n%ae%n%s"
    log = run_git(root, *_EVERY_BRANCH, "--date-order", fields, "--") or b""
    for record in log.decode(errors="replace").split("\0"):
        if record.count("\n") >= 5:
            name, parents, time, author, email, subject = record.split("\n", 5)
            person, changed = Person(author, email), tuple(changes.get(name, ()))
            yield GitCommit(
                name, tuple(parents.split()), float(time or 0), person, subject, changed
            )


def _by_commit(raw: bytes | None) -> dict[str, list[BlobChange]]:
    """Reads `--raw -z`, in which a commit's id comes before a header and a path for each file."""
    found: dict[str, list[BlobChange]] = {}
    changes: list[BlobChange] = []
    words = iter(os.fsdecode(raw or b"").split("\0"))
    for word in words:
        if word.lstrip().startswith(":"):
            _, _, old, new, status = word.split()
            changes.append(BlobChange(next(words, ""), status, old, new))
        else:
            changes = found.setdefault(word.strip(), [])
    return found


def changes_between(root: str, pairs: Sequence[tuple[str, str]]) -> dict[str, list[BlobChange]]:
    """For each old and new commit, by the new one. Takes one git process."""
    return _by_commit(_diff_tree(root, pairs, "--raw", "--no-abbrev"))


def diffstats(root: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[FileStat, ...]]:
    """For each old and new commit, the changes outside `.cockpit/`. Takes one git process."""
    options = ("--always", "--numstat", "--no-ext-diff", "--no-textconv")
    output = _diff_tree(root, pairs, *options, "--", *OUTSIDE_COCKPIT)
    found: list[list[FileStat]] = []
    for record in output.decode(errors="replace").split("\0"):
        if record.count("\t") >= 2 and found:
            added, removed, path = record.split("\t", 2)  # a binary file's counts are "-"
            found[-1].append(
                FileStat(path, int(added.strip("-") or 0), int(removed.strip("-") or 0))
            )
        elif record:
            found.append([])
    return list(map(tuple, found)) if len(found) == len(pairs) else [()] * len(pairs)


def _diff_tree(root: str, pairs: Sequence[tuple[str, str]], *options: str) -> bytes:
    lines = (f"{new} {old}" for old, new in pairs)
    return _batch(root, lines, "diff-tree", "--stdin", "-r", "-z", *options)


def _batch(root: str, lines: Iterable[str], *command: str) -> bytes:
    """Runs a command that answers each line of its input. With no lines, git is not started."""
    request = "".join(f"{line}\n" for line in lines).encode()
    return (request and run_git(root, *command, stdin=request)) or b""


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
    tips = [ref for ref in list_refs(root) if not ref.target]
    trees = git_objects(root, [f"{ref.commit}:{folder}" for ref in tips])
    refs_of_tree: dict[bytes, set[str]] = {}
    for ref, (_, kind, tree) in zip(tips, trees, strict=False):
        if kind == "tree":
            refs_of_tree.setdefault(tree, set()).add(ref.name)
    refs_of_file: dict[tuple[bytes, bytes, bytes], set[str]] = {}
    for tree, refs in refs_of_tree.items():
        # A tree's entry is "MODE NAME\0" and then a raw hash, half as long as in hexadecimal.
        for entry in re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tips[0].commit) // 2), tree):
            refs_of_file.setdefault(entry, set()).update(refs)
    files = [
        (name, raw_hash.hex() if mode.startswith(_REGULAR_FILE) else "", frozenset(refs))
        for (mode, raw_name, raw_hash), refs in refs_of_file.items()
        if wanted(name := raw_name.decode(errors="replace"))
    ]
    contents = read_blobs(root, {blob for _, blob, _ in files if blob}, limit)
    return [BranchFile(name, contents.get(blob), refs) for name, blob, refs in sorted(files)]


def any_has_file(root: str, commits: Iterable[str], path: str) -> bool:
    """Whether one of those commits is in this clone, and has that file."""
    names = (f"{commit}:{path}" for commit in commits)
    return b" blob " in _batch(root, names, "cat-file", "--batch-check", "--buffer")


def read_blobs(root: str, blobs: Iterable[str], limit: int) -> dict[str, bytes]:
    """By id, those that are in this clone and no larger than `limit`."""
    rows = map(
        bytes.split, _batch(root, blobs, "cat-file", "--batch-check", "--buffer").splitlines()
    )
    small = [row[0].decode() for row in rows if len(row) == 3 and int(row[2]) <= limit]
    return {name: content for name, _, content in git_objects(root, small)}


def deleted_files(
    root: str, folders: Sequence[str], since: str | None = None
) -> Iterator[tuple[str, str]]:
    """The path and last text of each file deleted in the working tree or on the way to HEAD."""
    options = ("--diff-filter=D", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
    options_and_paths = (*options, "--text", "--no-prefix", "--", *folders)
    log = ("log", "--full-history", "-m", "-p", "--format=", "--ignore-missing", "HEAD")
    for command in (("diff", "HEAD"), (*log, *([f"^{since}"] if since else []))):
        patch = run_git(root, "-c", "core.quotePath=false", *command, *options_and_paths) or b""
        for part in f"\n{patch.decode(errors='replace')}".split("\ndiff --git ")[1:]:
            header, _, hunk = part.partition("\n@@")
            path = header.partition("\n--- ")[2].partition("\n")[0].rstrip("\t")
            yield path, "\n".join(line[1:] for line in hunk.split("\n") if line.startswith("-"))


# Patches, for a person to read.

_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix")


class FileChanges(NamedTuple):
    base: str
    patch: bytes | None
    """None if git cannot give the earlier contents."""
    untracked: list[str]


def changes_since(root: str, time: str | None, paths: Sequence[str]) -> FileChanges:
    """From the last commit before `time` to the working tree, so that committed changes show."""
    base = (time and git_text(root, "rev-list", "-1", f"--before={time}", "HEAD")) or "HEAD"
    literal = "--literal-pathspecs"
    patch = run_git(root, literal, *_DIFF, base, "--", *paths)
    others = run_git(root, literal, "ls-files", "-zo", "--exclude-standard", "--", *paths)
    return FileChanges(base, patch, [*filter(None, os.fsdecode(others or b"").split("\0"))])


def patch_between(root: str, old: str, new: str) -> bytes | None:
    """Of two commits, without cockpit's own files."""
    return run_git(root, *_DIFF, old, new, "--", *OUTSIDE_COCKPIT)
