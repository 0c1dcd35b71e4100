"""What happened in a session, in words that fit every agent.

Text here is raw, as the log had it, and paths are absolute. Whatever keeps or shows any of it
redacts it first.
"""

from typing import Literal, NamedTuple


class SessionStarted(NamedTuple):
    parent: str | None = None
    """The session that this one was forked from, where that is known."""


class SessionEnded(NamedTuple):
    """The user left or cleared the session. A later event of its own means that it was resumed."""

    cleared: bool = False


class Titled(NamedTuple):
    title: str


class UserSaid(NamedTuple):
    """Words that a person typed; never a hook's, a tool's or the client's."""

    text: str
    mid_turn: bool = False
    refusing: Literal["call", "plan"] | None = None
    """What the user turned down with these words."""
    command: str | None = None
    """The slash command, such as `/review`, whose typed arguments `text` is."""


class UserAnswered(NamedTuple):
    """One answer in a question dialog. The question is as the agent put it."""

    question: str
    answer: str


class Rewound(NamedTuple):
    """The user went back in the conversation.

    This session's words, answers, plans and replies with an `Event.time` of `since` or later no
    longer count. Edits and commands did happen. If the to-do list changed, `StepsChanged` follows.
    """

    since: float


class AgentSaid(NamedTuple):
    text: str
    final: bool | None = None
    """Whether it ended the turn. None where the log does not say."""


class Recapped(NamedTuple):
    """The client's own short account of where the work stands, written without a compaction."""

    text: str


class TurnEnded(NamedTuple):
    interrupted: bool = False


Need = Literal["permission", "answer", "limit", "error"]


class Blocked(NamedTuple):
    """The agent cannot go on without the person. Its next step shows that it has."""

    need: Need


class Resumed(NamedTuple):
    """The agent is at work again: a dialog has closed, or a turn has begun."""


class Limit(NamedTuple):
    """One of the account's usage limits."""

    name: str
    used_percent: float
    resets_at: float | None = None


class UsageReported(NamedTuple):
    """The client's own figures. Each limit replaces the one of its name."""

    limits: tuple[Limit, ...] = ()
    cost_usd: float | None = None


CommandState = Literal["finished", "running", "refused", "interrupted"]


class CommandRan(NamedTuple):
    """A shell command's result. After `running`, another with the same `call` may follow."""

    call: str
    command: str
    output: str = ""
    exit_code: int | None = None
    state: CommandState = "finished"
    errored: bool | None = None
    """The client's own verdict, for logs that give one without an exit code."""
    started: float | None = None
    by_user: bool = False


class FileEdited(NamedTuple):
    """An edit that succeeded. `removed` and `added` are the changed text, where the log has it."""

    path: str
    change: Literal["add", "update", "delete"] = "update"
    removed: str | None = None
    added: str | None = None


class FileRead(NamedTuple):
    path: str


class ToolAnswered(NamedTuple):
    """Any tool's result entering the context, which the next usage figure will include."""

    tool: str
    subject: str
    characters: int


class Step(NamedTuple):
    text: str
    status: Literal["pending", "in_progress", "completed"] = "pending"


class StepsChanged(NamedTuple):
    """The whole to-do list as it now stands."""

    steps: tuple[Step, ...]


class PlanMade(NamedTuple):
    """A plan that the agent proposed. The user may yet refuse it."""

    text: str


class PlanApproved(NamedTuple):
    """A plan that the user accepted. A session may start with one, in place of a request."""

    text: str
    path: str | None = None


class PullRequestLinked(NamedTuple):
    """A pull request that the session opened, or that the client tied to it. It may repeat."""

    url: str
    number: int | None = None
    title: str | None = None


class ContextMeasured(NamedTuple):
    """Once per model reply. `assumed` means that the log does not give the two limits."""

    tokens: int
    window: int | None = None
    compacts_at: int | None = None
    assumed: bool = True
    model: str | None = None


class ContextFilled(NamedTuple):
    """From a client that gives only the share of its window in use."""

    percent: float


class LimitsReported(NamedTuple):
    """The window as the client reports it, which overrides what a log's reader assumed."""

    window: int
    compacts_at: int | None = None


class Compacted(NamedTuple):
    automatic: bool | None = None
    tokens_before: int | None = None


class Summarised(NamedTuple):
    """The readable summary that replaced the conversation. Follows its `Compacted`."""

    text: str


class ContextAdded(NamedTuple):
    """Text that a hook or an instruction file put before the model: proof of delivery."""

    text: str


Happening = (
    SessionStarted
    | Titled
    | UserSaid
    | AgentSaid
    | TurnEnded
    | CommandRan
    | FileEdited
    | FileRead
    | ToolAnswered
    | StepsChanged
    | PlanMade
    | ContextMeasured
    | ContextFilled
    | LimitsReported
    | Compacted
    | Summarised
    | ContextAdded
    | SessionEnded
    | UserAnswered
    | Rewound
    | Recapped
    | PlanApproved
    | PullRequestLinked
    | Blocked
    | Resumed
    | UsageReported
)


class Event(NamedTuple):
    id: str
    """The same whenever this record is met: read again, in a moved log, or copied by a fork."""
    agent: str
    session: str
    """The main session's id, for its subagents' events too."""
    time: float
    """Never less than that of the event before it in the same log."""
    cwd: str
    """Where the agent was; for a command, the folder that it started in."""
    what: Happening
    branch: str | None = None
    subagent: str | None = None
    """A subagent gives only commands, edits, reads and replies: the rest is not the session's."""
    line: int | None = None
    """The log's line, counted from 1; for a command, the line of its call."""
