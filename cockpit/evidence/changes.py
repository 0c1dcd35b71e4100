"""Which code has changed since tests last passed over it, according to the logs and to git."""

import posixpath
from collections.abc import Container, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple, NotRequired, TypedDict

from cockpit.base.redaction import redact
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.lessons import runs_an_editing_tool
from cockpit.evidence.runs import Run, Runs
from cockpit.evidence.tracker import Edit, Observation, Tracker, keep_best, last_seen
from cockpit.model.commands import Check, CheckResult
from cockpit.model.items import Evidence, Item
from cockpit.model.tree import Committed, Covered, FileState, TreeState, is_code
from cockpit.shell.command import within
from cockpit.shell.coverage import is_narrow, parts_of, reaches

_CITED = 5
_MOST_TESTED = 60
_COVERED_FILES = 2000
_COVERED_VERSIONS = 4
_NO_TEXT = ""
_DEPTH = 4


class Trail(NamedTuple):
    """A file's edits since some point, to tell when all are undone. It then has no trail."""

    origin: Literal["edited", "added", "committed"] = "edited"
    edits: tuple[str, ...] = ()
    """Their fingerprints, oldest first. One whose text is not known can never be undone."""


_UNEDITED = Trail()
_UNLOGGED = Trail(edits=(_NO_TEXT,))
_COMMITTED = Trail("committed")


class TrackedChange(TypedDict):
    time: float
    trail: Trail | None
    """The edits since tests last passed over the file."""
    by: NotRequired[str]
    """Whose log shows the latest edit. Absent if only git does."""
    deleted: NotRequired[bool]
    digest: NotRequired[str]
    """The content at git's last scan, if no edit has been logged since."""
    tested: NotRequired[str]
    """The content that tests last passed over."""
    base: NotRequired[str]
    """The committed content that the untested edits started from."""
    passed: NotRequired[Covered]
    """The run that tested it, until git has shown which content that was."""
    undone: NotRequired[bool]
    returned: NotRequired[float]
    """When it came back from a stash or another branch. Tests that ran meanwhile did not see it."""
    branch: NotRequired[str | None]
    """Where it was committed. An uncommitted change goes wherever the checkout does."""


class GitScan(NamedTuple):
    """What git showed when it was last asked."""

    time: float
    head: str | None
    dirty: frozenset[str]
    files: dict[str, FileState]


class GitSnapshot(NamedTuple):
    """What no log can give again: git shows a commit's changes only while the commit is new."""

    scan: GitScan
    files: dict[str, TrackedChange]
    covered: dict[str, list[Covered]]

    def differs_from(self, other: "GitSnapshot") -> bool:
        """In more than the time of the scan."""
        return self._replace(scan=self.scan._replace(time=other.scan.time)) != other


class ChangesState(TypedDict):
    files: dict[str, TrackedChange]
    citations: dict[str, Evidence]
    """For the latest few files that a log shows being edited."""
    branch: str | None
    scan: GitScan | None
    covered: dict[str, list[Covered]]
    """By path, the latest few contents that tests passed over, oldest first."""
    unnamed_edit: float
    """When a script or a formatter last ran, which may have changed any file."""


