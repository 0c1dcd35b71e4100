"""Follows one session in OpenCode's database.

Rows are rewritten while a reply is under way, so a message is read once, when it has settled.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from typing import cast

from cockpit.agents.adapter import Json, Log
from cockpit.agents.fields import integer, mapping, parse_object, text
from cockpit.agents.jsonl import FROM_SUBAGENTS
from cockpit.agents.opencode.database import opened
from cockpit.agents.opencode.messages import Messages, OpenCodeState, Timed
from cockpit.model.events import (
    Event,
    SessionStarted,
    Titled,
)

_UNTITLED = "New session - "
_AFTER = """
    SELECT time_created, id, data FROM message
    WHERE session_id = ? AND (time_created, id) > (?, ?) AND typeof(time_created) = 'integer'
    ORDER BY time_created, id"""


class OpenCodeReader:
    def __init__(self, log: Log, cursor: Json | None = None) -> None:
        self._log = log
        self._state = OpenCodeState(last_created=0, last_id="", count=0, skipped=0, time=0.0)
        self._state.update(cast(OpenCodeState, cursor or {}))
        self._messages = Messages(log, self._state)
        self.finished = False

    def cursor(self) -> Json:
        return dict(self._state)

    @property
    def skipped_lines(self) -> int:
        return self._state["skipped"]

    def read(self, max_bytes: int | None = None) -> Iterator[Event]:
        self.finished = True
        try:
            with opened(self._log.path) as db:
                yield from self._read(db, float("inf") if max_bytes is None else max(max_bytes, 1))
        except sqlite3.Error:
            # Busy, moved or being migrated. The cursor still fits when the session next changes.
            return

    def _read(self, db: sqlite3.Connection, budget: float) -> Iterator[Event]:
        log, state = self._log, self._state
        (title,) = db.execute("SELECT max(title) FROM session WHERE id = ?", (log.id,)).fetchone()
        for created, name, data in db.execute(
            _AFTER, (log.id, state["last_created"], state["last_id"])
        ):
            if budget <= 0:
                self.finished = False
                return
            message = parse_object(text(data))
            if message and not self._has_settled(db, message, created, name):
                return
            query = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
            texts = [text(part) for (part,) in db.execute(query, (name,))]
            parts = [part for part in map(parse_object, texts) if part is not None]
            budget -= 1 + sum(map(len, texts))
            state["skipped"] += (message is None) + len(texts) - len(parts)
            state["last_created"], state["last_id"] = created, text(name)
            state["count"] += 1
            state["time"] = max(state["time"], (integer(created) or 0) / 1000)
            if state["count"] == 1 and not log.subagent:
                yield self._event(f"{log.id}:start", Timed(SessionStarted()))
            yield from self._events(message or {}, parts, created)
            yield from self._title(text(title))

    def _has_settled(self, db: sqlite3.Connection, message: Json, created: int, name: str) -> bool:
        """A prompt's parts follow its row. A reply cut off by a crash is never completed."""
        if self._log.alone or mapping(message.get("time")).get("completed"):
            return True
        return any(
            message.get("role") != "assistant"
            or (parse_object(text(data)) or {}).get("role") == "assistant"
            for _, _, data in db.execute(_AFTER, (self._log.id, created, name))
        )

    def _events(self, message: Json, parts: list[Json], created: int) -> Iterator[Event]:
        # A fork copies messages under new ids, but keeps their times.
        name = f"opencode:{self._log.subagent or ''}:{created}:{text(message.get('role'))[:9]}"
        counts: dict[type, int] = {}
        for found in self._messages.interpret(message, parts):
            kind = type(found.what)
            if not self._log.subagent or kind in FROM_SUBAGENTS:
                counts[kind] = counts.get(kind, 0) + 1
                yield self._event(f"{name}:{kind.__name__}{counts[kind]}", found)

    def _title(self, title: str) -> Iterator[Event]:
        digest = zlib.crc32(title.encode())
        named = title and not title.startswith(_UNTITLED) and not self._log.subagent
        if named and digest != self._state.get("title"):
            self._state["title"] = digest
            yield self._event(f"{self._log.id}:title:{digest}", Timed(Titled(title)))

    def _event(self, name: str, found: Timed) -> Event:
        """The message's place in its session stands for a line number."""
        log, state = self._log, self._state
        state["time"] = max(state["time"], found.time or 0.0)
        return Event(
            name, log.agent, log.session, state["time"], found.cwd or log.cwd, found.what,
            subagent=log.subagent, line=state["count"],
        )  # fmt: skip
