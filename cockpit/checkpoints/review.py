"""Looks back over the checkpoints of one or more repos, and reports what needs attention."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from cockpit.base.clock import DAY, HOUR, MINUTE, epoch
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import one_line
from cockpit.checkpoints.concerns import EVENT_KINDS, Concern, Concerns, by_urgency
from cockpit.checkpoints.file_format import MAX_CHECKPOINT_BYTES, RULES_FOLDER, is_checkpoint_name
from cockpit.checkpoints.merges import local_findings
from cockpit.checkpoints.repository import (
    CheckpointRepository,
    Reach,
    is_recent,
    parse_item,
    read_repository,
    same_person,
    time_of,
    with_rules,
)
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import Checkpoint, Entry, Person
from cockpit.model.items import Problem
from cockpit.repo import porcelain
from cockpit.repo.checkout import Checkout, find_checkout
from cockpit.repo.history import (
    BlobChange,
    FileStat,
    GitCommit,
    History,
    Span,
    diffstats,
    read_blobs,
)

# What else a checkpoint holds is new each time, and does not "go" when the next one lacks it.
_LASTING = (
    sections.OBJECTIVE, sections.FAILURES, sections.GAPS, sections.QUESTIONS, sections.CONSTRAINTS,
)  # fmt: skip


class Reviewed(NamedTuple):
    checkpoint: Checkpoint
    repo: str
    reach: Reach
    concerns: tuple[Concern, ...]
    previous: str | None
    """The id of the one before it on its branch: its author's own, if there is one."""
    added: tuple[Entry, ...]
    gone: tuple[Entry, ...]
    acceptances: tuple[Checkpoint, ...]
    reviews: tuple[Checkpoint, ...]
    standing: tuple[Concern, ...]
    """Those of `concerns` that nobody has dealt with."""
    answer_reach: Mapping[str, Reach]
    merged: bool
    span: Span | None = None
    files: tuple[FileStat, ...] = ()
    """What its branch had changed when it was written."""

    @property
    def commits_since(self) -> tuple[GitCommit, ...]:
        return self.span.since if self.span else ()

    def is_own_approval(self, answer: Checkpoint) -> bool:
        return answer.verdict == "approved" and same_person(answer.person, self.checkpoint.person)


class SilentPerson(NamedTuple):
    """Someone with commits but no checkpoint in the period."""

    person: Person
    commits: int
    branches: dict[str, list[str]]
    """The commits' subjects, newest first."""


class RuleChange(NamedTuple):
    how: str
    title: str
    was: str | None
    path: str
    commit: GitCommit
    branch: str


class RepoState(NamedTuple):
    name: str
    root: str
    has_remote: bool = False
    last_fetch: float | None = None
    silent: tuple[SilentPerson, ...] = ()
    problems: tuple[Problem, ...] = ()
    rules: tuple[RuleChange, ...] = ()


class BranchHistory(NamedTuple):
    """One person's checkpoints on one branch, oldest first."""

    person: Person
    repo: str
    branch: str | None
    checkpoints: list[Reviewed]


class Review(NamedTuple):
    since: float
    now: float
    repos: tuple[RepoState, ...]
    checkpoints: tuple[Reviewed, ...]
    """Oldest first."""
    older: tuple[Reviewed, ...] = ()
    """From before the period, with something that still stands."""

    @property
    def histories(self) -> list[BranchHistory]:
        """By person, then repo and branch."""
        people: list[Person] = []
        histories: dict[tuple[Person, str, str | None], BranchHistory] = {}
        for one in self.checkpoints:
            author = one.checkpoint.person
            person = next((known for known in people if same_person(known, author)), author)
            if person not in people:
                people.append(person)
            key = person, one.repo, one.checkpoint.branch
            histories.setdefault(key, BranchHistory(*key, [])).checkpoints.append(one)
        return sorted(histories.values(), key=lambda s: (s.person.label, s.repo, s.branch or ""))

    @property
    def attention(self) -> list[tuple[Concern, Reviewed]]:
        """What still stands, of any age, and what went wrong in the period. Each comes once."""
        found = {
            (one.repo, one.checkpoint.branch, concern.kind, concern.text): (concern, one)
            for one in (*self.older, *self.checkpoints)
            for concern in one.standing
        }
        return sorted(found.values(), key=lambda pair: by_urgency(pair[0]))