class Changes(Tracker):
    event_types = (object,)

    def __init__(self, state: ChangesState, runs: Runs) -> None:
        self._state = state
        self._runs = runs
        self.files = state["files"]
        self.covered = state["covered"]
        self._uncited: dict[str, tuple[Edit, Observation]] = {}
        """Each file's latest edit, until `citations` is read."""

    @property
    def citations(self) -> dict[str, Evidence]:
        if self._uncited:
            self.flush()
        return self._state["citations"]

    def flush(self) -> None:
        citations = self._state["citations"]
        for path, (edit, seen) in self._uncited.items():
            verb = {"add": "Created", "delete": "Deleted"}.get(edit.change, "Edited")
            citations[path] = seen.cite(f"{verb} {path}")
        keep_best(citations, _CITED, attrgetter("time"))
        self._uncited.clear()

    @property
    def branch(self) -> str | None:
        return self._state["branch"]

    @property
    def has_scanned(self) -> bool:
        return self._state["scan"] is not None

    def untested(self) -> dict[str, TrackedChange]:
        passed = self.last_pass()
        return {
            path: change
            for path, change in self.files.items()
            if change["trail"] and not self._pass_over(path, change, passed)
        }

    def observe(self, seen: Observation) -> None:
        scan = self._state["scan"]
        if seen.event.branch and (scan is None or seen.time >= scan.time):
            self._state["branch"] = seen.event.branch
        if not seen.is_work:
            return
        for edit in seen.edits:
            before = self.files.get(edit.path)
            nothing_to_restore = (
                edit.change == "restore" and before and before["trail"] == _COMMITTED
            )
            if is_code(edit.path) and not nothing_to_restore:
                self.files[edit.path] = _after_edit(before, edit, seen)
                self._uncited[edit.path] = edit, seen
        if seen.verdict and self.files and runs_an_editing_tool(seen.ran.command):
            self._state["unnamed_edit"] = seen.time
        if seen.commits:
            for change in self.files.values():
                change["trail"] = change["trail"] and after_commit(change["trail"])
        for result in seen.results:
            if result.outcome == "passed":
                self._apply_pass(result, seen)
                self._trim()
        if seen.unstashes:
            for change in self.files.values():
                if not change["trail"] and self._is_as_logged(change):
                    change["returned"] = seen.time

    def _is_as_logged(self, change: TrackedChange) -> bool:
        """Whether to go by the log for content that git rewrote before any scan had seen it."""
        known_at = change["passed"].time if "passed" in change else change["time"]
        unscanned = "by" in change and "digest" not in change and not change.get("undone")
        return unscanned and self._state["unnamed_edit"] <= known_at

    def _apply_pass(self, result: CheckResult, seen: Observation) -> None:
        run = self._runs.as_run(result, seen)
        # Calls sent together run in turn, so an edit before the result in one log was in the run.
        in_turn = run if self._runs.in_background(seen) else run._replace(started=run.time)
        afterwards, actor = _written_after(result.check, seen), seen.actor
        for path, change in self.files.items():
            if change["trail"] and path not in afterwards:
                own = change.get("by") == actor
                if _is_tested_by(in_turn if own else run, path, change):
                    _mark_tested(path, change, run)

    def _pass_over(self, path: str, change: TrackedChange, last_pass: float) -> Run | None:
        since = _in_place_since(change)
        if since >= last_pass:
            return None
        return self._runs.pass_since(since, lambda run: _is_tested_by(run, path, change))

    def record_tested(self, files: Mapping[str, FileState]) -> None:
        """Records each file's present content, if a passing run has seen it."""
        passes = [run for run in self._runs.newest("test") if run.outcome == "passed"]
        for path, file in files.items():
            change = self.files.get(path)
            if (change and change["trail"]) or redact(path) != path:
                continue
            proof = change.pop("passed", None) if change else None
            if not (change and change.get("tested") == file.digest):
                proof = None
            if run := next((run for run in passes if _saw_content(run, path, file)), None):
                proof = _as_covered(path, run)
            if proof:
                self._record(proof._replace(blob=file.digest))
        keep_best(self.covered, _COVERED_FILES, lambda versions: versions[-1].time)

    def _record(self, proof: Covered) -> None:
        by_time = sorted([*self.covered.get(proof.path, ()), proof], key=lambda one: one.time)
        latest = sorted({one.blob: one for one in by_time}.values(), key=lambda one: one.time)
        self.covered[proof.path] = latest[-_COVERED_VERSIONS:]

    def written(self, path: str, file: FileState) -> float:
        """When this content was made, which is before the file's time if git has put it back."""
        change = self.files.get(path)
        if change and "by" in change and change.get("digest", file.digest) == file.digest:
            return min(change["time"], round(file.modified, 3))
        return round(file.modified, 3)

    def last_pass(self) -> float:
        run = self._runs.pass_since(0, lambda run: run.check.kind == "test")
        return run.time if run else 0.0

    def _trim(self) -> None:
        keep_best(
            self.files, _MOST_TESTED, lambda c: ("digest" in c, c["time"]), lambda c: not c["trail"]
        )

    @property
    def tree(self) -> TreeState | None:
        watched = frozenset(
            path
            for path, change in self.files.items()
            if change["trail"] or "passed" in change or "branch" in change
        )
        scan = self._state["scan"]
        if scan is None:
            edited = {path: self.files[path]["time"] for path in watched}
            return TreeState(watched=watched, edited=edited) if watched else None
        return TreeState(scan.time, scan.head, self.branch, scan.dirty, {}, watched, scan.files)

    def snapshot(self) -> GitSnapshot | None:
        scan = self._state["scan"]
        return GitSnapshot(scan, self.files, self.covered) if scan else None

    def restore(self, saved: GitSnapshot) -> None:
        """Takes back an earlier snapshot, after the logs have been read again."""
        for path, change in saved.files.items():
            if path not in self.files or self.files[path]["time"] <= change["time"]:
                self.files[path] = change
        self.covered.update(saved.covered)
        self._state["scan"] = saved.scan

    def keep_gap(self, gap: Item, tree: TreeState) -> None:
        """For git's first scan, when there is no snapshot.

        A logged edit to a file that is now clean would pass for undone. If a stored gap lists the
        file, and it has not been written since, then the edit was committed.
        """
        written_by = last_seen(gap) + _COARSEST_FILE_TIME
        for path in set(gap.files) - tree.dirty:
            change, file = self.files.get(path), tree.files.get(path)
            if change and change["trail"] and file and file.modified <= written_by:
                change.update({"branch": gap.branch, "trail": _COMMITTED, "digest": file.digest})

    def see_tree(self, tree: TreeState, rewritten: Container[str]) -> None:
        """`rewritten` are the files whose content only a commit still shows."""
        previous = self._state["scan"] or GitScan(0.0, None, frozenset(), {})
        # There may be 100,000 files, so what is known of a path is not worked out again: the last
        # scan's names hold no secret, and a file that is dirty or tracked here is code.
        files = {
            path: file
            for path, file in sorted(tree.files.items())
            if path in previous.files or redact(path) == path
        }
        code = {
            path: file
            for path, file in files.items()
            if path in tree.dirty or path in self.files or is_code(path)
        }
        for path, file in code.items():
            commit = tree.committed.get(path)
            if not (commit or path in tree.dirty):
                continue
            before = previous.files.get(path)
            if path in self.files or not before or before.digest != file.digest:
                if path in tree.dirty:
                    self._see_written(path, file)
                elif commit and path in rewritten:
                    self._see_rewritten(path, file, commit, first=not previous.time)
                elif commit and previous.time:
                    self._see_written(path, file._replace(modified=min(file.modified, commit.time)))
            change = self.files.get(path)
            if change and change["trail"] and path in tree.bases:
                change.setdefault("base", tree.bases[path])
            if commit and change and change["trail"] and change["time"] <= commit.time:
                change.setdefault("digest", file.digest)
                self._see_committed(path, change, commit)
        passed = self.last_pass()
        for path, change in self.files.items():
            if "branch" in change and change.get("undone"):
                _see_taken_back(change, tree.files.get(path))
            if change["trail"] and path not in tree.dirty and change["time"] <= tree.time:
                _see_clean(change, path, tree)
            elif "branch" in change and path in tree.dirty:
                change["branch"] = tree.branch
            if change["trail"] and (run := self._pass_over(path, change, passed)):
                _mark_tested(path, change, run)
        self.record_tested(code)
        self._state["scan"] = GitScan(tree.time, tree.head, tree.dirty.intersection(files), files)
        self._state["branch"] = tree.branch or self.branch
        self._trim()

    def _see_committed(self, path: str, change: TrackedChange, commit: Committed) -> None:
        """Until its first commit, a change was on whichever branch the tests ran on."""
        loose_until = 0 if "branch" in change else commit.time - 1
        change.update({"branch": commit.branch, "trail": _COMMITTED})

        def tests_it(run: Run) -> bool:
            was_loose = run.time < loose_until and not run.commit
            return _is_tested_by(run._replace(branch=None) if was_loose else run, path, change)

        if run := self._runs.pass_since(_in_place_since(change), tests_it):
            _mark_tested(path, change, run)

    def _see_rewritten(self, path: str, file: FileState, commit: Committed, *, first: bool) -> None:
        """The time at which it was written is lost, and the commit's is the latest it can be."""
        change = self.files.get(path)
        as_logged = change and self._is_as_logged(change)
        # A run after the commit, whose time is rounded up, may have been on a branch without it.
        if change and "passed" in change and change["passed"].time > commit.time - 1:
            change["trail"] = _COMMITTED
            change.pop("passed")
            change.pop("tested", None)
        if change and as_logged and (change["trail"] or not first):
            self._see_written(path, file._replace(modified=change["time"]))
        elif not first:
            self._see_written(path, file)

    def _see_written(self, path: str, file: FileState) -> None:
        if (change := self.files.get(path)) is None:
            change = self.files[path] = TrackedChange(time=round(file.modified, 3), trail=_UNLOGGED)
        if path in self.covered and any(one.blob == file.digest for one in self.covered[path]):
            change["tested"] = file.digest
        _see_content(change, file)
        if "by" not in change:
            self.citations.pop(path, None)


