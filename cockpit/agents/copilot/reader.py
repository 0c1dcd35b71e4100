"""Turns the records of a Copilot log into events."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from cockpit.agents.adapter import Json, Log
from cockpit.agents.conventions import file_text
from cockpit.agents.copilot import SHELL_TOOLS, client
from cockpit.agents.copilot.client import SENT_BACK
from cockpit.agents.fields import absolute, first_text, integer, mapping, mappings, sequence, text
from cockpit.agents.jsonl import DictReader, Found, OpenCall, Placed, ReaderState, remember
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import clipped, edits_in_patch, saved_output, steps_of
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    CommandRan,
    Compacted,
    ContextAdded,
    ContextMeasured,
    FileEdited,
    FileRead,
    PlanApproved,
    Resumed,
    Rewound,
    SessionEnded,
    StepsChanged,
    Summarised,
    Titled,
    ToolAnswered,
    TurnEnded,
    UserAnswered,
    UserSaid,
)
from cockpit.store.state import StateKey

_HOOK_TEXT = lazy_pattern(r'\n\nTool "[^"\n]*" \w+\. Additional guidance from \w+ hooks:\n')
# The client's last line, which gives the command's status.
_ENDED = lazy_pattern(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")
_RUNNING = lazy_pattern(
    r"<command (?:started in [^>]*shellId: ([\w.-]{1,60})>"
    r"|with (?:shellId|id): ([\w.-]{1,60}) is still running.*)"
)
_MOVED = lazy_pattern(
    r"Output too large[^\n]*? Saved to: ([^\n]*-copilot-tool-output-[\w-]++\.txt)\n"
    r"(?:[^\n]*+\n){0,3}?Preview[^\n]*+\n"
)
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_STOPS = ("stop_bash", "stop_powershell")
_MAX_SHELLS = 20
_ANSWER = lazy_pattern(r"(?s)User (?:selected|responded): (.+)")
_FEEDBACK = lazy_pattern(
    r"(?s)(?:The user rejected|Plan not approved)[^\n]{0,80}?[Ff]eedback:\s*(\S.*)"
)


_UNWANTED = tuple(
    b'{"type":"' + kind for kind in (b"hook.", b"model.", b"system.", b"assistant.turn_")
)
_REMINDER = lazy_pattern(r"(?s)<system_reminder>\n(.*?)\n</system_reminder>")
_SIDE_CALLS = ("subagent", "sampling", "background", "compaction")
# From here the client compacts in the background.
_COMPACTION_PERCENT = 80


class _CopilotState(ReaderState, total=False):
    measured: int
    logs_usage: bool
    shells: dict[str, OpenCall]
    """Commands that are still running, by the id that the model polls."""
    missing: dict[str, float]
    """The `prompts` from before the file was rewritten that have not been met again."""


_STATE = StateKey[_CopilotState]("copilot cursor")


class CopilotReader(DictReader[_CopilotState]):
    state_type = _STATE

    def wanted(self, opening: bytes) -> bool:
        return not opening.startswith(_UNWANTED)

    def replaced(self, before: _CopilotState) -> None:
        self.state["missing"] = before.get("missing", {}) | before.get("prompts", {})

    def identify(self, record: LogLine[Json]) -> str:
        # A rewind rewrites the file, and the records that it keeps keep their ids.
        return text(record.data.get("id"))[:100] or super().identify(record)

    def interpret(self, record: LogLine[Json]) -> Iterable[Found]:
        kind, data = record.data.get("type"), mapping(record.data.get("data"))
        self.subagent = text(record.data.get("agentId") or data.get("parentToolCallId")) or None
        if kind in ("tool.execution_start", "tool.user_requested"):
            self.open_call(text(data.get("toolCallId")), record)
            if data.get("toolName") == "ask_user":
                return [Blocked("answer")]
        elif kind == "tool.execution_complete":
            return _answered(self, data)
        elif kind == "assistant.message":
            return self._reply(data)
        elif not self.subagent:
            if kind == "user.message":
                self.mark_prompt(self.identify(record))
                self.state.get("missing", {}).pop(self.identify(record), None)
            return self._of_session(kind, data)
        return ()

    def _of_session(self, kind: object, data: Json) -> Iterator[Found]:
        state = self.state
        if kind == "user.message":
            yield from _prompt(data)
        elif kind == "session.usage_record":
            yield from self._context(mapping(data.get("usage")))
        elif kind == "session.compaction_complete" and data.get("success") is True:
            trigger = text(data.get("trigger"))
            yield Compacted(trigger != "manual" if trigger else None, state.pop("measured", None))
            if summary := text(data.get("summaryContent")):
                yield Summarised(summary)
        elif kind == "abort":
            yield from _abandoned(self)
            yield TurnEnded(interrupted=True)
        elif kind == "permission.requested":
            yield Blocked("permission")
        elif kind == "permission.completed":
            yield Resumed()
        elif kind == "session.task_complete":
            yield TurnEnded()
        elif kind == "session.error":
            yield TurnEnded()
            yield Blocked("limit" if data.get("errorType") in ("rate_limit", "quota") else "error")
        elif kind == "session.shutdown":
            yield SessionEnded()
        elif kind == "session.info" and data.get("infoType") == "rewind":
            missing = state.get("missing", {})
            if undone := [name for name, time in missing.items() if time < state["time"]]:
                yield Rewound(min(map(missing.pop, undone)))
                yield from _todos(self.log)
        elif kind == "session.title_changed" and (title := text(data.get("title"))):
            yield Titled(title)
        elif kind in ("session.resume", "session.context_changed"):
            place = mapping(data.get("context")) or data
            state["cwd"] = text(place.get("cwd")) or state["cwd"]
            state["branch"] = text(place.get("branch")) or state["branch"]

    def _reply(self, message: Json) -> Iterator[Found]:
        # `assistant.turn_end` follows every model call, so it cannot say that the turn is over.
        final = not sequence(message.get("toolRequests")) and message.get("phase") != "commentary"
        unlogged = final and not self.subagent and "logs_usage" not in self.state
        if unlogged:
            yield from _usage_at(self.log, self.state["time"])
        if words := text(message.get("content")).strip():
            yield AgentSaid(words, final)
        if final:
            yield TurnEnded()

    def _context(self, usage: Json) -> Iterator[Found]:
        tokens = integer(usage.get("inputTokens"))
        if not tokens or text(usage.get("interactionType")).endswith(_SIDE_CALLS):
            return
        self.state["logs_usage"], self.state["measured"] = True, tokens
        window = integer(usage.get("maxPromptTokens")) or None
        limit = window and window * _COMPACTION_PERCENT // 100
        yield ContextMeasured(tokens, window, limit, not window, text(usage.get("model")) or None)


def _prompt(message: Json) -> Iterator[Found]:
    """Skills, other agents, autopilot and stop hooks all send messages as the user."""
    words = text(message.get("content")).strip()
    typed = text(message.get("source")) in ("", "user") and not words.startswith(SENT_BACK)
    if words and typed and message.get("isAutopilotContinuation") is not True:
        yield UserSaid(words, message.get("delivery") == "steering")
    yield from map(ContextAdded, _REMINDER.findall(text(message.get("transformedContent"))))


# Tool calls and their results.


def _answered(reader: CopilotReader, result: Json) -> Iterator[Found]:
    call = reader.close_call(text(result.get("toolCallId")))
    if call is None:
        return
    tool, arguments = _request(reader, call)
    shown = text(mapping(result.get("result")).get("content"))
    path, succeeded = client.target(arguments, call.cwd), result.get("success") is True
    yield ToolAnswered(tool, text(arguments.get("command")) or path or "", len(shown))
    if tool in SHELL_TOOLS:
        yield _command(reader, call, result)
    elif tool in (*_POLLS, *_STOPS) and succeeded:
        began = reader.state.get("shells", {}).pop(text(arguments.get("shellId")), None)
        if began:
            yield _stopped(reader, began) if tool in _STOPS else _command(reader, began, result)
    elif tool == "view" and path and succeeded:
        yield FileRead(path)
    elif tool == "sql" and succeeded and _changes_todos(text(arguments.get("query"))):
        yield from _todos(reader.log)
    else:
        yield from _edits(tool, arguments, result, call.cwd)
    own, *added = _HOOK_TEXT.split(shown, maxsplit=1)
    yield from _said_in_dialog(reader.log, tool, arguments, own, mapping(result.get("error")))
    yield from map(ContextAdded, added)


def _said_in_dialog(
    log: Log, tool: str, arguments: Json, shown: str, error: Json
) -> Iterator[Found]:
    is_plan = tool == "exit_plan_mode"
    if refusal := _FEEDBACK.match(text(error.get("message")) or (shown if is_plan else "")):
        yield UserSaid(refusal[1].strip(), True, "plan" if is_plan else "call")
    elif is_plan and shown.startswith("Plan approved"):
        path = os.path.join(os.path.dirname(log.path), "plan.md")
        saved = file_text(path)
        yield PlanApproved(saved or text(arguments.get("summary")), path if saved else None)
    elif tool == "ask_user" and (answer := _ANSWER.match(shown)):
        yield UserAnswered(first_text(arguments, "question", "message"), answer[1].strip())


def _abandoned(reader: CopilotReader) -> Iterator[Found]:
    """The commands that were still to answer when the user broke off the turn."""
    for call in filter(None, map(reader.close_call, list(reader.state["calls"]))):
        if _request(reader, call)[0] in SHELL_TOOLS:
            yield _stopped(reader, call)


def _request(reader: CopilotReader, call: OpenCall) -> tuple[str, Json]:
    request = mapping(reader.record_at(call.offset).get("data"))
    return text(request.get("toolName")), client.arguments_of(request.get("arguments"))


def _begun(reader: CopilotReader, call: OpenCall) -> CommandRan:
    return CommandRan(call.id, text(_request(reader, call)[1].get("command")), started=call.time)


def _stopped(reader: CopilotReader, call: OpenCall) -> Placed:
    return call.place(_begun(reader, call)._replace(state="interrupted"))


def _command(reader: CopilotReader, call: OpenCall, result: Json) -> Placed:
    """`success` is true of a command that failed: it only says that the command was run."""
    shown = mapping(result.get("result"))
    printed = text(shown.get("detailedContent")) or _HOOK_TEXT.split(text(shown.get("content")))[0]
    before, _, last = printed.rstrip().rpartition("\n")
    code = integer(mapping(result.get("shellExecution")).get("exitCode"))
    ran = _begun(reader, call)._replace(by_user=result.get("isUserRequested") is True)
    if ended := _ENDED.fullmatch(last):
        printed, code = before, int(ended[1]) if code is None else code
    elif code is None and (running := _RUNNING.fullmatch(last)):
        remember(reader.state.setdefault("shells", {}), running[1] or running[2], call, _MAX_SHELLS)
        printed, ran = before, ran._replace(state="running")
    elif code is None and result.get("success") is False:
        printed = text(mapping(result.get("error")).get("message"))
        ran = ran._replace(state="refused")
    return call.place(ran._replace(output=_in_full(printed), exit_code=code))


def _in_full(printed: str) -> str:
    """The log has only the start of a long output. The rest is in a file until the client exits."""
    if moved := _MOVED.match(printed):
        return saved_output(moved[1]) or printed[moved.end() :]
    return clipped(printed)


def _changes_todos(query: str) -> bool:
    words = query.lower()
    return "todos" in words and any(verb in words for verb in ("insert", "update", "delete"))


def _edits(tool: str, arguments: Json, result: Json, cwd: str) -> Iterator[FileEdited]:
    """The client's own list says what was written, where there is one. The request says how."""
    asked: list[FileEdited] = []
    if tool == client.PATCH_TOOL:
        asked += edits_in_patch(client.patch_in(arguments), cwd)
    elif tool == "create" and (path := client.target(arguments, cwd)):
        asked.append(FileEdited(path, "add", None, text(arguments.get("file_text"))))
    elif tool == "edit" and (path := client.target(arguments, cwd)):
        removed, added = text(arguments.get("old_str")), text(arguments.get("new_str"))
        asked.append(FileEdited(path, "update", removed, added))
    written = [entry for entry in mappings(result.get("fileEdits")) if text(entry.get("path"))]
    if not written and result.get("success") is True:
        yield from asked
    by_path = {edit.path: edit for edit in asked}
    for entry in written:
        path, kind = absolute(text(entry["path"]), cwd), entry.get("kind")
        yield by_path.get(path) or FileEdited(
            path, "add" if kind == "create" else "delete" if kind == "delete" else "update"
        )


