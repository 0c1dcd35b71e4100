"""Writes findings without undoing anything that a person did, and clears out what has expired."""

import os
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from cockpit.base.clock import DAY, iso
from cockpit.base.files import move
from cockpit.base.redaction import redact
from cockpit.base.text import inert, one_line
from cockpit.model.checkpoints import is_accepted_copy
from cockpit.model.items import (
    CLAIMED_NEXT,
    LESSON,
    QUIET,
    REGRESSION,
    RESUMED,
    Evidence,
    Item,
    differences,
    fields_of,
)
from cockpit.store.item_files import shared_place
from cockpit.store.markdown.layout import tidy_body
from cockpit.store.paths import StorePaths, item_file_name
from cockpit.store.state import StateFile, StateKey
from cockpit.store.store import Store
from cockpit.store.view import CORRECTABLE, is_elsewhere

_OBSERVED = ("command", "error", "area", "attempts", "tags", "branch", "session", "seen", "since")
_OBSERVED_TAGS = frozenset((CLAIMED_NEXT, LESSON, QUIET, REGRESSION, RESUMED))
_DIGESTED = (*_OBSERVED, *CORRECTABLE, "evidence", "status")
_QUOTING = ("title", "body", "next", "check", "workaround", "command", "error", "evidence")

_REDACTED = StateKey[bool]("old findings redacted")

Digests = dict[str, int]


def record_findings(store: Store, findings: Iterable[Item]) -> None:
    last = _last_observed(store)
    named = {finding.key or finding.id: _tidied(finding) for finding in findings}
    digests = {name: _digests(finding) for name, finding in named.items()}
    changed = [name for name in named if digests[name] != last.value.get(name)]
    if not changed:
        return
    with store.action("observed", "observe") as writer:
        known = {item.key or item.id: item for item in own_items(store, writer.view.items.values())}
        for name in changed:
            finding, item, before = named[name], known.get(name), last.value.get(name)
            if item:
                writer.update(item, _changes(item, finding, before))
            elif _deserves_a_file(finding, digests[name], before):
                writer.create(finding._replace(id="", local=True))
        kept = {name: before for name, before in last.value.items() if name in known}
        last.value = kept | digests
        last.save(durable=False)


def redact_old_findings(store: Store) -> None:
    """Once for each new index, and so after an upgrade: hides what an older release let through."""
    if store.index.get(_REDACTED) or not store.can_write_local:
        return
    last = _last_observed(store)
    leaking = [
        (item, changes)
        for item in own_items(store, store.view.items.values())
        if item.source == "observed"
        and (changes := _redactions(item, last.value.get(item.key or "")))
    ]
    if leaking:
        with store.action("observed", "redact") as writer:
            for item, changes in leaking:
                writer.update(item, changes)
                digests = {name: _digest(value) for name, value in changes.items()}
                last.value.get(item.key or "", {}).update(digests)
            last.save()
        for item, changes in leaking:
            if item.local and "title" in changes:  # its file is named after its title
                path = os.path.join(store.paths.root, item.path)
                name = item_file_name(item.id, changes["title"])
                move(path, os.path.join(os.path.dirname(path), name))
        store.refresh()
    store.index.put(_REDACTED, True)


def _last_observed(store: Store) -> StateFile[dict[str, Digests]]:
    """By finding, a digest of each field as last observed.

    A field that no longer matches its digest was changed by a person, in cockpit or in an editor.
    """
    path = store.paths.for_worktree("observed.json")
    file = StateFile[dict[str, Digests]](path, dict, writable=store.can_write_local)
    file.reload()
    return file


def _redactions(item: Item, observed: Digests | None) -> dict[str, Any]:
    """What a person has corrected stays as they typed it."""
    wanted: dict[str, Any] = {}
    for name in _QUOTING:
        value = getattr(item, name)
        if name == "evidence":
            wanted[name] = tuple(map(_redacted_evidence, value))
        elif value and (observed[name] == _digest(value) if observed else not item.corrected):
            wanted[name] = redact(value)
    return differences(item, wanted)


def _redacted_evidence(one: Evidence) -> Evidence:
    return one._replace(
        command=one.command and redact(one.command), quote=one.quote and redact(one.quote)
    )


def own_items(store: Store, items: Iterable[Item]) -> Sequence[Item]:
    """Without the lessons that this worktree only borrows from others."""
    return [item for item in items if not is_elsewhere(item, store.paths.worktree)]


def _deserves_a_file(finding: Item, digests: Digests, before: Digests | None) -> bool:
    # With nothing new seen, a missing file is one that somebody deleted.
    seen_again = before is None or before["seen"] != digests["seen"]
    return bool(finding.key) and seen_again and (finding.live or LESSON in finding.tags)