def _written_after(check: Check, seen: Observation) -> set[str]:
    """The files that a line names only after the check, as in `pytest && sed -i ... tax.py`."""
    line = seen.ran.command
    at = line.rfind(check.runner.removeprefix("task:"))
    return {e.path for e in seen.edits if line.find(e.path.rpartition("/")[2]) > at >= 0}


# One changed file, according to the log and to git

# A log stamps an edit a moment before or after the file is written.
_SLACK = 0.05
_COARSEST_FILE_TIME = 2


def _after_edit(before: TrackedChange | None, edit: Edit, seen: Observation) -> TrackedChange:
    edits = extend_trail(before["trail"] if before else None, edit)
    change = TrackedChange(time=seen.time, trail=edits, by=seen.actor)
    if before and "tested" in before:
        change["tested"] = before["tested"]
    if before and before["trail"] and "base" in before:
        change["base"] = before["base"]
    if before and before["trail"] and "branch" in before:
        change["branch"] = seen.event.branch or before["branch"]
    if edit.change == "delete":
        change["deleted"] = True
    if not edits:
        change["undone"] = True
    return change


def _in_place_since(change: TrackedChange) -> float:
    return change.get("returned", change["time"])


def _is_tested_by(run: Run, path: str, change: TrackedChange) -> bool:
    return (
        run.started >= _in_place_since(change)
        and (not run.commit or change["trail"] == _COMMITTED)  # CI sees only what was committed
        and (not run.branch or change.get("branch") in (None, run.branch))
        and exercises(run.check, path)
    )


