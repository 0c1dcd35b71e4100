"""A task: one piece of work, over every session that took part in it.

All text is redacted and bounded, and stays on this machine. Paths are relative to the repo. Tasks
are kept in files that later releases must open, so new fields go at the end, with defaults.
"""

from itertools import takewhile
from typing import Literal, NamedTuple

from cockpit.base.text import lazy_pattern
from cockpit.model.commands import Outcome
from cockpit.model.events import Step
from cockpit.model.items import Evidence

_PLAIN_WORD = lazy_pattern(r"\w[\w:-]*")

Ending = Literal["merged", "committed", "closed", "left"]
"""`closed` is a person's doing. A task is `left` when work moved on without it."""


class Words(NamedTuple):
    """One message from the user, as typed but for pasted logs."""

    text: str
    time: float = 0.0
    session: str = ""
    question: str | None = None
    """For an answer in a dialog, or a reply of a word or two, what the agent had asked."""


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

    @property
    def kind(self) -> tuple[str, ...]:
        """The program and its subcommands, without options or paths."""
        words = self.command.rpartition("&& ")[2].split()
        return tuple(takewhile(_PLAIN_WORD.fullmatch, words)) or tuple(words[:1])


class Commit(NamedTuple):
    subject: str
    id: str | None = None
    time: float = 0.0


class Turn(NamedTuple):
    """One prompt and all that followed it in its session. A task is made of turns."""

    id: str
    session: str
    agent: str
    time: float
    last_active: float = 0.0
    events: int = 0
    """How many events it holds. Of two readings of one turn, the fuller is kept."""
    task: str = ""
    """The key of the task that it belongs to."""
    moved_from: tuple[str, ...] = ()
    """The tasks that a person has moved it out of."""
    line: int | None = None
    branch: str | None = None
    prompt: Words | None = None
    said: tuple[Words, ...] = ()
    """Typed while the agent worked, or when refusing a call or a plan."""
    answers: tuple[Words, ...] = ()
    title: str | None = None
    """The client's title for the session, where it changed."""
    steps: tuple[Step, ...] | None = None
    """None if the to-do list did not change."""
    proposed: Plan | None = None
    plan: Plan | None = None
    last_word: LastWord | None = None
    next: str | None = None
    account: tuple[tuple[str, str], ...] = ()
    edited: tuple[str, ...] = ()
    uncommitted: tuple[str, ...] = ()
    """Edited after its last commit."""
    undone: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    commits: tuple[Commit, ...] = ()
    pull_request: str | None = None
    pull_request_title: str | None = None
    checks: tuple[CheckRun, ...] = ()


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
    cited: Evidence | None = None
    """Where its request is in the log."""

    @property
    def to_do(self) -> list[str]:
        """The open steps, those under way first."""
        order = ("in_progress", "pending")
        return [text for wanted in order for text, status in self.steps if status == wanted]


class TaskSpan(NamedTuple):
    """Enough of a task to tell whether its file is worth reading."""

    started: float
    last_active: float
    open: bool
