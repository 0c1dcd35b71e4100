"""Sessions at work beside each other, in this worktree and the clone's others."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import combinations

from cockpit.base.errors import CockpitError
from cockpit.base.text import one_line
from cockpit.model.sessions import Prompt, Session
from cockpit.repo.checkout import other_worktrees
from cockpit.sync.backfill import RUNNING_WITHIN
from cockpit.workspace.workspace import Workspace

_SECONDS_EACH = 0.2


def neighbours(workspace: Workspace) -> Iterator[Workspace]:
    """The clone's other worktrees, caught up with their logs. One that cannot open is skipped."""
    for root in other_worktrees(workspace.checkout):
        with contextlib.suppress(CockpitError):
            other = Workspace(root, actor=workspace.actor, clock=workspace.clock, patience=1)
            with contextlib.closing(other):
                other.catch_up(_SECONDS_EACH, ask_git=False)
                yield other


def sessions_elsewhere(workspace: Workspace) -> tuple[Session, ...]:
    """Only the running ones."""
    return tuple(
        session._replace(worktree=other.checkout.name)
        for other in neighbours(workspace)
        for session in _running(other.sync.sessions(), other.clock())
    )


def collisions(sessions: Sequence[Session], now: float) -> list[Prompt]:
    """A prompt for each two running sessions that have edited one file, if one of them is here."""
    prompts = []
    for one, other in combinations(sorted(_running(sessions, now), key=lambda s: s.id), 2):
        files = sorted(set(one.files_edited).intersection(other.files_edited))
        # One that fell silent before the other began has handed over, not collided.
        overlap = min(one.last_active or 0, other.last_active or 0) > max(
            one.started or 0, other.started or 0
        )
        if files and overlap and None in (one.worktree, other.worktree):
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            prompts.append(
                Prompt(
                    f"collision:{one.id}:{other.id}",
                    "agent-switch",
                    f"Two sessions are editing {one_line(files[0])}{more}",
                    f"{_label(one)} and {_label(other)} may undo each other's work. "
                    "Write a checkpoint, and leave the file to one of them.",
                    time=max(one.last_active or 0, other.last_active or 0),
                )
            )
    return prompts


def _running(sessions: Sequence[Session], now: float) -> list[Session]:
    return [session for session in sessions if now - (session.last_active or 0) < RUNNING_WITHIN]


def _label(session: Session) -> str:
    where = f" in {session.worktree}" if session.worktree else ""
    return f"{session.agent} {session.id[:8]}{where}"
