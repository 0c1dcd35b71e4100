"""Finds Cursor's transcripts and turns them into events. They have calls, but no results."""

import contextlib
import os
from collections.abc import Iterator, MutableMapping
from functools import cached_property
from itertools import islice
from typing import Any

from cockpit.agents.adapter import Json, Log, LogReader
from cockpit.agents.cursor.client import (
    AGENT,
    HOOKS,
    SHELL_TOOL,
    TRANSCRIPTS,
    blocks,
    projects,
    projects_folder,
    prompt_time,
    requested_edits,
    slug,
    target,
    typed_words,
    words,
    working_folder,
)
from cockpit.agents.discovery import Survey, lies_under
from cockpit.agents.fields import mapping, mappings, parse_object, text
from cockpit.agents.jsonl import Found, JsonlReader, LogLine, Placed, Tail, remember
from cockpit.agents.tool_events import step
from cockpit.base.redaction import quote
from cockpit.model.events import (
    AgentSaid,
    CommandRan,
    FileRead,
    PlanMade,
    StepsChanged,
    TurnEnded,
    UserSaid,
)

# Describes Cursor's transcripts as logs. None of them says which workspace it belongs to.

UNKNOWN_FOLDER = os.sep

_SUBAGENTS = "subagents"
_HEAD_BYTES, _HEAD_RECORDS = 1024 * 1024, 40


def logs_under(root: str, folders: list[str], memo: MutableMapping[str, Any]) -> list[Log]:
    real_root = os.path.realpath(root)
    return Survey(
        lambda path: _head(path, (real_root, os.path.abspath(root))),
        _may_hold_logs,
        lambda log: lies_under(log.cwd, real_root),
        memo,
        f"{AGENT}:{real_root}",
    ).logs(folders)


def session_logs(path: str) -> list[Log]:
    def head(path: str) -> Log | None:
        return _head(path, (os.path.abspath(os.sep),))

    log = head(path)
    if log is None or log.subagent:
        return [log._replace(subagent=None)] if log else []
    below = Survey(head, _may_hold_logs).logs([os.path.join(os.path.dirname(path), _SUBAGENTS)])
    return [log, *(one._replace(cwd=log.cwd) for one in below if one.session == log.session)]


def _may_hold_logs(name: str, is_folder: bool) -> bool:
    return is_folder or name.endswith(".jsonl")


def _head(path: str, bases: tuple[str, ...]) -> Log | None:
    """The workspace is looked for in and under `bases`."""
    records = [record.data for record in islice(Tail(path).records(_HEAD_BYTES), _HEAD_RECORDS)]
    first = next((record for record in records if record.get("type") != "turn_ended"), {})
    if first.get("role") not in ("user", "assistant") or "type" in first or not blocks(first):
        return None
    folder, name = os.path.split(os.path.splitext(path)[0])
    parent, subagent = os.path.basename(os.path.dirname(folder)), None
    if os.path.basename(folder) == _SUBAGENTS:
        name, subagent = parent, name
    project = path.rpartition(os.sep + TRANSCRIPTS + os.sep)[0]
    status = os.stat(path)
    return Log(
        agent=AGENT,
        id=f"{name}/{subagent}" if subagent else name,
        path=path,
        session=name,
        cwd=next(_workspaces(project, records, bases), UNKNOWN_FOLDER),
        modified=status.st_mtime,
        size=status.st_size,
        subagent=subagent,
        started=prompt_time(first),
    )


def _workspaces(project: str, records: list[Json], bases: tuple[str, ...]) -> Iterator[str]:
    """The best evidence first: `my_app`, `my-app` and `my/app` all have the same slug."""
    if not project:
        return
    wanted = slug(os.path.basename(project))
    for block in (block for record in records for block in blocks(record)):
        arguments = mapping(block.get("input"))
        folder = text(arguments.get("path")) or text(arguments.get("working_directory"))
        while len(folder) < 4096 and slug(folder).startswith(wanted + "-"):
            folder = folder[: max(folder.rfind("/"), folder.rfind("\\"), 0)]
        if wanted and slug(folder) == wanted:
            yield folder
    with (
        contextlib.suppress(OSError),
        open(os.path.join(project, ".workspace-trusted"), "rb") as file,
    ):
        trusted = parse_object(file.read(_HEAD_BYTES).decode("utf-8", "replace")) or {}
        yield from filter(None, [text(trusted.get("workspacePath"))])
    for base in bases:
        yield from _folders_named(wanted, base)


def _folders_named(wanted: str, folder: str) -> Iterator[str]:
    name = slug(folder)
    if name == wanted:
        yield folder
    elif not name or wanted.startswith(name + "-"):
        with contextlib.suppress(OSError):
            for entry in sorted(filter(slug, os.listdir(folder))):
                yield from _folders_named(wanted, os.path.join(folder, entry))


