"""What in a checkpoint calls for a lead's attention, and whether it has been dealt with since."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from cockpit.base.clock import DAY
from cockpit.base.text import plural
from cockpit.checkpoints.repository import CheckpointRepository, is_recent, same_person, time_of
from cockpit.checkpoints.settling import Settling, latest_runs
from cockpit.evidence.claims import CLAIM
from cockpit.evidence.gaps import CHANGED
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import Checkpoint, Entry, is_accepted_copy
from cockpit.model.items import Item
from cockpit.model.tree import is_code
from cockpit.repo.checkout import Checkout
from cockpit.repo.history import History, any_has_file, changes_between
from cockpit.store.paths import StorePaths
from cockpit.store.settings import read_settings

ConcernKind = Literal[
    "failure", "changes-requested", "claim", "gap", "rule-dropped", "loop", "blocked", "handoff"
]
CONCERN_LABELS: dict[ConcernKind, str] = {
    "failure": "failing",
    "changes-requested": "changes requested",
    "claim": "claim without evidence",
    "gap": "gap",
    "rule-dropped": "rule dropped",
    "loop": "loop",
    "blocked": "blocked",
    "handoff": "handoff not accepted",
}
"""The most pressing first."""

_EVENTS: dict[str, ConcernKind] = {sections.LOOPS: "loop", sections.DROPPED_RULES: "rule-dropped"}
EVENT_KINDS = tuple(_EVENTS.values())
"""These happened at a time, and so belong to a period. The other kinds stand until dealt with."""


class Concern(NamedTuple):
    kind: ConcernKind
    text: str
    checkpoint: str
    """Its id."""


def by_urgency(concern: Concern) -> int:
    return list(CONCERN_LABELS).index(concern.kind)


class LocalFindings(NamedTuple):
    """What the reviewer's own clone knows, which no checkpoint may say yet."""

    findings: Sequence[Item] = ()
    merged: Collection[str] = ()
    """The merged checkpoints whose untested code has had its gap here."""

    def settles(self, entry: Entry, checkpoint: Checkpoint, *, merged: bool) -> bool:
        if merged and _is_untested_code(entry):
            gaps = (one for one in self.findings if one.kind == "gap" and one.live)
            untested = {path for one in gaps for path in one.files}
            return checkpoint.id in self.merged and untested.isdisjoint(entry.files)
        return any(
            one.id == entry.item and is_accepted_copy(one) and not one.live for one in self.findings
        )