def _reviewed(
    repository: CheckpointRepository, concerns: Concerns, repo: str
) -> Iterator[Reviewed]:
    """Every checkpoint and handoff, oldest first."""
    earlier: dict[str | None, list[Checkpoint]] = {}
    for one in repository.work:
        before = earlier.setdefault(one.branch, [])
        own = (other for other in reversed(before) if same_person(other.person, one.person))
        previous = next(own, before[-1] if before else None)
        before.append(one)
        raised = list(concerns.of(one))
        answers = repository.answers.get(one.id, ())
        yield Reviewed(
            one,
            repo,
            repository.reach(one),
            tuple(concern for concern, _ in raised),
            previous and previous.id,
            *_changes(previous, one),
            tuple(repository.acceptances(one)),
            tuple(repository.reviews(one)),
            tuple(concern for concern, stands in raised if stands),
            {answer.id: repository.reach(answer) for answer in answers},
            repository.is_merged(one),
        )


def _with_diffstats(root: str, history: History, shown: Sequence[Reviewed]) -> list[Reviewed]:
    points = (one.checkpoint for one in shown)
    spans = [history.span(one.path, one.branch, one.commit) for one in points]
    pairs = list({(one.base, one.commit) for one in spans if one and one.base})
    stats = dict(zip(pairs, diffstats(root, pairs), strict=True))
    return [
        one._replace(span=span, files=stats[span.base, span.commit] if span and span.base else ())
        for one, span in zip(shown, spans, strict=True)
    ]


def _silent_people(
    history: History, start: float, checkpoints: Sequence[Reviewed]
) -> tuple[SilentPerson, ...]:
    authors = {one.checkpoint.person for one in checkpoints}
    silent: dict[Person, dict[tuple[float, str], GitCommit]] = {}
    for commit in history.commits.values():
        person = commit.person
        if commit.time < int(start) or not commit.is_work:
            continue
        if not any(same_person(person, author) for author in authors):
            known = next((other for other in silent if same_person(person, other)), person)
            # A commit and its rebased copy count once.
            paths = " ".join(change.path for change in commit.changes)
            silent.setdefault(known, {}).setdefault((commit.time, commit.subject + paths), commit)
    found = []
    for person, commits in silent.items():
        branches: dict[str, list[str]] = {}
        for commit in commits.values():
            name = ", ".join(history.branches_of(commit.id))
            branches.setdefault(name, []).append(commit.subject)
        found.append(SilentPerson(person, len(commits), branches))
    return tuple(sorted(found, key=lambda one: (-one.commits, one.person.label)))


def _rule_changes(root: str, history: History, start: float) -> tuple[RuleChange, ...]:
    """Oldest first. A change that a squash or a rebase has repeated counts once."""
    first: dict[BlobChange, GitCommit] = {}
    for commit in reversed(history.commits.values()):
        for change in commit.changes:
            folder, _, name = change.path.rpartition("/")
            if folder == RULES_FOLDER and is_checkpoint_name(name) and commit.time >= int(start):
                first.setdefault(change, commit)
    blobs = {blob for change in first for blob in (change.old, change.new)}
    texts = read_blobs(root, blobs, MAX_CHECKPOINT_BYTES)
    found = []
    for change, commit in first.items():
        old, new = (
            parse_item(texts.get(blob), "rule", change.path) for blob in (change.old, change.new)
        )
        how = {"A": "added", "D": "deleted"}.get(change.status, "changed")
        if old and new and old.live and not new.live:
            how = "retired"
        title = rule.title if (rule := new or old) else change.path
        was = old.title if old and old.title != title else None
        branch = ", ".join(history.branches_of(commit.id))
        found.append(RuleChange(how, title, was, change.path, commit, branch))
    return tuple(found)


def _in_order(checkpoints: Sequence[Reviewed]) -> tuple[Reviewed, ...]:
    """Once each, since two of the repos may be clones of one."""
    by_id = {one.checkpoint.id: one for one in reversed(checkpoints)}
    return tuple(sorted(by_id.values(), key=lambda one: time_of(one.checkpoint)))


def _changes(
    previous: Checkpoint | None, checkpoint: Checkpoint
) -> tuple[tuple[Entry, ...], tuple[Entry, ...]]:
    before = previous.entries if previous else ()
    routine = (sections.CODE, sections.LEFT_OUT, *(() if previous else [sections.CONSTRAINTS]))
    said = set(map(_content, before))
    present = _identities(checkpoint.entries).union(checkpoint.items)
    added = (e for e in checkpoint.entries if _content(e) not in said and e.section not in routine)
    gone = (e for e in before if e.section in _LASTING and not _identities([e]) & present)
    return tuple(added), tuple(entry for entry in gone if entry.item)


