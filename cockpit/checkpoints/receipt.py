"""Judges what a branch changes by the evidence on record: the receipt for a pull request.

The evidence is the checkpoints that the branch adds, and then the one that this clone would write
now. So a clone with no logs reaches the author's verdict by the same rules.
"""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.globs import covering
from cockpit.base.paths import relative
from cockpit.base.settings import Settings
from cockpit.checkpoints.audit import (
    is_weakening,
    remember_accepted,
    what_of,
    without_private_files,
)
from cockpit.checkpoints.draft import CheckpointDraft
from cockpit.checkpoints.file_format import FOLDER, RULES_FOLDER, names_in
from cockpit.checkpoints.privacy import scrub
from cockpit.checkpoints.records import shared_folder, written_here
from cockpit.checkpoints.repository import parse_item, read_file, same_person, time_of
from cockpit.checkpoints.settling import (
    RecordedRun,
    Settling,
    counts_failures,
    hides_its_check,
    latest_runs,
    mentions,
)
from cockpit.evidence.claims import CLAIM
from cockpit.evidence.weakening import WEAKENED
from cockpit.evidence.weakening_rules import Weakening, describe, weakenings
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import AcceptedWeakening, Checkpoint, Entry
from cockpit.model.items import Item
from cockpit.model.tree import is_code, is_settings
from cockpit.repo.branch_diff import Blobs, BranchDiff, branch_diff
from cockpit.repo.changes import blob_texts, read_texts
from cockpit.repo.checkout import Checkout
from cockpit.repo.git import git_paths
from cockpit.repo.history import read_blobs
from cockpit.store.editor import Author, Editor, require_person
from cockpit.store.item_files import MAX_ITEM_BYTES
from cockpit.store.paths import SHARED_FOLDER
from cockpit.store.store import Store

ReceiptVerdict = Literal["verified", "failing", "unverified", "no-evidence"]
Coverage = Literal["verified", "unverified", "changed-since", "uncommitted", "no-check-needed"]
"""`uncommitted` is a file whose present content is covered, while its committed content is not."""


class FileCoverage(NamedTuple):
    path: str
    state: Coverage


class Failing(NamedTuple):
    title: str
    command: str
    error: str | None


class Weakened(NamedTuple):
    path: str
    what: str
    line: str | None = None
    accepted_by: str | None = None


class TouchedRule(NamedTuple):
    id: str
    title: str
    why: str


class Receipt(NamedTuple):
    diff: BranchDiff
    files: list[FileCoverage]
    checks: list[RecordedRun]
    """The latest result of each, newest first."""
    failures: list[Failing]
    weakened: list[Weakened]
    claims: list[str]
    skipped_hooks: list[str]
    rules: list[TouchedRule]
    checkpoints: list[str]
    """The ids of those that it rests on."""
    unreadable: list[str]

    @property
    def untested(self) -> list[FileCoverage]:
        return [one for one in self.files if one.state not in ("verified", "no-check-needed")]

    @property
    def unaccepted(self) -> list[Weakened]:
        return [one for one in self.weakened if not one.accepted_by]

    @property
    def uncommitted(self) -> list[str]:
        return [path for path, one in self.diff.files.items() if one.present != one.committed]

    @property
    def verdict(self) -> ReceiptVerdict:
        if self.failures:
            return "failing"
        if not (self.untested or self.unaccepted):
            return "verified"
        return "unverified" if self.checks else "no-evidence"