def _changes(item: Item, finding: Item, before: Digests | None) -> dict[str, Any]:
    # A task's last activity moves back when its later turns go to another.
    regrouped = item.kind == "work" and before is not None
    if (finding.seen or "") < (item.seen or "") and not regrouped:
        return {}  # from an older log than the one that the item came from

    def corrected(name: str) -> bool:
        if before is None:
            return bool(item.corrected) or not item.local or is_accepted_copy(item)
        return before[name] != _digest(getattr(item, name))

    wanted = fields_of(finding, (*_OBSERVED, "evidence"))
    wanted |= fields_of(finding, (name for name in CORRECTABLE if not corrected(name)))
    own = _OBSERVED_TAGS - {CLAIMED_NEXT} if corrected("next") else _OBSERVED_TAGS
    theirs = (tag for tag in item.tags if tag not in own)
    wanted["tags"] = (*(tag for tag in finding.tags if tag in own), *theirs)
    seen_anew = (finding.seen or "") > (item.seen or "") and item.kind in ("failure", "gap")
    person_decided = corrected("status") or (before is None and not item.live)
    still_open = item.live and finding.live
    if (seen_anew or not person_decided) and not still_open and item.status != "superseded":
        wanted |= fields_of(finding, ("status", "closed"))
    return differences(item, wanted)


def _tidied(finding: Item) -> Item:
    """As it will read back from its file."""
    trimmed: dict[str, Any] = {
        name: inert(value).strip() or None
        for name in ("next", "check", "workaround", "command", "error", "area")
        if (value := getattr(finding, name)) is not None
    }
    body = tidy_body(inert(finding.body)).replace("<<<<<<<", "<<<")
    return finding._replace(title=one_line(finding.title), body=body, **trimmed)


def _digests(finding: Item) -> Digests:
    return {name: _digest(getattr(finding, name)) for name in _DIGESTED}


def _digest(value: object) -> int:
    return zlib.crc32(repr(value).encode())


# Clears the local folder of what only cockpit wrote and nothing will ask for again.

_CLOSED_FINDING_DAYS = 90
_LAST_DAY = StateKey[float]("last cleanup")
# What a worktree derives. Its items, overrides and checkpoints outlive it.
_DERIVED = ("activity", "brief.json", "generations", "skip.json", "summary.json")
# 0.1 derived these, and they may hold text that it failed to redact.
_OBSOLETE = ("last-brief.md", "shapes.json", "trail", "triggers.json")


def tidy_daily(store: Store) -> None:
    """Call it holding the lock."""
    today = store.clock() // DAY
    if store.can_write_local and store.index.get(_LAST_DAY) != today:
        store.index.put(_LAST_DAY, today)
        _remove_old_findings(store)
        _forget_removed_worktrees(store)
        _delete(store.paths, _OBSOLETE)


def _remove_old_findings(store: Store) -> None:
    before = iso(store.clock() - _CLOSED_FINDING_DAYS * DAY)
    old = {item.id for item in store.view.items.values() if _has_expired(item, before)}
    if not old:
        return
    for entry in store.journal.entries():
        if entry.actor != "observed":
            old.difference_update(change.id for change in entry.changes)
    with store.action("observed", "expire") as writer:
        for item_id in sorted(old.intersection(writer.view.items)):
            writer.remove(writer.view.items[item_id])


def _has_expired(item: Item, before: str) -> bool:
    if item.live or not item.local or item.source != "observed" or not item.seen:
        return False
    valued = item.workaround or item.confirmed or item.corrected or item.private or item.brief
    return not valued and max(item.seen, item.closed or "") < before


def _forget_removed_worktrees(store: Store) -> None:
    db = store.index.db
    for (name,) in db.execute("SELECT DISTINCT scope FROM state WHERE scope != ''").fetchall():
        if store.paths.has_worktree(name):
            continue
        with store.index.transaction():
            db.execute("DELETE FROM state WHERE scope = ?", (name,))
            db.execute("DELETE FROM events WHERE scope = ?", (name,))
            db.execute("DELETE FROM files WHERE place = ?", (shared_place(name),))
        _delete(store.paths._replace(worktree=name), _DERIVED + _OBSOLETE)


def _delete(paths: StorePaths, names: tuple[str, ...]) -> None:
    for path in map(paths.for_worktree, names):
        if os.path.isfile(path):
            os.unlink(path)
        elif os.path.isdir(path):
            import shutil  # start-up cost

            shutil.rmtree(path, ignore_errors=True)
