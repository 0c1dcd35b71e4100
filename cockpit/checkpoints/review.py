"""Looks back over the checkpoints of one or more repos, and finds what needs attention."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Literal, NamedTuple

from cockpit.base.clock import DAY, HOUR, MINUTE, epoch
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import one_line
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
from cockpit.repo import porcelain
from cockpit.repo.checkout import Checkout, find_checkout

Worry = Literal["claim", "gap", "rule-dropped", "loop", "blocked", "handoff"]
WORRIES: dict[Worry, str] = {
    "claim": "claim without evidence",
    "gap": "unverified",
    "rule-dropped": "rule dropped",
    "loop": "loop",
    "blocked": "blocked",
    "handoff": "handoff not accepted",
}
"""The most pressing first."""

_EVENTS: dict[str, Worry] = {sections.LOOPS: "loop", sections.DROPPED_RULES: "rule-dropped"}
# What else a checkpoint holds is new each time, and does not "go" when the next one lacks it.
_LASTING = (
    sections.OBJECTIVE, sections.FAILURES, sections.GAPS, sections.QUESTIONS, sections.CONSTRAINTS,
)  # fmt: skip


class Concern(NamedTuple):
    worry: Worry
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


class Strand(NamedTuple):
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
    def strands(self) -> list[Strand]:
        """By person, then repo and branch."""
        people: list[Person] = []
        strands: dict[tuple[Person, str, str | None], Strand] = {}
        for one in self.checkpoints:
            author = one.checkpoint.person
            person = next((known for known in people if same_person(known, author)), author)
            people += [person] * (person not in people)
            key = person, one.repo, one.checkpoint.branch
            strands.setdefault(key, Strand(*key, [])).checkpoints.append(one)
        return sorted(strands.values(), key=lambda s: (s.person.label, s.repo, s.branch or ""))

    @property
    def attention(self) -> list[tuple[Concern, Reviewed]]:
        """What still stood at each strand's latest, and what went wrong along the way."""
        found = [(c, one) for one in self.older_handoffs for c in one.concerns if _is_handoff(c)]
        for strand in self.strands:
            latest = strand.checkpoints[-1]
            found += {
                concern[:2]: (concern, one)
                for one in strand.checkpoints
                for concern in one.concerns
                if one is latest or _is_handoff(concern) or concern.worry in _EVENTS.values()
            }.values()
        return sorted(found, key=lambda pair: list(WORRIES).index(pair[0].worry))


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


def _is_handoff(concern: Concern) -> bool:
    return concern.worry == "handoff"


def _concerns(checkpoint: Checkpoint, waiting: bool) -> Iterator[tuple[Worry, str]]:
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
        return datetime.combine(day, time()).timestamp()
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
