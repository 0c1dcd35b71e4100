"""What hooks read before any full pass: plain dicts, so that reading one imports nothing."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from cockpit.model.guards import Trigger


class ToolPayload(TypedDict):
    """Where an agent's payload keeps a tool call: its package's `TOOL_PAYLOAD`.

    A path is keys joined by dots. Of several paths joined by `|`, the first with text counts.
    """

    when: dict[str, str | None]
    """The top-level values that mark a payload from before a tool call. None is for absent."""
    session: str
    subagent: NotRequired[str]
    cwd: str
    tool: str
    shell_tools: Sequence[str]
    command: str
    command_folder: NotRequired[str]
    edit_tools: NotRequired[Sequence[str]]
    """Only those that change the one file at `file`."""
    file: NotRequired[str]


class Listening(TypedDict):
    """An agent's hooks that only listen: its package's `LISTENING`. Paths are as above."""

    states: Sequence[tuple[dict[str, str], str]]
    """Top-level values of a payload, and the session's state. The first that fits counts."""
    session: str
    subagent: NotRequired[str]
    launched_in: NotRequired[str]
    """The environment variable that names the session's first folder."""


class Triggers(TypedDict):
    """All that a hook needs in order to tell that no guard would speak."""

    commands: list[Trigger]
    files: list[Trigger]
    denied_commands: list[Trigger]
    denied_files: list[Trigger]
    allowed_paths: list[str] | None
    """Where an edit is within the active work. None if that is everywhere."""
    every_edit: bool


class ToolRules(TypedDict):
    agent: str
    fields: ToolPayload
    triggers: Triggers | None
    """None when guards are off."""
    reported: list[str]
    """Checksums of the other sessions whose work this one has been told of."""
    saved_ns: int


class TurnLimits(TypedDict):
    """For how long, and for how much more log, nothing urgent can come up."""

    until: float
    agent: str
    log: str
    safe_size: int
    """Up to this size of the log, the context cannot have reached `urgent_tokens`."""
    most_size: int
    urgent_tokens: int
    has_news: bool
    """Whether the next prompt has something to tell, whatever it says."""
    undelivered: list[str]
    """The items that a prompt could still call for."""
    rules_by_path: bool
    """Whether some of them are rules that a path in the prompt would call for."""
    has_past_work: NotRequired[bool]
    """Whether there is a finished task that a prompt could call for."""
    tasks_told: NotRequired[list[str]]
    """The keys of those that the session has had."""


class Message(TypedDict):
    """From the person to a session."""

    session: str
    text: str
    title: str
    """What its row says."""
    about: str
    """The id of the item that it is about, if any."""
    written: float
    delivered: float | None


class Record(TypedDict):
    session: str
    subagent: str
    """Empty for the session itself."""
    sources: list[str]
    """The files and folders that the rest was made from."""
    fingerprint: int
    tools: NotRequired[ToolRules]
    turn: NotRequired[TurnLimits]
