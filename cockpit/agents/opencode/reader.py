"""Follows one session in OpenCode's database.

Rows are rewritten while a reply is under way, so a message is read once, when it has settled.
"""

import sqlite3
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from cockpit.agents.adapter import Json, Log
from cockpit.agents.conventions import file_text, up_to_repo_top
from cockpit.agents.fields import (
    absolute,
    folder_in,
    integer,
    mapping,
    mappings,
    nested,
    seconds,
    sequence,
    text,
    text_parts,
)
from cockpit.agents.jsonl import FROM_SUBAGENTS
from cockpit.agents.mutable_log import MutableLogReader, MutableLogState, Timed
from cockpit.agents.opencode import SHELL_TOOLS
from cockpit.agents.opencode.client import requested_edits, target, typed_words
from cockpit.agents.opencode.database import opened
from cockpit.agents.opencode.limits import configured_limits
from cockpit.agents.opencode.tables import FEEDBACK, MessageRow, Tables, tables_of
from cockpit.agents.tool_events import clipped, pull_request_opened, uncancelled_steps
from cockpit.base.text import lazy_pattern
from cockpit.model.events import (
    AgentSaid,
    Blocked,
    CommandRan,
    Compacted,
    ContextMeasured,
    Event,
    FileEdited,
    FileRead,
    Happening,
    PlanApproved,
    Rewound,
    SessionStarted,
    StepsChanged,
    Summarised,
    ToolAnswered,
    TurnEnded,
    UserAnswered,
    UserSaid,
)
from cockpit.store.state import StateKey

# Tool calls and their results.

_SUBJECTS = ("command", "filePath", "pattern", "path", "url", "query", "description")
_NO_OUTPUT = "(no output)"


def _moment(record: Json, name: str) -> float:
    """0 if the record does not give that time."""
    return seconds(mapping(record.get("time")).get(name))


def _tool_results(part: Json, cwd: str, by_user: bool) -> Iterator[Timed]:
    tool, state = text(part.get("tool")), mapping(part.get("state"))
    arguments, ended = mapping(state.get("input")), _moment(state, "end")
    if tool in SHELL_TOOLS and (command := text(arguments.get("command"))):
        call, started = text(part.get("callID")), _moment(state, "start") or None
        ran = _outcome(CommandRan(call, command, started=started, by_user=by_user), state)
        yield Timed(ran, ended, folder_in(arguments, cwd, "workdir"))
        if request := pull_request_opened(ran):
            yield Timed(request)
    elif state.get("status") == "completed":
        yield from (Timed(what, ended) for what in _effects(tool, state, cwd))
    if (error := text(state.get("error"))).removeprefix("Error: ").startswith(FEEDBACK):
        yield Timed(UserSaid(error.partition(FEEDBACK)[2].strip(), True, "call"), ended)
    subject = text(next(filter(None, map(arguments.get, _SUBJECTS)), ""))
    answer = text(state.get("output")) or text(state.get("error"))
    yield Timed(ToolAnswered(tool, subject, len(answer)), ended)


def _shell_edits(parts: list[Json], command: Json, cwd: str) -> Iterator[Timed]:
    """The files that changed during a reply, other than through its editing tools.

    They come before its first `command`, so that `sed … && pytest` counts as tested.
    """
    edited = {
        edit.path
        for part in parts
        for state in [mapping(part.get("state"))]
        if state.get("status") == "completed"
        for edit in requested_edits(text(part.get("tool")), mapping(state.get("input")), cwd)
    }
    patches = (part for part in parts if part.get("type") == "patch")
    names = (text(name) for patch in patches for name in sequence(patch.get("files")))
    for path in dict.fromkeys(absolute(name, cwd) for name in names if name):
        # The list comes from snapshots, so it also has what a person did in the panes meanwhile.
        if path not in edited and "/.cockpit/" not in path.replace("\\", "/"):
            yield Timed(FileEdited(path), _moment(mapping(command.get("state")), "end"))


def _outcome(ran: CommandRan, state: Json) -> CommandRan:
    details, status = mapping(state.get("metadata")), state.get("status")
    if status == "error" and details.get("interrupted") is not True:
        return ran._replace(output=clipped(text(state.get("error"))), state="refused")
    if status == "completed" and details.get("status") == "running":
        return ran._replace(state="running")
    output = text(state.get("output")) or text(details.get("output"))
    output, stopped, _ = output.partition("\n\n<shell_metadata>")
    # What follows was added by a plugin.
    output = "" if output.startswith(_NO_OUTPUT) else output.partition("\n\n<cockpit>")[0]
    ran = ran._replace(output=clipped(output), exit_code=integer(details.get("exit")))
    cut_short = status != "completed" or (stopped and ran.exit_code is None)
    return ran._replace(state="interrupted") if cut_short else ran


