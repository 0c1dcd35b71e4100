"""The journal as a timeline: who changed what, what sessions were told, what guards answered."""

from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cockpit.base.clock import epoch
from cockpit.base.errors import CockpitError
from cockpit.base.text import lazy_pattern, one_line
from cockpit.store.journal import Actor, Change, JournalEntry
from cockpit.store.store import Store

_WORD = lazy_pattern(r"[\w-]+")
_DELIVERY_ACTIONS = ("brief", "tell", "remind", "notify")
_BOOKKEEPING = ("seen", "evidence", "corrected", "closed", "reopened", "session", "path", "local")


class FieldChange(NamedTuple):
    name: str
    before: str
    after: str


class JournalRow(NamedTuple):
    """One row of the timeline. An action that changed several items gives a row for each."""

    time: str
    topic: Literal["change", "told", "guard", "action"]
    actor: Actor
    action: str
    """For a guard, its decision."""
    summary: str = ""
    """The item's title, or what was said."""
    items: tuple[str, ...] = ()
    fields: tuple[FieldChange, ...] = ()
    author: str | None = None
    session: str | None = None
    worktree: str | None = None
    boundary: str | None = None
    subject: str | None = None
    """The command or the files that a guard was asked about."""


def journal_rows(
    store: Store,
    *,
    since: float | None = None,
    session: str | None = None,
    item: str | None = None,
    limit: int | None = None,
) -> list[JournalRow]:
    """The latest `limit` rows, oldest first. `session` and `item` may be the start of an id."""
    known = set(store.view.items)
    rows: list[JournalRow] = []
    for entry in store.journal.entries():
        known.update(change.id for change in entry.changes)
        if since is None or (epoch(entry.time) or 0) >= since:
            rows += _rows(entry, known)
    wanted = _full_id(item, known) if item else None
    chosen = (
        row
        for row in rows
        if (wanted is None or wanted in row.items) and (row.session or "").startswith(session or "")
    )
    return list(deque(chosen, maxlen=limit))


def _full_id(prefix: str, known: set[str]) -> str:
    """Of any item that there has ever been."""
    if prefix in known:
        return prefix
    matches = sorted(one for one in known if one.lower().startswith(prefix.lower()))
    if not matches:
        raise CockpitError(f"No item has had the id {prefix!r}.", "See `cockpit list --all`.")
    if len(matches) > 1:
        raise CockpitError(f"The id {prefix} is ambiguous: {', '.join(matches[:6])}.", "Type more.")
    return matches[0]


def _rows(entry: JournalEntry, known: set[str]) -> Iterator[JournalRow]:
    detail = entry.detail or ""
    row = JournalRow(
        entry.time, "action", entry.actor, entry.action, one_line(detail),
        author=entry.author, session=entry.session, worktree=entry.worktree,
    )  # fmt: skip
    if entry.changes:
        yield from (_changed(row, change) for change in entry.changes)
        return
    row = row._replace(items=tuple(dict.fromkeys(w for w in _WORD.findall(detail) if w in known)))
    match entry.action.split():
        case ["guard", decision, boundary]:
            said, _, subject = detail.partition("\n")
            row = row._replace(topic="guard", action=decision, boundary=boundary, summary=said)
            yield row._replace(subject=one_line(subject) or None)
        case [verb, *_] if verb in _DELIVERY_ACTIONS:
            yield row._replace(topic="told")
        case _:
            yield row


def _changed(row: JournalRow, change: Change) -> JournalRow:
    before, after = change.before, change.after
    row = row._replace(
        topic="change",
        summary=one_line(f"{change.kind}: {change.title}"),
        items=(change.id,),
        session=row.session or (after or {}).get("session"),
    )
    if before is None or after is None:
        automatic = row.actor in ("observed", "outside")
        return row._replace(action="remove" if after is None else "add") if automatic else row
    fields = tuple(
        FieldChange(name, _shown(before.get(name)), _shown(value))
        for name, value in after.items()
        if name not in _BOOKKEEPING
    )
    return row._replace(fields=fields)


def _shown(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return one_line(text, 200)
