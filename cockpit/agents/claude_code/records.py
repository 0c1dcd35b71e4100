"""The records of a Claude Code log, with only the fields that cockpit reads.

What a tool defines (its `input` and `toolUseResult`) is read as a dictionary.
"""

# A struct copies an empty default for each instance.
# ruff: noqa: RUF012

from typing import Any

from cockpit.agents.adapter import Json
from cockpit.agents.fields import joined_text
from cockpit.agents.structs import Count, Raw, Struct, decoder_of, field, raw_object


class Block(Struct):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Json = {}
    tool_use_id: str = ""
    content: str | list[Any] | None = None
    is_error: bool = False

    def result_text(self) -> str:
        return self.content if isinstance(self.content, str) else joined_text(self.content)


class Origin(Struct, frozen=True):
    kind: str = "human"


class ClaudeMessage(Struct):
    id: str = ""
    model: str = ""
    content: str | list[Block | str] = []
    stop_reason: str | None = None
    usage: Json = {}
    """Hooks count its tokens too, without this module."""

    def blocks(self, kind: str | None = None) -> list[Block]:
        found = []
        for one in () if isinstance(self.content, str) else self.content:
            if isinstance(one, Block) and (kind is None or one.type == kind):
                found.append(one)
        return found

    def texts(self) -> list[str]:
        if isinstance(self.content, str):
            return [self.content]
        found = []
        for one in self.content:
            if (part := one.text if isinstance(one, Block) else one) is not None:
                found.append(part)
        return found


class Authored(Struct, rename="camel"):
    """What tells a person's message from one that the client or an agent wrote."""

    origin: Origin = Origin()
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
    message: ClaudeMessage = field(default_factory=ClaudeMessage)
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
    tool_use_result: Raw = Raw()
    """A third of a log's bytes, mostly copies of files that nobody asks for."""
    tool_call_ended: str = ""
    tool_denial_kind: str = ""
    leaf_uuid: str | None = None
    summary: str = ""
    ai_title: str = ""
    custom_title: str = ""
    operation: str = ""
    pr_url: str = ""
    pr_number: Count | None = None

    def details(self) -> Json:
        """What the tool says of its result. Each call decodes it anew."""
        return raw_object(self.tool_use_result)


decode = decoder_of(ClaudeRecord)