def _effects(tool: str, state: Json, cwd: str) -> Iterator[Happening]:
    arguments = mapping(state.get("input"))
    created = mapping(state.get("metadata")).get("exists") is False
    for edit in requested_edits(tool, arguments, cwd):
        yield edit._replace(change="add") if created else edit
    if tool == "read" and (path := target(arguments, cwd)):
        yield FileRead(path)
    elif tool == "todowrite":
        yield _steps(arguments)
    elif tool == "question":
        answers = sequence(mapping(state.get("metadata")).get("answers"))
        for asked, given in zip(mappings(arguments.get("questions")), answers, strict=False):
            if answer := "; ".join(text_parts(given)):
                yield UserAnswered(text(asked.get("question")), answer)


def _steps(arguments: Json) -> StepsChanged:
    return uncancelled_steps(arguments.get("todos"), "content")


# Prompts, replies and summaries.

_USER_COMMAND = "The following tool was executed by the user"
_REJECTED = "The user rejected permission to use this specific tool call."
_APPROVED = lazy_pattern(r"The plan at (.+) has been approved")
_GOES_ON = ("", "tool-calls", "unknown")


class _ModelLimits(TypedDict):
    provider: str
    name: str
    window: int | None
    compacts_at: int | None


class _OpenCodeState(MutableLogState):
    """It goes into the cursor, so it holds none of the conversation."""

    last_created: int
    last_id: str
    count: int
    last_sequence: NotRequired[int]
    ties: NotRequired[int]
    """How many rows before the last were made in the same millisecond."""
    by_user: NotRequired[bool]
    """Whether the next reply only reports a command that the user ran."""
    automatic: NotRequired[bool]
    """Whether the client itself began the compaction that is under way."""
    working: NotRequired[bool]
    tokens: NotRequired[int]
    model: NotRequired[_ModelLimits]


_STATE = StateKey[_OpenCodeState]("opencode cursor")


class _MessageInterpreter:
    def __init__(self, log: Log, state: _OpenCodeState, version: int) -> None:
        self._log = log
        self._version = version
        self._state = state

    def interpret(self, message: Json, parts: list[Json]) -> Iterator[Timed]:
        if message.get("role") == "user":
            yield from self._prompt(parts)
        elif message.get("summary") is True:
            yield from self._summary(message, parts)
        elif message.get("role") == "assistant":
            yield from self._reply(message, parts)
        elif message.get("role") == "result":
            yield from _tool_results(parts[0], self._log.cwd, "by_user" in message)
        elif message.get("role") == "compaction" and message.get("status") == "completed":
            yield Timed(Compacted(message.get("reason") == "auto", self._state.pop("tokens", None)))
            if summary := text(message.get("summary")):
                yield Timed(Summarised(summary))
        elif message.get("role") == "idle":
            yield from self._idle(message)

    def _idle(self, message: Json) -> Iterator[Timed]:
        """A turn that ended in a final reply has been reported already."""
        outcome, error = message.get("outcome"), mapping(message.get("error"))
        if self._state.pop("working", False) or outcome in ("failed", "interrupted"):
            yield Timed(TurnEnded(outcome == "interrupted"))
        if outcome == "failed":
            limited = text(error.get("type")).endswith(("limit", "quota"))
            yield Timed(Blocked("limit" if limited or error.get("status") == 429 else "error"))

    def _prompt(self, parts: list[Json]) -> Iterator[Timed]:
        state = self._state
        state["by_user"] = any(part.get("text") == _USER_COMMAND for part in parts)
        for part in parts:
            if part.get("type") == "compaction":
                state["automatic"] = part.get("auto") is True
            elif part.get("synthetic") and (approved := _APPROVED.match(_words(part))):
                # The client names the plan from the repo's top, and logs none of its text.
                path = absolute(approved[1], up_to_repo_top(self._log.cwd)[-1])
                plan = "" if self._log.alone or not path.endswith(".md") else file_text(path)
                yield Timed(PlanApproved(plan, path))
        if words := typed_words(parts):
            yield Timed(UserSaid(words, mid_turn=state.get("working", False)))

    def _summary(self, message: Json, parts: list[Json]) -> Iterator[Timed]:
        ended = _moment(message, "completed")
        if ended and not message.get("error"):
            state = self._state
            yield Timed(Compacted(state.pop("automatic", None), state.pop("tokens", None)), ended)
            yield Timed(Summarised("\n".join(filter(None, map(_words, parts)))))

    def _reply(self, message: Json, parts: list[Json]) -> Iterator[Timed]:
        by_user, completed = self._state.pop("by_user", False), _moment(message, "completed")
        cwd = text(mapping(message.get("path")).get("cwd")) or self._log.cwd
        tools = [part for part in parts if part.get("type") == "tool"]
        # Some providers say "stop" though they have called a tool, and the client goes on.
        final = not tools and text(message.get("finish")) not in _GOES_ON
        yield from self._context(message)
        if words := "\n\n".join(filter(None, map(_words, parts))):
            yield Timed(AgentSaid(words, final), completed if final else 0.0)
        first_command = next((part for part in tools if part.get("tool") in SHELL_TOOLS), None)
        for part in tools:
            if part is first_command:
                yield from _shell_edits(parts, part, cwd)
            yield from _tool_results(part, cwd, by_user)
        error = mapping(message.get("error")).get("name")
        interrupted = error == "MessageAbortedError" or any(
            mapping(part.get("state")).get("error") == _REJECTED for part in tools
        )
        ended = final or interrupted or error not in (None, "ContextOverflowError")
        self._state["working"] = not (ended or by_user) and bool(completed)
        if ended:
            yield Timed(TurnEnded(interrupted), completed)
        if ended and error and not interrupted:
            status = nested(message, "error", "data").get("statusCode")
            yield Timed(Blocked("limit" if status == 429 else "error"), completed)

    def _context(self, message: Json) -> Iterator[Timed]:
        state, usage = self._state, mapping(message.get("tokens"))
        cache = mapping(usage.get("cache"))
        figures = (usage.get("input"), cache.get("read"), cache.get("write"))
        tokens = sum(integer(figure) or 0 for figure in figures)
        if tokens <= 0 or self._log.subagent:
            return
        provider, name = (text(message.get(key))[:200] for key in ("providerID", "modelID"))
        model = state.get("model")
        if not model or (model["provider"], model["name"]) != (provider, name):
            window, limit = configured_limits(self._log.cwd, provider, name, self._version)
            state["model"] = model = _ModelLimits(
                provider=provider, name=name, window=window, compacts_at=limit
            )
        state["tokens"] = tokens
        yield Timed(
            ContextMeasured(tokens, model["window"], model["compacts_at"], True, name or None)
        )


