"""The records of a Codex rollout, with only the fields that cockpit reads.

A field is `Any` where its shape depends on the record's type or on the client's version.
"""

# A struct copies an empty default for each instance.
# ruff: noqa: RUF012

from typing import Any

from cockpit.agents.structs import Count, Struct, decoder_of, field


class TokenUsage(Struct, frozen=True):
    input_tokens: Count | None = None
    total_tokens: Count | None = None


class TokenInfo(Struct):
    last_token_usage: TokenUsage = TokenUsage()
    total_token_usage: TokenUsage = TokenUsage()
    model_context_window: Count | None = None


class GitInfo(Struct):
    branch: str | None = None


class CommandPart(Struct):
    type: str = ""
    path: str | None = None


class TurnItem(Struct):
    """A prompt, reply, plan, command or patch."""

    type: str = ""
    id: str | None = None
    call_id: str = ""
    status: str = ""
    phase: str | None = None
    source: Any = None
    text: str = ""
    content: Any = None
    fragments: Any = None
    changes: Any = None
    cwd: str = ""
    command: Any = None
    parsed_cmd: list[CommandPart] = []
    exit_code: Count | None = None
    aggregated_output: str | None = None
    stdout: str | None = None


class Payload(TurnItem):
    """Legacy events carry an item's fields themselves."""

    # The session and the turn
    history_mode: str = ""
    subagent_history_start_ordinal: Count | None = None
    git: GitInfo | None = None
    model: str = ""
    turn_id: str = ""
    thread_name: str = ""
    # Events
    item: TurnItem | None = None
    started_at_ms: Count | None = None
    info: TokenInfo | None = None
    rate_limits: Any = None
    error: Any = None
    message: str = ""
    success: bool = False
    num_turns: Count | None = None
    # The model's messages, calls and their output
    role: str = ""
    labels: Any = field(default=None, name="internal_chat_message_metadata_passthrough")
    name: str = ""
    input: str = ""
    arguments: str = ""
    action: Any = None
    output: Any = None


class CodexRecord(Struct):
    type: str = ""
    timestamp: Any = None
    ordinal: Count | None = None
    payload: Payload = field(default_factory=Payload)


decode = decoder_of(CodexRecord)
