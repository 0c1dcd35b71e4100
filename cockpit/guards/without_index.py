"""Advice from the rules' files alone, for when the store's lock or the index is not to be had."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Container, Sequence

from cockpit.base.errors import BusyError
from cockpit.base.lock import Lock
from cockpit.checkpoints.prompts import unapproved_files
from cockpit.guards import holds, tool_calls
from cockpit.guards.context import GuardContext
from cockpit.guards.memory import GuardMemory, listener_of
from cockpit.guards.service import give
from cockpit.model.guards import Answer, Hold, ToolCall
from cockpit.model.items import Item
from cockpit.repo.git import run_git
from cockpit.store.index import Index
from cockpit.store.item_files import kind_of
from cockpit.store.paths import StorePaths
from cockpit.store.settings import load_settings
from cockpit.store.store import Store
from cockpit.store.supersession import retired_by
from cockpit.sync.deliveries import Deliveries


class _Unindexed(Store):
    def _open_index(self, patience: float) -> Index:
        return Index(None, self.paths.worktree or "", patience)

    def rules_and_decisions(self) -> Sequence[Item]:
        for key in self._catalogue.on_disk():
            if kind_of(key) in ("rule", "decision"):
                self._catalogue.reread(key)
        return tuple(self.view.items.values())


def store_is_busy(places: StorePaths) -> bool:
    try:
        with Lock(places.in_local("lock"), 0):
            return False
    except (BusyError, OSError):
        return True


def guard_from_files(
    places: StorePaths, tool_call: ToolCall, session: str, subagent: str | None
) -> Answer:
    """What rules and risky commands call for. It reads no log, and need write nothing."""
    store = _Unindexed(places, time.time, 0)
    settings = load_settings(store)[0].guards
    if settings.mode == "off":
        return Answer()
    items = store.rules_and_decisions()
    retired = retired_by(items)
    memories = GuardMemory(places)
    scene = GuardContext(
        places.root,
        [item for item in items if item.id not in retired],
        session,
        delivered=() if subagent else _delivered(places, session),
        given=memories.of(listener_of(session, subagent)).get("given", ()),
        ignores=lambda path: run_git(places.root, "check-ignore", "--", path) is not None,
        unapproved=unapproved_files(store),
    )
    advice = tool_calls.advice(scene, tool_call)
    if tool_call.files and holds.applies(settings) and (why := memories.of(session).get("held")):
        advice.append(holds.advice(Hold(session, why)))
    return give(store, settings.mode, advice, session, subagent, tool_call)


def _delivered(places: StorePaths, session: str) -> Container[str]:
    """The items that the session has been told, if the index can be read at once."""
    path = places.in_local("index.db")
    with contextlib.suppress(sqlite3.Error, OSError):
        if os.path.getsize(path):
            index = Index(path, places.worktree or "", 0)
            with contextlib.closing(index.db):
                told = Deliveries(places.root, index.get("deliveries")).sessions.get(session)
            if told and not told["lost"]:
                return set(told["items"])
    return ()
