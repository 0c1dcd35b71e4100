"""Turns the records of a Claude Code log into events."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from cockpit.agents.adapter import Json, Log
from cockpit.agents.claude_code import limits
from cockpit.agents.claude_code.client import (
    SUMMARY_OPENING,
    blocks,
    client_version,
    summary_in,
    tagged,
    tokens_in_use,
    type_in,
    typed_words,
)
from cockpit.agents.claude_code.tools import ClaudeTools
from cockpit.agents.fields import integer, mapping, mappings, text, text_parts
from cockpit.agents.jsonl import Found, JsonlReader
from cockpit.agents.tail import LogLine
from cockpit.model.events import (
    AgentSaid,
    Compacted,
    ContextAdded,
    PlanMade,
    Summarised,
    Titled,
    TurnEnded,
    UserSaid,
)

_TITLE_KEYS = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_WANTED = frozenset(
    {"user", "assistant", "system", "attachment", *_TITLE_KEYS}
    | {"queued_command", "model", "instructions", "nested_memory"}
    | {"hook_success", "hook_additional_context"}
)
_HOOKS_HEARD_BY_THE_MODEL = ("SessionStart", "UserPromptSubmit")


class ClaudeReader(JsonlReader):
    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        super().__init__(log, cursor)
        self._tools = ClaudeTools(self)

    @cached_property
    def _overrides(self) -> limits.Overrides:
        return limits.overrides_for(self.log)

    def wanted(self, opening: str) -> bool:
        kind = type_in(opening)
        return kind is None or kind in _WANTED

    def identify(self, record: LogLine) -> str:
        return text(record.data.get("uuid")) or super().identify(record)

    def interpret(self, record: LogLine) -> Iterable[Found]:
        data, state = record.data, self.state
        kind = text(data.get("type"))
        self.subagent = self.log.subagent
        if kind in _TITLE_KEYS:
            return self._title(kind, data)
        # 1.x clients wrote subagents' records among the session's own.
        sidechain = data.get("isSidechain") is True
        if sidechain != state.setdefault("sidechain", sidechain) and sidechain:
            self.subagent = text(data.get("agentId")) or "sidechain"
        cwd_before, state["cwd"] = state["cwd"], text(data.get("cwd")) or state["cwd"]
        if branch := text(data.get("gitBranch")):
            state["branch"] = None if branch == "HEAD" else branch
        if kind == "assistant":
            return self._assistant(record)
        if kind == "user":
            return self._user(record, cwd_before)
        if kind == "system":
            return self._system(data)
        return self._attachment(mapping(data.get("attachment")))

    def _assistant(self, record: LogLine) -> Iterator[Found]:
        data, state = record.data, self.state
        message = mapping(data.get("message"))
        if message.get("model") == "<synthetic>" or data.get("isApiErrorMessage") is True:
            yield from self._end_turn()
            return
        stop, spoke = message.get("stop_reason"), False
        if not self.subagent:
            yield from self._context(data, message)
        for block in mappings(message.get("content")):
            if block.get("type") == "tool_use":
                yield from self._tools.called(record, text(block.get("id")))
                spoke = False
            elif words := text(block.get("text")).strip():
                spoke = True
                yield AgentSaid(words, stop == "end_turn" if stop else None)
        if not self.subagent:
            state["turn"], state["leaf"] = "spoke" if spoke else "working", self.identify(record)
            if spoke and stop == "end_turn":
                yield from self._end_turn()

    def _context(self, data: Json, message: Json) -> Iterator[Found]:
        state = self.state
        tokens = tokens_in_use(mapping(message.get("usage")))
        # A reply is logged as a line for each of its blocks, each with the usage.
        reply = [text(message.get("id")), tokens]
        if not tokens or reply == state.get("reply"):
            return
        state["reply"] = reply
        model = text(message.get("model"))[:200]
        if (text(data.get("requestedModel")) or state.get("model", "")).endswith("[1m]"):
            model += "[1m]"
        seen, version = state.setdefault("limits", {}), client_version(data)
        yield limits.measure(seen, tokens, model, version, self._overrides)

    def _user(self, record: LogLine, cwd_before: str) -> Iterator[Found]:
        data = record.data
        results = blocks(data, "tool_result")
        for block in results:
            yield from self._tools.answered(record, block, cwd_before)
        parts = text_parts(mapping(data.get("message")).get("content"))
        if not parts:
            return
        whole = "\n".join(parts).lstrip()
        if data.get("isCompactSummary") is True or whole.startswith(SUMMARY_OPENING):
            yield Summarised(summary_in(whole))
        elif whole.startswith("[Request interrupted by user"):
            yield from self._end_turn(interrupted=True)
        elif whole.startswith("<bash-input>"):
            self.state["user_command"] = self.identify(record)
            self.open_call(self.identify(record), record)
        elif whole.startswith(("<bash-stdout>", "<bash-stderr>")):
            yield from self._tools.user_command_ended(whole)
        elif whole.startswith("<local-command-std"):
            yield from self._end_turn()
        elif whole.startswith(("<session-start-hook>", "<user-prompt-submit-hook>")):
            yield ContextAdded(tagged(whole, whole[1 : whole.index(">")]) or "")
        elif plan := text(data.get("planContent")):
            # The client opens a fresh session with an approved plan, and no prompt follows.
            yield from self._title("plan", {"plan": plan.lstrip("# \n").partition("\n")[0]})
            yield PlanMade(plan)
        elif not results:
            yield from self._message(data, parts, mid_turn=False)

    def _message(self, origin: Json, parts: list[str], mid_turn: bool) -> Iterator[Found]:
        words = typed_words(parts)
        author = mapping(origin.get("origin")).get("kind", "human")
        if author != "human" or not words:
            for report in "\n".join(parts).split("-notification>"):
                if task := tagged(report, "task-id") or tagged(report, "shell-id"):
                    yield from self._tools.reported(task, report)
        elif not (origin.get("isMeta") or origin.get("isSidechain")):
            # Older clients mark no end of turn, so a prompt straight after a reply stands for it.
            if not mid_turn and self.state.get("turn") == "spoke":
                yield TurnEnded()
            self.state["turn"] = "working"
            yield UserSaid(words, mid_turn)

    def _system(self, data: Json) -> Iterator[Found]:
        kind = data.get("subtype")
        if kind == "compact_boundary" and not self.subagent:
            details = mapping(data.get("compactMetadata"))
            trigger, before = details.get("trigger"), integer(details.get("preTokens"))
            automatic = trigger == "auto" if trigger else None
            limits.note_compaction(self.state.get("limits", {}), automatic, before)
            yield Compacted(automatic, before)
        elif kind in ("turn_duration", "stop_hook_summary") or (
            kind == "local_command" and text(data.get("content")).startswith("<local-command-std")
        ):
            yield from self._end_turn()

    def _attachment(self, attachment: Json) -> Iterator[Found]:
        kind, added = attachment.get("type"), []
        if kind == "queued_command" and attachment.get("commandMode") != "bash":
            yield from self._message(attachment, text_parts(attachment.get("prompt")), True)
        elif kind == "model" and not self.subagent:
            self.state["model"] = text(mapping(attachment.get("identity")).get("modelId"))[-200:]
        elif kind == "instructions":
            added = [text(file.get("content")) for file in mappings(attachment.get("files"))]
        elif kind == "nested_memory":
            added = [text(mapping(attachment.get("content")).get("content"))]
        elif kind == "hook_additional_context" or (
            kind == "hook_success" and attachment.get("hookEvent") in _HOOKS_HEARD_BY_THE_MODEL
        ):
            added = text_parts(attachment.get("content"))
        yield from map(ContextAdded, filter(None, added))

    def _title(self, kind: str, data: Json) -> Iterator[Found]:
        state = self.state
        title = text(data.get(_TITLE_KEYS.get(kind, kind))).strip()
        # Summaries of other sessions get written here too, and a person's own title stands.
        if kind == "summary" and data.get("leafUuid") != state.get("leaf", ""):
            return
        if not title or (state.get("renamed") and kind != "custom-title"):
            return
        state["renamed"] = kind == "custom-title"
        if (digest := zlib.crc32(title.encode())) != state.get("title"):
            state["title"] = digest
            yield Titled(title)

    def _end_turn(self, interrupted: bool = False) -> Iterator[Found]:
        if not self.subagent and self.state.pop("turn", None):
            yield TurnEnded(interrupted)
