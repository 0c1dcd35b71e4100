"""A session as it stands, and the moments in it that deserve a person's attention."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from cockpit.base.clock import HOUR, MINUTE
from cockpit.model.events import Limit, Need, Step

RUNNING_WITHIN = 15 * MINUTE
SESSION_OVER = 4 * HOUR
"""After this long in silence a session is over, unless its client is seen to run."""

Reason = Literal[
    "context",
    "compaction",
    "rule-dropped",
    "loop",
    "task-done",
    "scope-change",
    "reopened",
    "long-session",
    "agent-switch",
    "end-of-day",
    "handoff-waiting",
    "review-waiting",
    "proposal",
    "rule-lost",
    "limit",
    "approved",
]


class Context(NamedTuple):
    tokens: int | None = None
    """The figure that the agent's own client would show. None until a reply gives one."""
    window: int | None = None
    compacts_at: int | None = None
    assumed: bool = True
    compactions: int = 0
    uncounted: int = 0
    """An estimate of the tool output since that figure."""
    history: tuple[int | None, ...] = ()
    """Recent figures, oldest first, with None at each compaction."""
    replies_left: int | None = None
    """Until compaction, at the recent pace."""
    fill: Mapping[str, int] = {}
    """Estimated tokens of tool output, files, conversation and the rest, since a compaction."""
    largest: Mapping[str, int] = {}
    """Estimated tokens of the largest few things in it, by name."""
    percent: int | None = None
    """The share of the window in use, from a client that gives that instead of tokens."""


State = Literal["working", "finished", "ended", "unknown"] | Need
NEAR_LIMIT = 90
"""Percent of a usage limit."""
SessionConcern = Literal["unbacked", "looping", "full"]


class Terminal(NamedTuple):
    """Where a client runs in tmux: `tmux -S socket select-pane -t pane`."""

    socket: str
    pane: str


class Session(NamedTuple):
    agent: str
    id: str
    context: Context = Context()
    title: str | None = None
    model: str | None = None
    branch: str | None = None
    started: float | None = None
    last_active: float | None = None
    working: bool = False
    """Whether a turn is under way."""
    steps: tuple[Step, ...] = ()
    files_edited: tuple[str, ...] = ()
    files_read: tuple[str, ...] = ()
    """The most recent only."""
    last_prompt: str | None = None
    worktree: str | None = None
    """Its folder's name, for a session in another worktree of the clone."""
    ended: bool = False
    """Whether the user has left or cleared it, or its client has gone."""
    state: State = "unknown"
    since: float | None = None
    """When that state began."""
    needs: Need | None = None
    """The state again, if the session cannot go on without the person."""
    repo: str = ""
    """The name of the clone's main folder."""
    folder: str = ""
    """The top of its worktree."""
    task: str | None = None
    failures: int = 0
    gaps: int = 0
    """These two count what is open in its worktree, apart from other live sessions' own."""
    concern: SessionConcern | None = None
    """A claim that nothing backs, a loop, or a context that is nearly full."""
    cost_usd: float | None = None
    limits: tuple[Limit, ...] = ()
    terminal: Terminal | None = None


# How much a session needs the person, the most first.
BLOCKED, FINISHED_BADLY, STRUGGLING, FINISHED, WORKING, UNKNOWN, ENDED = range(7)


def need_rank(session: Session) -> int:
    finished = session.state == "finished"
    if session.needs:
        return BLOCKED
    if session.ended:
        return ENDED
    if finished and (session.concern == "unbacked" or session.failures or session.gaps):
        return FINISHED_BADLY
    if session.concern in ("looping", "full"):
        return STRUGGLING
    if finished:
        return FINISHED
    return WORKING if session.state == "working" else UNKNOWN


def by_need(sessions: Iterable[Session]) -> list[Session]:
    """Of the blocked, the longest wait comes first. Of the rest, the newest session does."""

    def order(one: Session) -> tuple[int, float, str]:
        return need_rank(one), (one.since or 0) if one.needs else -(one.started or 0), one.id

    return sorted(sessions, key=order)


class Signal(NamedTuple):
    """A fact that may call for an alert. `checkpoints/` puts it into words."""

    key: str
    """Names this occurrence, so that dismissing it lasts."""
    reason: Reason
    session: str
    time: float
    detail: str = ""
    """What it is about, redacted: the failure's title, the dropped rule."""
    amount: int = 0
    """Which compaction, how many attempts, or the percent of the way to compaction."""
    urgent: bool = False
    active: bool = True
    """False once its cause has gone."""


class Prompt(NamedTuple):
    key: str
    """Names this occurrence, so that dismissing it lasts. Nothing is read from it."""
    reason: Reason
    message: str
    """What happened."""
    advice: str = ""
    """What to do about it."""
    urgent: bool = False
    session: str | None = None
    time: float | None = None
    about: str = ""
    """The id of the item or the checkpoint that its remedy acts on."""
    cause: Literal["branch-gone", "stashed-edit"] | None = None
    """Where one reason has several remedies."""


class CompactionPoint(NamedTuple):
    """Where a model was really compacted."""

    time: float
    tokens: int | None
    """None once a session has gone past it."""


CompactionPoints = dict[str, CompactionPoint]
"""By a digest of the agent, the model and the point that was assumed."""
