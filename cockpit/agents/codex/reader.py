"""Turns the records of a Codex rollout into events.

A `paginated` log has an item for each prompt, reply, command and patch. A legacy one has other
events for some of those, and leaves the rest to be worked out from calls and their output.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cockpit.agents.adapter import Json, Log
from cockpit.agents.codex.client import typed_words
from cockpit.agents.codex.tools import CODEX_STATE, CodexState, CodexTools
from cockpit.agents.conventions import file_text, reset_time, up_to_repo_top
from cockpit.agents.fields import (
    integer,
    joined_text,
    mapping,
    mappings,
    nested,
    number,
    object_in,
    sequence,
    text,
    text_parts,
)
from cockpit.agents.folders import codex_home
from cockpit.agents.jsonl import Found, JsonlReader
from cockpit.agents.tail import LogLine, opening_of
from cockpit.agents.tool_events import edits_in_changes
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    Compacted,
    ContextAdded,
    ContextMeasured,
    Limit,
    PlanApproved,
    PlanMade,
    Resumed,
    Summarised,
    Titled,
    TurnEnded,
    UsageReported,
    UserAnswered,
    UserSaid,
)

if TYPE_CHECKING:
    from cockpit.agents.codex.records import CodexRecord, Payload, TokenInfo, TurnItem

_DELIVERED = ("hooks.additional_context", "agents_md.instructions")
_INSTRUCTIONS = ("# AGENTS.md instructions", "<user_instructions>")
_TYPES = lazy_pattern(
    r'\{"timestamp":"([^"]*+)",(?:"ordinal":(\d{1,15}),)?"type":"(\w++)","payload":\{'
    r'(?:"type":"(\w++)",(?:"id":"[^"]*+",)?("role":"assistant")?)?'
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_WANTED = frozenset(
    {"session_meta", "turn_context", "compacted", "message", *_CALLS, *_OUTPUTS}
    | {"item_completed", "user_message", "agent_message", "token_count", "thread_name_updated"}
    | {"task_started", "task_complete", "turn_aborted", "patch_apply_end", "exec_command_end"}
    | {"thread_rolled_back"}
)
# The log gives 95% of the model's window, and the client compacts at 90% of it.
_LOGGED_SHARE, _COMPACTION_SHARE = 95, 90
_COPYING_SECONDS = 2
# What the client sends as the user when they accept a plan: here, or in a fresh session.
_ACCEPTED, _HANDED_OVER = "Implement the plan.", "A previous agent produced the plan below"
_LIMIT_SIGNS = ("usage_limit", "rate_limit", "quota", "429")
_LIMIT_SETTING = "model_auto_compact_token_limit"


class CodexReader(JsonlReader["CodexRecord", CodexState]):
    state_type = CODEX_STATE

    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        super().__init__(log, cursor)
        self._tools = CodexTools(self)

    @cached_property
    def _decode(self) -> Callable[[bytes], CodexRecord | None]:
        # Imported late, for start-up cost: a process with no line to read never loads msgspec.
        from cockpit.agents.codex.records import decode

        return decode

    def parse(self, line: bytes) -> CodexRecord | None:
        return self._decode(line)

    def timestamp(self, record: CodexRecord) -> object:
        return record.timestamp

    def wanted(self, opening: bytes) -> bool:
        found = _TYPES.match(opening_of(opening))
        if not found:
            return True
        if found[3] not in ("event_msg", "response_item"):
            return found[3] in _WANTED
        return not found[4] or (found[4] in _WANTED and not found[5])

    def salvage(self, opening: bytes) -> CodexRecord | None:
        found = _TYPES.match(opening_of(opening))
        if not found or found[3] != "compacted":
            return None
        known = {"timestamp": found[1], "ordinal": found[2] and int(found[2]), "type": "compacted"}
        return self.parse(json.dumps(known).encode())

    def interpret(self, record: LogLine[CodexRecord]) -> Iterable[Found]:
        kind, payload = record.data.type, record.data.payload
        if kind == "session_meta":
            self._describe(payload)
        elif self._inherited(record.data):
            pass
        elif kind == "event_msg":
            return self._event(record, payload)
        elif kind == "response_item":
            return self._response(record)
        elif kind == "turn_context":
            self.state["cwd"] = payload.cwd or self.state["cwd"]
            self.state["model"] = payload.model[:200] or None
        elif kind == "compacted":
            # The first line is the client's. Its own service's summary is encrypted, and absent.
            preamble, _, summary = payload.message.partition("\n")
            compacted = Compacted(None, self.state.get("measured"))
            return [compacted, Summarised(summary or preamble)] if preamble else [compacted]
        return ()

    def _describe(self, meta: Payload) -> None:
        state, thread = self.state, (meta.id or "")[:100]
        if "thread" not in state:
            state["thread"], state["paginated"] = thread, meta.history_mode == "paginated"
            state["first_ordinal"] = meta.subagent_history_start_ordinal
            state["spawned"] = "subagent" in mapping(meta.source)
        if thread == state["thread"]:
            state["branch"] = (meta.git and meta.git.branch) or state["branch"]
        elif state["first_ordinal"] is None:
            state["copied_at"] = state["time"]

    def _inherited(self, record: CodexRecord) -> bool:
        """Whether this is a copy of the parent's history, which the parent's log gives."""
        state = self.state
        if first := state.get("first_ordinal"):
            return record.ordinal is not None and record.ordinal < first
        if "copied_at" not in state:
            return False
        # Legacy logs do not mark where the copy ends, but it is written at once, and ids of
        # threads and turns both begin with their time.
        event = record.payload
        own_turn = event.type == "task_started" and event.turn_id[:13] >= state["thread"][:13]
        if own_turn or state["time"] > state["copied_at"] + _COPYING_SECONDS:
            del state["copied_at"]
            return False
        return not self.log.alone

    def _event(self, record: LogLine[CodexRecord], event: Payload) -> Iterator[Found]:
        state, kind = self.state, event.type
        if kind == "token_count":
            yield from self._context(event.info) if event.info else ()
            if event.rate_limits and (limits := _limits(mapping(event.rate_limits), state["time"])):
                yield UsageReported(limits)
        elif kind == "item_completed" and event.item:
            yield from self._item(record, event, event.item)
        elif kind == "task_started":
            state["marks_turns"], state["prompted"] = True, False
            yield Resumed()
        elif kind in ("task_complete", "turn_aborted"):
            state["prompted"] = False
            self.state["calls"].clear()
            yield TurnEnded(kind == "turn_aborted")
            if event.error:
                cause = str(mapping(event.error).get("codex_error_info"))
                yield Blocked("limit" if any(sign in cause for sign in _LIMIT_SIGNS) else "error")
            elif kind == "task_complete" and "plan" in state:
                yield Blocked("permission")  # the client asks whether to carry it out
        elif kind == "thread_rolled_back" and (count := event.num_turns or 0) > 0:
            if undone := list(state.get("prompts", ()))[-count:]:
                yield from self.rewind(undone[0])
        elif kind == "thread_name_updated" and event.thread_name:
            yield Titled(event.thread_name)
        elif not state.get("paginated"):
            yield from self._legacy_event(record, event)

    def _legacy_event(self, record: LogLine[CodexRecord], event: Payload) -> Iterator[Found]:
        state, kind = self.state, event.type
        if kind == "user_message":
            yield from self._prompt(record, event.message)
        elif kind == "agent_message":
            yield from _reply(event.message, event.phase)
            if not state.get("marks_turns") and event.phase != "commentary":
                state["prompted"] = False
                yield TurnEnded()
        elif kind == "patch_apply_end":
            state["logs_patches"] = True
            if event.success:
                yield from edits_in_changes(event.changes, state["cwd"])
        elif kind == "exec_command_end" and event.source == "user_shell":
            yield from self._tools.command(event, record.line, None)
        elif kind == "exec_command_end":
            yield from self._tools.legacy.command_ended(event)

    def _item(
        self, record: LogLine[CodexRecord], event: Payload, item: TurnItem
    ) -> Iterator[Found]:
        kind = item.type
        if kind == "Plan":
            self.state["plan"] = record.offset
            yield PlanMade(item.text)
        elif not self.state.get("paginated"):
            return
        elif kind == "UserMessage":
            yield from self._prompt(record, joined_text(item.content))
        elif kind == "AgentMessage":
            yield from _reply("".join(text_parts(item.content)), item.phase)
        elif kind == "CommandExecution":
            yield from self._tools.command(item, record.line, event.started_at_ms)
        elif kind == "FileChange" and item.status == "completed":
            yield from edits_in_changes(item.changes, self.state["cwd"])
        elif kind == "HookPrompt":
            yield from map(ContextAdded, text_parts(item.fragments))

    def _response(self, record: LogLine[CodexRecord]) -> Iterable[Found]:
        payload = record.data.payload
        kind = payload.type
        if kind in _CALLS:
            self.open_call(payload.call_id, record)
            if payload.name == "request_user_input":
                return [Blocked("answer")]
        elif kind in _OUTPUTS:
            return [*self._answers(payload), *self._tools.answered(record)]
        elif kind == "message" and payload.role != "assistant":
            return _delivered(payload)
        return ()

    def _answers(self, result: Payload) -> Iterator[UserAnswered]:
        printed, call = result.output, self.state["calls"].get(result.call_id)
        if not (call and isinstance(printed, str) and printed.startswith('{"answers"')):
            return
        request = self.record_at(call.offset).payload
        if request.name != "request_user_input":
            return
        answers = mapping(object_in(printed).get("answers"))
        for asked in mappings(object_in(request.arguments).get("questions")):
            given = text_parts(nested(answers, text(asked.get("id"))).get("answers"))
            if given and not asked.get("isSecret"):
                answer = "; ".join(one.removeprefix("user_note: ") for one in given)
                yield UserAnswered(text(asked.get("question")), answer)

    def _prompt(self, record: LogLine[CodexRecord], message: str) -> Iterator[Found]:
        state = self.state
        # A subagent's own prompts are written by the agent that spawned it.
        if state.get("spawned") and "copied_at" not in state:
            return
        if not (words := typed_words(message)):
            return
        self.mark_prompt(str(record.offset))
        proposed = state.pop("plan", None)
        if words == _ACCEPTED and proposed and (item := self.record_at(proposed).payload.item):
            yield PlanApproved(item.text)
        elif words.startswith(_HANDED_OVER) and (plan := words.partition("\n\n")[2].strip()):
            yield PlanApproved(plan)
        else:
            yield UserSaid(words, state.get("prompted", False))
        state["prompted"] = True

    def _context(self, info: TokenInfo) -> Iterator[Found]:
        last = info.last_token_usage
        tokens = last.total_tokens or 0
        usage = tokens, info.total_token_usage.total_tokens
        if not tokens or usage == self.state.get("usage"):
            return
        self.state["usage"] = usage
        # A figure with no input is the estimate for after a compaction, which may be logged first.
        if last.input_tokens:
            self.state["measured"] = tokens
        window = info.model_context_window or None
        limit = window and window * _COMPACTION_SHARE // _LOGGED_SHARE
        limit = min(filter(None, (limit, self._chosen_limit)), default=None)
        yield ContextMeasured(tokens, window, limit, not window, self.state.get("model"))

    @cached_property
    def _chosen_limit(self) -> int | None:
        return _configured_limit(self.log)


def _limits(reported: Json, now: float) -> tuple[Limit, ...]:
    # A model may have limits of its own, beside the account's.
    scope, found = text(reported.get("limit_name"))[:40], []
    for name in ("primary", "secondary"):
        limit = mapping(reported.get(name))
        if (used := number(limit.get("used_percent"))) is None:
            continue
        hours = round((number(limit.get("window_minutes")) or 0) / 60)
        span = "weekly" if hours == 168 else f"{hours}-hour" if hours else name
        wait = number(limit.get("resets_in_seconds"))
        resets_at = reset_time(limit.get("resets_at") or (wait and now + wait))
        found.append(Limit(f"{scope} {span}".strip(), used, resets_at))
    return tuple(found)


def _configured_limit(log: Log) -> int | None:
    """The point of compaction that the user has chosen, which the log leaves out."""
    if log.alone:  # it may come from a machine with other settings
        return None
    projects = (os.path.join(folder, ".codex") for folder in up_to_repo_top(log.cwd))
    limits = (_limit_in(os.path.join(one, "config.toml")) for one in (*projects, codex_home()))
    return next((limit for limit in limits if limit and limit > 0), None)


def _limit_in(path: str) -> int | None:
    source = file_text(path)
    if _LIMIT_SETTING not in source:  # the usual case, which spares a hook the import
        return None
    import tomllib

    try:
        return integer(tomllib.loads(source).get(_LIMIT_SETTING))
    except (ValueError, RecursionError):
        return None


def _reply(message: str, phase: str | None) -> Iterator[AgentSaid]:
    if words := message.strip():
        yield AgentSaid(words, phase == "final_answer" if phase else None)


def _delivered(message: Payload) -> Iterator[ContextAdded]:
    """The parts that a hook or an instruction file put there."""
    kinds = sequence(mapping(message.labels).get("content_item_kinds"))
    for index, part in enumerate(mappings(message.content)):
        content = text(part.get("text"))
        if index < len(kinds):
            added = kinds[index] in _DELIVERED
        else:
            # Unlabelled, the client's own developer messages are all wrapped in a tag.
            from_hook = message.role == "developer" and not content.startswith("<")
            added = from_hook or content.startswith(_INSTRUCTIONS)
        if added and content:
            yield ContextAdded(content)