# What Copilot keeps in SQLite beside its log.

_TODOS = "SELECT title, status FROM todos ORDER BY rowid LIMIT 200"
_USAGE = """
SELECT input_tokens, model FROM assistant_usage_events
WHERE session_id = ? AND coalesce(agent_id, parent_tool_call_id) IS NULL
  AND coalesce(initiator, '') != 'compaction' AND CAST(strftime('%s', created_at) AS INT) <= ?
ORDER BY id DESC LIMIT 1
"""


def _todos(log: Log) -> Iterator[StepsChanged]:
    """The list as it is now: the log has only the SQL that the model wrote."""
    rows = _rows(os.path.join(os.path.dirname(log.path), "session.db"), _TODOS)
    if rows is not None:
        yield steps_of((title, "completed" if state == "done" else state) for title, state in rows)


def _usage_at(log: Log, time: float) -> Iterator[ContextMeasured]:
    """The input tokens and the model of the last request by then, for logs that give neither."""
    home = os.path.dirname(os.path.dirname(os.path.dirname(log.path)))
    for tokens, model in _rows(os.path.join(home, "session-store.db"), _USAGE, log.id, time) or ():
        if counted := integer(tokens):
            yield ContextMeasured(counted, model=text(model) or None)


def _rows(path: str, query: str, *values: object) -> list[Any] | None:
    if not os.path.isfile(path):
        return None
    # With no journal there is no writer, and `mode=ro` alone could leave files behind.
    busy = os.path.exists(f"{path}-wal") or os.path.exists(f"{path}-journal")
    address = f"file:{quote(os.fsencode(path))}?{'mode=ro' if busy else 'immutable=1'}"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True, timeout=0.05)) as database:
            return database.execute(query, values).fetchall()
    except sqlite3.Error:
        return None
