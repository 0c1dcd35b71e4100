"""A session's messages, from the tables of either version of OpenCode.

Version 1 has a row for each message and for each of its parts. Version 2 has one row for both,
which is given here in version 1's shape, with three more roles: `result`, `compaction` and `idle`.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from cockpit.agents.adapter import Json, Log
from cockpit.agents.conventions import up_to_repo_top
from cockpit.agents.fields import (
    absolute,
    integer,
    mapping,
    mappings,
    object_in,
    parse_object,
    sequence,
    text,
    text_parts,
)
from cockpit.agents.opencode import SHELL_TOOLS
from cockpit.agents.opencode.database import version_of
from cockpit.base.text import lazy_pattern

FEEDBACK = (
    "The user rejected permission to use this specific tool call with the following feedback:"
)


class MessageRow(NamedTuple):
    id: str
    created: int
    message: Json
    parts: list[Json]
    size: int
    unreadable: int
    sequence: int = -1


def tables_of(db: sqlite3.Connection, log: Log) -> "Tables":
    return _TablesV2(db, log) if version_of(db, log.id) == 2 else _TablesV1(db, log)


class _TablesV1:
    version = 1
    _AFTER = """
        SELECT time_created, id, data FROM message
        WHERE session_id = ? AND (time_created, id) > (?, ?) AND typeof(time_created) = 'integer'
        ORDER BY time_created, id"""
    _LISTS = """
        SELECT part.data FROM message JOIN part ON part.message_id = message.id
        WHERE message.session_id = ? AND message.time_created < ? AND part.data LIKE '%"todowrite"%'
        ORDER BY message.time_created DESC, part.id DESC"""

    def __init__(self, db: sqlite3.Connection, log: Log) -> None:
        self._db, self._log = db, log

    def title(self) -> str:
        query = "SELECT max(title) FROM session WHERE id = ?"
        return text(self._db.execute(query, (self._log.id,)).fetchone()[0])

    def holds(self, name: str, created: int) -> bool:
        return bool(self._db.execute("SELECT 1 FROM message WHERE id = ?", (name,)).fetchone())

    def todo_parts(self, before: int) -> Iterator[Json]:
        """Newest first, and perhaps among others."""
        for (data,) in self._db.execute(self._LISTS, (self._log.id, before)):
            yield object_in(data)

    def settled_after(
        self, last_created: int, last_id: str, last_sequence: int
    ) -> Iterator[MessageRow]:
        for created, name, data in self._db.execute(
            self._AFTER, (self._log.id, last_created, last_id)
        ):
            message = parse_object(text(data))
            if message and not self._has_settled(message, created, name):
                return
            query = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
            texts = [text(part) for (part,) in self._db.execute(query, (name,))]
            parts = [part for part in map(parse_object, texts) if part is not None]
            unreadable = (message is None) + len(texts) - len(parts)
            yield MessageRow(
                text(name), created, message or {}, parts, sum(map(len, texts)), unreadable
            )

    def _has_settled(self, message: Json, created: int, name: str) -> bool:
        """A prompt's parts follow its row. A reply cut off by a crash is never completed."""
        if self._log.alone or mapping(message.get("time")).get("completed"):
            return True
        return any(
            message.get("role") != "assistant" or object_in(data).get("role") == "assistant"
            for _, _, data in self._db.execute(self._AFTER, (self._log.id, created, name))
        )


_BACKGROUND_RESULT = lazy_pattern(r'(?s)<shell .*?">\n(.*)\n</shell>')
_NOT_RUN = ("The user declined", "Interaction cancelled")