# Turns the lines of a Cursor transcript into events. It has calls, but never their results.

_LOOK_BACK = 1024 * 1024
_MAX_TODOS = 100
# Stands where the model's reasoning was.
_WITHHELD = "[REDACTED]"


class CursorReader(JsonlReader):
    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        super().__init__(log, cursor)
        # The client may rewrite the file, and time must not start again with it.
        self._reached: float = self.state["time"]

    def wanted(self, opening: str) -> bool:
        return True

    def identify(self, record: LogLine) -> str:
        return f"{self.log.id}:{record.line}"

    def interpret(self, record: LogLine) -> Iterator[Found]:
        data, state = record.data, self.state
        role = data.get("role")
        state["time"] = max(state["time"], self._reached, self._time_of(record))
        if role == "user" and (prompt := typed_words(data)):
            if state.pop("turn", None) == "spoke":
                yield TurnEnded()
            yield UserSaid(prompt)
        elif role == "assistant":
            calls = [block for block in blocks(data) if block.get("type") == "tool_use"]
            state["turn"] = "working" if calls else "spoke"
            if said := words(data).replace(_WITHHELD, "").strip():
                yield AgentSaid(said, final=not calls)
            for number, call in enumerate(calls):
                yield from self._call(record, number, call)
        elif data.get("type") == "turn_ended":
            state.pop("turn", None)
            yield TurnEnded("aborted" in f"{data.get('status')} {data.get('error')}")

    def _time_of(self, record: LogLine) -> float:
        """Only prompts tell the time. The last turn is as recent as the file."""
        if record.data.get("role") == "user":
            return prompt_time(record.data) or self.state["time"] or self.log.modified
        return self.log.modified if record.offset > self._last_prompt else 0.0

    @cached_property
    def _last_prompt(self) -> int:
        start = max(self.log.size - _LOOK_BACK, 0)
        return start + _content(self.log.path, start).rfind(b"<user_query>")

    @cached_property
    def _hooked(self) -> bool:
        """Hooks report commands and edits with their results, and each must count only once."""
        if self.log.alone:
            return False
        # Only a hook can have led to a transcript whose workspace is unknown.
        unplaced = self.log.cwd == UNKNOWN_FOLDER
        return unplaced or f" hook {AGENT}".encode() in _content(os.path.join(self.log.cwd, HOOKS))

    def _call(self, record: LogLine, number: int, call: Json) -> Iterator[Found]:
        tool, arguments, cwd = text(call.get("name")), mapping(call.get("input")), self.log.cwd
        if tool in ("Read", "ReadFile") and (path := target(arguments, cwd)):
            yield FileRead(path)
        elif tool == "TodoWrite":
            yield self._todos(arguments)
        elif tool == "CreatePlan" and (plan := text(arguments.get("plan"))):
            yield PlanMade(plan)
        elif self._hooked:
            return
        elif tool == SHELL_TOOL and (command := text(arguments.get("command"))):
            ran = CommandRan(f"{self.identify(record)}:{number}", command)
            yield Placed(ran, working_folder(arguments, cwd), record.line)
        else:
            yield from requested_edits(tool, call.get("input"), cwd)

    def _todos(self, arguments: Json) -> StepsChanged:
        todos = self.table("todos")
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
                remember(todos, name or title, list(changed), _MAX_TODOS)
        return StepsChanged(tuple(step(*fields) for fields in todos.values()))


def _content(path: str, start: int = 0) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(_LOOK_BACK)
    except OSError:
        return b""


# Finds Cursor's transcripts.


class CursorSource:
    def log_folders(self) -> list[str]:
        return [projects_folder()]

    def find_logs(self, root: str, memo: MutableMapping[str, Any]) -> list[Log]:
        if not (names := projects()):
            return []
        openings = (slug(os.path.abspath(root)) + "-", slug(os.path.realpath(root)) + "-")
        names = [name for name in names if (slug(name) + "-").startswith(openings)]
        if not names:
            return []

        return logs_under(root, [_transcripts(name) for name in names], memo)

    def logs_at(self, path: str) -> list[Log]:

        return [log._replace(alone=True) for log in session_logs(path)]

    def logs_of(self, session: str) -> list[Log]:

        name = os.path.basename(session)
        paths = (os.path.join(_transcripts(one), name, f"{name}.jsonl") for one in projects())
        return next(map(session_logs, filter(os.path.isfile, paths)), [])

    def reader(self, log: Log, cursor: Json | None = None) -> LogReader:

        return CursorReader(log, cursor)


def _transcripts(project: str) -> str:
    return os.path.join(projects_folder(), project, TRANSCRIPTS)
