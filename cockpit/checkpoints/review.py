"""Looks back over the checkpoints of one or more repos, and reports what needs attention."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from cockpit.base.clock import DAY, HOUR, MINUTE, age, epoch, iso
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import escaped, one_line, plural
from cockpit.checkpoints.repository import (
    LIFETIME_DAYS,
    CheckpointRepository,
    Reach,
    read_repository,
    same_person,
    time_of,
    with_rules,
)
from cockpit.model import checkpoints as sections
from cockpit.model.checkpoints import Checkpoint, Entry, Person
from cockpit.model.items import Problem
from cockpit.model.views import Json
from cockpit.repo import porcelain
from cockpit.repo.checkout import Checkout, find_checkout

# Looks back over the checkpoints of one or more repos, and finds what needs attention.

ConcernKind = Literal["claim", "gap", "rule-dropped", "loop", "blocked", "handoff"]
CONCERN_LABELS: dict[ConcernKind, str] = {
    "claim": "claim without evidence",
    "gap": "unverified",
    "rule-dropped": "rule dropped",
    "loop": "loop",
    "blocked": "blocked",
    "handoff": "handoff not accepted",
}
"""The most pressing first."""

_EVENTS: dict[str, ConcernKind] = {sections.LOOPS: "loop", sections.DROPPED_RULES: "rule-dropped"}
# What else a checkpoint holds is new each time, and does not "go" when the next one lacks it.
_LASTING = (
    sections.OBJECTIVE, sections.FAILURES, sections.GAPS, sections.QUESTIONS, sections.CONSTRAINTS,
)  # fmt: skip


class Concern(NamedTuple):
    worry: ConcernKind
    """Its kind, under the name that the JSON gives it."""
    text: str
    checkpoint: str
    """Its id."""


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


class RepoState(NamedTuple):
    name: str
    root: str
    has_remote: bool = False
    last_fetch: float | None = None
    silent: tuple[tuple[Person, int], ...] = ()
    """People with commits but no checkpoint in the period, and how many commits."""
    problems: tuple[Problem, ...] = ()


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
    older_handoffs: tuple[Reviewed, ...] = ()
    """From before the period, and still not accepted."""

    @property
    def histories(self) -> list[BranchHistory]:
        """By person, then repo and branch."""
        people: list[Person] = []
        histories: dict[tuple[Person, str, str | None], BranchHistory] = {}
        for one in self.checkpoints:
            author = one.checkpoint.person
            person = next((known for known in people if same_person(known, author)), author)
            people += [person] * (person not in people)
            key = person, one.repo, one.checkpoint.branch
            histories.setdefault(key, BranchHistory(*key, [])).checkpoints.append(one)
        return sorted(histories.values(), key=lambda s: (s.person.label, s.repo, s.branch or ""))

    @property
    def attention(self) -> list[tuple[Concern, Reviewed]]:
        """What still stood at each history's latest, and what went wrong along the way."""
        found = [
            (c, one) for one in self.older_handoffs for c in one.concerns if c.worry == "handoff"
        ]
        for history in self.histories:
            latest = history.checkpoints[-1]
            found += {
                concern[:2]: (concern, one)
                for one in history.checkpoints
                for concern in one.concerns
                if one is latest or concern.worry in ("handoff", *_EVENTS.values())
            }.values()
        return sorted(found, key=lambda pair: list(CONCERN_LABELS).index(pair[0].worry))


def _reviewed(repository: CheckpointRepository, repo: str) -> Iterator[Reviewed]:
    """Every checkpoint and handoff, oldest first."""
    waiting = {one.id for one in repository.open_handoffs()}
    earlier: dict[str | None, list[Checkpoint]] = {}
    for one in repository.checkpoints.values():
        if not one.tells_of_work:
            continue
        before = earlier.setdefault(one.branch, [])
        own = (other for other in reversed(before) if same_person(other.person, one.person))
        previous = next(own, before[-1] if before else None)
        before.append(one)
        yield Reviewed(
            one,
            repo,
            repository.reach(one),
            tuple(Concern(*pair, one.id) for pair in _concerns(one, one.id in waiting)),
            previous and previous.id,
            *_changes(previous, one),
            tuple(repository.acceptances(one)),
            tuple(repository.reviews(one)),
        )


def _silent_people(
    commits: Mapping[Person, int], checkpoints: Sequence[Reviewed]
) -> tuple[tuple[Person, int], ...]:
    authors = {one.checkpoint.person for one in checkpoints}
    silent: dict[Person, int] = {}
    for person, count in commits.items():
        if not any(same_person(person, author) for author in authors):
            known = next((other for other in silent if same_person(person, other)), person)
            silent[known] = silent.get(known, 0) + count
    return tuple(sorted(silent.items(), key=lambda pair: (-pair[1], pair[0].label)))


