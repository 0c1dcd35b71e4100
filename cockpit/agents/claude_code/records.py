"""The records of a Claude Code log, with only the fields that cockpit reads.

What a tool defines (its `input` and `toolUseResult`) stays a dictionary.
"""

# A struct copies an empty default for each instance.
# ruff: noqa: RUF012

from typing import Any

from cockpit.agents.adapter import Json
from cockpit.agents.structs import Count, Struct, decoder_of, field


class Block(Struct):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Json = {}
    tool_use_id: str = ""
    content: Any = None
    is_error: bool = False


class Origin(Struct):
    kind: str = "human"


class Message(Struct):
    id: str = ""
    model: str = ""
    content: str | list[Block | str] = []
    stop_reason: str | None = None
    usage: Json = {}
    """Hooks count its tokens too, without this module."""

    def blocks(self, kind: str | None = None) -> list[Block]:
        parts = () if isinstance(self.content, str) else self.content
        return [one for one in parts if isinstance(one, Block) and kind in (None, one.type)]

    def texts(self) -> list[str]:
        if isinstance(self.content, str):
            return [self.content]
        parts = (one.text if isinstance(one, Block) else one for one in self.content)
        return [part for part in parts if part is not None]


class Authored(Struct, rename="camel"):
    """What tells a person's message from one that the client or an agent wrote."""

    origin: Origin = field(default_factory=Origin)
    is_meta: bool = False
    is_sidechain: bool = False


class Identity(Struct, rename="camel"):
    model_id: str = ""


class InstructionFile(Struct):
    content: str = ""


class Attachment(Authored):
    type: str = ""
    command_mode: str = ""
    hook_event: str = ""
    identity: Identity = field(default_factory=Identity)
    files: list[InstructionFile] = []
    prompt: Any = None
    content: Any = None


class Compaction(Struct, rename="camel"):
    trigger: str = ""
    pre_tokens: Count | None = None


class ClaudeRecord(Authored):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: Any = None
    version: str = ""
    cwd: str = ""
    git_branch: str = ""
    agent_id: str = ""
    message: Message = field(default_factory=Message)
    attachment: Attachment | None = None
    content: str = ""
    requested_model: str = ""
    is_api_error_message: bool = False
    error: Any = None
    cost_usd: Any = field(default=None, name="totalCostUSD")
    is_compact_summary: bool = False
    compact_metadata: Compaction | None = None
    plan_content: str = ""
    slug: str = ""
    tool_use_result: Any = None
    tool_call_ended: str = ""
    tool_denial_kind: str = ""
    leaf_uuid: str | None = None
    summary: str = ""
    ai_title: str = ""
    custom_title: str = ""
    operation: str = ""
    pr_url: str = ""
    pr_number: Count | None = None


decode = decoder_of(ClaudeRecord)
