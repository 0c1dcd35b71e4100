"""A review as text, as markdown and as JSON."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cockpit.base.clock import age, iso
from cockpit.base.markdown import escaped
from cockpit.base.text import one_line, plural
from cockpit.checkpoints.repository import time_of
from cockpit.checkpoints.review import WORRIES, RepoState, Review, Reviewed
from cockpit.model.checkpoints import Checkpoint, Entry
from cockpit.model.views import Json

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
        text = f"{WORRIES[concern.worry]}: {one_line(concern.text, 160)}"
        yield _Row(1, f"{text} ({whose} · {concern.checkpoint})", concern.checkpoint)
    for strand in review.strands:
        yield _Row(0, f"{strand.person.label} · {place(strand.repo, strand.branch)}")
        for one in strand.checkpoints:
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