class Receipts:
    """`current_draft` gives the checkpoint that this clone would write now."""

    def __init__(
        self,
        checkout: Checkout,
        store: Store,
        settings: Settings,
        actor: Author,
        current_draft: Callable[[BranchDiff], CheckpointDraft],
    ) -> None:
        self._checkout = checkout
        self._store = store
        self._settling = Settling(checkout.root, lambda: settings.checks)
        self._actor: Author = actor
        self._current_draft = current_draft

    def make(self, base: str | None = None) -> Receipt:
        diff = branch_diff(self._checkout, base)
        draft = self._current_draft(diff)
        diff = without_private_files(diff, draft.private)
        written, unreadable = self._added_checkpoints(diff)
        records = [*written, draft.checkpoint]
        checks = self._checks(records)
        current = self._latest(records)
        failures = list(self._standing_failures(records))
        gaps = list(self._standing_gaps(current, records, checks))
        return Receipt(
            diff,
            _files(diff, records),
            checks,
            _failures(failures) or _unlisted_failures(current, failures, checks),
            self._weakened(diff, records, gaps),
            _titles(gaps, CLAIM),
            _titles(gaps, "bypass:"),
            self._rules(diff, records),
            [one.id for one in written],
            unreadable,
        )

    def accept(self, path: str, folder: str, base: str | None, editor: Editor) -> None:
        """Records a person's confirmation that the checks in a file were weakened on purpose.

        The path starts at `folder`, or at the repo's top as the receipt shows it.
        """
        require_person(self._actor, "accept a weakened check")
        full = os.path.normpath(os.path.join(os.path.realpath(folder), path))
        name = relative(full, self._checkout.root)
        receipt = self.make(base)
        weakened = next((one for one in receipt.weakened if one.path in (path, name)), None)
        if weakened is None:
            paths = ", ".join(one.path for one in receipt.unaccepted)
            hint = f"It has: {paths}." if paths else "Nothing waits to be accepted."
            raise CockpitError(f"The receipt has no weakened check in {path}.", hint)
        seen = tuple(one.identity for one in self._in_diff(receipt.diff).get(weakened.path, ()))
        by = self._checkout.author() or "someone"
        remember_accepted(self._store, [AcceptedWeakening(weakened.path, weakened.what, by, seen)])
        self._store.record("person", "accept a weakening", author=by, detail=weakened.path)
        gaps = (item for item in self._store.items if is_weakening(item) and item.live)
        if ids := [item.id for item in gaps if item.files == (weakened.path,)]:
            editor.close(*ids)

    def _added_checkpoints(self, diff: BranchDiff) -> tuple[list[Checkpoint], list[str]]:
        """By file and not by branch name, which a rename loses and a CI clone never has."""
        folder, in_base = shared_folder(self._store), f"{diff.base}:{FOLDER}"
        earlier = git_paths(self._checkout.root, "ls-tree", "-z", "--name-only", in_base) or ()
        read = {name: read_file(folder, name) for name in names_in(folder) if name not in earlier}
        written = sorted((one for one in read.values() if one and one.describes_work), key=time_of)
        return written, [f"{FOLDER}/{name}" for name, one in read.items() if one is None]

    def _checks(self, records: Sequence[Checkpoint]) -> list[RecordedRun]:
        found = latest_runs(records)
        return [
            run._replace(superseded=self._settling.passed_since(run.command, run.time, found))
            if run.outcome != "passed"
            else run
            for run in found
        ]

    def _own_ids(self) -> set[str]:
        """Those that the last record speaks for. It knows nothing of other worktrees' findings."""
        written = written_here(self._store).items()
        return {name for name, one in written if one.worktree == self._store.paths.worktree}

    def _latest(self, records: Sequence[Checkpoint]) -> list[Checkpoint]:
        """Without those whose writer has a newer one. The last is this clone's, as it stands."""
        own = self._own_ids()
        return [
            record
            for place, record in enumerate(records, 1)
            if record.id not in own and not any(_replaces(one, record) for one in records[place:-1])
        ]

    def _standing_failures(self, records: Sequence[Checkpoint]) -> Iterator[Entry]:
        own = self._own_ids()
        for place, record in enumerate(records, 1):
            later = records[place:]
            informed = [one for one in later[:-1] if same_person(one.person, record.person)]
            for entry in () if record.id in own else record.under(sections.FAILURES):
                if self._settling.failure_stands(entry, record, later, informed):
                    yield entry

    def _standing_gaps(
        self, current: list[Checkpoint], records: list[Checkpoint], checks: list[RecordedRun]
    ) -> Iterator[Entry]:
        """Those that no later checkpoint mentions, and no later pass settles."""
        for record in current:
            later = records[records.index(record) + 1 :]
            for entry in record.under(sections.GAPS):
                check = entry.detail("check")
                if any(mentions(one, entry) or _accepts(one, entry) for one in later):
                    continue
                since = time_of(record)
                if not (later and check and self._settling.passed_since(check, since, checks)):
                    yield entry

    def _in_diff(self, diff: BranchDiff) -> dict[str, list[Weakening]]:
        """In the commits, and in the working tree where that differs."""
        root = self._checkout.root
        files = {
            path: one for path, one in diff.files.items() if is_code(path) or is_settings(path)
        }
        blobs = {blob for one in files.values() for blob in (one.base, one.committed) if blob}
        texts: dict[str, str | None] = {"": None, **blob_texts(root, blobs)}
        committed = {
            path: (texts[one.base], texts[one.committed])
            for path, one in files.items()
            if one.base in texts and one.committed in texts
        }
        dirty = [(path, one.base) for path, one in files.items() if one.present != one.committed]
        present = {path: (old, new) for path, _, old, new in read_texts(root, dirty)}
        found = [*weakenings(committed), *(weakenings(committed | present) if present else ())]
        # Only a log can tell a stub in finished work from one that is meant.
        distinct = {(one.path, one.identity): one for one in found if one.needs != "done"}
        in_order = sorted(distinct.values(), key=lambda one: one.path)
        return {path: list(some) for path, some in groupby(in_order, lambda one: one.path)}

    def _weakened(
        self, diff: BranchDiff, records: Sequence[Checkpoint], standing: Sequence[Entry]
    ) -> list[Weakened]:
        """Those that the diff shows, and those that only a log could."""
        accepted = [one for record in records for one in record.accepted if one.path in diff.files]
        rows = {one.path: Weakened(one.path, one.what, None, one.by) for one in accepted}
        still_open = {
            path: what_of(entry.text)
            for entry in standing
            if entry.key.startswith(WEAKENED)
            for path in entry.files
            if path in diff.files
        }
        rows |= {path: Weakened(path, what) for path, what in still_open.items()}
        for path, found in self._in_diff(diff).items():
            by = {name: one.by for one in accepted if one.path == path for name in one.changes}
            new = [one for one in found if one.identity not in by]
            names = [] if new or path in still_open else [by[one.identity] for one in found]
            line = scrub((new or found)[0].line, self._checkout.root)
            rows[path] = Weakened(
                path, describe(found), line, ", ".join(dict.fromkeys(names)) or None
            )
        return sorted(rows.values(), key=lambda one: (bool(one.accepted_by), one.path))

    def _rules(self, diff: BranchDiff, records: Sequence[Checkpoint]) -> list[TouchedRule]:
        raised = {name for record in records for name in record.rules_raised}
        paths = [path for path in diff.files if not path.startswith(f"{SHARED_FOLDER}/")]
        changed = {
            path: blobs
            for path, blobs in diff.files.items()
            if posixpath.dirname(path) == RULES_FOLDER
        }
        rules = {rule.id: rule for rule in self._earlier_rules(changed)}
        rules |= {item.id: item for item in self._store.items if item.kind == "rule"}
        found = []
        for rule in rules.values():
            # A rule that git does not carry is this person's own, and may quote a prompt.
            if rule.private or rule.local or not (rule.status == "open" or rule.path in changed):
                continue
            if why := "; ".join(_reasons(rule, paths, changed.get(rule.path), rule.id in raised)):
                found.append(TouchedRule(rule.id, rule.title, why))
        return sorted(found, key=lambda one: (one.why.startswith("applies"), one.title))

    def _earlier_rules(self, changed: dict[str, Blobs]) -> Iterator[Item]:
        """As the base has them, so that a branch cannot hide a rule by deleting it."""
        earlier = {one.base for one in changed.values() if one.base}
        contents = read_blobs(self._checkout.root, earlier, MAX_ITEM_BYTES)
        for path, blobs in changed.items():
            if rule := parse_item(contents.get(blobs.base), "rule", posixpath.basename(path)):
                yield rule._replace(path=path)