def _saw_content(run: Run, path: str, file: FileState) -> bool:
    return not run.commit and run.started >= file.modified and exercises(run.check, path)


def _as_covered(path: str, run: Run) -> Covered:
    source = "ci" if run.commit else "user" if run.by_user else run.citation.agent or "user"
    return Covered(path, "", run.check.command, run.time, source)


def _mark_tested(path: str, change: TrackedChange, run: Run) -> None:
    change.update({"trail": None, "passed": _as_covered(path, run)})
    change.pop("base", None)
    change.pop("branch", None)
    change.pop("returned", None)
    if "digest" in change:
        change["tested"] = change["digest"]


def _see_content(change: TrackedChange, file: FileState) -> None:
    """Records content that is somebody's own work: dirty, or committed here."""
    time = round(file.modified, 3)
    as_logged = time <= _in_place_since(change) + _SLACK if file.digest else change.get("deleted")
    if file.digest == change.get("tested"):
        change["trail"] = None
    elif file.digest == change.get("digest"):
        if change.get("undone"):
            change.update({"trail": _UNLOGGED, "returned": time})
    elif "digest" in change or not as_logged:
        change.update({"time": time, "trail": _UNLOGGED})
        change.pop("returned", None)
        change.pop("passed", None)
        change.pop("by", None)
    if change.pop("undone", None) or not change["trail"]:
        change.pop("base", None)
        change.pop("branch", None)
    change["digest"] = file.digest
    if not change["trail"]:
        change["tested"] = file.digest


def _see_taken_back(change: TrackedChange, file: FileState | None) -> None:
    """A commit that was reset or reverted may come back, as on a branch that was made for it."""
    if file and file.digest == change.get("digest") != change.get("base"):
        change.update({"trail": _COMMITTED, "returned": round(file.modified, 3)})
        change.pop("undone", None)


def _see_clean(change: TrackedChange, path: str, tree: TreeState) -> None:
    """An untested file that matches the last commit was committed, or else put back."""
    file = tree.files.get(path)
    if "branch" in change:
        moved = tree.branch not in (None, change["branch"])
        if moved and file and file.digest == change.get("digest"):
            change.update({"branch": tree.branch, "returned": round(file.modified, 3)})
        elif tree.branch == change["branch"] and file and file.digest == change.get("base"):
            change.update({"trail": None, "undone": True})
        return
    # A file that has not been written since its logged edit cannot have been put back.
    untouched = file and file.modified < change["time"] - _COARSEST_FILE_TIME
    if tree.ignores(path) or "digest" in change or not untouched:
        change.update({"trail": None, "undone": True})


# Trails


@lru_cache(maxsize=4)  # three trackers ask about the same edit
def fingerprints(edit: Edit) -> tuple[str, str] | tuple[None, None]:
    """Name the edit, and the one that it would undo. None if the log lacks its text."""
    if edit.removed is None or edit.added is None or edit.removed == edit.added:
        return None, None
    removed, added = edit.removed.strip("\n"), edit.added.strip("\n")
    return digest(removed, added), digest(added, removed)