def _in_order(checkpoints: Sequence[Reviewed]) -> tuple[Reviewed, ...]:
    """Once each, since two of the repos may be clones of one."""
    by_id = {one.checkpoint.id: one for one in reversed(checkpoints)}
    return tuple(sorted(by_id.values(), key=lambda one: time_of(one.checkpoint)))


def _concerns(checkpoint: Checkpoint, waiting: bool) -> Iterator[tuple[ConcernKind, str]]:
    doubted = False
    for entry in checkpoint.entries:
        if entry.section == sections.GAPS:
            is_claim = (entry.detail("key") or "").startswith("claim:")
            doubted |= is_claim
            yield "claim" if is_claim else "gap", entry.text
        elif entry.section in _EVENTS:
            yield _EVENTS[entry.section], entry.text
        elif entry.detail("status") == "blocked":
            yield "blocked", entry.text
    claims = [entry for entry in checkpoint.under(sections.DONE) if entry.basis == "claimed"]
    passed = any(one.detail("result") == "passed" for one in checkpoint.under(sections.CHECKS))
    if claims and not (passed or doubted):
        yield "claim", claims[-1].text
    if waiting:
        yield "handoff", f"to {checkpoint.to or 'anyone'}: {checkpoint.headline}".rstrip(": ")


def _changes(
    previous: Checkpoint | None, checkpoint: Checkpoint
) -> tuple[tuple[Entry, ...], tuple[Entry, ...]]:
    before = previous.entries if previous else ()
    routine = (sections.CODE, sections.LEFT_OUT, *(() if previous else [sections.CONSTRAINTS]))
    said, present = (
        set(map(_wording, before)),
        _identities(checkpoint.entries).union(checkpoint.items),
    )
    added = (e for e in checkpoint.entries if _wording(e) not in said and e.section not in routine)
    gone = (e for e in before if e.section in _LASTING and not _identities([e]) & present)
    return tuple(added), tuple(entry for entry in gone if entry.item)


def _wording(entry: Entry) -> tuple[str | None, ...]:
    return entry.section, entry.text, entry.detail("result"), entry.detail("status")


def _identities(entries: Sequence[Entry]) -> set[str]:
    """A reworded entry keeps its id, and two people's entries about one finding share its key."""
    return {name for e in entries for name in (e.item, e.detail("key"), e.text) if name}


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
    """Writes nothing but what `fetch` brings. Each repo takes at most seven git processes."""
    start = start_of(since, now)
    checkouts = {one.root: one for one in map(find_checkout, folders)}
    names = [os.path.basename(root) for root in checkouts]
    repos, recent, waiting = [], [], []
    for name, checkout in zip(names, checkouts.values(), strict=True):
        label = name if names.count(name) == 1 else checkout.root
        state, everything = _look_at(checkout, label, start, fetch)
        repos.append(state)
        for one in everything:
            if time_of(one.checkpoint) >= start:
                recent.append(one)
            elif time_of(one.checkpoint) > now - LIFETIME_DAYS * DAY:
                waiting += [one] * any(concern.worry == "handoff" for concern in one.concerns)
    return Review(start, now, tuple(repos), _in_order(recent), _in_order(waiting))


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


def _look_at(
    checkout: Checkout, name: str, start: float, fetch: bool
) -> tuple[RepoState, list[Reviewed]]:
    root, in_git = checkout.root, checkout.git_folder is not None
    has_remote = in_git and bool(porcelain.remotes(root))
    problems = [] if in_git else [Problem(root, "it is not a git repo, so it has no branches.")]
    if fetch and has_remote and (cause := porcelain.fetch(root)):
        problems.append(Problem("git fetch", f"it failed, so this may be out of date: {cause}"))
    repository = read_repository(checkout)
    everything = list(_reviewed(repository, name))
    recent = [one for one in everything if time_of(one.checkpoint) >= start]
    silent = _silent_people(porcelain.commits_by_person(root, start), recent) if in_git else ()
    problems += repository.problems
    return RepoState(
        name, root, has_remote, porcelain.last_fetch(checkout), silent, tuple(problems)
    ), everything


# A review as text, as markdown and as JSON.

_MOST_CHANGES = 12


class _Row(NamedTuple):
    depth: int
    """0 is a heading."""
    text: str
    checkpoint: str | None = None
    """The id of the one that it is about."""


