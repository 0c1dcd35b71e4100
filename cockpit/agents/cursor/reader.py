"""Turns Cursor's transcripts into events. They have calls, but no results."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from cockpit.agents.adapter import Json, Log
from cockpit.agents.conventions import file_bytes
from cockpit.agents.cursor import SHELL_TOOL, client
from cockpit.agents.fields import mapping, mappings, text
from cockpit.agents.jsonl import DictReader, Found, Placed, ReaderState, remember
from cockpit.agents.tail import LogLine
from cockpit.agents.tool_events import step
from cockpit.base.redaction import quote
from cockpit.model.events import (
    AgentSaid,
    CommandRan,
    FileRead,
    PlanMade,
    Step,
    StepsChanged,
    TurnEnded,
    UserSaid,
)
from cockpit.store.state import StateKey

_LOOK_BACK = 1024 * 1024
_MAX_TODOS = 100
# The client writes this in place of the model's reasoning.
_WITHHELD = "[REDACTED]"


class _CursorState(ReaderState, total=False):
    turn: Literal["working", "spoke"]
    todos: dict[str, Step]


_STATE = StateKey[_CursorState]("cursor transcript cursor")


class CursorReader(DictReader[_CursorState]):
    state_type = _STATE

    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        super().__init__(log, cursor)
        # The client may rewrite the file, and time must not start again with it.
        self._reached: float = self.state["time"]

    def identify(self, record: LogLine[Json]) -> str:
        return f"{self.log.id}:{record.line}"

    def interpret(self, record: LogLine[Json]) -> Iterator[Found]:
        data, state = record.data, self.state
        role = data.get("role")
        state["time"] = max(state["time"], self._reached, self._time_of(record))
        if role == "user" and (prompt := client.typed_words(data)):
            if state.pop("turn", None) == "spoke":
                yield TurnEnded()
            yield UserSaid(prompt)
        elif role == "assistant":
            calls = [block for block in client.blocks(data) if block.get("type") == "tool_use"]
            state["turn"] = "working" if calls else "spoke"
            if said := client.words(data).replace(_WITHHELD, "").strip():
                yield AgentSaid(said, final=not calls)
            for number, call in enumerate(calls):
                yield from self._call(record, number, call)
        elif data.get("type") == "turn_ended":
            state.pop("turn", None)
            yield TurnEnded("aborted" in f"{data.get('status')} {data.get('error')}")

    def _time_of(self, record: LogLine[Json]) -> float:
        """Only prompts tell the time. The last turn is as recent as the file."""
        if record.data.get("role") == "user":
            return client.prompt_time(record.data) or self.state["time"] or self.log.modified
        return self.log.modified if record.offset > self._last_prompt else 0.0

    @cached_property
    def _last_prompt(self) -> int:
        start = max(self.log.size - _LOOK_BACK, 0)
        return start + file_bytes(self.log.path, _LOOK_BACK, start).rfind(b"<user_query>")

    def _call(self, record: LogLine[Json], number: int, call: Json) -> Iterator[Found]:
        tool, arguments, cwd = text(call.get("name")), mapping(call.get("input")), self.log.cwd
        if tool in ("Read", "ReadFile") and (path := client.target(arguments, cwd)):
            yield FileRead(path)
        elif tool == "TodoWrite":
            yield self._todos(arguments)
        elif tool == "CreatePlan" and (plan := text(arguments.get("plan"))):
            yield PlanMade(plan)
        elif self.log.hooked:
            # Hooks report commands and edits with their results, and each must count only once.
            return
        elif tool == SHELL_TOOL and (command := text(arguments.get("command"))):
            ran = CommandRan(f"{self.identify(record)}:{number}", command)
            yield Placed(ran, client.working_folder(arguments, cwd), record.line)
        else:
            yield from client.requested_edits(tool, call.get("input"), cwd)

    def _todos(self, arguments: Json) -> StepsChanged:
        todos = self.state.setdefault("todos", {})
        if arguments.get("merge") is not True:
            todos.clear()
        for todo in mappings(arguments.get("todos")):
            # The list lives in the cursor, so it is redacted here.
            name, title = quote(text(todo.get("id"))), quote(text(todo.get("content")))
            old_title, old_status = todos.get(name or title, ("", None))
            changed = step(title or old_title, todo.get("status", old_status))
            if todo.get("status") == "cancelled":
                todos.pop(name or title, None)
            elif changed.text:
                remember(todos, name or title, changed, _MAX_TODOS)
        return StepsChanged(tuple(todos.values()))