def _files(diff: BranchDiff, records: Sequence[Checkpoint]) -> list[FileCoverage]:
    covered: dict[str, set[str]] = {}
    for record in records:
        for one in record.covered:
            covered.setdefault(one.path, set()).add(one.blob)
    return [
        FileCoverage(path, _coverage(path, blobs, covered.get(path, set())))
        for path, blobs in diff.files.items()
        if not path.startswith(f"{SHARED_FOLDER}/")
    ]


def _coverage(path: str, blobs: Blobs, covered: set[str]) -> Coverage:
    if not is_code(path):
        return "no-check-needed"
    if blobs.present not in (blobs.base, *covered):
        return "changed-since" if covered else "unverified"
    return "verified" if blobs.committed in (blobs.base, *covered) else "uncommitted"


def _failures(standing: Sequence[Entry]) -> list[Failing]:
    """Of checks. A push that was refused, say, is no fault of the change."""
    found = (
        Failing(entry.text, check, entry.detail("error"))
        for entry in standing
        if (check := entry.detail("check"))
    )
    return list(dict.fromkeys(found))


def _unlisted_failures(
    records: Sequence[Checkpoint], standing: Sequence[Entry], checks: Sequence[RecordedRun]
) -> list[Failing]:
    """A failure that is only counted, or names no check, still fails."""
    if not (any(map(counts_failures, records)) or any(map(hides_its_check, standing))):
        return []
    failed = (run for run in checks if run.outcome == "failed" and not run.superseded)
    return [Failing("Its last run failed", run.command, run.summary) for run in failed]


def _replaces(later: Checkpoint, record: Checkpoint) -> bool:
    """One written in a clone that has seen no check knows nothing of the earlier one's gaps."""
    return same_person(later.person, record.person) and bool(later.checks)


def _accepts(later: Checkpoint, entry: Entry) -> bool:
    accepted = {one.path for one in later.accepted}
    return entry.key.startswith(WEAKENED) and accepted.issuperset(entry.files)


def _titles(entries: Sequence[Entry], prefix: str) -> list[str]:
    return list(dict.fromkeys(one.text for one in entries if one.key.startswith(prefix)))


def _reasons(rule: Item, paths: list[str], own_file: Blobs | None, raised: bool) -> Iterator[str]:
    def reached(globs: Sequence[str]) -> str:
        found = [path for path in paths if covering(globs, path)] if globs else []
        return "".join(found[:1]) + f" and {len(found) - 1} more" * (len(found) > 1)

    if denied := reached(rule.deny_files):
        yield f"forbids changing {denied}"
    if raised:
        yield "a guard raised it"
    if own_file:
        verb = "added" if not own_file.base else "changed" if own_file.present else "deleted"
        yield f"{verb} by this branch"
    if not denied and (named := reached(rule.files)):
        yield f"applies to {named}"
