"""A task: one piece of work, over every session that took part in it.

All text is redacted and bounded, and stays on this machine. Paths are relative to the repo. Tasks
are kept in files that later releases must open, so new fields go at the end, with defaults.
"""

from typing import Literal, NamedTuple

from cockpit.model.commands import Outcome
from cockpit.model.events import Step

Ending = Literal["merged", "committed", "closed", "left"]
"""`closed` is a person's doing. A task is `left` when work moved on without it."""


class Words(NamedTuple):
    """One message from the user, as typed but for pasted logs."""

    text: str
    time: float = 0.0
    session: str = ""
    question: str | None = None
    """For an answer in a dialog, what the agent had asked."""


class LastWord(NamedTuple):
    text: str
    time: float = 0.0
    recap: bool = False
    """Whether it is the client's own recap or summary, and not a reply."""


class Plan(NamedTuple):
    """The plan that the user approved."""

    title: str
    gist: str = ""
    path: str | None = None
    """Its file, as the client named it."""


class CheckRun(NamedTuple):
    command: str
    outcome: Outcome
    output: str | None = None
    """The runner's closing line, or the first error."""
    time: float = 0.0
    changed_since: tuple[str, ...] = ()
    """Files that the task edited after this run."""


class Commit(NamedTuple):
    subject: str
    id: str | None = None
    time: float = 0.0


class Task(NamedTuple):
    """Every tuple is oldest first."""

    key: str
    """The `key` of its work item."""
    title: str
    request: Words | None = None
    said: tuple[Words, ...] = ()
    """The user's later messages."""
    dropped: int = 0
    """How many messages between `request` and `said` were not kept."""
    answers: tuple[Words, ...] = ()
    steps: tuple[Step, ...] = ()
    plan: Plan | None = None
    last_word: LastWord | None = None
    next: str | None = None
    """The next step, in the agent's words."""
    account: tuple[tuple[str, str], ...] = ()
    """The agent's reply when asked for its hypothesis and dead ends, as sections and lines."""
    edited: tuple[str, ...] = ()
    uncommitted: tuple[str, ...] = ()
    """Those of `edited` that hold changes which are in no commit."""
    read: tuple[str, ...] = ()
    """The last few files that were read and not edited."""
    commits: tuple[Commit, ...] = ()
    pull_request: str | None = None
    checks: tuple[CheckRun, ...] = ()
    """The latest run of each of the last few checks."""
    sessions: tuple[str, ...] = ()
    agent: str = ""
    """The one that worked on it last."""
    branch: str | None = None
    worktree: str | None = None
    started: float = 0.0
    last_active: float = 0.0
    ended: float | None = None
    ending: Ending | None = None