class Concerns:
    def __init__(
        self,
        checkout: Checkout,
        repository: CheckpointRepository,
        now: float,
        here: LocalFindings | None = None,
    ) -> None:
        self._root, self._now, self._here = checkout.root, now, here
        self._settling = Settling(self._root, lambda: read_settings(StorePaths.of(checkout)).checks)
        self._repository = repository
        self._waiting = {one.id for one in repository.open_handoffs()}
        self._requests = {
            one.id
            for one in repository.standing_reviews()
            if one.verdict == "changes-requested" and not repository.is_answered(one)
        }
        self._work = repository.work

    def of(self, checkpoint: Checkpoint) -> Iterator[tuple[Concern, bool]]:
        """Each with whether it still stands."""
        raised = list(_raised_in(checkpoint))
        raised += [("gap", entry) for entry in self._merged_unchecked.get(checkpoint.id, ())]
        for kind, entry in raised:
            yield Concern(kind, entry.text, checkpoint.id), self._stands(kind, entry, checkpoint)
        for one in self._repository.reviews(checkpoint):
            if one.id in self._requests:
                unsent = "" if self._repository.reach(one) == "pushed" else ", not sent yet"
                text = f"{one.message or 'no comment'} ({one.person.label}{unsent})"
                yield Concern("changes-requested", text, checkpoint.id), True
        if checkpoint.id in self._waiting:
            text = f"to {checkpoint.to or 'anyone'}: {checkpoint.headline}".rstrip(": ")
            yield Concern("handoff", text, checkpoint.id), True

    def untested_code(self, checkpoint: Checkpoint) -> list[Entry]:
        """Its gaps of that kind that no later checkpoint has settled."""
        entries = (*checkpoint.entries, *self._merged_unchecked.get(checkpoint.id, ()))
        untested = filter(_is_untested_code, entries)
        return [entry for entry in untested if self._stands("gap", entry, checkpoint)]

    @cached_property
    def _merged_unchecked(self) -> dict[str, list[Entry]]:
        """By a merged branch's last checkpoint: code that changed after its checks had passed."""
        repository = self._repository
        last = [
            one
            for one in self._work
            if one.covered and is_recent(one, self._now)
            if repository.is_merged(one) and not repository.after(one)
        ]
        if not last:
            return {}
        history = History(self._root, min(map(time_of, last)) - DAY, repository.main_lines)
        spans = {
            one: (span.base, span.tip)
            for one in last
            if (span := history.span(one.path, one.branch, one.commit)) and span.base
        }
        changes = changes_between(self._root, list(spans.values()))
        covered = {(file.path, file.blob) for one in self._work for file in one.covered}
        found = {}
        for one, (_, tip) in spans.items():
            known = {path for gap in filter(_is_untested_code, one.entries) for path in gap.files}
            if paths := [
                change.path
                for change in changes.get(tip, ())
                if is_code(change.path) and change.status != "D" and change.path not in known
                if (change.path, change.new) not in covered
            ]:
                found[one.id] = [_unchecked_gap(paths, one.covered[0].command)]
        return found

    def _stands(self, kind: ConcernKind, entry: Entry, checkpoint: Checkpoint) -> bool:
        repository = self._repository
        merged = repository.is_merged(checkpoint)
        if kind in EVENT_KINDS:
            return not merged
        if self._is_superseded(entry, checkpoint):
            return False
        if self._here and self._here.settles(entry, checkpoint, merged=merged):
            return False
        if not merged:
            return True
        # A merge ends claims and blocks, but it fixes no failure and tests no code.
        if kind not in ("failure", "gap"):
            return False
        if not _is_untested_code(entry) and any(
            one.verdict == "approved" and not same_person(one.person, checkpoint.person)
            for one in repository.reviews(checkpoint)
        ):
            return False
        later = [
            one.commit
            for one in self._work
            if one.commit and time_of(one) > time_of(checkpoint)
            if self._passes(one, entry, checkpoint)
        ]
        # A pass counts only on a branch that already had the merge.
        return not any_has_file(self._root, later, checkpoint.path)

    def _is_superseded(self, entry: Entry, checkpoint: Checkpoint) -> bool:
        """Whether its branch has newer news of it. That takes someone who knew of it, or a pass."""
        later = self._repository.after(checkpoint)
        knew = [one.person for one in (checkpoint, *self._repository.acceptances(checkpoint))]
        informed = [one for one in later if any(same_person(one.person, who) for who in knew)]
        if entry.section == sections.FAILURES:
            return not self._settling.failure_stands(entry, checkpoint, later, informed)
        return bool(informed) or any(
            any(entry.item and listed.item == entry.item for listed in one.entries)
            or self._passes(one, entry, checkpoint)
            for one in later
        )

    def _passes(self, later: Checkpoint, entry: Entry, checkpoint: Checkpoint) -> bool:
        """Whether it records a pass that settles the entry. A gap needs one after the last edit."""
        check = entry.detail("check")
        if check and entry.section == sections.FAILURES:
            return self._settling.passed_since(check, time_of(checkpoint), latest_runs([later]))
        covered = {one.path for one in later.covered}
        if _is_untested_code(entry) and entry.files and covered.issuperset(entry.files):
            return True
        passed = [one.text for one in later.checks if one.detail("result") == "passed"]
        if check is None:
            return bool(passed) and (entry.section == sections.DONE or entry.key.startswith(CLAIM))
        return self._settling.covered(check, passed)


def _is_untested_code(entry: Entry) -> bool:
    return entry.section == sections.GAPS and entry.key.startswith(CHANGED)


def name_or_count(paths: Sequence[str]) -> str:
    return posixpath.basename(paths[0]) if len(paths) == 1 else plural(len(paths), "file")


def _unchecked_gap(paths: list[str], check: str) -> Entry:
    details = (*(("files", path) for path in paths), ("check", check), ("key", CHANGED))
    text = f"{name_or_count(paths)} changed after the checkpoint's checks, and merged"
    return Entry(sections.GAPS, text, "observed", details=details)


def _raised_in(checkpoint: Checkpoint) -> Iterator[tuple[ConcernKind, Entry]]:
    for entry in checkpoint.entries:
        if entry.section == sections.FAILURES:
            yield "failure", entry
        elif entry.section == sections.GAPS:
            yield "claim" if entry.key.startswith(CLAIM) else "gap", entry
        elif entry.section in _EVENTS:
            yield _EVENTS[entry.section], entry
        elif entry.detail("status") == "blocked":
            yield "blocked", entry
    claims = [entry for entry in checkpoint.under(sections.DONE) if entry.basis == "claimed"]
    passed = any(one.detail("result") == "passed" for one in checkpoint.checks)
    if claims and not (
        passed or any(gap.key.startswith(CLAIM) for gap in checkpoint.under(sections.GAPS))
    ):
        yield "claim", claims[0]
