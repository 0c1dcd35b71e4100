"""The commits of every branch, read at once, so that a review's cost does not grow with them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from cockpit.model.checkpoints import Person
from cockpit.repo.git import git_text, run_git
from cockpit.repo.merged import branch_of

OWN_FOLDER = ".cockpit/"
OUTSIDE_COCKPIT = (".", ":(exclude,glob)[.]cockpit/**")

_EVERY_BRANCH = ("log", "--branches", "--remotes", "-20000", "-z")


class FileChange(NamedTuple):
    path: str
    status: str
    """`A`, `M`, `D` or `T`."""
    old: str
    new: str
    """The ids of its blobs."""


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: float
    """The author's, which a rebase keeps."""
    person: Person
    subject: str
    changes: tuple[FileChange, ...] = ()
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
    since: tuple[Commit, ...]
    """The branch's later work, oldest first."""


class FileStat(NamedTuple):
    path: str
    added: int
    removed: int


class History:
    """Takes three git processes. Only commits made after `since` come with their changes."""

    def __init__(self, root: str, since: float, main_lines: Collection[str]) -> None:
        self._main_lines = main_lines
        listing = ("--sort=-committerdate", "--format=%(refname) %(objectname) %(symref)")
        refs = git_text(root, "for-each-ref", *listing, "refs/heads", "refs/remotes") or ""
        rows = (line.split() for line in refs.split("\n"))
        self._tips = {words[0]: words[1] for words in rows if len(words) == 2}
        self.commits = {one.id: one for one in _read_commits(root, since)}
        """Children before their parents."""
        self._place = {name: place for place, name in enumerate(self.commits)}
        mains = [tip for ref, tip in self._tips.items() if branch_of(ref) in main_lines]
        self._merged = self._reach(mains, ())
        self._trunk = {name for tip in mains for name in self._first_parents(tip)}
        self._added: dict[str, set[str]] = {}
        for commit in self.commits.values():
            for change in commit.changes:
                if change.status == "A" and change.path.startswith(OWN_FOLDER):
                    self._added.setdefault(change.path, set()).add(commit.id)
        self._own = {ref: self._reach([tip], self._merged) for ref, tip in self._tips.items()}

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
            commit = max(landed, key=self._place.__getitem__)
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
        before = self._reach([commit], self._merged)
        later = self._own[ref] - before if is_its_own else set()
        tip = self._tips[ref] if is_its_own else commit
        return Span(self._edge(before), commit, tip, self._work(later))

    def _on_main_line(self, commit: str, branch: str | None) -> Span:
        if commit not in self._trunk:  # a merge commit brought it
            before, tip = self._reach([commit], self._trunk), self._merged_tip(commit)
            later = self._reach([tip], self._trunk) - before
            return Span(self._edge(before), commit, tip, self._work(later))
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
        newer = (name for name in self._merged if self._place[name] < self._place[commit])
        since = self._work(name for name in newer if self.commits[name].person == own.person)
        return Span(base, commit, since[-1].id if since else commit, since)

    def _merged_tip(self, commit: str) -> str:
        """Where its branch stood at the first merge that brought it to the main line."""
        newer = [name for name in self._trunk if self._place[name] < self._place[commit]]
        for name in sorted(newer, key=self._place.__getitem__, reverse=True):
            for parent in self.commits[name].parents[1:]:
                if commit in self._reach([parent], self._trunk):
                    return parent
        return commit

    def _work(self, names: Iterable[str]) -> tuple[Commit, ...]:
        ordered = sorted(names, key=self._place.__getitem__, reverse=True)
        return tuple(one for name in ordered if (one := self.commits[name]).is_work)

    def _edge(self, names: set[str]) -> str | None:
        """The newest commit outside them that one of them was made on."""
        parents = {parent for name in names for parent in self.commits[name].parents} - names
        return min(parents & self._place.keys(), key=self._place.__getitem__, default=None)

    def _reach(self, tips: Iterable[str], stop: Collection[str]) -> set[str]:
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


def _read_commits(root: str, since: float) -> Iterator[Commit]:
    recent = (f"--max-age={max(0, int(since))}", "--raw", "--no-abbrev", "--relative")
    changes = _by_commit(run_git(root, *_EVERY_BRANCH, *recent, "--format=%H", "--"))
    fields = "--format=%H%n%P%n%at%n%an%n%ae%n%s"
    log = run_git(root, *_EVERY_BRANCH, "--date-order", fields, "--") or b""
    for record in log.decode(errors="replace").split("\0"):
        if record.count("\n") >= 5:
            name, parents, time, author, email, subject = record.split("\n", 5)
            person, changed = Person(author, email), tuple(changes.get(name, ()))
            yield Commit(name, tuple(parents.split()), float(time or 0), person, subject, changed)


def _by_commit(raw: bytes | None) -> dict[str, list[FileChange]]:
    """Reads `--raw -z`, in which a commit's id comes before a header and a path for each file."""
    found: dict[str, list[FileChange]] = {}
    changes: list[FileChange] = []
    words = iter(os.fsdecode(raw or b"").split("\0"))
    for word in words:
        if word.lstrip().startswith(":"):
            _, _, old, new, status = word.split()
            changes.append(FileChange(next(words, ""), status, old, new))
        else:
            changes = found.setdefault(word.strip(), [])
    return found


def changes_between(root: str, pairs: Sequence[tuple[str, str]]) -> dict[str, list[FileChange]]:
    """For each old and new commit, by the new one. Takes one git process."""
    request = "".join(f"{new} {old}\n" for old, new in pairs).encode()
    options = ("--stdin", "-r", "-z", "--raw", "--no-abbrev")
    return _by_commit(request and run_git(root, "diff-tree", *options, stdin=request))


def diffstats(root: str, pairs: Sequence[tuple[str, str]]) -> list[tuple[FileStat, ...]]:
    """For each old and new commit, the changes outside `.cockpit/`. Takes one git process."""
    request = "".join(f"{new} {old}\n" for old, new in pairs).encode()
    options = ("--stdin", "--always", "-r", "-z", "--numstat", "--no-ext-diff", "--no-textconv")
    output = request and run_git(root, "diff-tree", *options, "--", *OUTSIDE_COCKPIT, stdin=request)
    found: list[list[FileStat]] = []
    for record in (output or b"").decode(errors="replace").split("\0"):
        if record.count("\t") >= 2 and found:
            added, removed, path = record.split("\t", 2)  # a binary file's counts are "-"
            found[-1].append(
                FileStat(path, int(added.strip("-") or 0), int(removed.strip("-") or 0))
            )
        elif record:
            found.append([])
    return list(map(tuple, found)) if len(found) == len(pairs) else [()] * len(pairs)
