"""Advice from the rules' files alone, for when the store's lock or the index is not to be had."""

import time

from cockpit.base.errors import BusyError
from cockpit.base.files import Lock
from cockpit.guards import holds, tool_calls
from cockpit.guards.context import GuardContext, unapproved_files
from cockpit.guards.memory import GuardMemory, listener_of
from cockpit.guards.service import give
from cockpit.model.guards import Answer, Hold, ToolCall
from cockpit.repo.git import run_git
from cockpit.store.paths import StorePaths
from cockpit.store.settings import load_settings
from cockpit.store.store import Store
from cockpit.store.view import retired_by
from cockpit.sync.deliveries import items_in_context


def store_is_busy(paths: StorePaths) -> bool:
    try:
        with Lock(paths.in_local("lock"), 0):
            return False
    except (BusyError, OSError):
        return True


def guard_from_files(
    paths: StorePaths, tool_call: ToolCall, session: str, subagent: str | None
) -> Answer:
    """What rules and risky commands call for. It reads no log, and need write nothing."""
    store = Store(paths, time.time, 0, cached=False)
    settings = load_settings(store)[0].guards
    if settings.mode == "off":
        return Answer()
    items = store.read_kinds("rule", "decision")
    retired = retired_by(items)
    memories = GuardMemory(paths)
    context = GuardContext(
        paths.root,
        [item for item in items if item.id not in retired],
        session,
        delivered=() if subagent else items_in_context(paths, session),
        given=memories.of(listener_of(session, subagent)).get("given", ()),
        ignores=lambda path: run_git(paths.root, "check-ignore", "--", path) is not None,
        unapproved=unapproved_files(store),
    )
    advice = tool_calls.advice(context, tool_call)
    if tool_call.files and holds.applies(settings) and (why := memories.of(session).get("held")):
        advice.append(holds.advice(Hold(session, why)))
    return give(store, settings.mode, advice, session, subagent, tool_call)