def _words(part: Json) -> str:
    return text(part.get("text")).strip() if part.get("type") == "text" else ""


# Reads the rows.

_UNTITLED = "New session - "


class OpenCodeReader(MutableLogReader[_OpenCodeState]):
    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        start = _OpenCodeState(time=0.0, skipped=0, prompts=[], last_created=0, last_id="", count=0)
        super().__init__(log, _STATE.decode(cursor) if cursor else start)

    @property
    def lines_read(self) -> int:
        """Each message counts as a line."""
        return self._state["count"]

    def _line(self) -> int:
        return self.lines_read

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        self.finished = True
        try:
            with opened(self._log.path) as db:
                budget = float("inf") if max_bytes is None else max(max_bytes, 1)
                yield from self._read(tables_of(db, self._log), budget)
        except sqlite3.Error:
            # Busy, moved or being migrated. The cursor still fits when the session next changes.
            return

    def _read(self, tables: Tables, budget: float) -> Iterator[Event]:
        log, state, title = self._log, self._state, tables.title()
        if log.subagent or title.startswith(_UNTITLED):
            title = ""
        messages = _MessageInterpreter(log, state, tables.version)
        yield from self._undone(tables)
        last = state["last_created"], state["last_id"], state.get("last_sequence", -1)
        for row in tables.settled_after(*last):
            if budget <= 0:
                self.finished = False
                return
            budget -= 1 + row.size
            state["skipped"] += row.unreadable
            if tables.version == 2:
                same_time = row.created == state["last_created"]
                state["ties"] = state.get("ties", 0) + 1 if same_time else 0
                state["last_sequence"] = row.sequence
            state["last_created"], state["last_id"] = row.created, row.id
            state["count"] += 1
            state["time"] = max(state["time"], seconds(row.created))
            if state["count"] == 1 and not log.subagent:
                yield self._event(f"{log.id}:start", Timed(SessionStarted()))
            if row.message.get("role") == "user" and not log.subagent:
                self._mark_prompt(row.id, row.created)
            yield from self._events(messages, row)
            yield from self._new_title(title)
        if state["count"]:
            yield from self._new_title(title)

    def _undone(self, tables: Tables) -> Iterator[Event]:
        """The prompt after an undo deletes the messages that were undone."""
        kept, first_gone = list(self._state["prompts"]), None
        while kept and not tables.holds(kept[-1].id, kept[-1].order):
            first_gone = kept.pop()
        if first_gone is None:
            return
        name, created, since = first_gone
        parts = tables.todo_parts(created)
        calls = (mapping(part.get("state")) for part in parts if part.get("tool") == "todowrite")
        last = next((call for call in calls if call.get("status") == "completed"), {})
        self._state["prompts"] = kept
        yield self._event(f"{name}:undone", Timed(Rewound(since)))
        yield self._event(f"{name}:steps", Timed(_steps(mapping(last.get("input")))))

    def _events(self, messages: _MessageInterpreter, row: MessageRow) -> Iterator[Event]:
        # A fork copies messages under new ids, but keeps their times.
        role = f"{text(row.message.get('role'))[:9]}{self._state.get('ties') or ''}"
        name = f"opencode:{self._log.subagent or ''}:{row.created}:{role}"
        counts: dict[type, int] = {}
        for found in messages.interpret(row.message, row.parts):
            kind = type(found.what)
            if not self._log.subagent or kind in FROM_SUBAGENTS:
                counts[kind] = counts.get(kind, 0) + 1
                yield self._event(f"{name}:{kind.__name__}{counts[kind]}", found)
