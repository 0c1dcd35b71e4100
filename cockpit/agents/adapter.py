"""What cockpit needs from an agent. Each part lives in its own module, imported when needed."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

# Defining the events costs a quiet hook a tenth of its time.
if TYPE_CHECKING:
    from cockpit.model.events import Event, UsageReported
    from cockpit.model.sessions import State

Json = dict[str, Any]
Memo = MutableMapping[str, Any]

BYTES_PER_TOKEN = 3
"""Every token in a context is also in its log, and takes at least this many bytes there."""

Blindness = Literal["context", "results", "delivery", "compaction"]
"""What an agent's logs cannot tell us. Its package lists these as BLIND_TO."""


class Log(NamedTuple):
    agent: str
    id: str
    """Stays the same if the log's file moves. Cursors are saved under it."""
    path: str
    session: str
    cwd: str
    """The session's first working folder."""
    modified: float
    size: int
    subagent: str | None = None
    branch: str | None = None
    """The branch that the session started on."""
    started: float | None = None
    parent: str | None = None
    """The session that this one was forked from, or that spawned it."""
    alone: bool = False
    """Whether it was asked for by its path, and so is read without its parent's log."""
    hooked: bool = False
    """Whether a hook has run for its session. Cockpit sets this before it asks for a reader."""


class LogReader(Protocol):
    def read(self, max_bytes: int | None = None) -> Iterator["Event"]:
        """The events after the cursor, stopping at the first whole record past `max_bytes`."""

    def cursor(self) -> Json:
        """Where to carry on once `read` is exhausted. It is stored, so its text is redacted."""

    @property
    def finished(self) -> bool:
        """Whether the last `read` reached the end of what has been written."""

    @property
    def skipped_lines(self) -> int:
        """Records that could not be read, over the whole log so far."""


class LogSource(Protocol):
    def log_folders(self) -> list[str]:
        """Where this agent keeps logs on this machine."""

    def find_logs(self, root: str, memo: Memo) -> list[Log]:
        """Logs of the sessions launched in or under `root`, subagents' included.

        `memo` is kept between runs, as JSON, so that no file's head is read twice.
        """

    def logs_at(self, path: str) -> list[Log]:
        """The log at `path`, then its subagents'. Empty if it is not this agent's format."""

    def logs_of(self, session: str) -> list[Log]:
        """A session's logs wherever they lie, for when a hook names a path that is not there."""

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader: ...


class Peek(Protocol):
    def most_tokens(self, path: str) -> int | None:
        """An upper bound on the context's size, from the log's last lines alone."""


class ClientStatus(NamedTuple):
    """A running client's state, from a file that it keeps up to date."""

    path: str
    state: "State | None"
    time: float
    process: str


class Presence(Protocol):
    def statuses(self) -> dict[str, ClientStatus]:
        """By session. A client that was killed leaves its last one behind."""


Moment = Literal["start", "prompt", "before-tool", "after-tool", "stop", "before-compact", "end"]


class HookCall(NamedTuple):
    moment: Moment
    session: str
    cwd: str
    log_path: str | None = None
    start: Literal["startup", "resume", "clear", "fork", "compact"] | None = None
    text: str | None = None
    """The prompt that a person typed, or the agent's last message."""
    command: str | None = None
    files: tuple[str, ...] = ()
    """What the tool call would edit, as absolute paths."""
    subagent: str | None = None
    sent_back: bool = False
    """Whether a hook has already sent this turn's answer back."""
    window: int | None = None
    event: str | None = None
    """The agent's own name for this call, which its dialect may need in order to answer."""
    launched_in: str | None = None
    """Where the session began, if the client says. `cwd` follows the agent's `cd`."""
    events: tuple["Event", ...] = ()
    """What the payload shows that the agent's log never will, such as a command's result."""
    heard: bool = True
    """Whether an answer to this call can put text before the model."""
    compacts_at: int | None = None
    """Where the client compacts, if that follows from `window`."""
    cleared: bool = False
    """Whether the session ends because the user cleared it."""
    may_be_subagent: bool = False
    """Whether `session` could be a subagent's own id: the payload does not tell."""


class HookAnswer(NamedTuple):
    """There is no way to say "allow": that would skip the user's permission prompt."""

    context: str | None = None
    """For the model; before a compaction, for the summariser."""
    notice: str | None = None
    """For the person."""
    block: str | None = None


class HookDialect(Protocol):
    def parse(self, payload: Json, environ: Mapping[str, str]) -> HookCall | None:
        """None for a call that cockpit has no use for, or that another client made."""

    def render(self, call: HookCall, answer: HookAnswer) -> str:
        """What to print."""


class FileChange(NamedTuple):
    path: str
    """Absolute."""
    before: bytes | None
    after: bytes
    purpose: str
    """A few words for the user: "start hook", "pointer to the brief"."""
    personal: bool
    """Whether it holds this machine's paths or is private, so that git must ignore it."""


class Installation(NamedTuple):
    root: str
    hook_command: str
    """A shell line that calls cockpit for this agent, and exits 0 whatever happens."""
    pointer: str
    """The text that tells an agent with no hook where the brief is."""
    personal: bool
    """Leave `git status` as it is."""
    portable_hook_command: str = ""
    """The same for a tracked file: alike on every machine, and silent without cockpit."""
    skill: str = ""
    """The whole of a SKILL.md named `cockpit`."""
    mcp_command: tuple[str, ...] = ()
    """Alike on every machine. Empty unless the user asked for the MCP server."""
    earlier: Mapping[str, bytes] = {}
    """By path, what other agents' plans in this run will have written. Build on that."""


class Ailment(NamedTuple):
    """A problem that keeps cockpit's text from an agent, and that only the user can fix."""

    message: str
    fix: str
    broken: bool = True
    """False where cockpit cannot tell, and can only remind."""


class Setup(Protocol):
    def plan(self, installation: Installation) -> list[FileChange]:
        """The writes that would connect this agent: none if it is connected already."""

    def connected(self, root: str) -> bool: ...

    def detected(self, root: str) -> bool:
        """Whether this repo or this user shows signs of using the agent."""

    def ailments(self, root: str) -> list[Ailment]:
        """What is left once the plan is written: trusting the folder or the hooks, for one."""


class StatusCall(NamedTuple):
    """What a client tells the program that draws its status line."""

    session: str
    folder: str
    tokens: int | None = None
    window: int | None = None
    percent: int | None = None
    """How full the client says that the context is, which may not be `tokens` of `window`."""
    usage: "UsageReported | None" = None


class StatusLine(Protocol):
    def parse(self, payload: Json) -> StatusCall | None:
        """None for another client's payload."""

    def foreign(self, root: str) -> str | None:
        """The file that gives this repo some other status line."""

    def plan(self, installation: Installation, command: str) -> list[FileChange]:
        """Nothing if there is another status line: a client has room for one."""
