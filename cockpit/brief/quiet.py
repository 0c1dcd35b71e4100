"""Tells, without catching up, that a hook would have nothing to say.

Each full pass leaves an allowance: how far the session's log may grow, and for how long, before
anything urgent could have happened. Within it, a hook costs half as much.
"""

import contextlib
import os
import sqlite3
import time
from typing import TypedDict

from cockpit.agents import registry
from cockpit.base.files import stamp
from cockpit.model.briefs import STRONGLY_RELEVANT
from cockpit.store.index import Index
from cockpit.store.item_files import shared_generation
from cockpit.store.journal import Journal, is_by
from cockpit.store.paths import StorePaths
from cockpit.sync.ui_lock import watched_from_elsewhere

ALLOWANCES = "allowances"


class Room(TypedDict):
    agent: str
    log: str
    safe_size: int
    """Up to this size of the log, the context cannot have reached `urgent_tokens`."""
    most_size: int
    urgent_tokens: int


class Allowance(TypedDict):
    room: Room
    until: float
    config: str
    journal: int
    shared_files: int
    untold: list[str]
    """The items that a prompt could still call for."""
    rules_wait: bool
    """Whether some of them are rules that a path in the prompt would call for."""


def nothing_for_person(places: StorePaths, session: str) -> bool:
    return _is_quiet(places, session, None)


def nothing_at_prompt(places: StorePaths, session: str, prompt: str) -> bool:
    return _is_quiet(places, session, prompt)


def _is_quiet(places: StorePaths, session: str, prompt: str | None) -> bool:
    path = places.in_local("index.db")
    # Panes outside a container cannot see its logs, and know only what its hooks take in.
    if not stamp(path) or watched_from_elsewhere(places):
        return False
    try:
        index = Index(path, places.worktree or "", 0.05)
        with contextlib.closing(index.db):
            allowance: Allowance | None = (index.get(ALLOWANCES) or {}).get(session)
            if allowance is None or not _holds(allowance, places):
                return False
            # An agent may have changed a rule's file, which the person must hear of.
            if shared_generation(places) != allowance["shared_files"]:
                return False
            return prompt is None or not _calls_for_more(allowance, places, index, prompt)
    except (sqlite3.Error, OSError):
        return False


def _holds(allowance: Allowance, places: StorePaths) -> bool:
    return (
        time.time() < allowance["until"]
        and stamp(places.config) == allowance["config"]
        and _has_room(allowance["room"])
    )


def _has_room(room: Room) -> bool:
    size = os.path.getsize(room["log"]) if os.path.exists(room["log"]) else 0
    if size >= room["most_size"]:
        return False
    if size < room["safe_size"]:
        return True
    tokens = registry.most_tokens(room["agent"], room["log"])
    return tokens is not None and tokens < room["urgent_tokens"]


def _is_correction(line: bytes) -> bool:
    """A change that was taken for a person's has proved to be an agent's."""
    return b'"action": "keep"' in line[:140]


def _calls_for_more(allowance: Allowance, places: StorePaths, index: Index, prompt: str) -> bool:
    news = Journal(places.in_local("journal.jsonl")).lines(allowance["journal"])
    if any(
        is_by(line, "person") or is_by(line, "outside") or _is_correction(line) for line in news
    ):
        return True
    if not allowance["untold"]:
        return False
    if allowance["rules_wait"]:
        from cockpit.brief.scope import paths_in

        if any(paths_in(prompt)):
            return True
    from cockpit.store.search import SearchIndex

    relevance = SearchIndex(index.db).relevance(None, prompt)
    return any(relevance.get(item_id, 0) >= STRONGLY_RELEVANT for item_id in allowance["untold"])
