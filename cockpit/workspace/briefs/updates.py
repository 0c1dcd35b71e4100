"""What people have changed since a session was last told, worked out from the journal."""

from collections.abc import Iterable

from cockpit.model.items import Item
from cockpit.model.records import field_values, item_from
from cockpit.store.journal import Change, JournalEntry
from cockpit.store.proposals import is_persons
from cockpit.workspace.workspace import Workspace

Update = tuple[Item | None, Item | None]
"""An item as the session knows it, and as it is now."""


def updates_since(workspace: Workspace, offset: int) -> dict[str, Update]:
    """By id, and only those that a session must hear of."""
    changes = _peoples_changes(workspace.store.journal.entries(offset), workspace.places.worktree)
    if not changes:
        return {}
    from cockpit.brief.top_up import update_line

    now = {item.id: item for item in workspace.items}
    before: dict[str, Item | None] = {}
    for change in reversed(changes):
        later = before.get(change.id, now.get(change.id))
        if change.before is None:
            before[change.id] = None
        elif change.after is None:
            before[change.id] = item_from(change.before)
        else:
            before[change.id] = later and later._replace(**field_values(change.before))
    pairs = {item_id: (old, now.get(item_id)) for item_id, old in reversed(before.items())}
    return {
        item_id: (old, new)
        for item_id, (old, new) in pairs.items()
        if update_line(old, new) and not (new and _is_agents(new))
    }


def _is_agents(item: Item) -> bool:
    """An agent's own rule or decision, whose file it may have written itself."""
    return item.kind != "work" and item.source == "agent" and item.live and not is_persons(item)


def update_states(workspace: Workspace, active_sessions: frozenset[str]) -> dict[str, str]:
    """`pending` until some session has heard of it, then `delivered`."""
    sessions = workspace.watch.deliveries.sessions
    if not active_sessions.intersection(sessions):
        return {}
    latest = max(sessions.values(), key=lambda told: (told["journal"], told["time"]))
    pending = updates_since(workspace, latest["journal"])
    return dict.fromkeys(latest["updated"], "delivered") | dict.fromkeys(pending, "pending")


def _peoples_changes(entries: Iterable[JournalEntry], worktree: str | None) -> list[Change]:
    return [
        change
        for entry in entries
        if entry.actor in ("person", "outside") or entry.action == "keep"
        for change in entry.changes
        if {change.kind, (change.before or {}).get("kind")} & {"rule", "decision"}
        or (change.kind, entry.worktree) == ("work", worktree)
    ]