def _content(entry: Entry) -> tuple[str | None, ...]:
    return entry.section, entry.text, entry.detail("result"), entry.detail("status")


def _identities(entries: Sequence[Entry]) -> set[str]:
    """A reworded entry keeps its id, and two people's entries about one finding share its key."""
    return {name for e in entries for name in (e.item, e.key, e.text) if name}


# What people type after `--since`.

_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def start_of(when: str, now: float) -> float:
    """Days begin at local midnight."""
    word = when.strip().lower()
    if word in _DAYS_BACK:
        day = datetime.fromtimestamp(now).date() - timedelta(days=_DAYS_BACK[word])
        return datetime(day.year, day.month, day.day).timestamp()
    if word[-1:] in _UNITS and word[:-1].isdecimal():
        with contextlib.suppress(ValueError, OverflowError):
            return max(0.0, now - int(word[:-1]) * _UNITS[word[-1]])
    if (moment := epoch(when.strip())) is not None:
        return max(0.0, moment)
    raise UsageError(
        f"{one_line(when, 40)!r} is not a time.",
        "Give today, yesterday, a span such as 30m, 12h, 3d or 2w, or a date such as 2026-03-02.",
    )


# Reading the repos.


def review(folders: Sequence[str], since: str, now: float, *, fetch: bool = False) -> Review:
    """Writes nothing but what `fetch` brings. More branches take no more git processes."""
    start = start_of(since, now)
    checkouts = {one.root: one for one in map(find_checkout, folders)}
    names = [os.path.basename(root) for root in checkouts]
    repos, recent, older = [], [], []
    for name, checkout in zip(names, checkouts.values(), strict=True):
        label = name if names.count(name) == 1 else checkout.root
        state, shown = _review_repo(checkout, label, start, now, fetch)
        repos.append(state)
        recent += [one for one in shown if time_of(one.checkpoint) >= start]
        older += [one for one in shown if time_of(one.checkpoint) < start]
    return Review(start, now, tuple(repos), _in_order(recent), _in_order(older))


def find_checkpoint(folders: Sequence[str], prefix: str) -> tuple[str, Checkpoint]:
    """The top folder of the first repo that has it, and the checkpoint."""
    errors = []
    for checkout in map(find_checkout, folders):
        try:
            repository = read_repository(checkout)
            return checkout.root, with_rules(checkout, repository, repository.find(prefix))
        except CockpitError as error:
            errors.append(error)
    raise errors[0]


def _review_repo(
    checkout: Checkout, name: str, start: float, now: float, fetch: bool
) -> tuple[RepoState, list[Reviewed]]:
    root, in_git = checkout.root, checkout.git_folder is not None
    has_remote = in_git and bool(porcelain.remotes(root))
    problems = [] if in_git else [Problem(root, "it is not a git repo, so it has no branches.")]
    if fetch and has_remote and (cause := porcelain.fetch(root)):
        problems.append(Problem("git fetch", f"it failed, so this may be out of date: {cause}"))
    repository = read_repository(checkout)
    problems += repository.problems
    state = RepoState(name, root, has_remote, porcelain.last_fetch(checkout), (), tuple(problems))
    recent, older = [], []
    for one in _reviewed(
        repository, Concerns(checkout, repository, now, local_findings(checkout)), name
    ):
        if time_of(one.checkpoint) >= start:
            recent.append(one)
        elif standing := tuple(_still_relevant(one, now)):
            older.append(one._replace(standing=standing))
    shown = older + recent
    if not in_git:
        return state, shown
    # The day's margin is for clocks that differ.
    oldest = min([start, *(time_of(one.checkpoint) for one in older)]) - DAY
    history = History(root, oldest, repository.main_lines)
    silent, rules = _silent_people(history, start, recent), _rule_changes(root, history, start)
    return state._replace(silent=silent, rules=rules), _with_diffstats(root, history, shown)


def _still_relevant(one: Reviewed, now: float) -> Iterator[Concern]:
    """Those that count although their checkpoint is from before the period."""
    expired = not is_recent(one.checkpoint, now)
    for concern in one.standing:
        if concern.kind not in EVENT_KINDS and not (expired and concern.kind == "handoff"):
            yield concern