def extend_trail(trail: Trail | None, edit: Edit) -> Trail | None:
    origin, edits = trail or _UNEDITED
    if edit.change == "restore":
        return _COMMITTED if origin == "committed" else None
    if edit.change == "discard":
        return None
    if edit.change == "delete":
        return Trail(origin, (_NO_TEXT,))
    # A shell line does not say whether the file that it wrote was there before.
    if trail is None and (edit.change == "add" or edit.added is None):
        return Trail("added")
    made, undone = fingerprints(edit)
    if edits and edits[-1] == undone:
        shorter = Trail(origin, edits[:-1])
        return None if shorter == _UNEDITED else shorter
    edits = (*edits, made or _NO_TEXT)
    return Trail(origin, edits if len(edits) <= _DEPTH + 2 else (_NO_TEXT, *edits[-_DEPTH:]))


def after_commit(trail: Trail) -> Trail:
    """No later edit takes back what was committed. A new file may have been left out of it."""
    return trail if trail.origin == "added" else _COMMITTED


# Whether a passing test run covers a changed file

_TEST_FILE = lazy_pattern(
    r"(?:^|/)(?:test_[^/]*+|tests?\.\w++|__tests__/.*+)$|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w++$"
    r"|(?:^|/)tests/[^/]*\.rs$"
)
_FIXTURE = lazy_pattern(r"(?:^|/)(?:testdata|_*fixtures_*)/")
_LEAVES_OUT = lazy_pattern(r"--(?:ignore|exclude|deselect)\b")
_SUITE = lazy_pattern(r"([\w.]+?)\.?(?:Unit)?Tests")
_PICKS_BY_NAME = lazy_pattern(r"[\w:|^$-]++")
_EVERYDAY = ((), ("-short",))
_TEST_MARK = lazy_pattern(r"^test_|[_-](?:test|spec)$|Tests?$")


@lru_cache(maxsize=4096)
def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path[-200:]))


@lru_cache(maxsize=512)
def is_whole(check: Check) -> bool:
    """Whether it runs the whole suite. Leaving out only the slow tests counts as that."""
    return check.selectors in _EVERYDAY and not is_narrow(check._replace(selectors=()))


@lru_cache(maxsize=2048)
def exercises(check: Check, path: str) -> bool:
    """A narrow run covers only what it was aimed at: `test_cart.py` for `cart.py`."""
    # A fixture is data to the tests beside it, whatever language it is written in.
    subject = posixpath.dirname(path) + "/" if _FIXTURE.search(path) else path
    if check.kind != "test" or not reaches(check, subject):
        return False
    if check.selectors and all(map(_LEAVES_OUT.match, check.selectors)):
        # Leaving some tests out still covers the code, but not those tests.
        left_out = (
            each.replace("=", " ").split()[-1].partition("::")[0] for each in check.selectors
        )
        if any(within(path, posixpath.join(check.folder, each.rstrip("/"))) for each in left_out):
            return False
        check = check._replace(selectors=())
    if is_whole(check) or any(_is_suite_of(aim, path) for aim in check.selectors or check.targets):
        return True
    if check.selectors not in _EVERYDAY and not is_test_file(path):
        named = any(_is_named_by(selector, path) for selector in check.selectors)
        return named and exercises(check._replace(selectors=()), path)
    folder = posixpath.dirname(path).partition("/testdata")[0]
    return any(
        (within(path, target) if check.recursive else target in (path, folder))
        or (subject_of(target) == subject_of(path) and not is_test_file(path))
        for target in check.targets or (check.folder,)
    )


def _is_named_by(selector: str, path: str) -> bool:
    """`cart` picks the tests of `cart.py` and `cart/`, and `TestCartTotal` those of `cart.go`."""
    if selector.startswith("-") or not _PICKS_BY_NAME.fullmatch(selector):
        return False
    subject, words = parts_of(subject_of(path)), parts_of(selector)
    folder = posixpath.basename(posixpath.dirname(path))
    in_folder = bool(folder) and words == parts_of(folder)
    return in_folder or (bool(subject) and set(subject) <= set(words) - {"test", "tests"})


def _is_suite_of(aim: str, path: str) -> bool:
    """The test project `Shop.Tests` or `ShopTests` is the whole suite of `Shop` and `Shop.Web`."""
    suite = "Tests" in aim and _SUITE.fullmatch(posixpath.basename(aim))
    if not suite:
        return False
    folders = path.split("/")[:-1]
    if any(map(_SUITE.fullmatch, folders)):
        return posixpath.basename(aim) in folders
    return any(f"{folder}.".startswith(f"{suite[1]}.") for folder in folders)


@lru_cache(maxsize=1024)
def subject_of(path: str) -> str:
    """`cart`, for both `cart.py` and `test_cart.py`."""
    return _TEST_MARK.sub("", posixpath.basename(path).partition(".")[0])