def _rows(review: Review) -> Iterator[_Row]:
    several = len(review.repos) > 1

    def place(repo: str, branch: str | None) -> str:
        return f"{repo} · " * several + (branch or "no branch")

    yield _Row(0, f"{plural(len(review.checkpoints), 'checkpoint')} since {_local(review.since)}")
    for repo in review.repos:
        yield _Row(1, f"{repo.name}: {fetch_state(repo, review.now)}")
        yield from (_Row(2, f"{one.path}: {one.message}") for one in repo.problems)
    if attention := review.attention:
        yield _Row(0, f"Needs attention ({len(attention)})")
    for concern, one in attention:
        whose = f"{one.checkpoint.person.label} · {place(one.repo, one.checkpoint.branch)}"
        text = f"{CONCERN_LABELS[concern.worry]}: {one_line(concern.text, 160)}"
        yield _Row(1, f"{text} ({whose} · {concern.checkpoint})", concern.checkpoint)
    for history in review.histories:
        yield _Row(0, f"{history.person.label} · {place(history.repo, history.branch)}")
        for one in history.checkpoints:
            yield _Row(1, _summary(one), one.checkpoint.id)
            yield from (_Row(2, text, one.checkpoint.id) for text in _details(one))
    if any(repo.silent for repo in review.repos):
        yield _Row(0, "Commits but no checkpoint")
    for repo in review.repos:
        for person, commits in repo.silent:
            yield _Row(1, f"{person.label}: {plural(commits, 'commit')} in {repo.name}")


def fetch_state(repo: RepoState, now: float) -> str:
    if not repo.has_remote:
        return "no remote"
    if repo.last_fetch is None:
        return "no fetch is known to have worked"
    return f"last fetched {age(now - repo.last_fetch)}"


def review_text(review: Review) -> str:
    return _laid_out(review, ("\n", "  ", "      "), one_line)


def review_markdown(review: Review) -> str:
    return _laid_out(review, ("\n## ", "- ", "  - "), escaped)


def checkpoint_json(checkpoint: Checkpoint) -> Json:
    return checkpoint._asdict() | {"entries": list(map(_entry_json, checkpoint.entries))}


def review_json(review: Review) -> Json:
    return {
        "since": iso(review.since),
        "checkpoints": [_reviewed_json(one) for one in review.checkpoints],
        "older_handoffs": [_reviewed_json(one) for one in review.older_handoffs],
        "attention": [concern._asdict() for concern, _ in review.attention],
        "repos": [
            repo._asdict()
            | {
                "last_fetch": repo.last_fetch and iso(repo.last_fetch),
                "silent": [person._asdict() | {"commits": count} for person, count in repo.silent],
                "problems": [problem._asdict() for problem in repo.problems],
            }
            for repo in review.repos
        ],
    }


def _laid_out(review: Review, indents: tuple[str, ...], shown: Callable[[str], str]) -> str:
    return "\n".join(indents[row.depth] + shown(row.text) for row in _rows(review)).lstrip()


def _summary(one: Reviewed) -> str:
    checkpoint = one.checkpoint
    parts = [_local(time_of(checkpoint)), checkpoint.id]
    if checkpoint.type == "handoff":
        parts.append(f"handoff to {checkpoint.to or 'anyone'}")
    parts += ["by their agent"] * (checkpoint.source == "agent")
    parts += [one.reach] * (one.reach != "pushed")
    return " · ".join(filter(None, (*parts, one_line(checkpoint.headline, 160))))


def _details(one: Reviewed) -> Iterator[str]:
    changes = [f"{entry.section}, no longer: {one_line(entry.text, 160)}" for entry in one.gone]
    for entry in one.added:
        state = entry.detail("result") or entry.detail("status") or entry.basis
        changes.append(f"{entry.section}: {one_line(entry.text, 160)} ({state})")
    if one.previous:
        yield f"Since {one.previous}:" if changes else f"Nothing has changed since {one.previous}."
    yield from changes[:_MOST_CHANGES]
    if len(changes) > _MOST_CHANGES:
        yield f"and {len(changes) - _MOST_CHANGES} more: cockpit review --show {one.checkpoint.id}"
    for acceptance in one.acceptances:
        yield f"Accepted by {acceptance.person.label}"
    for review in one.reviews:
        verdict = "Approved" if review.verdict == "approved" else "Changes requested"
        yield f"{verdict} by {review.person.label}: {one_line(review.message or '')}".rstrip(": ")


def _reviewed_json(one: Reviewed) -> Json:
    return checkpoint_json(one.checkpoint) | {
        "repo": one.repo,
        "reach": one.reach,
        "previous": one.previous,
        "concerns": [concern._asdict() for concern in one.concerns],
        "added": list(map(_entry_json, one.added)),
        "gone": list(map(_entry_json, one.gone)),
        "acceptances": list(map(checkpoint_json, one.acceptances)),
        "reviews": list(map(checkpoint_json, one.reviews)),
    }


def _entry_json(entry: Entry) -> Json:
    details: dict[str, list[str]] = {}
    for label, value in entry.details:
        details.setdefault(label, []).append(value)
    return entry._asdict() | {"details": details}


def _local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
