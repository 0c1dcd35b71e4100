"""Which checks wait to be run, whether a person has agreed to them, and what came of them."""

from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.redaction import is_redacted
from cockpit.model.commands import Verdict
from cockpit.model.events import CommandRan, Event
from cockpit.store.marks import JsonFile
from cockpit.workspace.actions.trust import require_person
from cockpit.workspace.workspace import Workspace


class PendingCheck(NamedTuple):
    command: str
    items: tuple[str, ...]
    agreed: bool
    """Whether a person has already seen this exact command and let it run, in this clone."""


def pending_checks(workspace: Workspace, item_id: str | None = None) -> list[PendingCheck]:
    """One item's check, or those of all the open gaps."""
    if item_id is None:
        items = [item for item in workspace.items_in_view if item.kind == "gap" and item.live]
    else:
        items = [workspace.find(item_id)]
    commands = dict.fromkeys(i.check for i in items if i.check and not is_redacted(i.check))
    if items and not commands:
        ids = ", ".join(item.id for item in items[:5])
        raise CockpitError(
            f"The check for {ids} cannot be run, since a value in it was hidden as a secret."
            if any(item.check for item in items)
            else f"No check is known for {ids}.",
            f"Give one with `cockpit edit {items[0].id} --check CMD`, or use `cockpit run -- CMD`.",
        )
    agreed = _agreements(workspace).table
    return [
        PendingCheck(line, tuple(item.id for item in items if item.check == line), line in agreed)
        for line in commands
    ]


def visible(command: str) -> str:
    """With line breaks and invisible characters spelled out, so that nothing in it can hide."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in command)


def agree(workspace: Workspace, commands: Sequence[str]) -> None:
    """Call this only once the commands have been shown, whole."""
    require_person(workspace.actor, "agree to run a check")
    with workspace.store.lock:
        agreements = _agreements(workspace)
        agreements.table.update(dict.fromkeys(commands, workspace.clock()))
        agreements.save()


def record(workspace: Workspace, run: CommandRan, folder: str) -> Verdict:
    """Judges the run by the same rules as an agent's, and closes what it covered."""
    workspace.catch_up()
    event = Event(
        run.call, "cockpit", "", workspace.clock(), folder, run, workspace.checkout.branch()
    )
    verdict = workspace.watch.record(event)
    workspace.publish()
    return verdict or Verdict("unknown")


def _agreements(workspace: Workspace) -> JsonFile:
    store = workspace.store
    agreements = JsonFile(store.places.in_local("agreed.json"), writable=store.can_write_local)
    agreements.reload()
    return agreements
