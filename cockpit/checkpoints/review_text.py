"""A review as text, as markdown and as JSON."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cockpit.base.clock import age, iso
from cockpit.base.text import escaped, one_line, plural
from cockpit.checkpoints.concerns import CONCERN_LABELS, Concern
from cockpit.checkpoints.repository import time_of
from cockpit.checkpoints.review import RepoState, Review, Reviewed, RuleChange
from cockpit.model.checkpoints import Checkpoint, Entry, section_name
from cockpit.model.views import PublicJson
from cockpit.repo.history import GitCommit

_MOST_CHANGES = 12
_MOST_COMMITS = 5


class _OutlineRow(NamedTuple):
    depth: int
    """0 is a heading."""
    text: str


def _rows(review: Review) -> Iterator[_OutlineRow]:
    several = len(review.repos) > 1

    def place(repo: str, branch: str | None) -> str:
        return f"{repo} · " * several + (branch or "no branch")

    def whose(one: Reviewed) -> str:
        return f"{one.checkpoint.person.label} · {place(one.repo, one.checkpoint.branch)}"

    yield _OutlineRow(
        0, f"{plural(len(review.checkpoints), 'checkpoint')} since {_local(review.since)}"
    )
    for repo in review.repos:
        yield _OutlineRow(1, f"{repo.name}: {fetch_state(repo, review.now)}")
        yield from (_OutlineRow(2, f"{one.path}: {one.message}") for one in repo.problems)
    if attention := review.attention:
        yield _OutlineRow(0, f"Needs attention ({len(attention)})")
    for concern, one in attention:
        text = f"{CONCERN_LABELS[concern.kind]}: {one_line(concern.text, 160)}"
        yield _OutlineRow(1, f"{text} ({whose(one)} · {concern.checkpoint})")
    if any(repo.rules for repo in review.repos):
        yield _OutlineRow(0, "Changes to rules")
    for repo in review.repos:
        yield from (
            _OutlineRow(1, f"{repo.name}: " * several + rule_line(one)) for one in repo.rules
        )
    for history in review.histories:
        yield _OutlineRow(0, f"{history.person.label} · {place(history.repo, history.branch)}")
        for one in history.checkpoints:
            yield _OutlineRow(1, _summary(one))
            yield from (_OutlineRow(2, text) for text in _details(one))
    if review.older:
        yield _OutlineRow(0, "Earlier, and still open")
    for one in review.older:
        yield _OutlineRow(1, f"{whose(one)} · {_summary(one)}")
        details = _details(one._replace(previous=None, added=(), gone=()))
        yield from (_OutlineRow(2, text) for text in details)
    if any(repo.silent for repo in review.repos):
        yield _OutlineRow(0, "Commits but no checkpoint")
    for repo in review.repos:
        for person, commits, branches in repo.silent:
            yield _OutlineRow(1, f"{person.label}: {plural(commits, 'commit')} in {repo.name}")
            for branch, subjects in branches.items():
                some = _some([one_line(subject, 100) for subject in subjects])
                yield _OutlineRow(2, f"{branch}: {' · '.join(some)}")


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


def checkpoint_json(checkpoint: Checkpoint) -> PublicJson:
    return checkpoint._asdict() | {
        "entries": list(map(_entry_json, checkpoint.entries)),
        "unlisted": list(map(_entry_json, checkpoint.unlisted)),
    }


def review_json(review: Review) -> PublicJson:
    return {
        "since": iso(review.since),
        "checkpoints": [_reviewed_json(one) for one in review.checkpoints],
        "older_handoffs": [
            _reviewed_json(one)
            for one in review.older
            if any(concern.kind == "handoff" for concern in one.standing)
        ],
        "older": [_reviewed_json(one) for one in review.older],
        "attention": [_concern_json(concern) for concern, _ in review.attention],
        "repos": list(map(_repo_json, review.repos)),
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
    yield from filter(None, [code_summary(one)])
    yield from _some([f"Then: {commit_line(commit)}" for commit in one.commits_since])
    changes = [
        f"{section_name(entry.section)}, no longer: {one_line(entry.text, 160)}"
        for entry in one.gone
    ]
    for entry in one.added:
        state = entry.detail("result") or entry.detail("status") or entry.basis
        changes.append(f"{section_name(entry.section)}: {one_line(entry.text, 160)} ({state})")
    if one.previous:
        yield f"Since {one.previous}:" if changes else f"Nothing has changed since {one.previous}."
    yield from changes[:_MOST_CHANGES]
    if len(changes) > _MOST_CHANGES:
        yield f"and {len(changes) - _MOST_CHANGES} more: cockpit review --show {one.checkpoint.id}"
    yield from (answer_line(one, answer) for answer in (*one.acceptances, *one.reviews))


def answer_line(one: Reviewed, answer: Checkpoint) -> str:
    verbs = {None: "Accepted", "approved": "Approved", "changes-requested": "Changes requested"}
    notes = ["their own checkpoint"] * one.is_own_approval(answer)
    reach = one.answer_reach[answer.id]
    notes += [f"not sent yet: {reach}"] * (reach != "pushed")
    who = answer.person.label + f" ({'; '.join(notes)})" * bool(notes)
    return f"{verbs[answer.verdict]} by {who}: {one_line(answer.message or '')}".rstrip(": ")


def code_summary(one: Reviewed) -> str:
    """Such as `2 files, +40 −3 · 3 commits since`."""
    added, removed = sum(f.added for f in one.files), sum(f.removed for f in one.files)
    parts = [f"{plural(len(one.files), 'file')}, +{added} −{removed}"] * bool(one.files)
    parts += [f"{plural(len(one.commits_since), 'commit')} since"] * bool(one.commits_since)
    return " · ".join(parts + ["merged"] * one.merged)


def commit_line(commit: GitCommit) -> str:
    return f"{commit.id[:7]} {one_line(commit.subject, 100)} ({commit.person.label})"


def rule_line(one: RuleChange) -> str:
    was = f' (was "{one_line(one.was, 160)}")' if one.was else ""
    return f'{one.commit.person.label} {one.how} "{one_line(one.title, 160)}"{was} on {one.branch}'


def _some(texts: Sequence[str]) -> list[str]:
    more = len(texts) - _MOST_COMMITS
    return [*texts[:_MOST_COMMITS], *[f"and {more} more"] * (more > 0)]


def _repo_json(repo: RepoState) -> PublicJson:
    return repo._asdict() | {
        "last_fetch": repo.last_fetch and iso(repo.last_fetch),
        "silent": [
            one.person._asdict() | {"commits": one.commits, "branches": one.branches}
            for one in repo.silent
        ],
        "rules": [one._asdict() | {"commit": _commit_json(one.commit)} for one in repo.rules],
        "problems": [problem._asdict() for problem in repo.problems],
    }


def _concern_json(concern: Concern) -> PublicJson:
    return {"worry": concern.kind, "text": concern.text, "checkpoint": concern.checkpoint}


def _reviewed_json(one: Reviewed) -> PublicJson:
    return checkpoint_json(one.checkpoint) | {
        "repo": one.repo,
        "reach": one.reach,
        "previous": one.previous,
        "concerns": list(map(_concern_json, one.concerns)),
        "added": list(map(_entry_json, one.added)),
        "gone": list(map(_entry_json, one.gone)),
        "acceptances": [_answer_json(one, answer) for answer in one.acceptances],
        "reviews": [_answer_json(one, answer) for answer in one.reviews],
        "merged": one.merged,
        "diffstat": [file._asdict() for file in one.files],
        "commits_since": list(map(_commit_json, one.commits_since)),
    }


def _answer_json(one: Reviewed, answer: Checkpoint) -> PublicJson:
    reach, own = one.answer_reach[answer.id], one.is_own_approval(answer)
    return checkpoint_json(answer) | {"reach": reach, "own_approval": own}


def _commit_json(commit: GitCommit) -> PublicJson:
    author, time = commit.person.label, iso(commit.time)
    return {"id": commit.id, "subject": commit.subject, "author": author, "time": time}


def _entry_json(entry: Entry) -> PublicJson:
    details: dict[str, list[str]] = {}
    for label, value in entry.details:
        details.setdefault(label, []).append(value)
    return entry._asdict() | {"details": details}


def _local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