class _TablesV2:
    version = 2
    _ROWS = "FROM session_message WHERE session_id = ?"

    def __init__(self, db: sqlite3.Connection, log: Log) -> None:
        self._db, self._log = db, log

    def title(self) -> str:
        query = "SELECT max(title) FROM session_v2 WHERE id = ?"
        return text(self._db.execute(query, (self._log.id,)).fetchone()[0])

    def holds(self, name: str, created: int) -> bool:
        """A prompt that was read from version 1's tables may have another id here."""
        query = f"SELECT 1 {self._ROWS} AND (id = ? OR time_created = ?)"
        return bool(self._db.execute(query, (self._log.id, name, created)).fetchone())

    def todo_parts(self, before: int) -> Iterator[Json]:
        return map(_tool, self._calls_mentioning('"todowrite"', before))

    def settled_after(
        self, last_created: int, last_id: str, last_sequence: int
    ) -> Iterator[MessageRow]:
        # With no sequence number, whatever has been read came from version 1's tables.
        since = last_created if last_sequence < 0 else -1
        query = f"""
            SELECT id, time_created, seq, type, data {self._ROWS} AND seq > ? AND time_created > ?
            AND typeof(seq) = 'integer' AND typeof(time_created) = 'integer' ORDER BY seq"""
        rows = self._db.execute(query, (self._log.id, last_sequence, since))
        for name, created, place, kind, data in rows:
            record = parse_object(text(data))
            if record and not self._has_settled(kind, record, place):
                return
            message, parts = self._translated(kind, record, created) if record else ({}, [])
            yield MessageRow(
                text(name), created, message, parts, len(text(data)), record is None, place
            )

    def _has_settled(self, kind: str, record: Json, place: int) -> bool:
        """What a crash cut off is never completed, but the session goes on after it."""
        streaming = kind == "assistant" and not mapping(record.get("time")).get("completed")
        if self._log.alone or not (streaming or record.get("status") == "running"):
            return True
        query = f"SELECT 1 {self._ROWS} AND type = 'assistant' AND seq > ?"
        return bool(self._db.execute(query, (self._log.id, place)).fetchone())

    def _translated(self, kind: str, record: Json, created: int) -> tuple[Json, list[Json]]:
        details = mapping(record.get("metadata"))
        if kind == "user":
            return {"role": "user"}, [{"type": "text", "text": record.get("text")}]
        if kind == "assistant":
            return self._reply(record)
        if kind == "shell":
            return {"role": "result", "by_user": True}, [_users_command(record)]
        if kind == "synthetic" and details.get("source") == "shell":
            return {"role": "result"}, [self._background_result(record, created)]
        return ({**record, "role": kind} if kind in ("compaction", "idle") else {}), []

    def _reply(self, record: Json) -> tuple[Json, list[Json]]:
        """A failed request may be tried again, so only the `idle` row says that a turn failed."""
        model = mapping(record.get("model"))
        message = {
            "role": "assistant",
            "time": record.get("time"),
            "tokens": record.get("tokens"),
            "finish": None if record.get("error") else record.get("finish"),
            "providerID": model.get("providerID"),
            "modelID": model.get("id"),
        }
        parts = [
            _tool(part) if part.get("type") == "tool" else part
            for part in mappings(record.get("content"))
        ]
        if changed := sequence(mapping(record.get("snapshot")).get("files")):
            top = up_to_repo_top(self._log.cwd)[-1]
            files = [absolute(name, top) for name in map(text, changed) if name]
            parts.append({"type": "patch", "files": files})
        return message, parts

    def _background_result(self, notice: Json, created: int) -> Json:
        """The call that began the command has its folder and its start."""
        details = mapping(notice.get("metadata"))
        shell = text(details.get("shellID"))
        calls = map(_tool, self._calls_mentioning(shell, created + 1))
        call: Json = next((one["state"] for one in calls if one["callID"] == shell), {})
        body = _BACKGROUND_RESULT.match(text(notice.get("text")))
        output = body[1] if body else ""
        times = {"start": mapping(call.get("time")).get("start"), "end": created}
        arguments = call.get("input") or {"command": notice.get("description")}
        return _command(shell, arguments, output, integer(details.get("exit")), times)

    def _calls_mentioning(self, words: str, before: int) -> Iterator[Json]:
        query = f"""
            SELECT data {self._ROWS} AND type = 'assistant' AND time_created < ? AND instr(data, ?)
            ORDER BY seq DESC"""
        for (data,) in self._db.execute(query, (self._log.id, before, words)):
            parts = mappings(object_in(data).get("content"))
            yield from (part for part in reversed(parts) if part.get("type") == "tool")


Tables = _TablesV1 | _TablesV2


def _tool(part: Json) -> Json:
    name, state = text(part.get("name")), mapping(part.get("state"))
    details, error = dict(mapping(state.get("metadata"))), mapping(state.get("error"))
    times, texts = mapping(part.get("time")), text_parts(state.get("content"))
    status, reason = state.get("status"), text(error.get("message"))
    stopped = error.get("type") == "aborted" and not reason.startswith(_NOT_RUN)
    if stopped or details.get("timeout") or details.get("signal"):
        status, details["interrupted"] = "error", True
    if error.get("type") == "permission.rejected" and not reason.startswith("Permission denied"):
        reason = f"{FEEDBACK} {reason}"
    if name == "write" and texts and texts[0].startswith("Created"):
        details["exists"] = False
    # After a command's output come the client's and the plugins' remarks on it.
    output = "\n".join(texts[:1] if name in SHELL_TOOLS else texts)
    return {
        "type": "tool",
        "tool": name,
        "callID": details.get("shellID") or part.get("id"),
        "state": {
            "status": status,
            "input": state.get("input"),
            "output": output,
            "error": reason,
            "metadata": details,
            "time": {"start": times.get("ran"), "end": times.get("completed")},
        },
    }


def _users_command(record: Json) -> Json:
    times, output = mapping(record.get("time")), text(mapping(record.get("output")).get("output"))
    return _command(
        text(record.get("shellID")),
        {"command": record.get("command")},
        output,
        integer(record.get("exit")) if record.get("status") == "exited" else None,
        {"start": times.get("created"), "end": times.get("completed")},
    )


def _command(call: str, arguments: object, output: str, code: int | None, times: Json) -> Json:
    state = {
        "status": "error" if code is None else "completed",
        "input": arguments,
        "output": output,
        "metadata": {"exit": code, "interrupted": code is None},
        "time": times,
    }
    return {"type": "tool", "tool": "shell", "callID": call, "state": state}
