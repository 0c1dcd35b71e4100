"""Turns the records of a Claude Code log into events."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cockpit.agents.adapter import Json, Log
from cockpit.agents.claude_code import limits
from cockpit.agents.claude_code.client import (
    SUMMARY_OPENING,
    client_version,
    command_in,
    summary_in,
    tagged,
    tokens_in_use,
    typed_words,
)
from cockpit.agents.claude_code.tools import CLAUDE_STATE, ClaudeState, ClaudeTools
from cockpit.agents.fields import mapping, number, text, text_parts
from cockpit.agents.jsonl import Found, JsonlReader
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import checksum
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    Compacted,
    ContextAdded,
    ContextMeasured,
    Need,
    PlanApproved,
    PullRequestLinked,
    Recapped,
    SessionEnded,
    Step,
    StepsChanged,
    Summarised,
    Titled,
    TurnEnded,
    UsageReported,
    UserSaid,
)

if TYPE_CHECKING:
    from cockpit.agents.claude_code.records import Attachment, Authored, ClaudeRecord

_ASSIGNMENT = lazy_pattern(r'"type":"task_assignment",[^\n]*?"subject":"((?:[^"\\]|\\.)++)"')
_SUMMARY = lazy_pattern(r'<[^>]*? summary="([^"]++)"')
# A line's type, or its attachment's, when only plain values come before it.
_TYPE = re.compile(
    rb'\{(?:"(?!type")\w++":(?:"[^"]*+"|\w++),)*+(?:"attachment":\{)?"type":"([\w-]++)"'
)
_TITLES = ("summary", "ai-title", "custom-title")
_WANTED = frozenset(
    {b"user", b"assistant", b"system", b"attachment", b"queue-operation", b"pr-link"}
    | {b"queued_command", b"model", b"instructions", b"nested_memory"}
    | {b"hook_success", b"hook_additional_context", b"cost-state", *map(str.encode, _TITLES)}
)
_HOOKS_THAT_ADD_CONTEXT = ("SessionStart", "UserPromptSubmit")
# Earlier clients log a message that they took from the queue in mid-turn nowhere else.
_FIRST_TO_ATTACH_QUEUED = (2, 1, 110)
_DIALOGS: dict[str, Need] = {"AskUserQuestion": "answer", "ExitPlanMode": "permission"}
_LIMITS = ("rate_limit", "billing_error")
_MAX_QUEUED = 50
_RECAP_ENDING = "(disable recaps in /config)"


class ClaudeReader(JsonlReader["ClaudeRecord", ClaudeState]):
    state_type = CLAUDE_STATE

    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        super().__init__(log, cursor)
        self._tools = ClaudeTools(self)

    @cached_property
    def _overrides(self) -> limits.Overrides:
        return limits.overrides_for(self.log)

    @cached_property
    def _decode(self) -> Callable[[bytes], ClaudeRecord | None]:
        # Imported late, for start-up cost: a process with no line to read never loads msgspec.
        from cockpit.agents.claude_code.records import decode

        return decode

    def parse(self, line: bytes) -> ClaudeRecord | None:
        return self._decode(line)

    def timestamp(self, record: ClaudeRecord) -> object:
        return record.timestamp

    def wanted(self, opening: bytes) -> bool:
        found = _TYPE.match(opening)
        return not found or found[1] in _WANTED

    def identify(self, record: LogLine[ClaudeRecord]) -> str:
        return record.data.uuid or super().identify(record)

    def interpret(self, record: LogLine[ClaudeRecord]) -> Iterable[Found]:
        data, state = record.data, self.state
        kind = data.type
        self.subagent = self.log.subagent
        if kind in _TITLES:
            # Summaries of other sessions get written here too.
            if kind == "summary" and data.leaf_uuid != state.get("leaf", ""):
                return ()
            title = data.summary or data.ai_title or data.custom_title
            return self._title(title, by_user=kind == "custom-title")
        if kind == "queue-operation":
            return self._queue(record)
        if kind == "pr-link":
            return self._pull_request(data)
        if kind == "cost-state":
            return [UsageReported(cost_usd=cost)] if (cost := number(data.cost_usd)) else ()
        # 1.x clients wrote subagents' records among the session's own.
        sidechain = data.is_sidechain
        if sidechain != state.setdefault("sidechain", sidechain) and sidechain:
            self.subagent = data.agent_id or "sidechain"
        cwd_before, state["cwd"] = state["cwd"], data.cwd or state["cwd"]
        if branch := data.git_branch:
            state["branch"] = None if branch == "HEAD" else branch
        if kind == "assistant":
            return self._assistant(record)
        if kind == "user":
            return self._user(record, cwd_before)
        if kind == "system":
            return self._system(data)
        return self._attachment(data.attachment) if data.attachment else ()

    def _assistant(self, record: LogLine[ClaudeRecord]) -> Iterator[Found]:
        data, state = record.data, self.state
        message = data.message
        if message.model == "<synthetic>" or data.is_api_error_message:
            yield from self._end_turn()
            if data.is_api_error_message:
                # Older clients name no cause.
                says_limit = data.error is None and "limit reached" in "".join(message.texts())
                yield Blocked("limit" if says_limit or data.error in _LIMITS else "error")
            return
        stop, spoke = message.stop_reason, False
        if not self.subagent and (measured := self._context(data)):
            yield measured
        for block in message.blocks():
            if block.type == "tool_use":
                if need := _DIALOGS.get(block.name):
                    yield Blocked(need)
                yield from self._tools.called(record, block.id)
                spoke = False
            elif words := (block.text or "").strip():
                spoke = True
                yield AgentSaid(words, stop == "end_turn" if stop else None)
        if not self.subagent:
            state["turn"], state["leaf"] = "spoke" if spoke else "working", self.identify(record)
            if spoke and stop == "end_turn":
                yield from self._end_turn()

    def _context(self, data: ClaudeRecord) -> ContextMeasured | None:
        state, message = self.state, data.message
        tokens = tokens_in_use(message.usage)
        # A reply is logged as a line for each of its blocks, each with the usage.
        reply = f"{message.id} {tokens}"
        if not tokens or reply == state.get("reply"):
            return None
        state["reply"] = reply
        model = message.model[:200]
        if (data.requested_model or state.get("model", "")).endswith("[1m]"):
            model += "[1m]"
        if "limits" not in state or state["limits"]["model"] != model:
            state["limits"] = limits.ObservedLimits(
                model=model, peak=0, last=0, survived=0, compacted_at=None
            )
        version = client_version(data.version)
        return limits.measure(state["limits"], tokens, version, self._overrides)

    def _user(self, record: LogLine[ClaudeRecord], cwd_before: str) -> Iterator[Found]:
        data = record.data
        results = data.message.blocks("tool_result")
        if not (results or self.subagent):
            self.state["version"] = data.version[:20]
            yield from self._rewound(data)
        for block in results:
            yield from self._tools.answered(record, block, cwd_before)
        if parts := data.message.texts():
            yield from self._user_text(record, parts, mid_turn=bool(results))

    def _user_text(
        self, record: LogLine[ClaudeRecord], parts: list[str], mid_turn: bool
    ) -> Iterator[Found]:
        """The client logs many things besides prompts as the user's."""
        data, whole = record.data, "\n".join(parts).lstrip()
        if data.is_compact_summary or whole.startswith(SUMMARY_OPENING):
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
        elif whole.startswith('<teammate-message teammate_id="team-lead"') and not self.subagent:
            yield from self._assigned(whole[:2000])
        elif plan := data.plan_content:
            # The client opens a fresh session with an approved plan, and no prompt follows.
            yield from self._title(plan.lstrip("# \n").partition("\n")[0], by_user=False)
            yield PlanApproved(plan, self._plan_file(data))
        elif command_in(parts) in ("/exit", "/quit"):
            # `/clear` is logged too, but at the start of the session that follows it.
            yield from self._end_turn()
            yield SessionEnded()
        else:
            yield from self._message(data, parts, mid_turn)
            if data.parent_uuid and not (mid_turn or data.is_meta or self.subagent):
                self.mark_prompt(f"{data.parent_uuid[:40]} {data.uuid[:8]}")

    def _assigned(self, message: str) -> Iterator[Found]:
        """A teammate's session has no prompts, so what its lead last gave it is its title."""
        if found := _ASSIGNMENT.search(message):
            self.state["assigned"] = True
            yield from self._title(found[1].replace('\\"', '"'), by_user=False)
        elif "assigned" not in self.state and (found := _SUMMARY.match(message)):
            yield from self._title(found[1], by_user=False)

    def _rewound(self, data: ClaudeRecord) -> Iterator[Found]:
        """A rewind leaves no record. The next message has the same parent as an earlier prompt."""
        state, parent = self.state, f"{(data.parent_uuid or '')[:40]} "
        earlier = next((name for name in state.get("prompts", ()) if name.startswith(parent)), "")
        if earlier == parent + data.uuid[:8]:
            return
        for undone in self.rewind(earlier):
            if isinstance(undone, StepsChanged):
                statuses, tasks = dict(undone.steps), state.get("tasks", {})
                state["tasks"] = {
                    name: Step(title, statuses[title])
                    for name, (title, _) in tasks.items()
                    if title in statuses
                }
            yield undone

    def _plan_file(self, data: ClaudeRecord) -> str | None:
        """A plan's file is named after the session's slug, which the fresh session keeps."""
        home = os.path.dirname(os.path.dirname(os.path.dirname(self.log.path)))
        path = os.path.join(home, "plans", f"{os.path.basename(data.slug)}.md")
        return path if os.path.isfile(path) else None

    def _queue(self, record: LogLine[ClaudeRecord]) -> Iterator[Found]:
        data, state = record.data, self.state
        if not () < client_version(state.get("version", "")) < _FIRST_TO_ATTACH_QUEUED:
            return
        waiting = state.setdefault("queue", [])
        if data.operation == "enqueue":
            waiting[:] = [*waiting[-_MAX_QUEUED:], record.offset]
        elif data.operation == "popAll":
            waiting.clear()
        elif waiting:
            offset = waiting.pop(0)
            # After `dequeue` it is logged as any other prompt.
            if data.operation == "remove":
                content = data.content or self.record_at(offset).content
                yield from self._message(data, [content], mid_turn=True)
                state["unqueued"] = checksum(typed_words([content]))

    def _pull_request(self, data: ClaudeRecord) -> Iterator[Found]:
        digest = checksum(data.pr_url)
        if data.pr_url and digest != self.state.get("pull_request"):
            self.state["pull_request"] = digest
            yield PullRequestLinked(data.pr_url, data.pr_number)

    def _message(self, message: Authored, parts: list[str], mid_turn: bool) -> Iterator[Found]:
        words = typed_words(parts)
        if message.origin.kind != "human" or not words:
            for report in "\n".join(parts).split("-notification>"):
                if task := tagged(report, "task-id") or tagged(report, "shell-id"):
                    yield from self._tools.reported(task, report)
        elif not (message.is_meta or message.is_sidechain):
            if self.state.pop("unqueued", None) == checksum(words) and mid_turn:
                return
            # Older clients mark no end of turn, so a prompt straight after a reply implies one.
            if not mid_turn and self.state.get("turn") == "spoke":
                yield TurnEnded()
            self.state["turn"] = "working"
            yield UserSaid(words, mid_turn, command=command_in(parts))

    def _system(self, data: ClaudeRecord) -> Iterator[Found]:
        kind = data.subtype
        if kind == "compact_boundary" and not self.subagent:
            details = data.compact_metadata
            trigger, before = (details.trigger, details.pre_tokens) if details else ("", None)
            automatic = trigger == "auto" if trigger else None
            limits.note_compaction(self.state.get("limits"), automatic, before)
            yield Compacted(automatic, before)
        elif kind == "away_summary":
            if recap := data.content.removesuffix(_RECAP_ENDING).strip():
                yield Recapped(recap)
        elif kind in ("turn_duration", "stop_hook_summary") or (
            kind == "local_command" and data.content.startswith("<local-command-std")
        ):
            yield from self._end_turn()

    def _attachment(self, attachment: Attachment) -> Iterator[Found]:
        kind, added = attachment.type, []
        if kind == "queued_command" and attachment.command_mode != "bash":
            yield from self._message(attachment, text_parts(attachment.prompt), True)
        elif kind == "model" and not self.subagent:
            self.state["model"] = attachment.identity.model_id[-200:]
        elif kind == "instructions":
            added = [file.content for file in attachment.files]
        elif kind == "nested_memory":
            added = [text(mapping(attachment.content).get("content"))]
        elif kind == "hook_additional_context" or (
            kind == "hook_success" and attachment.hook_event in _HOOKS_THAT_ADD_CONTEXT
        ):
            added = text_parts(attachment.content)
        yield from map(ContextAdded, filter(None, added))

    def _title(self, title: str, by_user: bool) -> Iterator[Found]:
        state, title = self.state, title.strip()
        # The client's titles do not replace one that the user chose.
        if not title or (state.get("renamed") and not by_user):
            return
        state["renamed"] = by_user
        if (digest := checksum(title)) != state.get("title"):
            state["title"] = digest
            yield Titled(title)

    def _end_turn(self, interrupted: bool = False) -> Iterator[Found]:
        if not self.subagent and "turn" in self.state:
            del self.state["turn"]
            yield TurnEnded(interrupted)
